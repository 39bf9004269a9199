/* The device interface for any GPU driver. A backend adds its own `discover`, and an `open` that
 * calls qs_gpu_open with its driver. */
#ifndef QS_GPU_RUNTIME_EXECUTOR_H
#define QS_GPU_RUNTIME_EXECUTOR_H

#include "gpu/runtime/launch.h"

/* Each track is a frame, so that one's copies overlap another's kernels. */
typedef struct qs_gpu_executor {
    qs_pipeline_slot
        slots[QS_MAX_PIPELINE_SLOTS]; /* the first is always open, and the others once needed */
    qs_cap *cap;
    size_t slot_room;           /* what each may hold in the call in progress */
    bool overlapping;           /* whether that call has several chunks under way */
    const qs_gpu_queue *leader; /* then, the queue of its latest chunk */
    unsigned opening;           /* how many times it has been reopened */
    void *own;                  /* the backend's */
} qs_gpu_executor;

typedef struct qs_gpu_plan {
    qs_gpu_code code;
    qs_gpu_constants host_tables; /* until they are on the device */
    qs_gpu_buffer tables;
    size_t table_bytes;
    unsigned opening; /* the engine's, when the plan was encoded */
} qs_gpu_plan;

static inline qs_gpu_executor *qs_gpu_executor_of(qs_executor *executor) {
    return (qs_gpu_executor *)executor;
}

static inline bool qs_gpu_is_admitted(const qs_gpu_plan *plan) {
    return !plan->host_tables.items;
}

/* Puts a plan on the device, if the cap leaves `one_row` bytes beside it. Gives the bytes left. */
qs_status qs_gpu_admit(qs_gpu_executor *executor, qs_gpu_plan *plan, size_t one_row, size_t *room,
                       qs_error *err);

/* Encodes a plan again, for work-groups of 2^group_bits items. No command is using the plan, and it
 * has to be admitted again. */
qs_status qs_gpu_replan(qs_gpu_executor *executor, qs_gpu_plan *plan, unsigned group_bits,
                        qs_error *err);

qs_status qs_gpu_open(const qs_gpu_driver *driver, const qs_device *device, qs_cap *cap,
                      qs_executor **out, qs_error *err);

/* Starts afresh on a device that has lost all that the engine had there. The driver must ignore the
 * freeing of those things. Each plan then needs qs_gpu_replan before its next use. A failure leaves
 * the engine as it was. */
qs_status qs_gpu_reopen(qs_gpu_executor *executor, qs_error *err);

/* Slots of qs_backend. */
qs_estimate qs_gpu_estimate(const qs_device *device, const qs_slice *whole);
void qs_gpu_close(qs_executor *executor);
void qs_gpu_reset(qs_executor *executor);
size_t qs_gpu_held(qs_executor *executor);
qs_status qs_gpu_make_plan(qs_executor *executor, const qs_program *program, qs_precision precision,
                           qs_plan **out, qs_error *err);
void qs_gpu_release(qs_executor *executor, qs_plan *plan);
qs_status qs_gpu_begin(qs_executor *executor, qs_plan *plan, const qs_slice *whole,
                       qs_chunking *out, qs_error *err);
qs_status qs_gpu_submit(qs_executor *executor, const qs_plan *plan, unsigned slot_index,
                        qs_slice *chunk, qs_error *err);
qs_status qs_gpu_collect(qs_executor *executor, const qs_plan *plan, unsigned slot_index,
                         qs_slice *chunk, qs_error *err);
qs_status qs_gpu_peak_rate(qs_executor *executor, qs_precision precision, size_t threads,
                           double *rate, qs_error *err);

/* Those that no backend adds to. */
#define QS_GPU_SLOTS                                                                               \
    .estimate = qs_gpu_estimate, .plan = qs_gpu_make_plan, .release = qs_gpu_release,              \
    .submit = qs_gpu_submit, .collect = qs_gpu_collect

#endif
