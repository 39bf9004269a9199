#include "cuda/context.h"

#include "base/error.h"
#include "base/signals.h"
#include "cuda/discover.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The fat binaries that the build embeds. */
extern const unsigned char qs_cuda_float32_slots2[], qs_cuda_float32_slots4[],
    qs_cuda_float32_stored[], qs_cuda_float32_wide[];
extern const unsigned char qs_cuda_float64_slots2[], qs_cuda_float64_slots4[],
    qs_cuda_float64_stored[], qs_cuda_float64_wide[];

_Static_assert(QS_GPU_FEW_REGISTER_BITS == 2 && QS_GPU_MANY_REGISTER_BITS == 4 &&
                   QS_GPU_MODULES == 8,
               "cuda/CMakeLists.txt must build the modules of gpu/driver.h");

/* By qs_gpu_module_index. */
static const unsigned char *const images[QS_GPU_MODULES] = {
    qs_cuda_float32_slots2, qs_cuda_float32_slots4, qs_cuda_float32_stored, qs_cuda_float32_wide,
    qs_cuda_float64_slots2, qs_cuda_float64_slots4, qs_cuda_float64_stored, qs_cuda_float64_wide};

typedef struct loaded_module {
    bool ready;
    CUfunction kernels[QS_GPU_KERNELS];
} loaded_module;

/* A reset leaves the context's handle as it was, and a new allocation may have an old one's
 * address. But no buffer ID is ever used twice, so one byte, the witness, tells whether there has
 * been a reset. cuCtxGetId would do as well, but needs CUDA 12. */
struct qs_cuda_context {
    CUcontext handle;
    CUdeviceptr witness;
    unsigned long long witness_id;
    atomic_bool was_reset;
    pthread_mutex_t lock; /* for the modules */
    loaded_module modules[QS_GPU_MODULES];
    qs_cuda_context *earlier; /* of the same device, to which old queues may still point */
};

/* Making a context takes long, so each device has a lock of its own. */
static pthread_mutex_t locks[QS_MAX_DEVICES];
static qs_cuda_context *_Atomic latest[QS_MAX_DEVICES];

static void create_locks(void) {
    for (unsigned i = 0; i < QS_MAX_DEVICES; i++)
        pthread_mutex_init(&locks[i], NULL);
}

/* For an address that it does not know, the driver succeeds and gives 0. */
static CUresult read_buffer_id(CUdeviceptr address, unsigned long long *id) {
    CUpointer_attribute question = CU_POINTER_ATTRIBUTE_BUFFER_ID;
    void *answer = id;
    *id = 0;
    return qs_cuda.cuPointerGetAttributes(1, &question, &answer, address);
}

static qs_status place_witness(qs_cuda_context *context, qs_error *err) {
    QS_TRY(QS_CUDA_CALL(err, cuMemAlloc, &context->witness, 1));
    const qs_status status = qs_cuda_check(read_buffer_id(context->witness, &context->witness_id),
                                           "cuPointerGetAttributes", err);
    if (status != QS_OK)
        (void)qs_cuda.cuMemFree(context->witness);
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
    return qs_cuda_leave(place_witness(context, err));
}

/* A device's first context is static, so that a process without resets keeps nothing on the heap.
 */
static qs_status renew(const qs_device *device, qs_error *err) {
    static qs_cuda_context first[QS_MAX_DEVICES];
    qs_cuda_context *earlier = latest[device->index];
    qs_cuda_context *context = earlier ? calloc(1, sizeof *context) : &first[device->index];
    if (!context)
        return qs_fail_memory(err, "a CUDA context");
    context->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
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
    const qs_status status = known && !known->was_reset ? QS_OK : renew(device, err);
    *out = latest[device->index];
    pthread_mutex_unlock(&locks[device->index]);
    return status;
}

CUcontext qs_cuda_handle(const qs_cuda_context *context) {
    return context->handle;
}

/* The thread's own context may be a destroyed one, so bad news is checked under ours. Any other
 * error, such as the one that stays after a kernel's fault, says nothing of a reset. */
static bool has_lost_witness(const qs_cuda_context *context) {
    unsigned long long id = 0;
    const CUresult first = read_buffer_id(context->witness, &id);
    if (first == CUDA_SUCCESS && id == context->witness_id)
        return false;
    CUresult second = qs_cuda.cuCtxPushCurrent(context->handle);
    if (second == CUDA_SUCCESS) {
        CUcontext ours = NULL;
        second = read_buffer_id(context->witness, &id);
        (void)qs_cuda.cuCtxPopCurrent(&ours);
    }
    if (second == CUDA_SUCCESS)
        return id != context->witness_id;
    return first == CUDA_SUCCESS || second == CUDA_ERROR_CONTEXT_IS_DESTROYED ||
           second == CUDA_ERROR_INVALID_CONTEXT;
}

bool qs_cuda_was_reset(qs_cuda_context *context) {
    if (!context->was_reset && has_lost_witness(context))
        context->was_reset = true;
    return context->was_reset;
}

void qs_cuda_detect_reset(const qs_device *device) {
    qs_cuda_context *context = latest[device->index];
    if (context)
        (void)qs_cuda_was_reset(context);
}

/* Unless a thread's mode is relaxed, allocating, freeing or waiting spoils a capture of its own,
 * and any thread's global one. We do none of that to a stream that is captured. */
static _Thread_local struct {
    unsigned depth;
    CUstreamCaptureMode mode; /* the caller's, while the depth is not 0 */
} entered;

qs_status qs_cuda_enter(const qs_cuda_context *context, qs_error *err) {
    if (context->was_reset)
        return qs_fail(err, QS_ERR_DEVICE, "another library reset the GPU during the call");
    /* Nothing can be waited for or freed without the context, so it gets a second try. */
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

static qs_status load_module(qs_gpu_module module, loaded_module *loaded, qs_error *err) {
    CUmodule handle = NULL;
    QS_TRY(QS_CUDA_CALL(err, cuModuleLoadData, &handle, images[qs_gpu_module_index(module)]));
    for (unsigned i = 0; i < qs_gpu_kernel_count(module); i++) {
        const qs_status status = QS_CUDA_CALL(err, cuModuleGetFunction, &loaded->kernels[i], handle,
                                              qs_gpu_kernel_names[i]);
        if (status != QS_OK) {
            qs_error_prefix(err, qs_gpu_kernel_names[i]);
            (void)qs_cuda.cuModuleUnload(handle);
            return status;
        }
    }
    loaded->ready = true;
    return QS_OK;
}

qs_status qs_cuda_kernels(qs_cuda_context *context, qs_gpu_module module, const CUfunction **out,
                          qs_error *err) {
    loaded_module *loaded = &context->modules[qs_gpu_module_index(module)];
    qs_status status = QS_OK;
    pthread_mutex_lock(&context->lock);
    if (!loaded->ready) {
        qs_signals signals; /* the driver may have to compile the module */
        qs_signals_save(&signals);
        status = load_module(module, loaded, err);
        qs_signals_restore(&signals);
    }
    pthread_mutex_unlock(&context->lock);
    if (status == QS_OK)
        *out = loaded->kernels;
    return status;
}
