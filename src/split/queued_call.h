/* Queued calls: calls on GPU memory that only queue work, and do not wait for it.
 *
 * The source GPU holds the call's arrays, and other GPUs may take some of the rows. The host cannot
 * watch the work, so all rows are assigned at once, and no GPU takes over from another. */
#ifndef QS_SPLIT_QUEUED_CALL_H
#define QS_SPLIT_QUEUED_CALL_H

#include "split/exec_context.h"
#include "split/tangent_call.h"

/* A call of qs_simulator_run_cuda, whether it will be queued or staged. */
typedef struct qs_gpu_call {
    const qs_program *program;
    const qs_batch *batch;
    const qs_device *source;
    const qs_cuda_place *place;
    bool capturing;           /* whether the caller's stream is capturing a CUDA graph */
    qs_tangent_call *tangent; /* if not NULL, `batch` is its inner one */
} qs_gpu_call;

/* Gives the first chosen device that takes only host memory, and so makes the call a staged one.
 * Gives NULL if there is none, and always under "auto". */
const qs_device *qs_first_host_only_device(const qs_choice *choice);

/* Refuses pointers that would fault on the GPU, because a fault ends CUDA for the whole process. */
qs_status qs_queued_check_memory(const qs_gpu_call *call, qs_error *err);

qs_status qs_queued_run(qs_exec_context *exec, const qs_gpu_call *call, qs_error *err);

/* Serves qs_simulator_scratch_bytes. */
qs_status qs_queued_scratch_bytes(qs_exec_context *exec, const qs_gpu_call *call, size_t *bytes,
                                  qs_error *err);

#endif
