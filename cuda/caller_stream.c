#include "cuda/caller_stream.h"

#include "cuda/context.h"

static qs_status enter(const qs_device *device, qs_error *err) {
    qs_cuda_context *context = NULL;
    QS_TRY(qs_cuda_context_of(device, &context, err));
    return qs_cuda_enter(context, err);
}

qs_status qs_cuda_is_capturing(const qs_device *device, void *stream, bool *out, qs_error *err) {
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    /* Every call on GPU memory comes here first, so this is the place to look for a reset. */
    qs_cuda_detect_reset(device);
    QS_TRY(enter(device, err));
    QS_TRY(qs_cuda_leave(QS_CUDA_CALL(err, cuStreamIsCapturing, stream, &capture)));
    if (capture == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
        return qs_cuda_check(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "cuStreamIsCapturing", err);
    *out = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    return QS_OK;
}

qs_status qs_cuda_check_pointer(const qs_device *device, const void *pointer, qs_error *err) {
    /* For memory that the driver does not know, the query succeeds and gives zeros. */
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                        CU_POINTER_ATTRIBUTE_IS_MANAGED};
    unsigned type = 0, managed = 0;
    int ordinal = 0;
    void *answers[] = {&type, &ordinal, &managed};
    QS_TRY(enter(device, err));
    QS_TRY(qs_cuda_leave(QS_CUDA_CALL(err, cuPointerGetAttributes, QS_COUNT(attributes), attributes,
                                      answers, (uintptr_t)pointer)));
    if (!managed && type != CU_MEMORYTYPE_DEVICE)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "%p is not in a GPU's memory; it must be on %s, and qs_simulator_run takes "
                       "host memory",
                       pointer, device->info.name);
    if (!managed && ordinal != (int)device->index)
        return qs_fail(err, QS_ERR_ARGUMENT, "%p is on cuda:%d; it must be on %s, the call's GPU",
                       pointer, ordinal, device->info.name);
    return QS_OK;
}

qs_status qs_cuda_copy(const qs_device *device, void *stream, void *to, const void *from,
                       size_t bytes, qs_error *err) {
    QS_TRY(enter(device, err));
    const qs_status started =
        QS_CUDA_CALL(err, cuMemcpyAsync, (uintptr_t)to, (uintptr_t)from, bytes, stream);
    return qs_cuda_leave(started == QS_OK ? QS_CUDA_CALL(err, cuStreamSynchronize, stream)
                                          : started);
}
