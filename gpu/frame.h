/* A queue, with the memory for one chunk of rows. The memory grows as needed and is kept. */
#ifndef QS_GPU_FRAME_H
#define QS_GPU_FRAME_H

#include "gpu/driver.h"

/* A kernel's buffers: a slice's arrays by their roles, and then these. */
enum { QS_SCRATCH = QS_ARRAYS, QS_TABLES };

/* With only its driver and device set, a frame is closed. */
typedef struct qs_gpu_frame {
    const qs_gpu_driver *driver;
    const qs_device *device;
    qs_gpu_queue *queue;
    qs_gpu_limits limits;
    qs_gpu_buffer buffers[QS_GPU_BUFFERS]; /* the tables are on loan from a plan */
    size_t capacities[QS_GPU_BUFFERS];
    qs_gpu_pinned pinned;
    size_t pinned_capacity;
} qs_gpu_frame;

/* Does nothing if the frame is open. */
qs_status qs_gpu_frame_open(qs_gpu_frame *frame, qs_error *err);

/* For these four, the frame is idle. Growing loses the contents. */
void qs_gpu_frame_close(qs_gpu_frame *frame);
qs_status qs_gpu_frame_reserve(qs_gpu_frame *frame, unsigned role, size_t bytes, qs_error *err);
void qs_gpu_frame_empty(qs_gpu_frame *frame);
qs_status qs_gpu_frame_reserve_pinned(qs_gpu_frame *frame, size_t bytes, qs_error *err);

/* Commands that depend on nothing but the frame's memory, `code`, and the chunk's rows and draws.
 */
qs_gpu_commands qs_gpu_frame_commands(const qs_gpu_frame *frame, const void *code,
                                      const qs_slice *chunk, qs_gpu_issue *issue,
                                      const void *context);

/* Starts a kernel on the frame's buffers, unless `groups` is zero. */
qs_status qs_gpu_frame_launch(const qs_gpu_frame *frame, qs_gpu_module module, qs_gpu_kernel kernel,
                              size_t groups, const void *arguments, size_t size, qs_error *err);

#endif
