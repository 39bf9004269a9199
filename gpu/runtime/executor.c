/* Opening, resetting and closing a GPU executor. */
#include "gpu/runtime/executor.h"

#include <stdlib.h>

qs_status qs_gpu_open(const qs_gpu_driver *driver, const qs_device *device, qs_cap *cap,
                      qs_executor **out, qs_error *err) {
    qs_gpu_executor *executor = calloc(1, sizeof *executor);
    if (!executor)
        return qs_fail_memory(err, "the device");
    executor->cap = cap;
    for (size_t i = 0; i < QS_MAX_PIPELINE_SLOTS; i++)
        executor->slots[i] = (qs_pipeline_slot){.driver = driver, .device = device};
    const qs_status status = qs_pipeline_slot_open(executor->slots, err);
    if (status == QS_OK)
        *out = (qs_executor *)executor;
    else
        free(executor);
    return status;
}

qs_status qs_gpu_reopen(qs_gpu_executor *executor, qs_error *err) {
    qs_pipeline_slot first = {.driver = executor->slots->driver, .device = executor->slots->device};
    QS_TRY(qs_pipeline_slot_open(&first, err));
    for (size_t i = 0; i < QS_MAX_PIPELINE_SLOTS; i++)
        qs_pipeline_slot_close(&executor->slots[i]);
    executor->slots[0] = first;
    executor->leader = NULL;
    qs_cap_clear(executor->cap);
    executor->generation++;
    return QS_OK;
}

void qs_gpu_reset(qs_executor *executor) {
    qs_gpu_executor_of(executor)->leader = NULL;
    for (size_t i = 0; i < QS_MAX_PIPELINE_SLOTS; i++) {
        qs_pipeline_slot *slot = &qs_gpu_executor_of(executor)->slots[i];
        /* A slot gets its pinned memory before it starts a chunk, so one without is idle. */
        if (slot->pinned_capacity)
            (void)slot->driver->wait(slot->queue, NULL);
        qs_pipeline_slot_free_memory(slot);
    }
}

size_t qs_gpu_held(qs_executor *executor) {
    size_t bytes = 0;
    for (size_t i = 0; i < QS_MAX_PIPELINE_SLOTS; i++) {
        const qs_pipeline_slot *slot = &qs_gpu_executor_of(executor)->slots[i];
        bytes += slot->pinned_capacity;
        for (unsigned role = 0; role < QS_GPU_BUFFERS; role++)
            bytes += slot->capacities[role];
    }
    return bytes;
}

void qs_gpu_close(qs_executor *executor) {
    for (size_t i = 0; i < QS_MAX_PIPELINE_SLOTS; i++)
        qs_pipeline_slot_close(&qs_gpu_executor_of(executor)->slots[i]);
    free(executor);
}
