/* Call profiles: the speeds that an execution context remembers for one kind and size of call.
 *
 * A profile is known by its index. "auto" keeps its trials in the profile itself, and each worker
 * keeps its own speed at the same index of qs_worker.speeds. */
#ifndef QS_SPLIT_PROFILE_H
#define QS_SPLIT_PROFILE_H

#include "device/slice.h"
#include "split/trial.h"

typedef enum qs_call_kind {
    QS_HOST_CALL,  /* on host memory, which includes a staged call */
    QS_TIMED_CALL, /* from qs_simulator_time, which leaves the transfers out */
    QS_QUEUED_CALL /* on GPU memory, without waiting */
} qs_call_kind;

/* Calls with equal keys are taken to run at the same speed. */
typedef struct qs_profile_key {
    qs_call_kind kind;
    qs_precision precision;
    qs_mode mode;
    unsigned log_rows; /* floor(log2(rows)), so the calls' sizes are within a factor of two */
} qs_profile_key;

typedef struct qs_profile {
    qs_profile_key key;
    uint64_t
        last_used; /* the number of the last look-up that gave this profile; 0 if it is empty */
    qs_trial trials[QS_CANDIDATES];
} qs_profile;

enum { QS_MAX_PROFILES = 32 };

/* A cache of profiles, which is empty when it is all zero. */
typedef struct qs_profiles {
    qs_profile items[QS_MAX_PROFILES];
    uint64_t n_lookups;
} qs_profiles;

/* Gives the index of the profile for a call. If there is none, a blank profile replaces the least
 * recently used, and `is_new` is set. */
size_t qs_profiles_find(qs_profiles *profiles, const qs_slice *whole, qs_call_kind kind,
                        bool *is_new);

#endif
