/* Another library resets a primary context between two calls, on the stand-in or on real GPUs. */
#include "cuda/support/capture.h"
#include "cuda/support/outcome.h"
#include "support/check.h"
#include "support/stock.h"
#include "support/target.h"

#include <string.h>

/* A call that repeats is launched, then made into a graph, and then replayed. */
enum { ROWS = 101, REPEATS = 3 };

static model *classifier;
static sample *data;

static const qs_options choices[] = {{.devices = "cuda:0"},
                                     {.devices = "cuda:0", .max_memory = 1 << 20},
                                     {.devices = "cuda:0,cuda:0"},
                                     {.devices = "cuda"}};

static void use_host_data(qs_simulator *simulator, const char *where) {
    for (int i = 0; i < REPEATS; i++)
        check_call(simulator, data, BOTH_GRADS, where);
    assert_false(reports_failure(simulator, "cuda:0", "failed"));
}

/* With memory from a pool, a capture on several GPUs also makes a relay. */
static void use_gpu_data(qs_simulator *simulator, const char *where) {
    CUstream stream = stream_new(0);
    gpu_call *c = gpu_call_new_pooled(data, BOTH_GRADS, 0, stream);
    for (int i = 0; i < REPEATS; i++) {
        gpu_call_send(c);
        gpu_call_run(c, simulator, where);
        gpu_call_check(c, where);
    }
    CUgraphExec exec = capture(c, simulator, 1, where);
    check_replay(exec, c, data, where);
    on(0, cuGraphExecDestroy, exec);
    gpu_call_free(c);
    on(0, cuStreamDestroy, stream);
}

/* The first GPU is reset and then the last, which differ where there are several. */
static void check_recovery(void (*use)(qs_simulator *, const char *)) {
    for (size_t i = 0; i < COUNT(choices); i++) {
        qs_simulator *simulator = simulator_with(&choices[i], classifier);
        use(simulator, choices[i].devices);
        reset_gpu(0);
        use(simulator, choices[i].devices);
        reset_gpu(count_gpus() - 1);
        use(simulator, choices[i].devices);
        qs_simulator_destroy(simulator);
    }
}

TEST(calls_on_host_data_go_on) {
    check_recovery(use_host_data);
}

TEST(calls_on_gpu_data_go_on) {
    check_recovery(use_gpu_data);
}

/* The first recovery must not make the second simulator's old handles look sound. */
TEST(old_and_new_simulators_go_on_in_every_mode) {
    qs_simulator *first = simulator_with(choices, classifier);
    qs_simulator *second = simulator_with(choices, classifier);
    for (int turn = 0; turn < 2; turn++) {
        qs_simulator *fresh = simulator_with(choices, classifier);
        check_call(fresh, data, NO_GRADS, "a new one");
        qs_simulator_destroy(fresh);
        for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted++) {
            check_call(first, data, wanted, "the first");
            check_call(second, data, wanted, "the second");
        }
        reset_gpu(0);
    }
    qs_simulator_destroy(second);
    qs_simulator_destroy(first);
}

/* The driver gives the simulator's old addresses to whoever allocates next. */
TEST(destroying_a_simulator_leaves_the_new_owners_memory_alone) {
    enum { BLOCKS = 24, BYTES = 256 };
    reset_gpu(0);
    qs_simulator *simulator = simulator_with(choices, classifier);
    use_host_data(simulator, "before the reset");
    use_gpu_data(simulator, "before the reset");
    reset_gpu(0);

    CUdeviceptr blocks[BLOCKS];
    unsigned char sent[BYTES], seen[BYTES];
    memset(sent, 'x', BYTES);
    for (size_t i = 0; i < BLOCKS; i++) {
        on(0, cuMemAlloc, &blocks[i], BYTES);
        on(0, cuMemcpyHtoDAsync, blocks[i], sent, BYTES, NULL);
    }
    on(0, cuCtxSynchronize, );
    qs_simulator_destroy(simulator);
    for (size_t i = 0; i < BLOCKS; i++) {
        memset(seen, 0, BYTES);
        on(0, cuMemcpyDtoHAsync, seen, blocks[i], BYTES, NULL);
        on(0, cuCtxSynchronize, );
        assert_memory_equal(seen, sent, BYTES);
        on(0, cuMemFree, blocks[i]);
    }
}

TEST(the_peak_rate_can_be_measured_after_a_reset) {
    qs_simulator *simulator = simulator_with(choices, classifier);
    double rate = 0;
    use_host_data(simulator, "before the reset");
    reset_gpu(0);
    expect_ok(qs_simulator_ceiling(simulator, QS_FLOAT32, &rate, err));
    assert_true(rate > 0);
    use_host_data(simulator, "after the reset");
    qs_simulator_destroy(simulator);
}

int main(int argc, char **argv) {
    use_driver(argc, argv);
    const struct CMUnitTest tests[] = {
        clean_test(calls_on_host_data_go_on),
        clean_test(calls_on_gpu_data_go_on),
        clean_test(old_and_new_simulators_go_on_in_every_mode),
        clean_test(destroying_a_simulator_leaves_the_new_owners_memory_alone),
        clean_test(the_peak_rate_can_be_measured_after_a_reset),
    };
    classifier = stock_classifier(3, 1);
    data = sample_new(classifier, (shape){.rows = ROWS, .period = 13}, QS_FLOAT32);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sample_free(data);
    model_free(classifier);
    return failures;
}
