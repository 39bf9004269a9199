/* An execution context: all that one call at a time needs. It has a worker for each device, and the
 * call profiles that earlier calls have measured. A simulator has as many execution contexts as it
 * has had callers at once. */
#ifndef QS_SPLIT_EXEC_CONTEXT_H
#define QS_SPLIT_EXEC_CONTEXT_H

#include "split/report.h"

/* What all execution contexts of a simulator have in common. */
typedef struct qs_settings {
    qs_choice choice;
    size_t max_threads, cores;
    size_t max_memory; /* 0 for no cap */
    size_t max_kept;   /* the most bytes of kept states for one batch */
    const qs_circuit *circuit;
    qs_account *account;
} qs_settings;

typedef struct qs_exec_context {
    const qs_settings *settings;
    QS_ARRAY(qs_worker *) workers;
    qs_profiles profiles;
    bool has_gpus;  /* whether "auto" has looked for GPUs, and added any that it found */
    double savable; /* the seconds that a GPU might have saved in the calls before that */
    qs_work_queue work_queue;
    qs_report report; /* of its last call */

    /* The simulator's pool owns these fields. */
    struct qs_exec_context *next;
    const qs_device *source; /* the source GPU of the queued calls that this serves, or NULL */
    bool busy;
} qs_exec_context;

/* Creates a context with a worker for each chosen device. The settings must outlive the context. */
qs_status qs_exec_create(const qs_settings *settings, qs_exec_context **out, qs_error *err);
void qs_exec_destroy(qs_exec_context *exec);

/* Gives the first worker on a device. If there is none, this adds one that is not listed. */
qs_status qs_exec_worker_on(qs_exec_context *exec, const qs_device *device, qs_worker **out,
                            qs_error *err);

/* Gives the listed workers that have not failed in this call and that have the precision. It is an
 * error if a device that the user named lacks the precision. */
qs_status qs_exec_usable_workers(const qs_exec_context *exec, qs_precision precision,
                                 qs_worker_set *set, qs_error *err);

/* Gives the index of the call profile for a call. In a new profile, all workers' speeds are
 * unknown. */
size_t qs_exec_find_profile(qs_exec_context *exec, const qs_slice *whole, qs_call_kind kind);

/* Gives the largest max_memory that a worker has lacked since this was last asked, or 0. */
size_t qs_exec_take_memory_needed(qs_exec_context *exec);

#endif
