/* All that one call at a time needs: a worker for each device, and what earlier calls have taught.
 * A simulator has as many crews as it has had callers at once. */
#ifndef QS_SPLIT_EXEC_CONTEXT_H
#define QS_SPLIT_EXEC_CONTEXT_H

#include "split/report.h"

typedef struct qs_settings {
    qs_choice choice;
    size_t max_threads, cores;
    size_t max_memory;
    const qs_circuit *circuit;
    qs_account *account;
} qs_settings;

/* The workers of one round of a call, in the order of the list. */
typedef struct qs_worker_set {
    qs_worker *workers[QS_MAX_CHOSEN];
    size_t count;
} qs_worker_set;

/* The teams among which "auto" picks. */
typedef enum qs_option { QS_THE_CPU, QS_ONE_GPU, QS_ALL_GPUS, QS_EVERYTHING, QS_OPTIONS } qs_option;

typedef struct qs_trial {
    unsigned samples;
    double slowness;    /* its seconds, over the least that the estimates allow */
    double seconds;     /* likewise, for the rows of its last call */
    double passed_over; /* for how many seconds of calls */
} qs_trial;

/* For calls of one kind, mode and precision, whose rows are within a factor of two. */
typedef struct qs_memory {
    unsigned key;
    uint64_t last_used; /* 0 if it is empty */
    qs_trial trials[QS_OPTIONS];
} qs_memory;

typedef struct qs_exec_context {
    const qs_settings *settings;
    QS_ARRAY(qs_worker *) workers;
    qs_memory memories[QS_MEMORIES];
    uint64_t n_recalls;
    bool has_gpus;  /* whether "auto" has looked for them */
    double savable; /* until then, the seconds of its calls that a GPU might have saved */
    qs_work_queue work_queue;
    qs_report report; /* of its last call */

    /* The pool's. */
    struct qs_exec_context *next;
    const qs_device *home;
    bool busy;
} qs_exec_context;

/* The settings outlive the crew. */
qs_status qs_exec_create(const qs_settings *settings, qs_exec_context **out, qs_error *err);
void qs_exec_destroy(qs_exec_context *exec);

/* The first worker on a device, which is added unlisted if there is none. */
qs_status qs_exec_worker_on(qs_exec_context *exec, const qs_device *device, qs_worker **out,
                            qs_error *err);

/* The listed workers that have not failed in this call, and that have the precision. Lacking it
 * is an error for a device that the user named. */
qs_status qs_exec_usable_workers(const qs_exec_context *exec, qs_precision precision,
                                 qs_worker_set *team, qs_error *err);

/* The host's threads that a member of a team may use. */
size_t qs_exec_threads(const qs_exec_context *exec, const qs_worker_set *team,
                       const qs_worker *worker);

/* The index of the memory for calls like this one. A new one displaces the least recently used. */
size_t qs_exec_find_profile(qs_exec_context *exec, const qs_slice *whole, qs_call_kind kind);

/* Gives the largest max_memory that a worker has lacked since this was last asked, or 0. */
size_t qs_exec_take_memory_needed(qs_exec_context *exec);

qs_status qs_exec_peak_rate(qs_exec_context *exec, qs_precision precision, double *rate,
                            qs_error *err);

#endif
