#include "cuda/stream_state.h"

#include "cuda/context.h"
#include "cuda/graphs.h"

#include <stdlib.h>

static qs_status fill(qs_cuda_stream_state *stream_state, const qs_device *device, qs_error *err) {
    qs_gpu_limits limits;
    if (!stream_state->queue)
        QS_TRY(qs_cuda_driver.open(device, &stream_state->queue, &limits, err));
    if (!stream_state->watch)
        QS_TRY(qs_cuda_driver.open(device, &stream_state->watch, &limits, err));
    for (qs_cuda_event i = QS_EVENT_FORK; i < QS_CUDA_EVENTS; i++) {
        const unsigned flags = i >= QS_EVENT_START ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING;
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
    if (!executor->own)
        executor->own = calloc(1, sizeof(qs_cuda_stream_state));
    if (!executor->own)
        return qs_fail_memory(err, "the device");
    *out = executor->own;
    return fill(*out, executor->slots->device, err);
}

/* Waiting for the whole card instead would spoil any capture that another thread has open. */
static void drain(const qs_cuda_stream_state *stream_state) {
    if (stream_state->watch)
        (void)qs_cuda_driver.wait(stream_state->watch, NULL);
}

static void free_blocks(qs_cuda_stream_state *stream_state) {
    while (stream_state->outgrown.count)
        qs_cuda_driver.deallocate(stream_state->queue,
                                  stream_state->outgrown.items[--stream_state->outgrown.count]);
    if (stream_state->block_bytes)
        qs_cuda_driver.deallocate(stream_state->queue, stream_state->block);
    stream_state->block_bytes = stream_state->outgrown_bytes = 0;
}

qs_status qs_cuda_stream_state_reserve(qs_gpu_executor *executor, size_t bytes, size_t room,
                                       qs_error *err) {
    qs_cuda_stream_state *stream_state = executor->own;
    if (bytes <= stream_state->block_bytes)
        return QS_OK;
    /* With doubling, all outgrown blocks together are smaller than the new one. Under a cap, or
     * beside a wide circuit's states, there may be no room for them, and growing waits. */
    enum { SMALL_BYTES = 512 << 20 };
    bytes = qs_min(qs_max(bytes, qs_min(2 * stream_state->block_bytes, SMALL_BYTES)), room);
    if ((qs_cap_is_set(executor->cap) || bytes > SMALL_BYTES) && !stream_state->captured &&
        stream_state->block_bytes) {
        drain(stream_state);
        free_blocks(stream_state);
    }
    qs_gpu_buffer block = {.address = 0};
    QS_TRY(qs_array_reserve(&stream_state->outgrown, 1, err));
    QS_TRY(qs_cuda_driver.allocate(stream_state->queue, bytes, &block, err));
    if (stream_state->block_bytes)
        stream_state->outgrown.items[stream_state->outgrown.count++] = stream_state->block;
    stream_state->outgrown_bytes += stream_state->block_bytes;
    stream_state->block = block;
    stream_state->block_bytes = bytes;
    return QS_OK;
}

void qs_cuda_stream_state_capture(qs_gpu_executor *executor) {
    qs_cuda_stream_state *stream_state = executor->own;
    qs_cap_add_lasting(executor->cap, stream_state->captured ? 0 : stream_state->block_bytes);
    stream_state->captured = true;
}

void qs_cuda_stream_state_reset(qs_executor *executor) {
    qs_cuda_stream_state *stream_state = qs_gpu_executor_of(executor)->own;
    if (!stream_state || !stream_state->queue)
        return;
    drain(stream_state);
    qs_cuda_forget_graphs(stream_state->queue);
    if (!stream_state->captured)
        free_blocks(stream_state);
}

size_t qs_cuda_stream_state_held(qs_executor *executor) {
    const qs_cuda_stream_state *stream_state = qs_gpu_executor_of(executor)->own;
    return stream_state && !stream_state->captured
               ? stream_state->block_bytes + stream_state->outgrown_bytes
               : 0;
}

void qs_cuda_stream_state_close(qs_executor *executor) {
    qs_cuda_stream_state *stream_state = qs_gpu_executor_of(executor)->own;
    if (stream_state && stream_state->queue) {
        (void)qs_cuda_was_reset(stream_state->queue->context);
        free_blocks(stream_state);
        qs_cuda_peer_close(&stream_state->peer, stream_state->queue);
        for (size_t i = 0; i < QS_CUDA_EVENTS && stream_state->events[i]; i++)
            (void)QS_CUDA_CALL_IN(stream_state->queue->context, NULL, cuEventDestroy,
                                  stream_state->events[i]);
        qs_cuda_driver.close(stream_state->queue);
        if (stream_state->watch)
            qs_cuda_driver.close(stream_state->watch);
        free(stream_state->outgrown.items);
    }
    free(stream_state);
    qs_gpu_executor_of(executor)->own = NULL;
}

double qs_cuda_stream_state_poll(qs_executor *executor, size_t *label) {
    qs_cuda_stream_state *stream_state = qs_gpu_executor_of(executor)->own;
    if (!stream_state || !stream_state->timed_rows ||
        qs_cuda_was_reset(stream_state->queue->context) ||
        qs_cuda_enter(stream_state->queue->context, NULL) != QS_OK)
        return 0;
    float milliseconds = 0;
    double rate = 0;
    if (qs_cuda.cuEventQuery(stream_state->events[QS_EVENT_END]) == CUDA_SUCCESS &&
        qs_cuda.cuEventElapsedTime(&milliseconds, stream_state->events[QS_EVENT_START],
                                   stream_state->events[QS_EVENT_END]) == CUDA_SUCCESS) {
        rate = 1e3 * (double)stream_state->timed_rows / milliseconds;
        *label = stream_state->timed_label;
        stream_state->timed_rows = 0;
    }
    (void)qs_cuda_leave(QS_OK);
    return rate;
}
