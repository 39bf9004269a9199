/* Chooses between a plan's ordinary code and its shortcuts (encode/shortcut.h), and runs those.
 *
 * Each chunk runs the fixed rows again, so a shortcut keeps nothing from one chunk to the next. */
#ifndef QS_GPU_RUNTIME_SHORTCUT_H
#define QS_GPU_RUNTIME_SHORTCUT_H

#include "gpu/runtime/executor.h"

/* What bounds the chunks of a call. A chunk would have `rows` rows, but a shortcut may want up to
 * `most_rows` to make up for its fixed rows. The scratch and another `row_bytes` for each row must
 * fit in `room` bytes. */
typedef struct qs_gpu_demand {
    size_t rows, most_rows, room, row_bytes;
} qs_gpu_demand;

/* A code, and the most rows that a chunk of it may have. */
typedef struct qs_gpu_choice {
    const qs_gpu_code *code;
    size_t rows;
} qs_gpu_choice;

/* Gives the code that should be fastest. That is the ordinary one if no shortcut has room. */
qs_gpu_choice qs_gpu_choose(const qs_gpu_plan *plan, const qs_gpu_limits *limits,
                            qs_gpu_demand demand);

/* These load every module that a code launches, or that any code of a plan does. */
qs_status qs_gpu_load_code(const qs_gpu_driver *driver, qs_gpu_queue *queue,
                           const qs_gpu_code *code, qs_error *err);
qs_status qs_gpu_load_plan(const qs_gpu_driver *driver, qs_gpu_queue *queue,
                           const qs_gpu_plan *plan, qs_error *err);

/* These two do the work of qs_gpu_scratch_bytes, in reals, and of qs_gpu_launch_chunk. */
size_t qs_gpu_shortcut_reals(const qs_gpu_shortcut *shortcut, const qs_gpu_limits *limits,
                             size_t rows);
qs_status qs_gpu_launch_shortcut(const qs_pipeline_slot *slot, const qs_gpu_shortcut *shortcut,
                                 const qs_slice *chunk, qs_error *err);

#endif
