/* Takes rows through the passes of a tiling: a row for each thread where there are rows and memory
 * enough, and otherwise one row at a time with its tiles shared out. */
#include "base/threads.h"
#include "cpu/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    TILE_COUNT_BITS = 4,  /* a row has this many bits of tiles for threads to share, */
    LEAST_TILE_BITS = 12, /* unless they would be smaller than this */
    IN_FLIGHT_BYTES = 1 << 30,
    ROWS_PER_THREAD = 4 /* from here on, uneven shares of whole rows cost little */
};

/* A thread's workspace holds two tiles, and then these doubles. */
typedef struct row_memory {
    double *sums; /* three for each trained gate of the row tape, then the outputs and the norm */
    double *cotangents, *tape;
    size_t n_sums;
} row_memory;

static size_t sums_of(const qs_program *program) {
    return QS_AXES * (size_t)program->row_tape.n_trained + program->n_outputs + 1;
}

static size_t tiles_bytes(const qs_cpu_plan *plan) {
    return qs_cpu_aligned(((size_t)2 << plan->tiling.tile_bits) * plan->body->amplitude_bytes +
                          QS_CPU_STATE_GAP * plan->body->lanes * plan->body->amplitude_bytes);
}

static size_t state_bytes(const qs_program *program, const qs_cpu_plan *plan) {
    return plan->body->amplitude_bytes << program->n_bits;
}

/* Walks over vectors, whose index is a tile's without the lanes' bits. The side is the same all
 * along each walk but for the lanes, and where both are needed it is 0 in the first. */
static void plan_walks(const qs_op *op, unsigned tile_bits, unsigned lane_bits, qs_walk *walks) {
    const uint32_t pair = op->pair >> lane_bits, side = op->side >> lane_bits;
    for (uint32_t value = 0; value < 2; value++) {
        qs_subspace space = qs_subspace_all(tile_bits - lane_bits);
        qs_subspace_restrict(&space, (qs_condition){side, value});
        if (qs_dot(pair, side))
            space.empty |= value;
        else
            qs_subspace_restrict(&space, (qs_condition){pair & -pair, 0});
        walks[value] = qs_walk_of(&space);
    }
}

qs_status qs_cpu_wide_plan(const qs_program *program, unsigned max_tile_bits, qs_cpu_plan *plan,
                           size_t *bytes, qs_error *err) {
    const unsigned lane_bits = qs_lowest_bit((uint32_t)plan->body->lanes);
    const unsigned tile_bits =
        (unsigned)qs_min(max_tile_bits, qs_max(LEAST_TILE_BITS, program->n_bits - TILE_COUNT_BITS));
    qs_tiling *tiling = &plan->tiling;
    QS_TRY(qs_tile(program, tile_bits, lane_bits, tiling, err));
    const size_t walks_bytes = (2 * tiling->ops.count + 1) * sizeof *plan->walks;
    plan->walks = malloc(walks_bytes);
    if (!plan->walks)
        return qs_fail_memory(err, "a plan");
    for (size_t i = 0; i < tiling->ops.count; i++)
        plan_walks(&tiling->ops.items[i], tile_bits, lane_bits, plan->walks + 2 * i);

    const size_t doubles =
        sums_of(program) + program->n_outputs + qs_scalar_tape_size(program, &program->row_tape);
    plan->thread_bytes =
        plan->totals_bytes + tiles_bytes(plan) + qs_cpu_aligned(doubles * sizeof(double));
    plan->row_bytes = (qs_program_has_backward(program) ? 2 : 1) * state_bytes(program, plan);
    *bytes = walks_bytes + qs_tiling_bytes(tiling);
    return QS_OK;
}

static size_t tiles_of(const qs_cpu_call *call) {
    return (size_t)1 << (call->chunk->program->n_bits - call->plan->tiling.tile_bits);
}

/* Of `threads`, as many as the work is `worth`, and at least one. */
static size_t worthwhile(size_t threads, double worth) {
    return (size_t)fmax(1, fmin((double)threads, worth));
}

void qs_cpu_wide_staff(qs_cpu_call *call, size_t room) {
    const qs_cpu_plan *plan = call->plan;
    const size_t rows = call->chunk->rows;
    const double worth =
        call->chunk->program->work / (double)plan->body->lanes / QS_CPU_WORK_PER_THREAD;
    const size_t by_row = worthwhile(qs_min(call->threads, rows), worth * (double)rows);
    const size_t by_tile = worthwhile(qs_min(qs_min(call->threads, tiles_of(call)),
                                             (room - plan->row_bytes) / plan->thread_bytes),
                                      worth / (double)plan->tiling.passes.count);
    const bool even = rows % call->threads == 0 || rows >= ROWS_PER_THREAD * call->threads;
    const bool fits =
        by_row * (plan->row_bytes + plan->thread_bytes) <= qs_min(room, IN_FLIGHT_BYTES);
    call->rows_in_flight = fits && (even ? by_row >= by_tile : by_row > by_tile) ? by_row : 1;
    call->threads = call->rows_in_flight > 1 ? by_row : by_tile;
}

static row_memory memory_of(const qs_cpu_call *call, size_t thread) {
    const qs_program *program = call->chunk->program;
    row_memory memory = {.n_sums = sums_of(program)};
    memory.sums = (double *)(qs_cpu_call_workspace(call, thread) + tiles_bytes(call->plan));
    memory.cotangents = memory.sums + memory.n_sums;
    memory.tape = memory.cotangents + program->n_outputs;
    return memory;
}

/* One row, on `threads` threads from `leader` on. */
typedef struct row_job {
    qs_cpu_call *call;
    size_t leader, threads;
    qs_slice slice;
    const qs_pass *pass;
} row_job;

static void run_tiles(void *context, size_t part) {
    const row_job *job = context;
    const qs_cpu_call *call = job->call;
    const qs_program *program = job->slice.program;
    const size_t thread = job->leader + part;
    const row_memory led = memory_of(call, job->leader);
    char *states =
        (char *)qs_cpu_call_totals(call, call->threads) + job->leader * call->plan->row_bytes;
    const qs_cpu_tiles task = {
        .program = program,
        .tiling = &call->plan->tiling,
        .pass = job->pass,
        .walks = call->plan->walks,
        .gates = {(const double *)call->memory, led.tape},
        .cotangents = led.cotangents,
        .ket = states,
        .bra = qs_program_has_backward(program) ? states + state_bytes(program, call->plan) : NULL,
        .first = qs_part_start(tiles_of(call), job->threads, part),
        .end = qs_part_start(tiles_of(call), job->threads, part + 1),
        .workspace = qs_cpu_call_workspace(call, thread),
        .sums = {qs_cpu_call_totals(call, thread), memory_of(call, thread).sums},
        .outputs = memory_of(call, thread).sums + QS_AXES * (size_t)program->row_tape.n_trained};
    call->plan->body->run_tiles(&task);
}

static void store(const row_job *job, void *array, size_t column, double value) {
    qs_real_set(array, column, job->slice.precision, value);
    if (!isfinite(qs_real_at(array, column, job->slice.precision)))
        job->call->not_finite = true;
}

static void finish_row(const row_job *job, qs_scalar_tape tape) {
    const qs_slice *slice = &job->slice;
    const qs_program *program = slice->program;
    const row_memory own = memory_of(job->call, job->leader);
    for (size_t part = 1; part < job->threads; part++)
        for (size_t i = 0; i < own.n_sums; i++)
            own.sums[i] += memory_of(job->call, job->leader + part).sums[i];
    const double *outputs = own.sums + QS_AXES * (size_t)program->row_tape.n_trained;
    for (size_t o = 0; o < program->n_outputs; o++)
        store(job, slice->outputs, o,
              outputs[o] / outputs[program->n_outputs] + program->offsets.items[o]);

    qs_scalar_finish(tape, own.sums);
    double *weight_totals = qs_cpu_call_totals(job->call, job->leader) +
                            QS_AXES * (size_t)program->shared_tape.n_trained;
    for (unsigned i = 0; slice->input_grads && i < program->n_inputs; i++)
        store(job, slice->input_grads, i, qs_scalar_gradient(tape, i));
    for (unsigned w = 0; program->mode.weight_grads && w < program->n_weights; w++) {
        const double gradient = qs_scalar_gradient(tape, program->n_inputs + w);
        if (program->mode.row_weights)
            store(job, slice->weight_grads, w, gradient);
        else
            weight_totals[w] += gradient;
    }
}

static void run_row(row_job *job) {
    const qs_slice *slice = &job->slice;
    const qs_program *program = slice->program;
    const qs_tiling *tiling = &job->call->plan->tiling;
    const row_memory own = memory_of(job->call, job->leader);
    const qs_scalar_tape tape = {program, &program->row_tape, own.tape};
    const qs_arrays arrays = qs_slice_arrays(slice);
    for (qs_array_role role = QS_INPUTS; role < QS_OUTPUTS; role++)
        if (arrays.data[role] &&
            !qs_reals_finite(arrays.data[role], arrays.bytes[role], slice->precision))
            job->call->not_finite = true;
    for (size_t o = 0; slice->cotangents && o < program->n_outputs; o++)
        own.cotangents[o] = qs_real_at(slice->cotangents, o, slice->precision);
    for (size_t part = 0; part < job->threads; part++)
        memset(memory_of(job->call, job->leader + part).sums, 0, own.n_sums * sizeof(double));

    qs_scalar_prepare(tape, slice);
    for (job->pass = tiling->passes.items; job->pass < tiling->passes.items + tiling->passes.count;
         job->pass++)
        if (job->pass->kind != QS_BACKWARD || job->pass->count)
            qs_in_parallel(job->threads, run_tiles, job);
    finish_row(job, tape);
}

static void run_rows(void *context, size_t part) {
    qs_cpu_call *call = context;
    row_job job = {.call = call, .leader = part, .threads = call->threads / call->rows_in_flight};
    const size_t end = qs_part_start(call->chunk->rows, call->rows_in_flight, part + 1);
    for (size_t row = qs_part_start(call->chunk->rows, call->rows_in_flight, part); row < end;
         row++) {
        job.slice = qs_slice_part(call->chunk, row, 1);
        run_row(&job);
    }
}

void qs_cpu_wide_run(qs_cpu_call *call) {
    for (size_t thread = 0; thread < call->threads; thread++)
        memset(qs_cpu_call_totals(call, thread), 0, call->plan->totals_bytes);
    qs_in_parallel(call->rows_in_flight, run_rows, call);
}
