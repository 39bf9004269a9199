/* "auto": picks the team that has proved fastest for calls of this size.
 *
 * Estimates give the least time that each team could take. A team is tried only while that beats
 * the best measurement, so one that cannot win never costs a call. */
#ifndef QS_SPLIT_AUTO_H
#define QS_SPLIT_AUTO_H

#include "split/exec_context.h"

typedef struct qs_pick {
    qs_option option;
    double least_seconds;
} qs_pick;

/* The team is empty once every device has failed in this call. */
qs_status qs_auto_pick(qs_exec_context *exec, size_t memory, const qs_slice *whole,
                       qs_worker_set *team, qs_pick *pick, qs_error *err);

void qs_auto_learn(qs_exec_context *exec, size_t memory, qs_pick pick, double seconds);

#endif
