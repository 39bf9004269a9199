/* How a team's rows are divided at the start of a call, and what the call teaches for the next. */
#ifndef QS_SPLIT_SHARES_H
#define QS_SPLIT_SHARES_H

#include "split/exec_context.h"

/* What a member of a team could do at best. */
qs_estimate qs_member_estimate(const qs_exec_context *exec, const qs_worker_set *team,
                               const qs_worker *worker, const qs_slice *whole);

/* Sets up each member's taker for a round over `rows` of the call. Unless `at_once`, a long round
 * deals only some of the rows, and leaves the rest to the feed. */
void qs_shares_assign(qs_exec_context *exec, const qs_worker_set *team, size_t memory,
                      const qs_slice *whole, size_t rows, bool at_once);

void qs_shares_learn(qs_worker *worker, size_t memory, double rate);

#endif
