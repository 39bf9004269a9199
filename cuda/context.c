#include "cuda/context.h"

#include "base/error.h"
#include "base/signals.h"
#include "cuda/discover.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A reset is detected through the sentinel, an allocation of one byte. A reset does not change the
 * context's handle, and a new allocation may get the sentinel's address. But the driver never
 * reuses a buffer ID, so the context has been reset if that address no longer has the sentinel's
 * ID. cuCtxGetId would serve too, but it needs CUDA 12. */
struct qs_cuda_context {
    CUcontext handle;
    CUdeviceptr sentinel;
    unsigned long long sentinel_id;
    atomic_bool was_reset;
    qs_cuda_modules modules;
    /* The device's previous context, to which old queues may still point. */
    qs_cuda_context *earlier;
};

/* Creating a context is slow, so each device has its own lock. */
static pthread_mutex_t locks[QS_MAX_DEVICES];
static qs_cuda_context *_Atomic latest[QS_MAX_DEVICES];

static void create_locks(void) {
    for (unsigned i = 0; i < QS_MAX_DEVICES; i++)
        pthread_mutex_init(&locks[i], NULL);
}

/* For an address that the driver does not know, this succeeds and gives an ID of 0. */
static CUresult read_buffer_id(CUdeviceptr address, unsigned long long *id) {
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_BUFFER_ID;
    void *answer = id;
    *id = 0;
    return qs_cuda.cuPointerGetAttributes(1, &attribute, &answer, address);
}

static qs_status allocate_sentinel(qs_cuda_context *context, qs_error *err) {
    QS_TRY(QS_CUDA_CALL(err, cuMemAlloc, &context->sentinel, 1));
    const qs_status status = qs_cuda_check(read_buffer_id(context->sentinel, &context->sentinel_id),
                                           "cuPointerGetAttributes", err);
    if (status != QS_OK)
        (void)qs_cuda.cuMemFree(context->sentinel);
    return status;
}

static qs_status retain(const qs_device *device, qs_cuda_context *context, qs_error *err) {
    qs_signals signals;
    qs_signals_save(&signals);
    const qs_status retained = QS_CUDA_CALL(err, cuDevicePrimaryCtxRetain, &context->handle,
                                            qs_cuda_device_of(device)->id);
    qs_signals_restore(&signals);
    QS_TRY(retained);
    QS_TRY(qs_cuda_enter(context, err));
    return qs_cuda_leave(allocate_sentinel(context, err));
}

/* A device's first context is static, so that a process without resets keeps nothing on the heap.
 */
static qs_status create_context(const qs_device *device, qs_error *err) {
    static qs_cuda_context first[QS_MAX_DEVICES];
    qs_cuda_context *earlier = latest[device->index];
    qs_cuda_context *context = earlier ? calloc(1, sizeof *context) : &first[device->index];
    if (!context)
        return qs_fail_memory(err, "a CUDA context");
    context->modules.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    context->earlier = earlier;
    const qs_status status = retain(device, context, err);
    if (status == QS_OK)
        latest[device->index] = context;
    else if (earlier)
        free(context);
    return status;
}

qs_status qs_cuda_context_of(const qs_device *device, qs_cuda_context **out, qs_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_locks);
    pthread_mutex_lock(&locks[device->index]);
    const qs_cuda_context *known = latest[device->index];
    const qs_status status = known && !known->was_reset ? QS_OK : create_context(device, err);
    *out = latest[device->index];
    pthread_mutex_unlock(&locks[device->index]);
    return status;
}

CUcontext qs_cuda_handle(const qs_cuda_context *context) {
    return context->handle;
}

qs_cuda_modules *qs_cuda_modules_of(qs_cuda_context *context) {
    return &context->modules;
}

/* The first query runs under the thread's current context, which may itself have been destroyed. So
 * if that query fails or gives another ID, a second one under our context decides. An error that is
 * not about the context, such as the sticky error after a kernel's fault, is not taken for a
 * reset. */
static bool has_lost_sentinel(const qs_cuda_context *context) {
    unsigned long long id = 0;
    const CUresult first = read_buffer_id(context->sentinel, &id);
    if (first == CUDA_SUCCESS && id == context->sentinel_id)
        return false;
    CUresult second = qs_cuda.cuCtxPushCurrent(context->handle);
    if (second == CUDA_SUCCESS) {
        CUcontext ours = NULL;
        second = read_buffer_id(context->sentinel, &id);
        (void)qs_cuda.cuCtxPopCurrent(&ours);
    }
    if (second == CUDA_SUCCESS)
        return id != context->sentinel_id;
    return first == CUDA_SUCCESS || second == CUDA_ERROR_CONTEXT_IS_DESTROYED ||
           second == CUDA_ERROR_INVALID_CONTEXT;
}

bool qs_cuda_was_reset(qs_cuda_context *context) {
    if (!context->was_reset && has_lost_sentinel(context))
        context->was_reset = true;
    return context->was_reset;
}

void qs_cuda_detect_reset(const qs_device *device) {
    qs_cuda_context *context = latest[device->index];
    if (context)
        (void)qs_cuda_was_reset(context);
}

/* While a thread is in our context, its stream capture mode is relaxed. In any other mode,
 * allocating, freeing or waiting would invalidate a capture that this thread has begun, and a
 * capture in global mode that any thread has begun. The relaxed mode is safe because the backend
 * does none of those things to a stream that is being captured. */
static _Thread_local struct {
    unsigned depth;           /* of nested calls of qs_cuda_enter */
    CUstreamCaptureMode mode; /* the caller's mode, saved while `depth` is not 0 */
} entered;

qs_status qs_cuda_enter(const qs_cuda_context *context, qs_error *err) {
    if (context->was_reset)
        return qs_fail(err, QS_ERR_DEVICE, "another library reset the GPU during the call");
    /* Nothing can be waited for or freed without the context, so a failed push is tried once
     * more. */
    if (qs_cuda.cuCtxPushCurrent(context->handle) != CUDA_SUCCESS)
        QS_TRY(QS_CUDA_CALL(err, cuCtxPushCurrent, context->handle));
    if (entered.depth++ == 0) {
        entered.mode = CU_STREAM_CAPTURE_MODE_RELAXED;
        (void)qs_cuda.cuThreadExchangeStreamCaptureMode(&entered.mode);
    }
    return QS_OK;
}

qs_status qs_cuda_leave(qs_status status) {
    CUcontext ours = NULL;
    if (--entered.depth == 0)
        (void)qs_cuda.cuThreadExchangeStreamCaptureMode(&entered.mode);
    (void)qs_cuda.cuCtxPopCurrent(&ours);
    return status;
}
