/* The device interface of src/device/device.h, implemented once for every GPU driver.
 *
 * A backend adds its own `discover`, and an `open` that calls qs_gpu_open with its driver. The
 * functions are defined in executor.c, plan.c, pipeline.c, estimate.c and peak_rate.c. */
#ifndef QS_GPU_RUNTIME_EXECUTOR_H
#define QS_GPU_RUNTIME_EXECUTOR_H

#include "gpu/encode/shortcut.h"
#include "gpu/runtime/launch.h"

/* An executor's queues and memory on one device. */
typedef struct qs_gpu_executor {
    /* Each chunk in flight has a pipeline slot, so that one chunk's copies overlap another's
     * kernels. The first slot is always open, and the others are opened when they are needed. */
    qs_pipeline_slot slots[QS_MAX_PIPELINE_SLOTS];
    qs_cap *cap;
    const qs_gpu_code *code;    /* that the current call has chosen */
    size_t slot_room;           /* the bytes that each slot may hold in the current call */
    bool overlapping;           /* whether the current call has several chunks in flight */
    const qs_gpu_queue *leader; /* if `overlapping`, the queue of the latest chunk */
    unsigned generation;        /* how many times qs_gpu_reopen has succeeded */
    void *backend_state;        /* CUDA keeps its stream state here */
} qs_gpu_executor;

/* A program encoded for the kernels. Its constant data waits in `host_constants` until the plan is
 * admitted, which moves that data to `constants` on the device. */
typedef struct qs_gpu_plan {
    qs_gpu_code code;
    qs_gpu_shortcut *shortcuts[QS_GPU_SHORTCUTS]; /* by kind; NULL where there is none */
    qs_gpu_constants host_constants;
    qs_gpu_buffer constants;
    size_t constant_bytes;
    unsigned generation; /* the executor's generation when the plan was encoded */
} qs_gpu_plan;

static inline qs_gpu_executor *qs_gpu_executor_of(qs_executor *executor) {
    return (qs_gpu_executor *)executor;
}

static inline bool qs_gpu_is_admitted(const qs_gpu_plan *plan) {
    return !plan->host_constants.items;
}

/* Uploads the plan's constant data, unless it is on the device already. Sets `room` to the bytes
 * that the memory cap leaves for rows, and fails if that is less than `one_row`. */
qs_status qs_gpu_admit(qs_gpu_executor *executor, qs_gpu_plan *plan, size_t one_row, size_t *room,
                       qs_error *err);

/* Encodes a plan again, for work-groups of 2^group_bits work-items. No command may be using the
 * plan. The plan has to be admitted again afterwards. */
qs_status qs_gpu_replan(qs_gpu_executor *executor, qs_gpu_plan *plan, unsigned group_bits,
                        qs_error *err);

qs_status qs_gpu_open(const qs_gpu_driver *driver, const qs_device *device, qs_cap *cap,
                      qs_executor **out, qs_error *err);

/* Opens the device again after it has lost all the executor's queues and memory. This function
 * still closes the lost queues and frees the lost memory, so the driver must ignore those requests.
 * Each plan then needs qs_gpu_replan before its next use. A failure leaves the executor
 * unchanged. */
qs_status qs_gpu_reopen(qs_gpu_executor *executor, qs_error *err);

/* These functions implement members of qs_backend, where their contracts are. */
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

/* Initialises the members of qs_backend that are the same for every GPU backend. */
#define QS_GPU_COMMON_FUNCTIONS                                                                    \
    .estimate = qs_gpu_estimate, .plan = qs_gpu_make_plan, .release = qs_gpu_release,              \
    .submit = qs_gpu_submit, .collect = qs_gpu_collect

#endif
