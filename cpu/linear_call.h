/* Runs the chunks of a call that takes a linear form. Each chunk makes the matrix, runs its rows
 * and takes the slopes back to the weights, and the threads share each of those three steps. */
#ifndef QS_CPU_LINEAR_CALL_H
#define QS_CPU_LINEAR_CALL_H

#include "cpu/executor.h"

/* Whether the call whose rows are `whole` should take the plan, given the executor's `room`. */
bool qs_cpu_linear_pays(const qs_cpu_executor *executor, const qs_cpu_linear_plan *plan,
                        const qs_slice *whole);

/* These two use the executor's `linear` plan. After a failure, the chunk is untouched. */
size_t qs_cpu_linear_chunk_rows(const qs_cpu_executor *executor, const qs_slice *whole);
qs_status qs_cpu_linear_run(qs_cpu_executor *executor, qs_slice *chunk, qs_error *err);

#endif
