/* The limits that Linux's control groups, of version 1 or 2, put on this process. Containers, Slurm
 * and systemd all set theirs there. A limit on any group above the process's own binds it too. */
#ifndef QS_BASE_CGROUP_H
#define QS_BASE_CGROUP_H

#include <stdint.h>

/* The most bytes of memory that the process may use, or UINT64_MAX if there is no limit. */
uint64_t qs_cgroup_memory_limit(void);

/* The bytes that the process could still take before a group reaches its limit, or UINT64_MAX.
 * Caches count as free, since the kernel drops them before it kills a process. */
uint64_t qs_cgroup_memory_left(void);

/* The seconds of CPU time that the process may use in each second, or infinity. */
double qs_cgroup_cpu_quota(void);

#endif
