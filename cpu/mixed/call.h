/* Runs the chunks of a call of a mixed program. A chunk's memory is one allocation, which holds in
 * this order:
 *
 *     the shared table, and the totals of all threads      plans->shared_bytes
 *     by linearity, the observables and each thread's
 *     arrays                                               linear_plan.h
 *     the memory of each job in turn                       job.h */
#ifndef QS_CPU_MIXED_CALL_H
#define QS_CPU_MIXED_CALL_H

#include "cpu/mixed/plans.h"

/* The backend's `begin` and `submit`. The chunk is complete when `submit` returns. */
qs_status qs_mixed_begin(qs_cpu_executor *executor, const qs_mixed_plans *plans,
                         const qs_slice *whole, qs_chunking *out, qs_error *err);
qs_status qs_mixed_submit(qs_cpu_executor *executor, const qs_mixed_plans *plans, qs_slice *chunk,
                          qs_error *err);

#endif
