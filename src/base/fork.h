/* Detects forks. A forked child has its parent's memory, but none of its threads, and cannot use
 * its GPUs. */
#ifndef QS_BASE_FORK_H
#define QS_BASE_FORK_H

#include <stdbool.h>

/* A number that differs between a process and its child. Unlike getpid, it costs no system call. */
unsigned qs_fork_generation(void);

/* Whether this process is a forked child that has not called exec, even if the fork came before the
 * library was loaded. */
bool qs_is_forked(void);

#endif
