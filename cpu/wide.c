/* Takes rows through the passes of a tiling: a row for each thread where there are rows and memory
 * enough, and otherwise one row at a time with its tiles shared out. */
#include "base/threads.h"
#include "cpu/plan.h"
#include "cpu/row.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    TILE_COUNT_BITS = 6,       /* a row has this many bits of tiles for threads to share, */
    LEAST_TILE_BITS = 12,      /* unless they would be smaller than this */
    TILES_AT_ONCE = 64,        /* between asking whether the call is to go on */
    IN_FLIGHT_BYTES = 1 << 30, /* unless one row cannot keep all threads busy */
    ROWS_PER_THREAD = 4        /* from here on, uneven shares of whole rows cost little */
};

/* A thread's workspace holds two tiles, these sums and its tallies. The sums are three for each
 * trained gate of the row tape, then the expectations and the squared norm. */
static size_t gate_sums_of(const qs_program *program) {
    return QS_AXES * (size_t)program->row_tape.n_trained;
}

static size_t sums_of(const qs_program *program) {
    return gate_sums_of(program) + program->expectations.count + 1;
}

static size_t tiles_bytes(const qs_cpu_plan *plan) {
    return qs_cpu_aligned(((size_t)2 << plan->tiling.tile_bits) * plan->body->amplitude_bytes +
                          QS_CPU_STATE_GAP * plan->body->lanes * plan->body->amplitude_bytes);
}

static size_t state_bytes(const qs_program *program, const qs_cpu_plan *plan) {
    return plan->body->amplitude_bytes << program->n_bits;
}

static size_t states_bytes(const qs_program *program, const qs_cpu_plan *plan) {
    return (qs_program_has_backward(program) ? 2 : 1) * state_bytes(program, plan);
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

    const size_t doubles = sums_of(program) + qs_cpu_tally_size(program);
    plan->thread_bytes =
        plan->totals_bytes + tiles_bytes(plan) + qs_cpu_aligned(doubles * sizeof(double));
    plan->row_bytes =
        states_bytes(program, plan) +
        qs_cpu_aligned(qs_scalar_tape_size(program, &program->row_tape) * sizeof(double));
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
        qs_slice_work(call->chunk) / (double)plan->body->lanes / QS_CPU_WORK_PER_THREAD;
    const size_t by_row = worthwhile(qs_min(call->threads, rows), worth * (double)rows);
    const size_t by_tile = worthwhile(qs_min(qs_min(call->threads, tiles_of(call)),
                                             (room - plan->row_bytes) / plan->thread_bytes),
                                      worth / (double)plan->tiling.passes.count);
    const bool even = rows % call->threads == 0 || rows >= ROWS_PER_THREAD * call->threads;
    const size_t allowed = by_tile < call->threads ? room : qs_min(room, IN_FLIGHT_BYTES);
    const bool fits = by_row * (plan->row_bytes + plan->thread_bytes) <= allowed;
    call->rows_in_flight = fits && (even ? by_row >= by_tile : by_row > by_tile) ? by_row : 1;
    call->threads = call->rows_in_flight > 1 ? by_row : by_tile;
}

static double *sums_at(const qs_cpu_call *call, size_t thread) {
    return (double *)(qs_cpu_call_workspace(call, thread) + tiles_bytes(call->plan));
}

/* One row, on its slice's threads from `leader` on. */
typedef struct row_job {
    qs_cpu_call *call;
    size_t leader;
    qs_cpu_row row;
    const qs_pass *pass;
} row_job;

static void run_tiles(void *context, size_t part, size_t first, size_t end) {
    const row_job *job = context;
    const qs_cpu_call *call = job->call;
    const qs_program *program = job->row.slice.program;
    const size_t thread = job->leader + part;
    qs_cpu_tiles task = {.program = program,
                         .tiling = &call->plan->tiling,
                         .pass = job->pass,
                         .walks = call->plan->walks,
                         .gates = {(const double *)call->memory, job->row.tape.memory},
                         .cotangents = job->row.slice.cotangents,
                         .ket = job->row.ket.data,
                         .bra = job->row.bra.data,
                         .end = first,
                         .workspace = qs_cpu_call_workspace(call, thread),
                         .sums = {qs_cpu_call_totals(call, thread), sums_at(call, thread)},
                         .expectations = sums_at(call, thread) + gate_sums_of(program)};
    while (task.end < end && qs_slice_goes_on(&job->row.slice)) {
        task.first = task.end;
        task.end = qs_min(end, task.first + TILES_AT_ONCE);
        call->plan->body->run_tiles(&task);
    }
}

static void run_passes(row_job *job, qs_pass_kind kind) {
    const qs_tiling *tiling = &job->call->plan->tiling;
    for (job->pass = tiling->passes.items; job->pass < tiling->passes.items + tiling->passes.count;
         job->pass++)
        if (job->pass->kind == kind && (kind != QS_BACKWARD || job->pass->count))
            qs_in_ranges(job->row.slice.threads, tiles_of(job->call), run_tiles, job);
}

/* Adds the sums from `first` up to `end` over the row's threads, into the leader's. */
static const double *gather_sums(const row_job *job, size_t first, size_t end) {
    double *own = sums_at(job->call, job->leader);
    for (size_t part = 1; part < job->row.slice.threads; part++)
        for (size_t i = first; i < end; i++)
            own[i] += sums_at(job->call, job->leader + part)[i];
    return own + first;
}

static void store(const row_job *job, void *array, size_t column, double value) {
    qs_real_set(array, column, job->row.slice.precision, value);
    if (!isfinite(qs_real_at(array, column, job->row.slice.precision)))
        job->call->not_finite = true;
}

static void measure_row(row_job *job) {
    const qs_program *program = job->row.slice.program;
    run_passes(job, QS_MEASURE);
    const double *sums = gather_sums(job, gate_sums_of(program), sums_of(program));
    const double norm = sums[program->expectations.count];
    for (size_t e = 0; e < program->expectations.count; e++)
        store(job, job->row.slice.outputs, program->expectations.items[e].column,
              sums[e] / norm + program->expectations.items[e].offset);
    qs_cpu_read_out(&job->row, norm);
    if (!(norm > 0 && isfinite(norm)))
        job->call->not_finite = true;
}

static void differentiate_row(row_job *job) {
    const qs_slice *slice = &job->row.slice;
    const qs_program *program = slice->program;
    const qs_scalar_tape tape = job->row.tape;
    run_passes(job, QS_BACKWARD);
    if (program->trains_embeddings)
        qs_cpu_unembed(&job->row);
    qs_scalar_finish(tape, gather_sums(job, 0, gate_sums_of(program)));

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
    const qs_slice *slice = &job->row.slice;
    const qs_program *program = slice->program;
    const qs_arrays arrays = qs_slice_arrays(slice);
    for (qs_array_role role = QS_INPUTS; role < QS_OUTPUTS; role++)
        if (arrays.data[role] &&
            !qs_reals_finite(arrays.data[role], arrays.bytes[role], slice->precision))
            job->call->not_finite = true;
    for (size_t part = 0; part < slice->threads; part++)
        memset(sums_at(job->call, job->leader + part), 0, sums_of(program) * sizeof(double));

    qs_scalar_prepare(job->row.tape, slice);
    if (program->embeddings.count)
        qs_cpu_embed(&job->row);
    run_passes(job, QS_FORWARD);
    if (!qs_slice_goes_on(slice))
        return;
    if (!program->mode.shots) {
        measure_row(job);
        differentiate_row(job);
    } else if (!qs_cpu_draw(&job->row)) {
        job->call->not_finite = true;
    }
}

/* All of a row but its slice. */
static qs_cpu_row place_row(const qs_cpu_call *call, size_t leader) {
    const qs_program *program = call->chunk->program;
    const qs_cpu_plan *plan = call->plan;
    const unsigned lane_bits = qs_lowest_bit((uint32_t)plan->body->lanes);
    char *memory = (char *)qs_cpu_call_totals(call, call->threads) + leader * plan->row_bytes;
    qs_cpu_row row = {
        .ket = {memory, call->chunk->precision, lane_bits, lane_bits},
        .tape = {program, &program->row_tape, (double *)(memory + states_bytes(program, plan))},
        .tallies = sums_at(call, leader) + sums_of(program),
        .tally_stride = plan->thread_bytes / sizeof(double)};
    row.bra = row.ket;
    row.bra.data = qs_program_has_backward(program) ? memory + state_bytes(program, plan) : NULL;
    return row;
}

static void run_rows(void *context, size_t part, size_t first, size_t end) {
    qs_cpu_call *call = context;
    row_job job = {.call = call, .leader = part, .row = place_row(call, part)};
    for (size_t row = first; row < end && qs_slice_goes_on(call->chunk); row++) {
        job.row.slice = qs_slice_part(call->chunk, row, 1);
        job.row.slice.threads = call->threads / call->rows_in_flight;
        run_row(&job);
    }
}

void qs_cpu_wide_run(qs_cpu_call *call) {
    for (size_t thread = 0; thread < call->threads; thread++)
        memset(qs_cpu_call_totals(call, thread), 0, call->plan->totals_bytes);
    qs_in_ranges(call->rows_in_flight, call->chunk->rows, run_rows, call);
}
