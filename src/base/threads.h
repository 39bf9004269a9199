/* Running the parts of one job on several cores. */
#ifndef QS_BASE_THREADS_H
#define QS_BASE_THREADS_H

#include <stddef.h>

/* The cores that this process may use, by its affinity mask and its CPU quota. */
size_t qs_cores(void);

/* The threads that a cpu device may use, given qs_options.max_workers. */
size_t qs_max_threads(unsigned max_workers);

typedef void qs_part_function(void *context, size_t part);

/* Calls the function for each part below `parts`, each on its own thread if the system has that
 * many to give. `parts` is at most qs_cores(). */
void qs_in_parallel(size_t parts, qs_part_function *function, void *context);

typedef void qs_range_function(void *context, size_t part, size_t first, size_t end);

/* Cuts the numbers below `count` into `parts` even ranges, and calls the function for each range as
 * qs_in_parallel would. */
void qs_in_ranges(size_t parts, size_t count, qs_range_function *function, void *context);

/* The same, for a job that is shorter than waking a thread. Unless the caller's last job has only
 * just ended, its threads are asleep, and it runs all the ranges itself. */
void qs_in_brief_ranges(size_t parts, size_t count, qs_range_function *function, void *context);

#endif
