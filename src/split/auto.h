/* The choice of devices under "auto": the worker set that has proved fastest for such calls.
 *
 * The backends' estimates give the least time that each candidate could take. A candidate is tried
 * only while that time beats the best measurement, so one that cannot win never costs a call.
 * trial.h keeps the measurements. GPUs are slow to open, so they become candidates only once the
 * calls have been long enough to repay that. */
#ifndef QS_SPLIT_AUTO_H
#define QS_SPLIT_AUTO_H

#include "split/exec_context.h"

typedef struct qs_pick {
    qs_candidate candidate;
    double least_seconds; /* by the estimates, for this call */
} qs_pick;

/* Picks the workers for a round over `whole`, by the call profile with index `profile`. The set is
 * empty once every device has failed in this call. */
qs_status qs_auto_pick(qs_exec_context *exec, size_t profile, const qs_slice *whole,
                       qs_worker_set *set, qs_pick *pick, qs_error *err);

/* Records the time that a pick took for all rows of its call. */
void qs_auto_learn(qs_exec_context *exec, size_t profile, qs_pick pick, double seconds);

#endif
