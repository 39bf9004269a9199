/* Recovery after another library has reset a GPU's primary context. */
#ifndef QS_CUDA_RESET_RECOVERY_H
#define QS_CUDA_RESET_RECOVERY_H

#include "gpu/runtime/executor.h"

/* Every call on an executor begins with this. If the executor's context has been reset, the
 * executor abandons what it had there and opens the device again. A plan from before the reset is
 * encoded again, and then has to be admitted again. `plan` may be NULL. */
qs_status qs_cuda_recover(qs_gpu_executor *executor, qs_gpu_plan *plan, qs_error *err);

#endif
