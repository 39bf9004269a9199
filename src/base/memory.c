#include "base/memory.h"

#include "base/cgroup.h"
#include "base/integers.h"
#include "base/statistics.h"

#include <unistd.h>

static uint64_t physical_bytes(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

uint64_t qs_memory_total(void) {
    return qs_min(physical_bytes(), qs_cgroup_memory_limit());
}

/* MemAvailable leaves out some caches that do shrink on demand, such as that of ZFS. So the upper
 * bound subtracts only the memory that is certain to stay. */
qs_memory_left qs_memory_left_now(void) {
    enum { KIB = 1024 };
    uint64_t available = physical_bytes() / KIB, anonymous = 0, shared = 0, swap = 0;
    qs_read_statistics("/proc/meminfo", (qs_statistic[]){{"MemAvailable:", &available},
                                                         {"AnonPages:", &anonymous},
                                                         {"Shmem:", &shared},
                                                         {"SwapFree:", &swap},
                                                         {0}});
    const uint64_t in_group = qs_cgroup_memory_left();
    const uint64_t in_machine =
        physical_bytes() - qs_min(physical_bytes(), (anonymous + shared) * KIB);
    return (qs_memory_left){.easily = qs_min(in_group, available * KIB),
                            .at_most = qs_min(in_group, in_machine) + swap * KIB};
}
