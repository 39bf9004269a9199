#include "cpu/call.h"

#include "base/clock.h"
#include "cpu/linear_call.h"
#include "cpu/plan_pair.h"
#include "cpu/row_memory.h"

#include <math.h>

/* Each chunk prepares the shared matrices again, so it gets this much more work for each real or
 * imaginary part of their entries. */
static const double WORK_PER_PART = 200;

qs_status qs_cpu_begin(qs_executor *opaque_executor, qs_plan *opaque_plan, const qs_slice *whole,
                       qs_chunking *out, qs_error *err) {
    qs_cpu_executor *executor = (qs_cpu_executor *)opaque_executor;
    QS_TRY(qs_cpu_choose_plan(executor, opaque_plan, whole, err));
    const qs_cpu_plan *plan = executor->plan;
    qs_cpu_expect_call(executor, whole, qs_cpu_one_row_bytes(plan));
    if (executor->linear && !qs_cpu_linear_pays(executor, executor->linear, whole))
        executor->linear = NULL;
    if (executor->linear) {
        *out = (qs_chunking){.rows = qs_cpu_linear_chunk_rows(executor, whole), .slots = 1};
        return QS_OK;
    }
    const double work =
        QS_CPU_WORK_PER_CHUNK + WORK_PER_PART * (double)whole->program->shared_angles.entries.count;
    const double lanes = (double)plan->body->lanes, vectors = work / qs_slice_work(whole);
    const double rows = plan->wide ? ceil(vectors * lanes) : ceil(vectors) * lanes;
    *out = (qs_chunking){.rows = (size_t)rows * whole->threads, .slots = 1};
    return QS_OK;
}

static qs_scalar_angles shared_angles_of(const qs_cpu_call *call) {
    const qs_program *program = call->chunk->program;
    return (qs_scalar_angles){program, &program->shared_angles, (double *)call->memory};
}

void qs_cpu_prepare_shared(qs_cpu_call *call) {
    qs_scalar_prepare(shared_angles_of(call), call->chunk);
    call->entries.constant = call->plan->constant_entries;
    call->entries.of_angles[false] =
        qs_scalar_entries(shared_angles_of(call), call->chunk->precision);
}

void qs_cpu_finish_shared(const qs_cpu_call *call) {
    const qs_scalar_angles angles = shared_angles_of(call);
    const qs_program *program = angles.program;
    double *totals = qs_cpu_call_totals(call, 0);
    const size_t n_totals = qs_cpu_totals(program);
    for (size_t thread = 1; thread < call->threads; thread++)
        for (size_t i = 0; i < n_totals; i++)
            totals[i] += qs_cpu_call_totals(call, thread)[i];
    qs_scalar_finish(angles, totals);
    const double *of_rows = totals + qs_backward_sums(&program->shared_angles);
    for (size_t w = 0; w < qs_weights_in_rows(program); w++)
        call->chunk->weight_sums[w] += of_rows[w];
    qs_scalar_add_weight_gradients(angles, call->chunk->weight_sums);
}

qs_status qs_cpu_submit(qs_executor *opaque_executor, const qs_plan *opaque_plan, unsigned slot,
                        qs_slice *chunk, qs_error *err) {
    (void)opaque_plan;
    (void)slot;
    qs_cpu_executor *executor = (qs_cpu_executor *)opaque_executor;
    /* The sweeps may fit where the host has no memory for the matrix. */
    if (executor->linear && qs_cpu_linear_run(executor, chunk, NULL) == QS_OK)
        return QS_OK;
    const qs_cpu_plan *plan = executor->plan;
    qs_cpu_call call = {.plan = plan,
                        .chunk = chunk,
                        .threads = chunk->threads,
                        .thread_bytes = plan->thread_bytes};
    (plan->wide ? qs_cpu_wide_choose_threads
                : qs_cpu_narrow_choose_threads)(&call, executor->room - plan->shared_bytes);
    QS_TRY(qs_cpu_reserve_rows(executor,
                               plan->shared_bytes + call.threads * call.thread_bytes +
                                   call.rows_in_flight * plan->row_bytes,
                               err));
    call.memory = executor->memory;

    const double began = chunk->stopwatch ? qs_seconds() : 0;
    qs_cpu_prepare_shared(&call);
    (plan->wide ? qs_cpu_wide_run : qs_cpu_narrow_run)(&call);
    if (chunk->weight_sums)
        qs_cpu_finish_shared(&call);
    if (chunk->stopwatch)
        *chunk->stopwatch += qs_seconds() - began;
    chunk->not_finite = call.not_finite;
    return QS_OK;
}
