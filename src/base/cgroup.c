#include "base/cgroup.h"

#include "base/statistics.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Gives the positive number that is word `word` of a group's file. Anything else means that there
 * is no limit, and gives infinity: "max", -1, or a file that is missing. */
static double read_number(const char *group, const char *name, unsigned word) {
    char path[PATH_MAX + NAME_MAX], words[2][32] = {"", ""};
    (void)snprintf(path, sizeof path, "%s/%s", group, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    const int count = fscanf(file, "%31s %31s", words[0], words[1]);
    (void)fclose(file);
    const long long number = count > (int)word ? strtoll(words[word], NULL, 10) : 0;
    return number > 0 ? (double)number : INFINITY;
}

/* Reads one group's own limit, given the group's folder. */
typedef double limit_reader(const char *group, bool version_2);

static double read_memory_limit(const char *group, bool version_2) {
    return read_number(group, version_2 ? "memory.max" : "memory.limit_in_bytes", 0);
}

static double read_memory_left(const char *group, bool version_2) {
    const double limit = read_memory_limit(group, version_2);
    const double used =
        read_number(group, version_2 ? "memory.current" : "memory.usage_in_bytes", 0);
    if (!isfinite(limit) || !isfinite(used))
        return limit;
    char path[PATH_MAX + NAME_MAX];
    (void)snprintf(path, sizeof path, "%s/memory.stat", group);
    uint64_t active = 0, inactive = 0, slabs = 0;
    qs_read_statistics(
        path, (qs_statistic[]){{version_2 ? "active_file" : "total_active_file", &active},
                               {version_2 ? "inactive_file" : "total_inactive_file", &inactive},
                               {"slab_reclaimable", &slabs},
                               {0}});
    return fmax(0, limit - used + (double)(active + inactive + slabs));
}

static double read_cpu_quota(const char *group, bool version_2) {
    const double quota = read_number(group, version_2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    const double period =
        version_2 ? read_number(group, "cpu.max", 1) : read_number(group, "cpu.cfs_period_us", 0);
    return isfinite(period) ? quota / period : INFINITY;
}

/* The lowest limit from the group at `path` up to the root of its hierarchy, which version 1 has
 * one of for each controller. A container may see its own group as that root, under a path that is
 * not there, so the walk goes on past missing folders. */
static double lowest_on_path(const char *hierarchy, const char *path, limit_reader *read_limit) {
    char group[PATH_MAX];
    const int root = snprintf(group, sizeof group, "/sys/fs/cgroup/%s", hierarchy);
    (void)snprintf(group + root, sizeof group - (size_t)root, "%s/", path);
    double lowest = INFINITY;
    for (char *slash = NULL; (slash = strrchr(group + root, '/'));) {
        *slash = '\0';
        lowest = fmin(lowest, read_limit(group, !*hierarchy));
    }
    return lowest;
}

static bool lists(char *controllers, const char *controller) {
    while (controllers)
        if (strcmp(strsep(&controllers, ","), controller) == 0)
            return true;
    return false;
}

static double lowest_limit(const char *controller, limit_reader *read_limit) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return INFINITY;
    double lowest = INFINITY;
    /* Each line is NUMBER:CONTROLLERS:PATH. That of version 2 lists no controllers. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line;
        (void)strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *path = strsep(&rest, "\n");
        if (path && !*controllers)
            lowest = fmin(lowest, lowest_on_path("", path, read_limit));
        else if (path && lists(controllers, controller))
            lowest = fmin(lowest, lowest_on_path(controller, path, read_limit));
    }
    (void)fclose(file);
    return lowest;
}

uint64_t qs_cgroup_memory_limit(void) {
    const double bytes = lowest_limit("memory", read_memory_limit);
    return isfinite(bytes) ? (uint64_t)bytes : UINT64_MAX;
}

uint64_t qs_cgroup_memory_left(void) {
    const double bytes = lowest_limit("memory", read_memory_left);
    return isfinite(bytes) ? (uint64_t)bytes : UINT64_MAX;
}

double qs_cgroup_cpu_quota(void) {
    return lowest_limit("cpu", read_cpu_quota);
}
