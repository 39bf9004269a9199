/* Each device's context and modules. They are made on first use, by whichever thread comes first,
 * and last for the process. What failed is tried again at the next call. */
#ifndef QS_CUDA_CONTEXT_H
#define QS_CUDA_CONTEXT_H

#include "cuda/api.h"
#include "gpu/driver.h"

/* Gives the primary context, which other CUDA libraries in the process use too. */
qs_status qs_cuda_context(const qs_device *device, CUcontext *out, qs_error *err);

/* The calling thread may have no context, or another library's. So every entry makes ours current,
 * and leaves the thread as it found it. */
qs_status qs_cuda_enter(CUcontext context, qs_error *err);

/* Undoes an entry that succeeded, and passes on the status of what was done in between. */
qs_status qs_cuda_leave(qs_status status);

/* As QS_CUDA_CALL, in a context. */
#define QS_CUDA_CALL_IN(context, err, function, ...)                                               \
    (qs_cuda_enter(context, err) == QS_OK                                                          \
         ? qs_cuda_leave(qs_cuda_check(qs_cuda.function(__VA_ARGS__), #function, err))             \
         : QS_ERR_DEVICE)

/* Gives the module's kernels, as [QS_GPU_KERNELS]. The device's context must be current. */
qs_status qs_cuda_kernels(const qs_device *device, qs_gpu_module module, const CUfunction **out,
                          qs_error *err);

#endif
