#include "cl/queue.h"

#include "base/error.h"
#include "cl/context.h"
#include "cl/program.h"

#include <pthread.h>
#include <stdlib.h>

struct qs_gpu_queue {
    const qs_device *device;
    cl_context context;
    cl_command_queue commands;
    QS_ARRAY(cl_event) events; /* of the copies and kernels since the last wait */
    cl_event mark;             /* the latest mark, or NULL before the first */
    /* A kernel object holds its arguments, so queues cannot share one. */
    cl_kernel kernels[QS_OPENCL_PROGRAMS][QS_GPU_KERNELS];
};

static qs_status queue_open(const qs_device *device, qs_gpu_queue **out, qs_gpu_limits *limits,
                            qs_error *err) {
    cl_context context = NULL;
    QS_TRY(qs_opencl_context(device, &context, err));
    qs_gpu_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return qs_fail_memory(err, "an OpenCL queue");

    const qs_opencl_device *details = qs_opencl_device_of(device);
    cl_int code = CL_SUCCESS;
    queue->device = device;
    queue->context = context;
    queue->commands = qs_opencl.clCreateCommandQueue(context, details->id, 0, &code);
    const qs_status status = qs_opencl_check(code, "clCreateCommandQueue", err);
    if (status != QS_OK) {
        free(queue);
        return status;
    }
    *limits = details->limits;
    *out = queue;
    return QS_OK;
}

static void drop_mark(qs_gpu_queue *queue) {
    if (queue->mark)
        (void)qs_opencl.clReleaseEvent(queue->mark);
    queue->mark = NULL;
}

static void drop_events(qs_gpu_queue *queue) {
    while (queue->events.count)
        if (queue->events.items[--queue->events.count])
            (void)qs_opencl.clReleaseEvent(queue->events.items[queue->events.count]);
}

static void queue_close(qs_gpu_queue *queue) {
    drop_events(queue);
    free(queue->events.items);
    drop_mark(queue);
    for (unsigned i = 0; i < QS_OPENCL_PROGRAMS; i++)
        qs_opencl_kernels_release(queue->kernels[i]);
    (void)qs_opencl.clReleaseCommandQueue(queue->commands);
    free(queue);
}

static qs_status queue_load(qs_gpu_queue *queue, qs_gpu_module module, qs_error *err) {
    cl_kernel *kernels = queue->kernels[qs_opencl_program_index(module)];
    if (kernels[module.shortcuts ? QS_KERNEL_COUNT_OUT : QS_KERNEL_EVALUATE])
        return QS_OK;
    cl_program program = NULL;
    QS_TRY(qs_opencl_program(queue->device, module, &program, err));
    return qs_opencl_kernels_create(program, module, kernels, err);
}

/* CL_OUT_OF_RESOURCES means a lack of memory if it comes from an allocation, but not elsewhere. */
static qs_status check_allocation(cl_int code, const char *function, qs_error *err) {
    const qs_status status = qs_opencl_check(code, function, err);
    return code == CL_OUT_OF_RESOURCES ? QS_ERR_MEMORY : status;
}

/* Drivers may put off the allocation, and its failure, until a command uses the buffer. */
static qs_status create_buffer(const qs_gpu_queue *queue, cl_mem_flags flags, size_t bytes,
                               qs_gpu_buffer *out, qs_error *err) {
    cl_int code = CL_SUCCESS;
    cl_mem memory = qs_opencl.clCreateBuffer(queue->context, flags, bytes, NULL, &code);
    QS_TRY(check_allocation(code, "clCreateBuffer", err));
    *out = (qs_gpu_buffer){.object = memory};
    return QS_OK;
}

static qs_status queue_allocate(qs_gpu_queue *queue, size_t bytes, qs_gpu_buffer *out,
                                qs_error *err) {
    return create_buffer(queue, CL_MEM_READ_WRITE, bytes, out, err);
}

static void queue_deallocate(qs_gpu_queue *queue, qs_gpu_buffer buffer) {
    (void)queue;
    (void)qs_opencl.clReleaseMemObject(buffer.object);
}

static qs_status view(qs_gpu_buffer buffer, size_t offset, size_t bytes, qs_gpu_buffer *out,
                      qs_error *err) {
    const cl_buffer_region region = {offset, bytes};
    cl_int code = CL_SUCCESS;
    cl_mem memory = qs_opencl.clCreateSubBuffer(buffer.object, CL_MEM_READ_WRITE,
                                                CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    QS_TRY(check_allocation(code, "clCreateSubBuffer", err));
    *out = (qs_gpu_buffer){.object = memory};
    return QS_OK;
}

static void drop_view(qs_gpu_buffer view) {
    (void)qs_opencl.clReleaseMemObject(view.object);
}

/* OpenCL has no function that pins memory. But drivers pin a buffer that has CL_MEM_ALLOC_HOST_PTR,
 * and recognise its mapped address when a copy uses that as host memory. No copy or kernel uses the
 * buffer object itself. */
static qs_status queue_pin(qs_gpu_queue *queue, size_t bytes, qs_gpu_pinned *out, qs_error *err) {
    qs_gpu_buffer buffer = {.object = NULL};
    QS_TRY(create_buffer(queue, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, &buffer, err));
    cl_int code = CL_SUCCESS;
    void *data =
        qs_opencl.clEnqueueMapBuffer(queue->commands, buffer.object, CL_TRUE,
                                     CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &code);
    const qs_status status = check_allocation(code, "clEnqueueMapBuffer", err);
    if (status != QS_OK) {
        queue_deallocate(queue, buffer);
        return status;
    }
    *out = (qs_gpu_pinned){.data = data, .object = buffer.object};
    return QS_OK;
}

static void queue_unpin(qs_gpu_queue *queue, qs_gpu_pinned pinned) {
    (void)qs_opencl.clEnqueueUnmapMemObject(queue->commands, pinned.object, pinned.data, 0, NULL,
                                            NULL);
    /* The memory is freed only once the unmapping has run. */
    (void)qs_opencl.clFinish(queue->commands);
    (void)qs_opencl.clReleaseMemObject(pinned.object);
}

/* A driver may hold commands back until the queue is flushed, and then nothing would overlap. */
static qs_status flush(const qs_gpu_queue *queue, qs_error *err) {
    return QS_OPENCL_CALL(err, clFlush, queue->commands);
}

/* Appends an entry for the next command's event. The entry stays NULL if the driver refuses the
 * command. */
static qs_status add_event(qs_gpu_queue *queue, cl_event **out, qs_error *err) {
    QS_TRY(qs_array_push(&queue->events, err, NULL));
    *out = &queue->events.items[queue->events.count - 1];
    return QS_OK;
}

static qs_status queue_upload(qs_gpu_queue *queue, qs_gpu_buffer to, const void *from, size_t bytes,
                              qs_error *err) {
    cl_event *event = NULL;
    QS_TRY(add_event(queue, &event, err));
    QS_TRY(QS_OPENCL_CALL(err, clEnqueueWriteBuffer, queue->commands, to.object, CL_FALSE, 0, bytes,
                          from, 0, NULL, event));
    return flush(queue, err);
}

static qs_status queue_download(qs_gpu_queue *queue, void *to, qs_gpu_buffer from, size_t bytes,
                                qs_error *err) {
    cl_event *event = NULL;
    QS_TRY(add_event(queue, &event, err));
    QS_TRY(QS_OPENCL_CALL(err, clEnqueueReadBuffer, queue->commands, from.object, CL_FALSE, 0,
                          bytes, to, 0, NULL, event));
    return flush(queue, err);
}

static qs_status enqueue_kernel(qs_gpu_queue *queue, const qs_gpu_launch *launch, qs_error *err) {
    cl_kernel kernel = queue->kernels[qs_opencl_program_index(launch->module)][launch->kernel];
    for (cl_uint i = 0; i < QS_GPU_BUFFERS; i++) {
        cl_mem memory = launch->buffers[i].object;
        QS_TRY(QS_OPENCL_CALL(err, clSetKernelArg, kernel, i, sizeof(cl_mem), (void *)&memory));
    }
    QS_TRY(QS_OPENCL_CALL(err, clSetKernelArg, kernel, QS_GPU_BUFFERS, launch->arguments_size,
                          launch->arguments));
    const size_t group_size = (size_t)1 << launch->module.group_bits;
    const size_t work_items = launch->groups * group_size;
    cl_event *event = NULL;
    QS_TRY(add_event(queue, &event, err));
    return QS_OPENCL_CALL(err, clEnqueueNDRangeKernel, queue->commands, kernel, 1, NULL,
                          &work_items, &group_size, 0, NULL, event);
}

/* Works around a fault in PoCL by running one kernel at a time in the whole process. PoCL miscounts
 * its references to a kernel, and aborts, if the kernel is launched on a larger grid than before
 * while it is still running on any device. */
static qs_status run_kernel_alone(qs_gpu_queue *queue, const qs_gpu_launch *launch, qs_error *err) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    (void)pthread_mutex_lock(&lock);
    qs_status status = enqueue_kernel(queue, launch, err);
    if (status == QS_OK)
        status = QS_OPENCL_CALL(err, clFinish, queue->commands);
    (void)pthread_mutex_unlock(&lock);
    return status;
}

static qs_status queue_launch(qs_gpu_queue *queue, const qs_gpu_launch *launch, qs_error *err) {
    const qs_status status = qs_opencl_device_of(queue->device)->is_pocl
                                 ? run_kernel_alone(queue, launch, err)
                                 : enqueue_kernel(queue, launch, err);
    if (status != QS_OK) {
        qs_error_prefix(err, qs_gpu_kernel_names[launch->kernel]);
        return status;
    }
    return flush(queue, err);
}

/* clFinish may succeed although a command has failed. Only the command's event is sure to report
 * the failure, so every event is checked. */
static qs_status queue_wait(qs_gpu_queue *queue, qs_error *err) {
    qs_status status = QS_OPENCL_CALL(err, clFinish, queue->commands);
    for (size_t i = 0; status == QS_OK && i < queue->events.count; i++) {
        cl_int outcome = CL_COMPLETE;
        if (queue->events.items[i])
            status =
                QS_OPENCL_CALL(err, clGetEventInfo, queue->events.items[i],
                               CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof outcome, &outcome, NULL);
        if (status == QS_OK && outcome < 0)
            status = qs_opencl_check(outcome, "a copy or a kernel", err);
    }
    drop_events(queue);
    return status;
}

/* Another queue may wait for an event only after the event's own queue has been flushed. */
static qs_status queue_mark(qs_gpu_queue *queue, qs_error *err) {
    drop_mark(queue);
    QS_TRY(
        QS_OPENCL_CALL(err, clEnqueueMarkerWithWaitList, queue->commands, 0, NULL, &queue->mark));
    return flush(queue, err);
}

static qs_status queue_follow(qs_gpu_queue *queue, const qs_gpu_queue *leader, qs_error *err) {
    return QS_OPENCL_CALL(err, clEnqueueBarrierWithWaitList, queue->commands, 1, &leader->mark,
                          NULL);
}

const qs_gpu_driver qs_opencl_driver = {
    .open = queue_open,
    .close = queue_close,
    .load = queue_load,
    .allocate = queue_allocate,
    .deallocate = queue_deallocate,
    .view = view,
    .drop_view = drop_view,
    .pin = queue_pin,
    .unpin = queue_unpin,
    .upload = queue_upload,
    .download = queue_download,
    .launch = queue_launch,
    .wait = queue_wait,
    .mark = queue_mark,
    .follow = queue_follow,
};
