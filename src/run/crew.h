/* All that one call at a time needs: a worker for each device, and what earlier calls have taught.
 * A simulator has as many crews as it has had callers at once. */
#ifndef QS_RUN_CREW_H
#define QS_RUN_CREW_H

#include "run/report.h"

typedef struct qs_settings {
    qs_choice choice;
    size_t max_threads, cores;
    size_t max_memory;
    const qs_circuit *circuit;
    qs_account *account;
} qs_settings;

/* The workers of one round of a call, in the order of the list. */
typedef struct qs_team {
    qs_worker *workers[QS_MAX_CHOSEN];
    size_t count;
} qs_team;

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

typedef struct qs_crew {
    const qs_settings *settings;
    QS_ARRAY(qs_worker *) workers;
    qs_memory memories[QS_MEMORIES];
    uint64_t n_recalls;
    bool has_gpus;  /* whether "auto" has looked for them */
    double savable; /* until then, the seconds of its calls that a GPU might have saved */
    qs_feed feed;
    qs_report report; /* of its last call */

    /* The pool's. */
    struct qs_crew *next;
    const qs_device *home;
    bool busy;
} qs_crew;

/* The settings outlive the crew. */
qs_status qs_crew_create(const qs_settings *settings, qs_crew **out, qs_error *err);
void qs_crew_destroy(qs_crew *crew);

/* The first worker on a device, which is added unlisted if there is none. */
qs_status qs_crew_worker_on(qs_crew *crew, const qs_device *device, qs_worker **out, qs_error *err);

/* The listed workers that have not failed in this call, and that have the precision. Lacking it
 * is an error for a device that the user named. */
qs_status qs_crew_enlist(const qs_crew *crew, qs_precision precision, qs_team *team, qs_error *err);

/* The host's threads that a member of a team may use. */
size_t qs_crew_threads(const qs_crew *crew, const qs_team *team, const qs_worker *worker);

/* The index of the memory for calls like this one. A new one displaces the least recently used. */
size_t qs_crew_recall(qs_crew *crew, const qs_slice *whole, qs_call_kind kind);

qs_status qs_crew_ceiling(qs_crew *crew, qs_precision precision, double *rate, qs_error *err);

#endif
