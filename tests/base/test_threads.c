/* Running parts side by side: on a system that runs out of threads, and in a program that uses
 * OpenMP itself. */
#include "base/openmp.h"
#include "base/threads.h"
#include "support/expect.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

enum { PARTS = 4 };

static bool refusing;

typedef void *thread_function(void *argument);

int real_create(pthread_t *thread, const pthread_attr_t *how, thread_function *run,
                void *argument) __asm__("__real_pthread_create");
int wrap_create(pthread_t *thread, const pthread_attr_t *how, thread_function *run,
                void *argument) __asm__("__wrap_pthread_create");

int wrap_create(pthread_t *thread, const pthread_attr_t *how, thread_function *run,
                void *argument) {
    return refusing ? EAGAIN : real_create(thread, how, run, argument);
}

static void note_team(void *teams, size_t part) {
    ((int *)teams)[part] = qs_openmp_default()->omp_get_num_threads();
}

static void expect_team(size_t parts, int threads) {
    int teams[PARTS] = {0};
    qs_in_parallel(parts, note_team, teams);
    for (size_t part = 0; part < parts; part++)
        assert_int_equal(teams[part], threads);
}

TEST(a_team_that_has_shrunk_grows_only_by_threads_that_can_start) {
    expect_team(PARTS, PARTS);
    expect_team(2, 2);
    refusing = true;
    expect_team(PARTS, 2);
    refusing = false;
    expect_team(PARTS, PARTS);
}

static void note_range(void *teams, size_t part, size_t first, size_t end) {
    assert_int_equal(end - first, 3);
    note_team(teams, part);
}

TEST(a_brief_job_leaves_sleeping_threads_asleep_and_a_loop_of_them_does_not) {
    int teams[2] = {0};
    (void)usleep(10000);
    qs_in_brief_ranges(2, 6, note_range, teams);
    assert_true(teams[0] == 1 && teams[1] == 1);
    for (int turn = 0; turn < 1000 && teams[1] == 1; turn++)
        qs_in_brief_ranges(2, 6, note_range, teams);
    assert_int_equal(teams[1], 2);
}

static void note_if_shared(void *is_shared, size_t part) {
    if (part == 0)
        *(bool *)is_shared = qs_openmp_shared()->omp_in_parallel();
}

static bool runs_on_shared_team(void) {
    bool is_shared = false;
    qs_in_parallel(2, note_if_shared, &is_shared);
    return is_shared;
}

static double thread_cpu_time(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* What another library does in a parallel region of the shared copy. */
static void work(void *unused) {
    (void)unused;
    for (const double end = thread_cpu_time() + 0.05; thread_cpu_time() < end;)
        continue;
}

TEST(parts_run_on_the_programs_own_team_only_while_that_is_busy) {
    assert_null(qs_openmp_shared());
    assert_non_null(dlopen("libgomp.so.1", RTLD_NOW | RTLD_GLOBAL));
    const qs_openmp *shared = qs_openmp_shared();
    assert_ptr_not_equal(shared->GOMP_parallel, qs_openmp_default()->GOMP_parallel);

    /* A single region runs there at first, to find the team's thread. */
    while (!runs_on_shared_team())
        usleep(10000);
    for (int i = 0; i < 20; i++) {
        usleep(20000);
        assert_false(runs_on_shared_team());
    }

    shared->GOMP_parallel(work, NULL, 2, 0);
    assert_true(runs_on_shared_team());
    assert_true(runs_on_shared_team());
    sleep(3);
    assert_false(runs_on_shared_team());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_team_that_has_shrunk_grows_only_by_threads_that_can_start),
        cmocka_unit_test(a_brief_job_leaves_sleeping_threads_asleep_and_a_loop_of_them_does_not),
        cmocka_unit_test(parts_run_on_the_programs_own_team_only_while_that_is_busy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
