#include "cuda/berth.h"

#include "cuda/context.h"
#include "cuda/graphs.h"

#include <stdlib.h>

static qs_status fill(qs_cuda_berth *berth, const qs_device *device, qs_error *err) {
    qs_gpu_limits limits;
    if (!berth->queue)
        QS_TRY(qs_cuda_driver.open(device, &berth->queue, &limits, err));
    if (!berth->watch)
        QS_TRY(qs_cuda_driver.open(device, &berth->watch, &limits, err));
    for (qs_cuda_event i = QS_EVENT_FORK; i < QS_CUDA_EVENTS; i++) {
        const unsigned flags = i >= QS_EVENT_START ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING;
        CUevent event = berth->events[i];
        if (!event)
            QS_TRY(QS_CUDA_CALL_IN(berth->queue->context, err, cuEventCreate, &event, flags));
        berth->events[i] = event;
    }
    return QS_OK;
}

qs_status qs_cuda_berth_open(qs_gpu_engine *engine, qs_cuda_berth **out, qs_error *err) {
    if (!engine->own)
        engine->own = calloc(1, sizeof(qs_cuda_berth));
    if (!engine->own)
        return qs_fail_memory(err, "the device");
    *out = engine->own;
    return fill(*out, engine->frames->device, err);
}

/* Waiting for the whole card instead would spoil any capture that another thread has open. */
static void drain(const qs_cuda_berth *berth) {
    if (berth->watch)
        (void)qs_cuda_driver.wait(berth->watch, NULL);
}

static void free_blocks(qs_cuda_berth *berth) {
    while (berth->outgrown.count)
        qs_cuda_driver.deallocate(berth->queue, berth->outgrown.items[--berth->outgrown.count]);
    if (berth->block_bytes)
        qs_cuda_driver.deallocate(berth->queue, berth->block);
    berth->block_bytes = berth->outgrown_bytes = 0;
}

qs_status qs_cuda_berth_reserve(qs_gpu_engine *engine, size_t bytes, size_t room, qs_error *err) {
    qs_cuda_berth *berth = engine->own;
    if (bytes <= berth->block_bytes)
        return QS_OK;
    /* With doubling, all outgrown blocks together are smaller than the new one. Under a cap, or
     * beside a wide circuit's states, there may be no room for them, and growing waits. */
    enum { SMALL_BYTES = 512 << 20 };
    bytes = qs_min(qs_max(bytes, qs_min(2 * berth->block_bytes, SMALL_BYTES)), room);
    if ((engine->cap.max_memory || bytes > SMALL_BYTES) && !berth->captured && berth->block_bytes) {
        drain(berth);
        free_blocks(berth);
    }
    qs_gpu_buffer block = {.address = 0};
    QS_TRY(qs_array_reserve(&berth->outgrown, 1, err));
    QS_TRY(qs_cuda_driver.allocate(berth->queue, bytes, &block, err));
    if (berth->block_bytes)
        berth->outgrown.items[berth->outgrown.count++] = berth->block;
    berth->outgrown_bytes += berth->block_bytes;
    berth->block = block;
    berth->block_bytes = bytes;
    return QS_OK;
}

void qs_cuda_berth_capture(qs_gpu_engine *engine) {
    qs_cuda_berth *berth = engine->own;
    engine->cap.kept += berth->captured ? 0 : berth->block_bytes;
    berth->captured = true;
}

void qs_cuda_berth_reset(qs_engine *engine) {
    qs_cuda_berth *berth = qs_gpu_engine_of(engine)->own;
    if (!berth || !berth->queue)
        return;
    drain(berth);
    qs_cuda_forget_graphs(berth->queue);
    if (!berth->captured)
        free_blocks(berth);
}

size_t qs_cuda_berth_held(qs_engine *engine) {
    const qs_cuda_berth *berth = qs_gpu_engine_of(engine)->own;
    return berth && !berth->captured ? berth->block_bytes + berth->outgrown_bytes : 0;
}

void qs_cuda_berth_close(qs_engine *engine) {
    qs_cuda_berth *berth = qs_gpu_engine_of(engine)->own;
    if (berth && berth->queue) {
        (void)qs_cuda_was_reset(berth->queue->context);
        free_blocks(berth);
        qs_cuda_peer_close(&berth->peer, berth->queue);
        for (size_t i = 0; i < QS_CUDA_EVENTS && berth->events[i]; i++)
            (void)QS_CUDA_CALL_IN(berth->queue->context, NULL, cuEventDestroy, berth->events[i]);
        qs_cuda_driver.close(berth->queue);
        if (berth->watch)
            qs_cuda_driver.close(berth->watch);
        free(berth->outgrown.items);
    }
    free(berth);
    qs_gpu_engine_of(engine)->own = NULL;
}

double qs_cuda_berth_poll(qs_engine *engine, size_t *label) {
    qs_cuda_berth *berth = qs_gpu_engine_of(engine)->own;
    if (!berth || !berth->timed_rows || qs_cuda_was_reset(berth->queue->context) ||
        qs_cuda_enter(berth->queue->context, NULL) != QS_OK)
        return 0;
    float milliseconds = 0;
    double rate = 0;
    if (qs_cuda.cuEventQuery(berth->events[QS_EVENT_END]) == CUDA_SUCCESS &&
        qs_cuda.cuEventElapsedTime(&milliseconds, berth->events[QS_EVENT_START],
                                   berth->events[QS_EVENT_END]) == CUDA_SUCCESS) {
        rate = 1e3 * (double)berth->timed_rows / milliseconds;
        *label = berth->timed_label;
        berth->timed_rows = 0;
    }
    (void)qs_cuda_leave(QS_OK);
    return rate;
}
