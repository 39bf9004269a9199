/* Each GPU's CUDA context. The first thread that needs a context creates it, and if that fails, the
 * next call tries again.
 *
 * The context is the GPU's primary context, which the other CUDA libraries of the process use too.
 * Any of them may reset it, as numba's cuda.close() does. A reset destroys every module, stream,
 * event and allocation in the context, including pinned host memory, and the driver may crash if
 * their handles are used afterwards. */
#ifndef QS_CUDA_CONTEXT_H
#define QS_CUDA_CONTEXT_H

#include "cuda/modules.h"

/* A primary context between two resets. The struct is never freed, so a pointer to it stays valid
 * after a reset. */
typedef struct qs_cuda_context qs_cuda_context;

/* Gives the device's latest context, or makes one if there is none or a reset has been detected. */
qs_status qs_cuda_context_of(const qs_device *device, qs_cuda_context **out, qs_error *err);

CUcontext qs_cuda_handle(const qs_cuda_context *context);
qs_cuda_modules *qs_cuda_modules_of(qs_cuda_context *context);

/* Asks the driver whether the context has been reset. A context that has been reset can never be
 * entered again. Call this before the first use of handles that an earlier call of the library
 * made. */
bool qs_cuda_was_reset(qs_cuda_context *context);

/* Calls qs_cuda_was_reset on the device's latest context, if it has one. */
void qs_cuda_detect_reset(const qs_device *device);

/* Makes the context current. The calling thread may have no context or another library's, so every
 * use of a context lies between qs_cuda_enter and qs_cuda_leave, which leave the thread as they
 * found it. */
qs_status qs_cuda_enter(const qs_cuda_context *context, qs_error *err);

/* Undoes a successful qs_cuda_enter. Returns `status`, so that it can wrap the call in between. */
qs_status qs_cuda_leave(qs_status status);

/* Enters the context, does QS_CUDA_CALL, and leaves the context. */
#define QS_CUDA_CALL_IN(context, err, function, ...)                                               \
    (qs_cuda_enter(context, err) == QS_OK                                                          \
         ? qs_cuda_leave(qs_cuda_check(qs_cuda.function(__VA_ARGS__), #function, err))             \
         : QS_ERR_DEVICE)

#endif
