/* The memory that simulators keep on a GPU between calls, and how other calls get it. */
#include "cuda/support/capture.h"
#include "support/check.h"
#include "support/stock.h"
#include "support/target.h"

static model *classifier;
static sample *rows;

static qs_simulator *simulator_for(const char *devices) {
    return simulator_with(&(qs_options){.devices = devices}, classifier);
}

static size_t bytes_on(int gpu) {
    return stand_in->counts().gpus[gpu].bytes;
}

static void run_and_check(gpu_call *c, qs_simulator *simulator, bool data_on_gpu) {
    if (data_on_gpu) {
        gpu_call_send(c);
        gpu_call_run(c, simulator, "data on the GPU");
        gpu_call_check(c, "data on the GPU");
    } else {
        check_call(simulator, c->host->sample, BOTH_GRADS, "data on the host");
    }
}

/* The GPU has no byte to spare, so not even one row could run beside the idle memory. */
TEST(a_full_gpu_gets_back_the_idle_memory_of_other_simulators) {
    if (!stand_in)
        skip();
    sample *few = sample_new(classifier, (shape){.rows = 5}, QS_FLOAT64);
    gpu_call *c = gpu_call_new(rows, BOTH_GRADS, 0, NULL);
    gpu_call *small = gpu_call_new(few, BOTH_GRADS, 0, NULL);
    for (int way = 0; way < 4; way++) {
        qs_simulator *idle = simulator_for("cuda:0"), *elsewhere = simulator_for("cuda:1");
        qs_simulator *needy = simulator_for("cuda:0");
        run_and_check(c, idle, way % 2);
        run_and_check(c, elsewhere, false);
        const size_t before = qs_simulator_memory(idle), on_the_other_gpu = bytes_on(1);
        stand_in->limit_memory(0, bytes_on(0));
        run_and_check(small, needy, way / 2);
        assert_true(qs_simulator_memory(idle) < before);
        assert_int_equal(bytes_on(1), on_the_other_gpu);
        stand_in->limit_memory(0, 0);
        run_and_check(c, idle, way % 2);
        qs_simulator_destroy(idle);
        qs_simulator_destroy(elsewhere);
        qs_simulator_destroy(needy);
    }
    gpu_call_free(c);
    gpu_call_free(small);
    sample_free(few);
}

TEST(releasing_memory_waits_for_the_work_that_uses_it) {
    qs_simulator *simulator = simulator_for("cuda:0");
    gpu_call *c = gpu_call_new(rows, BOTH_GRADS, 0, stream_new(0));
    CUstream stream = c->place.stream;
    gpu_call_run(c, simulator, "before the release");
    const size_t before = qs_simulator_memory(simulator);
    qs_simulator_release_memory(NULL);
    assert_true(qs_simulator_memory(simulator) < before);
    gpu_call_check(c, "after the release");
    qs_simulator_destroy(simulator);
    gpu_call_free(c);
    on(0, cuStreamDestroy, stream);
}

TEST(a_captured_graph_keeps_its_memory) {
    qs_simulator *simulator = simulator_for("cuda:0");
    gpu_call *c = gpu_call_new(rows, BOTH_GRADS, 0, stream_new(0));
    CUstream stream = c->place.stream;
    run_and_check(c, simulator, true);
    CUgraphExec graph = capture(c, simulator, 1, "the capture");
    run_and_check(c, simulator, false); /* this call's memory is not the graph's, and must go */
    const size_t before = qs_simulator_memory(simulator);
    qs_simulator_release_memory(NULL);
    assert_true(qs_simulator_memory(simulator) < before);
    check_replay(graph, c, rows, "after the release");
    on(0, cuGraphExecDestroy, graph);
    qs_simulator_destroy(simulator);
    gpu_call_free(c);
    on(0, cuStreamDestroy, stream);
}

int main(int argc, char **argv) {
    use_driver(argc, argv);
    const struct CMUnitTest tests[] = {
        clean_test(a_full_gpu_gets_back_the_idle_memory_of_other_simulators),
        clean_test(releasing_memory_waits_for_the_work_that_uses_it),
        clean_test(a_captured_graph_keeps_its_memory),
    };
    classifier = stock_classifier(2, 2);
    rows = sample_new(classifier, (shape){.rows = 300, .period = 13}, QS_FLOAT64);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sample_free(rows);
    model_free(classifier);
    return failures;
}
