/* Each device's context and modules. They are made on first use, by whichever thread comes first.
 * What failed is tried again at the next call.
 *
 * The context is the device's primary one, which the other CUDA libraries of the process use too.
 * Any of them may reset it, as numba's cuda.close() does. That destroys every module, stream, event
 * and allocation in it, pinned host memory included, and the driver may crash on their handles. */
#ifndef QS_CUDA_CONTEXT_H
#define QS_CUDA_CONTEXT_H

#include "cuda/api.h"
#include "gpu/driver.h"

/* A primary context up to its next reset. The struct itself lasts for the process. */
typedef struct qs_cuda_context qs_cuda_context;

/* Gives the device's latest context, or makes one if there is none or a reset has been detected. */
qs_status qs_cuda_context_of(const qs_device *device, qs_cuda_context **out, qs_error *err);

CUcontext qs_cuda_handle(const qs_cuda_context *context);

/* Asks the driver whether the context has been reset; if so, it can never be entered again. Call
 * this before the first use of handles that an earlier call of the library made. */
bool qs_cuda_was_reset(qs_cuda_context *context);

/* Does the same for the device's latest context, if it has one. */
void qs_cuda_detect_reset(const qs_device *device);

/* The calling thread may have no context, or another library's. So every entry makes ours current,
 * and leaves the thread as it found it. */
qs_status qs_cuda_enter(const qs_cuda_context *context, qs_error *err);

/* Undoes an entry that succeeded, and passes on the status of what was done in between. */
qs_status qs_cuda_leave(qs_status status);

/* As QS_CUDA_CALL, in a context. */
#define QS_CUDA_CALL_IN(context, err, function, ...)                                               \
    (qs_cuda_enter(context, err) == QS_OK                                                          \
         ? qs_cuda_leave(qs_cuda_check(qs_cuda.function(__VA_ARGS__), #function, err))             \
         : QS_ERR_DEVICE)

/* Gives the module's kernels, as [QS_GPU_KERNELS]. The context must be current. */
qs_status qs_cuda_kernels(qs_cuda_context *context, qs_gpu_module module, const CUfunction **out,
                          qs_error *err);

#endif
