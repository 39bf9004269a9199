/* Calls while the caller captures a graph, on the stand-in or on real GPUs. */
#include "cuda/support/capture.h"
#include "support/check.h"
#include "support/stock.h"
#include "support/target.h"

#include <pthread.h>

enum { ROWS = 501 };

static model *classifier;
static sample *first, *second, *larger; /* the first two have the same shapes */

static qs_simulator *simulator_for(const char *devices) {
    return simulator_with(&(qs_options){.devices = devices}, classifier);
}

static void run_and_check(const gpu_call *c, qs_simulator *simulator, const char *where) {
    gpu_call_send(c);
    gpu_call_run(c, simulator, where);
    gpu_call_check(c, where);
}

/* Runs the check with each list of devices that can be captured, on a new simulator and stream. */
static void for_each_choice(void (*check)(qs_simulator *, gpu_call *, const char *)) {
    static const char *const choices[] = {"auto", "cuda:0", "cuda:0,cuda:0", "cuda:0=1,cuda:0=2",
                                          "cuda", "cuda:1"};
    const size_t n_choices = COUNT(choices) - (count_gpus() < 2);
    for (size_t i = 0; i < n_choices; i++) {
        for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted += BOTH_GRADS) {
            CUstream stream = stream_new(0);
            qs_simulator *simulator = simulator_for(choices[i]);
            gpu_call *c = gpu_call_new(first, wanted, 0, stream);
            check(simulator, c, choices[i]);
            gpu_call_free(c);
            qs_simulator_destroy(simulator);
            on(0, cuStreamDestroy, stream);
        }
    }
}

static void check_capture(qs_simulator *simulator, gpu_call *c, const char *where) {
    run_and_check(c, simulator, where);
    CUgraphExec exec = capture(c, simulator, 1, where);
    check_replay(exec, c, second, where);
    check_replay(exec, c, first, where);
    run_and_check(c, simulator, where);
    check_replay(exec, c, second, where);
    on(0, cuGraphExecDestroy, exec);
}

TEST(a_graph_replays_on_new_data) {
    for_each_choice(check_capture);
}

static void check_capture_with_scratch(qs_simulator *simulator, gpu_call *c, const char *where) {
    size_t bytes = 0;
    expect_ok(qs_simulator_scratch_bytes(simulator, &c->batch, 0, &bytes, err));
    gpu_call_lend(c, bytes / 5, 0);
    check_capture(simulator, c, where);
    (void)gpu_call_take_back(c, where);
}

TEST(a_graph_may_take_several_chunks_in_the_callers_scratch) {
    for_each_choice(check_capture_with_scratch);
}

/* As PyTorch does it: the earlier calls have other arrays and another stream, and are enough for
 * the library to have graphs of its own. */
static void check_capture_after_others(qs_simulator *simulator, gpu_call *c, const char *where) {
    gpu_call *earlier = gpu_call_new(first, c->host->wanted, 0, NULL);
    for (int i = 0; i < 3; i++)
        gpu_call_run(earlier, simulator, where);
    on(0, cuCtxSynchronize, );
    CUgraphExec once = capture(c, simulator, 1, where), thrice = capture(c, simulator, 3, where);
    gpu_call_check(earlier, where);
    gpu_call_free(earlier);
    check_replay(thrice, c, second, where);
    check_replay(once, c, first, where);
    on(0, cuGraphExecDestroy, once);
    on(0, cuGraphExecDestroy, thrice);
}

TEST(the_earlier_call_may_have_other_arrays_and_another_stream) {
    for_each_choice(check_capture_after_others);
}

static void check_replay_after_growth(qs_simulator *simulator, gpu_call *c, const char *where) {
    run_and_check(c, simulator, where);
    CUgraphExec exec = capture(c, simulator, 1, where);
    gpu_call *later = gpu_call_new(larger, BOTH_GRADS, 0, c->place.stream);
    run_and_check(later, simulator, where);
    gpu_call_free(later);
    check_call(simulator, second, BOTH_GRADS, where);
    check_replay(exec, c, second, where);
    on(0, cuGraphExecDestroy, exec);
}

TEST(a_graph_outlives_a_larger_call) {
    for_each_choice(check_replay_after_growth);
}

/* Two graphs and a plain call, each on a stream of its own, all use the simulator's memory. */
static void check_overlapping_replays(qs_simulator *simulator, gpu_call *c, const char *where) {
    gpu_call *twin = gpu_call_new(second, c->host->wanted, 0, stream_new(0));
    gpu_call *plain = gpu_call_new(first, c->host->wanted, 0, stream_new(0));
    run_and_check(c, simulator, where);
    run_and_check(twin, simulator, where);
    CUgraphExec exec = capture(c, simulator, 1, where);
    CUgraphExec twin_exec = capture(twin, simulator, 2, where);
    gpu_call_send(c);
    gpu_call_send(twin);
    for (int turn = 0; turn < 4; turn++) {
        on(0, cuGraphLaunch, exec, c->place.stream);
        gpu_call_run(plain, simulator, where);
        on(0, cuGraphLaunch, twin_exec, twin->place.stream);
    }
    gpu_call_check(twin, where);
    gpu_call_check(plain, where);
    gpu_call_check(c, where);
    on(0, cuGraphExecDestroy, twin_exec);
    on(0, cuGraphExecDestroy, exec);
    CUstream streams[] = {twin->place.stream, plain->place.stream};
    gpu_call_free(plain);
    gpu_call_free(twin);
    for (size_t i = 0; i < COUNT(streams); i++)
        on(0, cuStreamDestroy, streams[i]);
}

TEST(replays_take_turns_with_each_other_and_with_calls) {
    for_each_choice(check_overlapping_replays);
}

/* Checks that the call is refused and that the capture stays valid. */
static void expect_refusal(qs_simulator *simulator, const gpu_call *c, const char *where) {
    qs_error err = {""};
    begin_capture(c->place.stream);
    const qs_status status = qs_simulator_run_cuda(simulator, &c->batch, &c->place, &err);
    CUgraphExec exec = end_capture(c->place.stream);
    on(0, cuGraphExecDestroy, exec);
    expect(status == QS_ERR_ARGUMENT && mentions(err.message, "captur"), "%s: status %d: %s", where,
           status, err.message);
}

static void check_cold_capture(qs_simulator *simulator, gpu_call *c, const char *where) {
    expect_refusal(simulator, c, where);
    check_capture(simulator, c, where);

    gpu_call *other = gpu_call_new(larger, BOTH_GRADS, 0, c->place.stream);
    expect_refusal(simulator, other, where);
    run_and_check(other, simulator, where);
    gpu_call_free(other);
}

TEST(a_capture_without_an_earlier_call_is_refused) {
    for_each_choice(check_cold_capture);
}

static void check_never_captured(const char *devices) {
    CUstream stream = stream_new(0);
    qs_simulator *simulator = simulator_for(devices);
    gpu_call *c = gpu_call_new(first, BOTH_GRADS, 0, stream);
    for (int turn = 0; turn < 2; turn++) {
        expect_refusal(simulator, c, devices);
        run_and_check(c, simulator, devices);
    }
    gpu_call_free(c);
    qs_simulator_destroy(simulator);
    on(0, cuStreamDestroy, stream);
}

TEST(a_choice_with_the_cpu_is_refused) {
    check_never_captured("cpu");
    check_never_captured("cuda:0,cpu");
    check_never_captured("all");
}

TEST(a_choice_with_opencl_is_refused) {
    need_opencl();
    check_never_captured("cuda:0,opencl:0");
}

/* The larger call has arrays of more than 1 MiB, which the relay takes in several pieces. The last
 * two choices have a GPU with access to GPU 0's memory, and a GPU without. */
TEST(memory_from_a_pool_reaches_the_other_gpus) {
    static const struct {
        const char *devices;
        size_t rows;
        int gpus;
    } cases[] = {{"cuda:0=1,cuda:0=2", ROWS, 1},
                 {"cuda:0=1,cuda:0=99", 150000, 1},
                 {"cuda", ROWS, 1},
                 {"cuda:1", ROWS, 2},
                 {"cuda:0=1,cuda:2=99", 150000, 3}};
    CUstream stream = stream_new(0);
    for (size_t i = 0; i < COUNT(cases) && cases[i].gpus <= count_gpus(); i++) {
        const char *where = cases[i].devices;
        sample *a =
            sample_new(classifier, (shape){.rows = cases[i].rows, .period = 13}, QS_FLOAT32);
        sample *b =
            sample_new(classifier, (shape){.rows = cases[i].rows, .period = 11}, QS_FLOAT32);
        qs_simulator *simulator = simulator_for(where);
        gpu_call *c = gpu_call_new_pooled(a, BOTH_GRADS, 0, stream);
        size_t bytes = 0;
        expect_ok(qs_simulator_scratch_bytes(simulator, &c->batch, 0, &bytes, err));
        gpu_call_lend(c, bytes, 0);
        run_and_check(c, simulator, where);
        CUgraphExec exec = capture(c, simulator, 2, where);
        check_replay(exec, c, b, where);
        run_and_check(c, simulator, where);
        on(0, cuGraphExecDestroy, exec);
        (void)gpu_call_take_back(c, where);
        gpu_call_free(c);
        qs_simulator_destroy(simulator);
        sample_free(b);
        sample_free(a);
    }
    on(0, cuStreamDestroy, stream);
}

/* Waiting for a stream under capture invalidates the capture. */
static void check_invalidated_capture(qs_simulator *simulator, gpu_call *c, const char *where) {
    CUstream stream = c->place.stream;
    CUgraph graph = NULL;
    qs_error err = {""};
    run_and_check(c, simulator, where);
    begin_capture(stream);
    const CUresult waited = try_on(0, cuStreamSynchronize, stream);
    if (stand_in)
        stand_in->reset(); /* that violation was ours */
    const qs_status status = qs_simulator_run_cuda(simulator, &c->batch, &c->place, &err);
    const CUresult ended = try_on(0, cuStreamEndCapture, stream, &graph);
    assert_int_equal(waited, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_int_equal(ended, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    expect(status == QS_ERR_DEVICE && mentions(err.message, "invalidated by an earlier") &&
               !mentions(err.message, "qs_") && !mentions(err.message, "launch"),
           "%s: status %d: %s", where, status, err.message);
    check_capture(simulator, c, where);
}

TEST(a_capture_that_something_else_invalidated_is_reported_as_that) {
    for_each_choice(check_invalidated_capture);
}

static void *destroy(void *simulator) {
    qs_simulator_destroy(simulator);
    return NULL;
}

TEST(any_thread_may_destroy_a_simulator_during_a_capture) {
    CUstream stream = stream_new(0);
    qs_simulator *kept = simulator_for("cuda:0"), *dropped = simulator_for("cuda:0");
    gpu_call *c = gpu_call_new(first, BOTH_GRADS, 0, stream);
    qs_simulator *dropped_here = simulator_for("cuda:0");
    run_and_check(c, dropped, "the one to drop");
    run_and_check(c, dropped_here, "the one to drop here");
    run_and_check(c, kept, "the one to keep");

    pthread_t thread;
    begin_capture(stream);
    const int started = pthread_create(&thread, NULL, destroy, dropped);
    const int joined = started == 0 ? pthread_join(thread, NULL) : started;
    qs_simulator_destroy(dropped_here);
    const qs_status status = qs_simulator_run_cuda(kept, &c->batch, &c->place, NULL);
    CUgraphExec exec = end_capture(stream);
    assert_true(joined == 0 && status == QS_OK);
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    on(0, cuThreadExchangeStreamCaptureMode, &mode);
    assert_int_equal(mode, CU_STREAM_CAPTURE_MODE_GLOBAL); /* the thread has its own again */
    check_replay(exec, c, second, "the replay");

    on(0, cuGraphExecDestroy, exec);
    gpu_call_free(c);
    qs_simulator_destroy(kept);
    on(0, cuStreamDestroy, stream);
}

int main(int argc, char **argv) {
    use_driver(argc, argv);
    const struct CMUnitTest tests[] = {
        clean_test(a_capture_without_an_earlier_call_is_refused), /* first, with no module loaded */
        clean_test(a_graph_replays_on_new_data),
        clean_test(a_graph_may_take_several_chunks_in_the_callers_scratch),
        clean_test(the_earlier_call_may_have_other_arrays_and_another_stream),
        clean_test(a_graph_outlives_a_larger_call),
        clean_test(replays_take_turns_with_each_other_and_with_calls),
        clean_test(any_thread_may_destroy_a_simulator_during_a_capture),
        clean_test(memory_from_a_pool_reaches_the_other_gpus),
        clean_test(a_capture_that_something_else_invalidated_is_reported_as_that),
        clean_test(a_choice_with_the_cpu_is_refused),
        clean_test(a_choice_with_opencl_is_refused),
    };
    classifier = stock_classifier(2, 2);
    first = sample_new(classifier, (shape){.rows = ROWS, .period = 13}, QS_FLOAT32);
    second = sample_new(classifier, (shape){.rows = ROWS, .period = 11}, QS_FLOAT32);
    larger = sample_new(classifier, (shape){.rows = 20 * ROWS, .period = 13}, QS_FLOAT64);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sample_free(larger);
    sample_free(second);
    sample_free(first);
    model_free(classifier);
    return failures;
}
