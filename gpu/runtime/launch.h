/* The kernels that take one chunk of rows from inputs to gradients. */
#ifndef QS_GPU_RUNTIME_LAUNCH_H
#define QS_GPU_RUNTIME_LAUNCH_H

#include "gpu/runtime/pipeline_slot.h"
#include "gpu/runtime/scratch.h"

/* Starts the kernels. For shared weights they leave this chunk's sum as the weights' gradient. */
qs_status qs_gpu_launch_chunk(const qs_pipeline_slot *slot, const qs_gpu_code *code,
                              const qs_slice *chunk, qs_error *err);

#endif
