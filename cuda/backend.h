/* The CUDA backend: the GPU runtime of gpu/runtime on the driver of cuda/queue.h, together with
 * queued calls on GPU memory (cuda/enqueue.h). It is built only if QS_WITH_CUDA is defined. */
#ifndef QS_CUDA_BACKEND_H
#define QS_CUDA_BACKEND_H

#include "device/device.h"

extern const qs_backend qs_cuda_backend;

/* Whether the GPU is in exclusive-process mode, in which only one process at a time may open it. */
bool qs_cuda_is_exclusive(const qs_device *device);

#endif
