/* How many threads the cpu device takes. OpenMP keeps a team's threads after a call, so they can
 * be counted then; this needs a process of its own, and teams in rising order of size. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

#include <dirent.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t count_threads(void) {
    DIR *folder = opendir("/proc/self/task");
    expect(folder, "the threads of this process cannot be listed");
    size_t count = 0;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

/* A thread that has been joined can stay in the list for a moment. */
static size_t count_lasting_threads(size_t expected) {
    for (int i = 0; i < 1000 && count_threads() > expected; i++)
        usleep(1000);
    return count_threads();
}

/* The cores that the process may use, which its affinity mask and its CPU quota both limit. */
static size_t count_cores(void) {
    qs_device_info cpu;
    size_t count = 0;
    assert_int_equal(qs_backend_devices("cpu", &cpu, 1, &count, NULL), QS_OK);
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    const size_t cores = strtoul(cpu.description + strlen("OpenMP, "), NULL, 10);
    assert_in_range(cores, 1, CPU_COUNT(&allowed));
    return cores;
}

TEST(max_workers_caps_the_threads_and_defaults_to_omp_num_threads) {
    static const unsigned caps[] = {1, 0, 2, 3};
    const char *setting = getenv("OMP_NUM_THREADS");
    const size_t fallback = setting ? strtoul(setting, NULL, 10) : 0, cores = count_cores();
    expect(fallback == 1 || fallback == 2, "run this test with OMP_NUM_THREADS set to 1 or 2");

    model *m = stock_classifier(6, 2);
    sample *s = sample_new(m, (shape){.rows = 20011, .period = 3}, QS_FLOAT64);
    const size_t others = count_threads() - 1;
    for (size_t i = 0; i < COUNT(caps); i++) {
        const qs_options options = {.devices = "cpu", .max_workers = caps[i]};
        qs_simulator *simulator = simulator_with(&options, m);
        check_call(simulator, s, BOTH_GRADS, "cpu");
        const size_t cap = caps[i] ? caps[i] : fallback, expected = cap < cores ? cap : cores;
        const size_t threads = count_lasting_threads(others + expected) - others;
        expect(threads == expected, "max_workers %u on %zu cores gives %zu threads, not %zu",
               caps[i], cores, threads, expected);
        qs_simulator_destroy(simulator);
    }
    sample_free(s);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(max_workers_caps_the_threads_and_defaults_to_omp_num_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
