/* Going on after another library has reset a device's primary context. */
#ifndef QS_CUDA_RECOVER_H
#define QS_CUDA_RECOVER_H

#include "gpu/runtime/executor.h"

/* Every call starts with this. If the engine's context has been reset, the engine abandons what it
 * had there and opens the device again. The plan, which may be NULL, then has to be admitted again.
 */
qs_status qs_cuda_recover(qs_gpu_executor *executor, qs_gpu_plan *plan, qs_error *err);

#endif
