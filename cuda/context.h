/* Each device's context and modules. They are made on first use, by whichever thread comes first,
 * and last for the process. What failed is tried again at the next call. */
#ifndef QS_CUDA_CONTEXT_H
#define QS_CUDA_CONTEXT_H

#include "cuda/api.h"
#include "gpu/driver.h"

/* Gives the primary context, which other CUDA libraries in the process use too. */
qs_status qs_cuda_context(const qs_device *device, CUcontext *out, qs_error *err);

/* Gives the module's kernels, as [QS_GPU_KERNELS]. The device's context must be current. */
qs_status qs_cuda_kernels(const qs_device *device, qs_gpu_module module, const CUfunction **out,
                          qs_error *err);

#endif
