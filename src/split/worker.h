/* One entry in a list of devices: its engine, its plans, and its part in a call on host memory. */
#ifndef QS_SPLIT_WORKER_H
#define QS_SPLIT_WORKER_H

#include "base/helper.h"
#include "device/idle.h"
#include "split/work_queue.h"

typedef enum qs_call_kind { QS_HOST_CALL, QS_TIMED_CALL, QS_QUEUED_CALL } qs_call_kind;

/* How many kinds and sizes of call a crew remembers speeds for. */
enum { QS_MEMORIES = 32 };

typedef struct qs_pace {
    double rate; /* in rows per second, when working with others; 0 if unknown */
    size_t rows; /* its share of the last such call */
} qs_pace;

typedef struct qs_finished {
    qs_range range;
    double seconds;
} qs_finished;

typedef struct qs_worker {
    const qs_device *device;
    unsigned share;        /* 0 unless shares are fixed */
    bool listed;           /* if not, it is only there because the data is on its card */
    qs_cap *cap;           /* its own, which it lends to the executor */
    qs_executor *executor; /* it and the plans are made on first use */
    qs_plan *plans[QS_MODES][2];
    qs_idle_entry idle;
    qs_call_kind last_kind;
    qs_helper helper;
    qs_pace paces[QS_MEMORIES];
    double resting_until; /* "auto" leaves a device alone for a while after it has failed */

    /* Set for each round of a call. */
    qs_work_queue *work_queue;
    qs_consumer consumer;
    qs_slice whole;
    size_t first_row; /* of `whole`, in the caller's batch */

    /* What came of the call so far. */
    double *weight_sums;
    double stopwatch;
    QS_ARRAY(qs_finished) finished; /* by the batch's row numbers */
    qs_range bad_rows;              /* the lowest chunk of `whole` that was not finite, if any */
    qs_status status;               /* a worker that has failed sits out the rest of the call */
    qs_error error;
} qs_worker;

qs_status qs_worker_create(const qs_device *device, size_t max_memory, size_t n_listings,
                           qs_account *account, size_t n_weights, qs_worker **out, qs_error *err);
void qs_worker_destroy(qs_worker *worker);

/* Whether any worker of the process has opened a device that is not the host. */
bool qs_any_gpu_is_open(void);

/* Ends a use of the engine. Until the next, other threads may free its memory for rows. */
void qs_worker_rest(qs_worker *worker);

/* Each of these two begins a use of the engine. They put their message in `worker->error`. */
qs_status qs_worker_open(qs_worker *worker);
qs_status qs_worker_plan(qs_worker *worker, const qs_slice *whole, qs_call_kind kind,
                         qs_plan **out);

static inline qs_plan **qs_worker_plan_slot(qs_worker *worker, const qs_slice *whole) {
    return &worker->plans[qs_mode_index(whole->program->mode)][whole->precision];
}

/* Frees memory for a call that has too little: under a cap the plans for calls unlike this one, and
 * failing that the idle states of all simulators on the device. False if there was nothing. */
bool qs_worker_make_room(qs_worker *worker, const qs_slice *whole);

/* Gives `status`, and if it is a failure puts the worker's message in `err` with the device's name.
 */
qs_status qs_worker_blame(const qs_worker *worker, qs_status status, qs_error *err);

/* Runs the rows that the feed gives it, and hands back those that it fails at. */
void qs_worker_run(void *worker);

#endif
