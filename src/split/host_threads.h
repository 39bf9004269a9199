/* Divides the host's cores among the workers of a set. Each GPU gets a few threads to copy its
 * rows, and the CPU workers share the other cores equally. */
#ifndef QS_SPLIT_HOST_THREADS_H
#define QS_SPLIT_HOST_THREADS_H

#include "split/exec_context.h"

/* The number of host threads that a worker of the set may use, which is at least 1. */
size_t qs_host_threads(const qs_exec_context *exec, const qs_worker_set *set,
                       const qs_worker *worker);

/* The backend's estimate for a worker of the set, with the threads that the worker would get. */
qs_estimate qs_worker_estimate(const qs_exec_context *exec, const qs_worker_set *set,
                               const qs_worker *worker, const qs_slice *whole);

#endif
