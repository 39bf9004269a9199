/* Divides a chunk of a narrow circuit among threads. Each thread takes consecutive vectors of rows
 * through the SIMD body, with the states in its own cache. */
#include "base/threads.h"
#include "cpu/call.h"

#include <math.h>

static size_t vectors_of(const qs_cpu_call *call) {
    return qs_divide_up(call->chunk->rows, call->plan->body->lanes);
}

void qs_cpu_narrow_choose_threads(qs_cpu_call *call, size_t room) {
    const size_t worthwhile =
        vectors_of(call) / (size_t)ceil(QS_CPU_WORK_PER_THREAD / qs_slice_work(call->chunk));
    call->threads = qs_max(1, qs_min(qs_min(call->threads, worthwhile), room / call->thread_bytes));
}

qs_slice qs_cpu_rows_of_vectors(const qs_cpu_call *call, size_t first, size_t end) {
    const size_t lanes = call->plan->body->lanes;
    return qs_slice_part(call->chunk, first * lanes,
                         qs_min(end * lanes, call->chunk->rows) - first * lanes);
}

qs_cpu_task qs_cpu_narrow_task(const qs_cpu_call *call, size_t thread, qs_slice rows) {
    return (qs_cpu_task){.program = call->chunk->program,
                         .schedule = &call->plan->schedule,
                         .term_groups = &call->plan->term_groups,
                         .shared_quaternions = (const double *)call->memory,
                         .entries = call->entries,
                         .slice = rows,
                         .workspace = qs_cpu_call_workspace(call, thread),
                         .totals = qs_cpu_call_totals(call, thread)};
}

static void run_vectors(void *context, size_t part, size_t first, size_t end) {
    qs_cpu_call *call = context;
    const qs_cpu_task task =
        qs_cpu_narrow_task(call, part, qs_cpu_rows_of_vectors(call, first, end));
    if (!call->plan->body->run(&task))
        call->not_finite = true;
}

void qs_cpu_narrow_run(qs_cpu_call *call) {
    const size_t vectors = vectors_of(call);
    const bool is_brief = (double)vectors * qs_slice_work(call->chunk) < QS_CPU_WORK_PER_WAKING;
    (is_brief ? qs_in_brief_ranges : qs_in_ranges)(call->threads, vectors, run_vectors, call);
}
