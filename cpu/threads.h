#ifndef QS_CPU_THREADS_H
#define QS_CPU_THREADS_H

#include <stddef.h>

/* The threads that a cpu device may use, given qs_options.max_workers. */
size_t qs_cpu_max_threads(unsigned max_workers);

/* Calls function(context, part) for each part below `parts`, each on its own thread if the system
 * has that many to give. */
void qs_cpu_in_parallel(size_t parts, void (*function)(void *context, size_t part), void *context);

#endif
