/* Runs the chunks of a call on the CPU. A chunk's memory is one allocation, which holds in this
 * order:
 *
 *     the shared angle program                      plan->shared_bytes
 *     for each thread, its totals and workspace     call->thread_bytes each
 *     for each wide row in flight, its ket, its
 *     bra if any, and its per-row angle program     plan->row_bytes each
 *
 * Every part is aligned to QS_CPU_ALIGNMENT. */
#ifndef QS_CPU_CALL_H
#define QS_CPU_CALL_H

#include "cpu/plan.h"

#include <stdatomic.h>

/* Less work than this, in vector multiply-adds, is not worth waking a thread for. */
enum { QS_CPU_WORK_PER_THREAD = 20000 };

/* These vector multiply-adds take about twice as long as a sleeping thread takes to begin. */
enum { QS_CPU_WORK_PER_WAKING = 10 * QS_CPU_WORK_PER_THREAD };

/* The vector multiply-adds of one thread in one chunk, which take some tens of milliseconds. */
enum { QS_CPU_WORK_PER_CHUNK = 60000000 };

typedef struct qs_cpu_call {
    const qs_cpu_plan *plan;
    const qs_slice *chunk;
    size_t threads;
    size_t rows_in_flight; /* the wide rows that run at the same time; 0 if narrow */
    size_t thread_bytes;   /* the plan's, or more for the rows of a linear form */
    char *memory;
    qs_cpu_entries entries; /* the constant and the shared ones */
    atomic_bool not_finite;
} qs_cpu_call;

static inline double *qs_cpu_call_totals(const qs_cpu_call *call, size_t thread) {
    return (double *)(call->memory + call->plan->shared_bytes + thread * call->thread_bytes);
}

static inline char *qs_cpu_call_workspace(const qs_cpu_call *call, size_t thread) {
    return (char *)qs_cpu_call_totals(call, thread) + call->plan->totals_bytes;
}

/* The backend's `begin` and `submit`. The chunk is complete when `submit` returns. */
qs_status qs_cpu_begin(qs_executor *opaque_executor, qs_plan *opaque_plan, const qs_slice *whole,
                       qs_chunking *out, qs_error *err);
qs_status qs_cpu_submit(qs_executor *opaque_executor, const qs_plan *opaque_plan, unsigned slot,
                        qs_slice *chunk, qs_error *err);

/* Runs the shared angle program, once the call has its memory. */
void qs_cpu_prepare_shared(qs_cpu_call *call);

/* Adds up the threads' totals in a fixed order, runs the shared angle program backward on them, and
 * adds the chunk's gradient to the shared weights' sums. */
void qs_cpu_finish_shared(const qs_cpu_call *call);

/* The chunk's rows that are in the vectors from `first` up to `end` of a narrow plan. */
qs_slice qs_cpu_rows_of_vectors(const qs_cpu_call *call, size_t first, size_t end);

qs_cpu_task qs_cpu_narrow_task(const qs_cpu_call *call, size_t thread, qs_slice rows);

/* Each lowers call->threads to as many as are worth using and fit in `room` bytes, which do not
 * include the shared angle program's. The wide one also sets call->rows_in_flight. */
void qs_cpu_narrow_choose_threads(qs_cpu_call *call, size_t room);
void qs_cpu_wide_choose_threads(qs_cpu_call *call, size_t room);

/* Each runs the chunk's rows, and sets the totals of every thread. The shared angle program has
 * been prepared. */
void qs_cpu_narrow_run(qs_cpu_call *call);
void qs_cpu_wide_run(qs_cpu_call *call);

#endif
