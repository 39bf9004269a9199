/* A pipeline slot: the queue and the buffers of one chunk in flight. The buffers grow as needed,
 * and are kept from one chunk to the next. */
#ifndef QS_GPU_RUNTIME_PIPELINE_SLOT_H
#define QS_GPU_RUNTIME_PIPELINE_SLOT_H

#include "gpu/driver.h"

/* The roles of a kernel's buffers are those of qs_array_role, followed by these. Only a queued
 * call has kept states, and then they are the caller's. */
enum { QS_SCRATCH = QS_ARRAYS, QS_CONSTANT_DATA, QS_KEPT_STATES };

/* A closed slot has its driver and device set, and all else zero. */
typedef struct qs_pipeline_slot {
    const qs_gpu_driver *driver;
    const qs_device *device;
    qs_gpu_queue *queue;
    qs_gpu_limits limits;
    qs_gpu_buffer buffers[QS_GPU_BUFFERS]; /* by role; the constant data belongs to a plan */
    size_t capacities[QS_GPU_BUFFERS];     /* in bytes; 0 where the slot owns no buffer */
    qs_gpu_pinned pinned;
    size_t pinned_capacity;
} qs_pipeline_slot;

/* Opens the slot's queue, unless it is open already. */
qs_status qs_pipeline_slot_open(qs_pipeline_slot *slot, qs_error *err);

/* The slot must be idle for the next four functions. A buffer that grows loses its contents. */
void qs_pipeline_slot_close(qs_pipeline_slot *slot);
qs_status qs_pipeline_slot_reserve(qs_pipeline_slot *slot, unsigned role, size_t bytes,
                                   qs_error *err);
void qs_pipeline_slot_free_memory(qs_pipeline_slot *slot);
qs_status qs_pipeline_slot_reserve_pinned(qs_pipeline_slot *slot, size_t bytes, qs_error *err);

/* Describes a sequence of commands for the driver's `replay`. The key is made of the slot's buffers
 * and pinned memory, `code`, and the chunk's `rows` and `draws`, so the commands that `issue` gives
 * must depend on nothing else. */
qs_gpu_commands qs_pipeline_slot_commands(const qs_pipeline_slot *slot, const void *code,
                                          const qs_slice *chunk, qs_gpu_issue *issue,
                                          const void *context);

/* Launches a kernel on the slot's buffers. Does nothing if `groups`, the number of work-groups, is
 * zero. */
qs_status qs_pipeline_slot_launch(const qs_pipeline_slot *slot, qs_gpu_module module,
                                  qs_gpu_kernel kernel, size_t groups, const void *arguments,
                                  size_t size, qs_error *err);

#endif
