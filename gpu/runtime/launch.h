/* Launches, in order, the kernels that take one chunk of rows from inputs to outputs and
 * gradients. */
#ifndef QS_GPU_RUNTIME_LAUNCH_H
#define QS_GPU_RUNTIME_LAUNCH_H

#include "gpu/runtime/pipeline_slot.h"
#include "gpu/runtime/scratch.h"

/* Queues the kernels and does not wait for them. If the weights are shared, the weights' gradient
 * that they write is the sum over this chunk's rows only. */
qs_status qs_gpu_launch_chunk(const qs_pipeline_slot *slot, const qs_gpu_code *code,
                              const qs_slice *chunk, qs_error *err);

/* The shortcuts use these parts of that. The first does it all, but as if the code were ordinary.
 * The other two do what comes before and after the readouts, for a code with stored states. */
qs_status qs_gpu_launch_sweeps(const qs_pipeline_slot *slot, const qs_gpu_code *code,
                               const qs_slice *chunk, qs_error *err);
qs_status qs_gpu_launch_forward(const qs_pipeline_slot *slot, const qs_gpu_code *code,
                                const qs_slice *chunk, qs_error *err);
qs_status qs_gpu_launch_backward(const qs_pipeline_slot *slot, const qs_gpu_code *code,
                                 const qs_slice *chunk, qs_error *err);

#endif
