/* A forked child has its parent's memory, but none of its threads and no use of its GPUs. */
#ifndef QS_BASE_FORK_H
#define QS_BASE_FORK_H

#include <stdbool.h>

/* Differs between a process and its child. Unlike getpid, it costs no system call. */
unsigned qs_fork_generation(void);

/* Whether this process came of a fork with no exec since, even one before the library was loaded.
 */
bool qs_is_forked(void);

#endif
