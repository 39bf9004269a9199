#include "cuda/queue.h"

#include "base/error.h"
#include "cuda/context.h"
#include "cuda/discover.h"
#include "cuda/graph_cache.h"

#include <stdlib.h>

static qs_status queue_open(const qs_device *device, qs_gpu_queue **out, qs_gpu_limits *limits,
                            qs_error *err) {
    QS_TRY(qs_cuda_check_architecture(device, err));
    qs_cuda_detect_reset(device);
    qs_gpu_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return qs_fail_memory(err, "a CUDA queue");
    queue->device = device;
    qs_status status = qs_cuda_context_of(device, &queue->context, err);
    /* A blocking stream would wait for whatever other libraries put on the default stream. */
    if (status == QS_OK)
        status = QS_CUDA_CALL_IN(queue->context, err, cuStreamCreate, &queue->stream,
                                 CU_STREAM_NON_BLOCKING);
    if (status != QS_OK) {
        free(queue);
        return status;
    }
    *limits = qs_cuda_device_of(device)->limits;
    *out = queue;
    return QS_OK;
}

/* After a reset of the GPU there is nothing left to free, and an old address may belong to another
 * library. So every function that frees first calls qs_cuda_was_reset. If that finds a reset,
 * QS_CUDA_CALL_IN no longer calls the driver. */
static void queue_close(qs_gpu_queue *queue) {
    (void)qs_cuda_was_reset(queue->context);
    qs_cuda_clear_graphs(queue);
    if (queue->mark)
        (void)QS_CUDA_CALL_IN(queue->context, NULL, cuEventDestroy, queue->mark);
    (void)QS_CUDA_CALL_IN(queue->context, NULL, cuStreamDestroy, queue->stream);
    free(queue);
}

static qs_status queue_load(qs_gpu_queue *queue, qs_gpu_module module, qs_error *err) {
    const CUfunction **kernels = &queue->kernels[qs_gpu_module_index(module)];
    if (*kernels)
        return QS_OK;
    QS_TRY(qs_cuda_enter(queue->context, err));
    return qs_cuda_leave(qs_cuda_kernels(qs_cuda_modules_of(queue->context), module, kernels, err));
}

static qs_status queue_allocate(qs_gpu_queue *queue, size_t bytes, qs_gpu_buffer *out,
                                qs_error *err) {
    CUdeviceptr address = 0;
    QS_TRY(QS_CUDA_CALL_IN(queue->context, err, cuMemAlloc, &address, bytes));
    *out = (qs_gpu_buffer){.address = address};
    return QS_OK;
}

static void queue_deallocate(qs_gpu_queue *queue, qs_gpu_buffer buffer) {
    (void)qs_cuda_was_reset(queue->context);
    qs_cuda_clear_graphs(queue);
    (void)QS_CUDA_CALL_IN(queue->context, NULL, cuMemFree, buffer.address);
}

static qs_status view(qs_gpu_buffer buffer, size_t offset, size_t bytes, qs_gpu_buffer *out,
                      qs_error *err) {
    (void)bytes, (void)err;
    *out = (qs_gpu_buffer){.address = buffer.address + offset};
    return QS_OK;
}

static qs_status queue_pin(qs_gpu_queue *queue, size_t bytes, qs_gpu_pinned *out, qs_error *err) {
    void *data = NULL;
    QS_TRY(QS_CUDA_CALL_IN(queue->context, err, cuMemHostAlloc, &data, bytes,
                           CU_MEMHOSTALLOC_PORTABLE));
    *out = (qs_gpu_pinned){.data = data};
    return QS_OK;
}

static void queue_unpin(qs_gpu_queue *queue, qs_gpu_pinned pinned) {
    (void)qs_cuda_was_reset(queue->context);
    qs_cuda_clear_graphs(queue);
    (void)QS_CUDA_CALL_IN(queue->context, NULL, cuMemFreeHost, pinned.data);
}

static qs_status queue_upload(qs_gpu_queue *queue, qs_gpu_buffer to, const void *from, size_t bytes,
                              qs_error *err) {
    const CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                                .srcHost = from,
                                .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                .dstDevice = to.address,
                                .WidthInBytes = bytes};
    if (queue->recording)
        return qs_cuda_record_copy(queue, copy, err);
    return QS_CUDA_CALL_IN(queue->context, err, cuMemcpyHtoDAsync, to.address, from, bytes,
                           queue->stream);
}

static qs_status queue_download(qs_gpu_queue *queue, void *to, qs_gpu_buffer from, size_t bytes,
                                qs_error *err) {
    const CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                .srcDevice = from.address,
                                .dstMemoryType = CU_MEMORYTYPE_HOST,
                                .dstHost = to,
                                .WidthInBytes = bytes};
    if (queue->recording)
        return qs_cuda_record_copy(queue, copy, err);
    return QS_CUDA_CALL_IN(queue->context, err, cuMemcpyDtoHAsync, to, from.address, bytes,
                           queue->stream);
}

static qs_status queue_launch(qs_gpu_queue *queue, const qs_gpu_launch *launch, qs_error *err) {
    /* The driver only reads the parameters, and knows the size of each from the kernel. */
    void *parameters[QS_GPU_BUFFERS + 1];
    for (unsigned i = 0; i < QS_GPU_BUFFERS; i++)
        parameters[i] = (void *)&launch->buffers[i].address;
    parameters[QS_GPU_BUFFERS] = (void *)launch->arguments;

    const CUDA_KERNEL_NODE_PARAMS kernel = {
        .func = queue->kernels[qs_gpu_module_index(launch->module)][launch->kernel],
        .gridDimX = (unsigned)launch->groups,
        .gridDimY = 1,
        .gridDimZ = 1,
        .blockDimX = 1U << QS_CUDA_GROUP_BITS,
        .blockDimY = 1,
        .blockDimZ = 1,
        .kernelParams = parameters};
    const qs_status status =
        queue->recording
            ? qs_cuda_record_kernel(queue, &kernel, err)
            : QS_CUDA_CALL_IN(queue->context, err, cuLaunchKernel, kernel.func, kernel.gridDimX, 1,
                              1, kernel.blockDimX, 1, 1, 0, queue->stream, parameters, NULL);
    return qs_about(qs_gpu_kernel_names[launch->kernel], status, err);
}

static qs_status queue_wait(qs_gpu_queue *queue, qs_error *err) {
    return QS_CUDA_CALL_IN(queue->context, err, cuStreamSynchronize, queue->stream);
}

static qs_status queue_mark(qs_gpu_queue *queue, qs_error *err) {
    CUevent event = queue->mark;
    if (!event)
        QS_TRY(
            QS_CUDA_CALL_IN(queue->context, err, cuEventCreate, &event, CU_EVENT_DISABLE_TIMING));
    queue->mark = event;
    return QS_CUDA_CALL_IN(queue->context, err, cuEventRecord, event, queue->stream);
}

static qs_status queue_follow(qs_gpu_queue *queue, const qs_gpu_queue *leader, qs_error *err) {
    return QS_CUDA_CALL_IN(queue->context, err, cuStreamWaitEvent, queue->stream, leader->mark, 0);
}

static qs_status queue_replay(qs_gpu_queue *queue, const qs_gpu_commands *commands, qs_error *err) {
    return qs_cuda_replay(queue, queue, commands, err);
}

const qs_gpu_driver qs_cuda_driver = {
    .open = queue_open,
    .close = queue_close,
    .load = queue_load,
    .allocate = queue_allocate,
    .deallocate = queue_deallocate,
    .view = view,
    .pin = queue_pin,
    .unpin = queue_unpin,
    .upload = queue_upload,
    .download = queue_download,
    .launch = queue_launch,
    .wait = queue_wait,
    .mark = queue_mark,
    .follow = queue_follow,
    .replay = queue_replay,
};
