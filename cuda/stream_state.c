#include "cuda/stream_state.h"

#include "cuda/context.h"
#include "cuda/graph_cache.h"

#include <stdlib.h>

static qs_status create_missing(qs_cuda_stream_state *stream_state, const qs_device *device,
                                qs_error *err) {
    qs_gpu_limits limits;
    if (!stream_state->queue)
        QS_TRY(qs_cuda_driver.open(device, &stream_state->queue, &limits, err));
    if (!stream_state->tracker)
        QS_TRY(qs_cuda_driver.open(device, &stream_state->tracker, &limits, err));
    for (qs_cuda_event i = QS_EVENT_FORK; i < QS_CUDA_EVENTS; i++) {
        const unsigned flags = i >= QS_EVENT_BEGIN ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING;
        CUevent event = stream_state->events[i];
        if (!event)
            QS_TRY(
                QS_CUDA_CALL_IN(stream_state->queue->context, err, cuEventCreate, &event, flags));
        stream_state->events[i] = event;
    }
    return QS_OK;
}

qs_status qs_cuda_stream_state_open(qs_gpu_executor *executor, qs_cuda_stream_state **out,
                                    qs_error *err) {
    if (!executor->backend_state)
        executor->backend_state = calloc(1, sizeof(qs_cuda_stream_state));
    if (!executor->backend_state)
        return qs_fail_memory(err, "the device");
    *out = executor->backend_state;
    return create_missing(*out, executor->slots->device, err);
}

/* Waiting for the whole GPU instead would invalidate any capture that another thread has open. */
static void wait_for_calls(const qs_cuda_stream_state *stream_state) {
    if (stream_state->tracker)
        (void)qs_cuda_driver.wait(stream_state->tracker, NULL);
}

static void free_buffers(qs_cuda_stream_state *stream_state) {
    while (stream_state->outgrown.count)
        qs_cuda_driver.deallocate(stream_state->queue,
                                  stream_state->outgrown.items[--stream_state->outgrown.count]);
    if (stream_state->buffer_bytes)
        qs_cuda_driver.deallocate(stream_state->queue, stream_state->buffer);
    stream_state->buffer_bytes = stream_state->outgrown_bytes = 0;
}

qs_status qs_cuda_stream_state_reserve(qs_gpu_executor *executor, size_t bytes, size_t room,
                                       qs_error *err) {
    qs_cuda_stream_state *stream_state = executor->backend_state;
    if (bytes <= stream_state->buffer_bytes)
        return QS_OK;
    /* Freeing a buffer means waiting for the GPU, so outgrown buffers are kept where possible. Up
     * to SMALL_BYTES the size at least doubles, so together they are smaller than the new buffer.
     * Under a memory cap, or beside the large states of a wide circuit, there may be no room to
     * keep them. Then this function waits and frees them, unless a graph of the caller's may use
     * them. */
    enum { SMALL_BYTES = 512 << 20 };
    bytes = qs_min(qs_max(bytes, qs_min(2 * stream_state->buffer_bytes, SMALL_BYTES)), room);
    if ((qs_cap_is_set(executor->cap) || bytes > SMALL_BYTES) && !stream_state->captured &&
        stream_state->buffer_bytes) {
        wait_for_calls(stream_state);
        free_buffers(stream_state);
    }
    qs_gpu_buffer buffer = {.address = 0};
    QS_TRY(qs_array_reserve(&stream_state->outgrown, 1, err));
    QS_TRY(qs_cuda_driver.allocate(stream_state->queue, bytes, &buffer, err));
    if (stream_state->buffer_bytes)
        stream_state->outgrown.items[stream_state->outgrown.count++] = stream_state->buffer;
    stream_state->outgrown_bytes += stream_state->buffer_bytes;
    stream_state->buffer = buffer;
    stream_state->buffer_bytes = bytes;
    return QS_OK;
}

void qs_cuda_stream_state_freeze(qs_gpu_executor *executor) {
    qs_cuda_stream_state *stream_state = executor->backend_state;
    qs_cap_add_lasting(executor->cap, stream_state->captured ? 0 : stream_state->buffer_bytes);
    stream_state->captured = true;
}

void qs_cuda_stream_state_reset(qs_executor *executor) {
    qs_cuda_stream_state *stream_state = qs_gpu_executor_of(executor)->backend_state;
    if (!stream_state || !stream_state->queue)
        return;
    wait_for_calls(stream_state);
    qs_cuda_clear_graphs(stream_state->queue);
    if (!stream_state->captured)
        free_buffers(stream_state);
}

size_t qs_cuda_stream_state_held(qs_executor *executor) {
    const qs_cuda_stream_state *stream_state = qs_gpu_executor_of(executor)->backend_state;
    return stream_state && !stream_state->captured
               ? stream_state->buffer_bytes + stream_state->outgrown_bytes
               : 0;
}

void qs_cuda_stream_state_close(qs_executor *executor) {
    qs_cuda_stream_state *stream_state = qs_gpu_executor_of(executor)->backend_state;
    if (stream_state && stream_state->queue) {
        (void)qs_cuda_was_reset(stream_state->queue->context);
        free_buffers(stream_state);
        if (stream_state->scale_program.address)
            qs_cuda_driver.deallocate(stream_state->queue, stream_state->scale_program);
        qs_cuda_peer_close(&stream_state->peer, stream_state->queue);
        for (size_t i = 0; i < QS_CUDA_EVENTS && stream_state->events[i]; i++)
            (void)QS_CUDA_CALL_IN(stream_state->queue->context, NULL, cuEventDestroy,
                                  stream_state->events[i]);
        qs_cuda_driver.close(stream_state->queue);
        if (stream_state->tracker)
            qs_cuda_driver.close(stream_state->tracker);
        free(stream_state->outgrown.items);
    }
    free(stream_state);
    qs_gpu_executor_of(executor)->backend_state = NULL;
}

double qs_cuda_stream_state_poll(qs_executor *executor, size_t *profile) {
    qs_cuda_stream_state *stream_state = qs_gpu_executor_of(executor)->backend_state;
    if (!stream_state || !stream_state->timed_rows ||
        qs_cuda_was_reset(stream_state->queue->context) ||
        qs_cuda_enter(stream_state->queue->context, NULL) != QS_OK)
        return 0;
    float milliseconds = 0;
    double rate = 0;
    if (qs_cuda.cuEventQuery(stream_state->events[QS_EVENT_END]) == CUDA_SUCCESS &&
        qs_cuda.cuEventElapsedTime(&milliseconds, stream_state->events[QS_EVENT_BEGIN],
                                   stream_state->events[QS_EVENT_END]) == CUDA_SUCCESS) {
        rate = 1e3 * (double)stream_state->timed_rows / milliseconds;
        *profile = stream_state->timed_profile;
        stream_state->timed_rows = 0;
    }
    (void)qs_cuda_leave(QS_OK);
    return rate;
}
