/* An executor's memory for rows: the one allocation that holds its states and workspaces. */
#ifndef QS_CPU_ROW_MEMORY_H
#define QS_CPU_ROW_MEMORY_H

#include "cpu/executor.h"

/* Notes the size of a call's results. It also lowers the executor's `room`, so that all executors
 * together take at most half of the host's memory, unless one row needs more. */
void qs_cpu_expect_call(qs_cpu_executor *executor, const qs_slice *whole, size_t one_row_bytes);

/* Makes executor->memory at least `bytes` long. Its contents may be lost. This fails if the host
 * does not have that much memory to give, even where the allocation itself would succeed. */
qs_status qs_cpu_reserve_rows(qs_cpu_executor *executor, size_t bytes, qs_error *err);

/* The backend's `reset` and `held`. */
void qs_cpu_free_rows(qs_executor *opaque);
size_t qs_cpu_held_bytes(qs_executor *executor);

#endif
