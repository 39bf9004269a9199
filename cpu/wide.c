/* Takes the rows of a wide circuit through prepare, the passes of the tiling, and finish.
 * wide_threads.c has decided whether each row has one thread or all of them. */
#include "base/threads.h"
#include "cpu/scalar/row.h"
#include "cpu/wide_sizes.h"

#include <math.h>
#include <string.h>

/* A thread checks whether the call has been cancelled after this many tiles. */
enum { TILES_AT_ONCE = 64 };

static double *sums_at(const qs_cpu_call *call, size_t thread) {
    return (double *)(qs_cpu_call_workspace(call, thread) +
                      tiles_bytes(call->chunk->program, call->plan));
}

/* One row in flight. It runs on row.slice.threads threads, numbered from `first_thread` on. */
typedef struct row_job {
    qs_cpu_call *call;
    size_t first_thread;
    qs_cpu_row row;
    const qs_pass *pass;
    uint64_t kept_tag; /* only if the call has kept states */
} row_job;

static void run_tiles(void *context, size_t part, size_t first, size_t end) {
    const row_job *job = context;
    const qs_cpu_call *call = job->call;
    const qs_program *program = job->row.slice.program;
    const size_t thread = job->first_thread + part;
    const qs_group_range groups =
        call->plan->pass_groups.items[job->pass - call->plan->tiling.passes.items];
    qs_cpu_tiles task = {.program = program,
                         .tiling = &call->plan->tiling,
                         .pass = job->pass,
                         .groups = &call->plan->groups,
                         .term_groups = &call->plan->term_groups,
                         .first_group = groups.first,
                         .end_group = groups.end,
                         .quaternions = {(const double *)call->memory, job->row.angles.memory},
                         .entries = call->entries,
                         .cotangents = job->row.slice.cotangents,
                         .ket = job->row.ket.data,
                         .bra = job->row.bra.data,
                         .end = first,
                         .workspace = qs_cpu_call_workspace(call, thread),
                         .overlaps = {qs_cpu_call_totals(call, thread), sums_at(call, thread)},
                         .expectations = sums_at(call, thread) + n_overlaps_of(program)};
    task.entries.of_angles[true] = qs_scalar_entries(job->row.angles, job->row.slice.precision);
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

/* Adds up the sums from `first` up to `end` over the row's threads, in the first thread's memory,
 * and returns a pointer to sum number `first` there. */
static const double *gather_sums(const row_job *job, size_t first, size_t end) {
    double *own = sums_at(job->call, job->first_thread);
    for (size_t part = 1; part < job->row.slice.threads; part++)
        for (size_t i = first; i < end; i++)
            own[i] += sums_at(job->call, job->first_thread + part)[i];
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
    const double *sums = gather_sums(job, n_overlaps_of(program), n_sums_of(program));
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
    const qs_scalar_angles angles = job->row.angles;
    run_passes(job, QS_BACKWARD);
    if (program->trains_embeddings)
        qs_cpu_unembed(&job->row);
    qs_scalar_finish(angles, gather_sums(job, 0, n_overlaps_of(program)));

    double *weight_totals = qs_cpu_call_totals(job->call, job->first_thread) +
                            qs_backward_sums(&program->shared_angles);
    for (unsigned i = 0; slice->input_grads && i < program->n_inputs; i++)
        store(job, slice->input_grads, i, qs_scalar_gradient(angles, i));
    for (unsigned w = 0; program->mode.weight_grads && w < qs_weights_in_rows(program); w++) {
        const double gradient = qs_scalar_gradient(angles, program->n_inputs + w);
        if (program->mode.row_weights)
            store(job, slice->weight_grads, w, gradient);
        else
            weight_totals[w] += gradient;
    }
}

typedef struct ket_copy {
    char *to;
    const char *from;
} ket_copy;

static void copy_bytes(void *context, size_t part, size_t first, size_t end) {
    (void)part;
    const ket_copy *copy = context;
    memcpy(copy->to + first, copy->from + first, end - first);
}

static void copy_ket(const row_job *job, void *to, const void *from) {
    qs_in_ranges(job->row.slice.threads, state_bytes(job->row.slice.program, job->call->plan),
                 copy_bytes, &(ket_copy){to, from});
}

/* Sets the ket to the row's final state, which a backward call may find among the kept states. */
static void find_final_ket(row_job *job) {
    const qs_program *program = job->row.slice.program;
    const qs_kept_rows kept = job->row.slice.kept;
    const bool backward = qs_program_has_backward(program);
    if (kept.data && backward && qs_kept_tag_of(kept, 0) == job->kept_tag) {
        copy_ket(job, job->row.ket.data, kept.data + QS_KEPT_HEADER);
        return;
    }
    if (program->embeddings.count)
        qs_cpu_embed(&job->row);
    run_passes(job, QS_FORWARD);
    if (kept.data && !backward && qs_slice_goes_on(&job->row.slice)) {
        copy_ket(job, kept.data + QS_KEPT_HEADER, job->row.ket.data);
        qs_kept_set_tag(kept, 0, job->kept_tag);
    }
}

static void run_row(row_job *job) {
    const qs_slice *slice = &job->row.slice;
    const qs_program *program = slice->program;
    const qs_arrays arrays = qs_slice_arrays(slice);
    for (qs_array_role role = QS_INPUTS; role < QS_OUTPUTS; role++)
        if (arrays.data[role] && (role != QS_WEIGHTS || program->mode.row_weights) &&
            !qs_reals_finite(arrays.data[role], arrays.bytes[role], slice->precision))
            job->call->not_finite = true;
    for (size_t part = 0; part < slice->threads; part++)
        memset(sums_at(job->call, job->first_thread + part), 0,
               n_sums_of(program) * sizeof(double));

    qs_scalar_prepare(job->row.angles, slice);
    find_final_ket(job);
    if (!qs_slice_goes_on(slice))
        return;
    if (!program->mode.shots) {
        measure_row(job);
        differentiate_row(job);
    } else if (!qs_cpu_draw(&job->row)) {
        job->call->not_finite = true;
    }
}

/* Points a row at its memory. The caller sets its slice. */
static qs_cpu_row place_row(const qs_cpu_call *call, size_t first_thread) {
    const qs_program *program = call->chunk->program;
    const qs_cpu_plan *plan = call->plan;
    const unsigned lane_bits = qs_lowest_bit((uint32_t)plan->body->lanes);
    char *memory = (char *)qs_cpu_call_totals(call, call->threads) + first_thread * plan->row_bytes;
    qs_cpu_row row = {
        .ket = {memory, call->chunk->precision, lane_bits, lane_bits, plan->body->parts},
        .angles = {program, &program->row_angles, (double *)(memory + states_bytes(program, plan))},
        .tallies = sums_at(call, first_thread) + n_sums_of(program),
        .tally_stride = plan->thread_bytes / sizeof(double)};
    row.bra = row.ket;
    row.bra.data = qs_program_has_backward(program) ? memory + state_bytes(program, plan) : NULL;
    return row;
}

static void run_rows(void *context, size_t part, size_t first, size_t end) {
    qs_cpu_call *call = context;
    row_job job = {.call = call, .first_thread = part, .row = place_row(call, part)};
    const uint32_t order[] = {(uint32_t)call->plan->body->lanes,
                              (uint32_t)call->plan->body->amplitude_bytes};
    if (call->chunk->kept.data)
        job.kept_tag = qs_kept_tag(call->chunk->program, order, QS_COUNT(order));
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
