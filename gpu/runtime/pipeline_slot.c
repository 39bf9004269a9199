#include "gpu/runtime/pipeline_slot.h"

#include "base/error.h"

#include <inttypes.h>

_Static_assert(QS_KEPT_STATES + 1 == QS_GPU_BUFFERS, "every buffer has a role");

qs_status qs_pipeline_slot_open(qs_pipeline_slot *slot, qs_error *err) {
    if (slot->queue)
        return QS_OK;
    qs_gpu_queue *queue = NULL;
    QS_TRY(slot->driver->open(slot->device, &queue, &slot->limits, err));
    slot->queue = queue;
    return QS_OK;
}

static void drop_buffer(qs_pipeline_slot *slot, unsigned role) {
    if (slot->capacities[role])
        slot->driver->deallocate(slot->queue, slot->buffers[role]);
    slot->capacities[role] = 0;
    slot->buffers[role] = (qs_gpu_buffer){.address = 0};
}

static void drop_pinned(qs_pipeline_slot *slot) {
    if (slot->pinned_capacity)
        slot->driver->unpin(slot->queue, slot->pinned);
    slot->pinned_capacity = 0;
}

void qs_pipeline_slot_free_memory(qs_pipeline_slot *slot) {
    for (unsigned role = 0; role < QS_GPU_BUFFERS; role++)
        drop_buffer(slot, role);
    drop_pinned(slot);
}

void qs_pipeline_slot_close(qs_pipeline_slot *slot) {
    qs_pipeline_slot_free_memory(slot);
    if (slot->queue)
        slot->driver->close(slot->queue);
    slot->queue = NULL;
}

qs_status qs_pipeline_slot_reserve(qs_pipeline_slot *slot, unsigned role, size_t bytes,
                                   qs_error *err) {
    if (bytes <= slot->capacities[role])
        return QS_OK;
    if (bytes > slot->limits.max_allocation)
        return qs_fail(err, QS_ERR_MEMORY,
                       "the call needs a buffer of %zu bytes; the device's largest is %" PRIu64,
                       bytes, slot->limits.max_allocation);
    drop_buffer(slot, role);
    qs_gpu_buffer buffer;
    QS_TRY(slot->driver->allocate(slot->queue, bytes, &buffer, err));
    slot->buffers[role] = buffer;
    slot->capacities[role] = bytes;
    return QS_OK;
}

qs_status qs_pipeline_slot_reserve_pinned(qs_pipeline_slot *slot, size_t bytes, qs_error *err) {
    if (bytes <= slot->pinned_capacity)
        return QS_OK;
    drop_pinned(slot);
    QS_TRY(slot->driver->pin(slot->queue, bytes, &slot->pinned, err));
    slot->pinned_capacity = bytes;
    return QS_OK;
}

qs_gpu_commands qs_pipeline_slot_commands(const qs_pipeline_slot *slot, const void *code,
                                          const qs_slice *chunk, qs_gpu_issue *issue,
                                          const void *context) {
    const qs_draws draws = chunk->draws;
    qs_gpu_commands commands = {{[QS_GPU_BUFFERS] = (uintptr_t)code,
                                 (uintptr_t)slot->pinned.data,
                                 chunk->rows,
                                 draws.shots,
                                 draws.seed,
                                 draws.first_row},
                                issue,
                                context};
    for (unsigned role = 0; role < QS_GPU_BUFFERS; role++)
        commands.key[role] = slot->buffers[role].address;
    return commands;
}

qs_status qs_pipeline_slot_launch(const qs_pipeline_slot *slot, qs_gpu_module module,
                                  qs_gpu_kernel kernel, size_t groups, const void *arguments,
                                  size_t size, qs_error *err) {
    const qs_gpu_launch launch = {module, kernel, groups, slot->buffers, arguments, size};
    return groups ? slot->driver->launch(slot->queue, &launch, err) : QS_OK;
}
