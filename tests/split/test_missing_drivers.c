/* Imitates a machine without GPU drivers, on any machine. The library looks for devices once in a
 * process, so this program is run twice. With no argument, there is no OpenCL loader. With the
 * argument "no-platform", the loader finds an empty folder of vendors. Neither case has a CUDA
 * driver. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The linker sends the library's calls of dlopen to fake_dlopen. */
void *real_dlopen(const char *file, int flags) __asm__("__real_dlopen");
void *fake_dlopen(const char *file, int flags) __asm__("__wrap_dlopen");

static bool has_loader;
static unsigned n_loads;
static char vendors[] = "vendors-XXXXXX";

/* A hidden library is sought where nothing can be, so that dlerror has its usual kind of text. */
void *fake_dlopen(const char *file, int flags) {
    if (strstr(file, "omp.so")) /* the CPU backend's OpenMP runtime */
        return real_dlopen(file, flags);
    n_loads++;
    if (has_loader && strstr(file, "libOpenCL"))
        return real_dlopen(file, flags);
    char nowhere[256];
    (void)snprintf(nowhere, sizeof nowhere, "/dev/null/%s", file);
    return real_dlopen(nowhere, flags);
}

static int stage_machine(void **state) {
    (void)state;
    return !mkdtemp(vendors) || setenv("OCL_ICD_VENDORS", vendors, 1) ||
           unsetenv("OCL_ICD_FILENAMES") || unsetenv("QSHARD_DEVICES");
}

static int clear_machine(void **state) {
    (void)state;
    return rmdir(vendors);
}

static void check_runs_on_the_cpu(const char *devices) {
    model *m = stock_classifier(2, 1);
    sample *s = sample_new(m, (shape){.rows = 9}, QS_FLOAT64);
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = devices}, m);
    for (int i = 0; i < 100; i++)
        check_call(simulator, s, BOTH_GRADS, devices ? devices : "the default devices");
    qs_shard shard;
    assert_int_equal(qs_simulator_report(simulator, &shard, 1), 1);
    assert_string_equal(shard.device, "cpu");
    qs_simulator_destroy(simulator);
    sample_free(s);
    model_free(m);
}

/* This test and the next must run before any other loads a driver. */
TEST(the_cpu_alone_loads_no_driver) {
    check_runs_on_the_cpu("cpu");
    assert_int_equal(n_loads, 0);
}

TEST(the_default_is_auto_which_loads_no_driver_for_small_calls) {
    check_runs_on_the_cpu("auto");
    check_runs_on_the_cpu(NULL);
    assert_int_equal(n_loads, 0);
}

TEST(all_comes_to_the_cpu) {
    check_runs_on_the_cpu("all");
#if defined QS_WITH_OPENCL || defined QS_WITH_CUDA
    expect(n_loads > 0, "the library's loads are not seen");
#endif
}

static void check_missing(const char *backend, const char *reason) {
    size_t count = SIZE_MAX;
    expect_error(QS_ERR_DEVICE, qs_backend_devices(backend, NULL, 0, &count, err), backend, reason);
    assert_int_equal(count, 0);

    model *m = stock_classifier(2, 1);
    qs_circuit *circuit = model_circuit(m);
    static const char *const around[][2] = {{"", ""}, {"", ":0"}, {"cpu,", ""}};
    for (size_t i = 0; i < COUNT(around); i++) {
        char list[32];
        (void)snprintf(list, sizeof list, "%s%s%s", around[i][0], backend, around[i][1]);
        const qs_options options = {.devices = list};
        qs_simulator *made = NULL;
        expect_error(QS_ERR_DEVICE, qs_simulator_create(circuit, &options, &made, err), backend,
                     reason);
        assert_null(made);
    }
    qs_circuit_destroy(circuit);
    model_free(m);
    check_runs_on_the_cpu("cpu");
}

TEST(asking_for_opencl_says_what_is_missing) {
#ifdef QS_WITH_OPENCL
    const bool loads = has_loader && real_dlopen("libOpenCL.so.1", RTLD_NOW);
    check_missing("opencl", loads ? "no platform" : "libOpenCL.so.1");
#else
    check_missing("opencl", "built without");
#endif
}

TEST(asking_for_cuda_says_what_is_missing) {
#ifdef QS_WITH_CUDA
    check_missing("cuda", "libcuda.so.1");
#else
    check_missing("cuda", "built without");
#endif
}

int main(int argc, char **argv) {
    has_loader = argc > 1 && strcmp(argv[1], "no-platform") == 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_alone_loads_no_driver),
        cmocka_unit_test(the_default_is_auto_which_loads_no_driver_for_small_calls),
        cmocka_unit_test(all_comes_to_the_cpu),
        cmocka_unit_test(asking_for_opencl_says_what_is_missing),
        cmocka_unit_test(asking_for_cuda_says_what_is_missing),
    };
    return cmocka_run_group_tests(tests, stage_machine, clear_machine);
}
