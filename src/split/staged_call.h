/* Staged calls: calls on GPU memory whose devices include one that takes only host memory. Piece by
 * piece, the rows are copied to a staging buffer on the host, run by the splitter and copied
 * back. */
#ifndef QS_SPLIT_STAGED_CALL_H
#define QS_SPLIT_STAGED_CALL_H

#include "split/queued_call.h"

/* Returns when the results are in the GPU's memory. */
qs_status qs_staged_run(qs_exec_context *exec, const qs_gpu_call *call, qs_error *err);

/* Does a tangent's call on copies of all the caller's arrays, with `run` for a batch of those. */
qs_status qs_staged_tangent_run(const qs_gpu_call *call, qs_host_run *run, void *context,
                                qs_error *err);

#endif
