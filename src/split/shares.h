/* Divides the rows among the workers at the beginning of a round, by their fixed shares or by their
 * speeds in earlier calls. `profile` is the index of the call profile that holds those speeds. */
#ifndef QS_SPLIT_SHARES_H
#define QS_SPLIT_SHARES_H

#include "split/exec_context.h"

/* Sets up each worker's consumer for a round over `rows` rows of the call `whole`. Unless `at_once`
 * is true or shares are fixed, a long round assigns only some of the rows, and leaves the rest in
 * the work queue. */
void qs_shares_assign(qs_exec_context *exec, const qs_worker_set *set, size_t profile,
                      const qs_slice *whole, size_t rows, bool at_once);

/* Averages a measured rate, in rows per second, into the worker's speed. A rate that is not
 * positive and finite is ignored. */
void qs_shares_learn(qs_worker *worker, size_t profile, double rate);

/* Divides `rows` into `count` parts in proportion to the weights. If there are enough rows, each
 * part gets at least one. */
void qs_apportion(size_t rows, const double *weights, size_t count, size_t *out);

#endif
