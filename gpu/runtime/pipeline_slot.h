/* A queue, with the memory for one chunk of rows. The memory grows as needed and is kept. */
#ifndef QS_GPU_RUNTIME_PIPELINE_SLOT_H
#define QS_GPU_RUNTIME_PIPELINE_SLOT_H

#include "gpu/driver.h"

/* A kernel's buffers: a slice's arrays by their roles, and then these. */
enum { QS_SCRATCH = QS_ARRAYS, QS_TABLES };

/* With only its driver and device set, a frame is closed. */
typedef struct qs_pipeline_slot {
    const qs_gpu_driver *driver;
    const qs_device *device;
    qs_gpu_queue *queue;
    qs_gpu_limits limits;
    qs_gpu_buffer buffers[QS_GPU_BUFFERS]; /* the tables are on loan from a plan */
    size_t capacities[QS_GPU_BUFFERS];
    qs_gpu_pinned pinned;
    size_t pinned_capacity;
} qs_pipeline_slot;

/* Does nothing if the frame is open. */
qs_status qs_pipeline_slot_open(qs_pipeline_slot *slot, qs_error *err);

/* For these four, the frame is idle. Growing loses the contents. */
void qs_pipeline_slot_close(qs_pipeline_slot *slot);
qs_status qs_pipeline_slot_reserve(qs_pipeline_slot *slot, unsigned role, size_t bytes,
                                   qs_error *err);
void qs_pipeline_slot_empty(qs_pipeline_slot *slot);
qs_status qs_pipeline_slot_reserve_pinned(qs_pipeline_slot *slot, size_t bytes, qs_error *err);

/* Commands that depend on nothing but the frame's memory, `code`, and the chunk's rows and draws.
 */
qs_gpu_commands qs_pipeline_slot_commands(const qs_pipeline_slot *slot, const void *code,
                                          const qs_slice *chunk, qs_gpu_issue *issue,
                                          const void *context);

/* Starts a kernel on the frame's buffers, unless `groups` is zero. */
qs_status qs_pipeline_slot_launch(const qs_pipeline_slot *slot, qs_gpu_module module,
                                  qs_gpu_kernel kernel, size_t groups, const void *arguments,
                                  size_t size, qs_error *err);

#endif
