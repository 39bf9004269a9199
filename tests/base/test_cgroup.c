/* The limits of control groups, read from files that the test makes up. */
#include "base/cgroup.h"
#include "base/threads.h"
#include "support/expect.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MEMBERSHIP "/proc/self/cgroup"
#define GROUPS "/sys/fs/cgroup"

typedef struct made_up_file {
    const char *path, *text;
} made_up_file;

/* The only files that exist, up to one without a path. */
static const made_up_file *files = (const made_up_file[]){{0}};

FILE *wrap_fopen(const char *path, const char *mode) __asm__("__wrap_fopen");

FILE *wrap_fopen(const char *path, const char *mode) {
    char plain[256];
    size_t length = 0;
    for (; *path; path++)
        if (*path != '/' || path[1] != '/')
            plain[length++] = *path;
    plain[length] = '\0';
    for (const made_up_file *file = files; file->path; file++)
        if (strcmp(file->path, plain) == 0)
            return fmemopen((void *)file->text, strlen(file->text), mode);
    return NULL;
}

static void expect_limits(const made_up_file *given, uint64_t bytes, double quota) {
    files = given;
    assert_int_equal(qs_cgroup_memory_limit(), bytes);
    expect(qs_cgroup_cpu_quota() == quota, "the quota is %g, not %g", qs_cgroup_cpu_quota(), quota);
}

TEST(version_2_takes_the_lowest_limit_on_the_path) {
    static const made_up_file job[] = {{MEMBERSHIP, "0::/slurm/job:7/step\n"},
                                       {GROUPS "/slurm/job:7/step/memory.max", "max\n"},
                                       {GROUPS "/slurm/job:7/step/cpu.max", "150000 100000\n"},
                                       {GROUPS "/slurm/job:7/memory.max", "3000000000\n"},
                                       {GROUPS "/slurm/job:7/cpu.max", "max 100000\n"},
                                       {GROUPS "/slurm/memory.max", "9000000000\n"},
                                       {GROUPS "/slurm/cpu.max", "400000 100000\n"},
                                       {GROUPS "/slurm/job:8/memory.max", "1000\n"},
                                       {0}};
    expect_limits(job, 3000000000, 1.5);
}

TEST(version_1_has_a_path_for_each_controller) {
    static const made_up_file job[] = {
        {MEMBERSHIP, "5:cpuset:/other\n4:memory:/a/b\n3:cpuacct,cpu:/c\n0::/\n"},
        {GROUPS "/memory/a/b/memory.limit_in_bytes", "9223372036854771712\n"},
        {GROUPS "/memory/a/memory.limit_in_bytes", "4096000\n"},
        {GROUPS "/cpu/c/cpu.cfs_quota_us", "25000\n"},
        {GROUPS "/cpu/c/cpu.cfs_period_us", "50000\n"},
        {GROUPS "/cpu/cpu.cfs_quota_us", "-1\n"},
        {GROUPS "/cpu/cpu.cfs_period_us", "100000\n"},
        {GROUPS "/cpu/other/cpu.cfs_quota_us", "1000\n"},
        {GROUPS "/cpu/other/cpu.cfs_period_us", "100000\n"},
        {0}};
    expect_limits(job, 4096000, 0.5);
}

TEST(a_container_sees_its_own_group_as_the_root) {
    static const made_up_file container[] = {{MEMBERSHIP, "4:memory:/docker/1f\n0::/\n"},
                                             {GROUPS "/memory/memory.limit_in_bytes", "8192\n"},
                                             {GROUPS "/cpu.max", "200000 100000\n"},
                                             {0}};
    expect_limits(container, 8192, 2);
}

TEST(without_control_groups_there_is_no_limit) {
    static const made_up_file none[] = {{0}};
    expect_limits(none, UINT64_MAX, INFINITY);
}

TEST(a_quota_caps_the_threads_and_is_rounded_up) {
    static const made_up_file container[] = {
        {MEMBERSHIP, "0::/\n"}, {GROUPS "/cpu.max", "40000 100000\n"}, {0}};
    files = container;
    assert_int_equal(qs_cores(), 1);
    assert_int_equal(qs_max_threads(8), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_takes_the_lowest_limit_on_the_path),
        cmocka_unit_test(version_1_has_a_path_for_each_controller),
        cmocka_unit_test(a_container_sees_its_own_group_as_the_root),
        cmocka_unit_test(without_control_groups_there_is_no_limit),
        cmocka_unit_test(a_quota_caps_the_threads_and_is_rounded_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
