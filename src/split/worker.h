/* A worker: one entry in the list of devices, with its executor and its plans.
 *
 * The executor and the plans are made on first use. Between calls, other threads may free the
 * executor's memory for rows (see device/idle.h). So each use of the executor begins with
 * qs_worker_open or qs_worker_plan, and ends with qs_worker_end_use. */
#ifndef QS_SPLIT_WORKER_H
#define QS_SPLIT_WORKER_H

#include "base/helper.h"
#include "device/idle.h"
#include "split/profile.h"
#include "split/work_queue.h"

/* A worker's part of a call profile. */
typedef struct qs_speed {
    double rate; /* in rows per second, while other workers are at work too; 0 if unknown */
    size_t rows; /* the worker's share of the last such call */
} qs_speed;

/* Rows that a worker has finished, and the time that they took. */
typedef struct qs_timed_range {
    qs_range range;
    double seconds;
} qs_timed_range;

typedef struct qs_worker_plan_entry {
    qs_mode mode;
    qs_precision precision;
    qs_plan *plan;
} qs_worker_plan_entry;

typedef struct qs_worker {
    const qs_device *device;
    unsigned share; /* 0 unless shares are fixed */
    bool listed;    /* false if the worker exists only because its GPU holds a call's arrays */
    qs_cap *cap;    /* the worker owns the cap, and lends it to the executor */
    qs_executor *executor; /* NULL until the device is opened */
    QS_ARRAY(qs_worker_plan_entry) plans;
    qs_idle_entry idle;
    qs_call_kind last_kind; /* the kind of the last call that asked for a plan */
    qs_helper helper;       /* runs the worker when the caller's thread is busy with another */
    qs_speed speeds[QS_MAX_PROFILES]; /* indexed like the execution context's call profiles */
    /* After a failure, "auto" and queued calls avoid the device until qs_seconds() reaches this. */
    double avoid_until;

    /* The splitter sets these for each round of a call. */
    qs_work_queue *work_queue;
    qs_consumer consumer;
    qs_slice whole;   /* the rows to which the work queue's ranges refer */
    size_t first_row; /* the number, in the whole call, of the first row of `whole` */

    /* These hold the worker's results in the call so far. */
    double *weight_sums; /* [n_weights]: the shared weights' gradient, summed over its rows */
    double stopwatch;    /* its seconds of computing, in a timed call */
    QS_ARRAY(qs_timed_range) finished; /* with the row numbers of the whole call */
    qs_range bad_rows;                 /* the lowest chunk of `whole` that was not finite, if any */
    qs_status status; /* a worker that has failed takes no further part in the call */
    qs_error error;
} qs_worker;

/* The workers of one round of a call, in the order of the list of devices. */
typedef struct qs_worker_set {
    qs_worker *workers[QS_MAX_CHOSEN];
    size_t count;
} qs_worker_set;

/* `max_memory` and `n_executors` are as for qs_cap_create. The worker's idle memory is charged to
 * `account`. */
qs_status qs_worker_create(const qs_device *device, size_t max_memory, size_t n_executors,
                           qs_account *account, size_t n_weights, qs_worker **out, qs_error *err);
void qs_worker_destroy(qs_worker *worker);

/* Whether any worker of the process has opened a device that is not the host. */
bool qs_any_gpu_is_open(void);

/* Begins a use of the executor, and opens the device if need be. A message goes to `worker->error`.
 */
qs_status qs_worker_open(qs_worker *worker);

/* Does what qs_worker_open does, and gives the plan for a call, which it makes if need be. */
qs_status qs_worker_plan(qs_worker *worker, const qs_slice *whole, qs_call_kind kind,
                         qs_plan **out);

/* Ends a use of the executor. Until the next use, other threads may free its memory for rows. */
void qs_worker_end_use(qs_worker *worker);

/* Gives the plan for a call's mode and precision, or NULL if the worker has none. */
qs_plan *qs_worker_find_plan(const qs_worker *worker, const qs_slice *whole);

/* Frees memory for a call that has too little, and returns false if there was nothing to free.
 * Under a cap, it releases the worker's plans for other calls. If there are none, it frees the idle
 * states that all simulators keep on the device. */
bool qs_worker_make_room(qs_worker *worker, const qs_slice *whole);

/* Returns `status`. If that is a failure, `err` gets the device's name and the worker's message. */
qs_status qs_worker_status(const qs_worker *worker, qs_status status, qs_error *err);

#endif
