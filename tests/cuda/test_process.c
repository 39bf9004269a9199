/* What happens once in a process: finding the GPUs, opening them and forking. This program never
 * touches a device itself, so that each test starts afresh in a child. */
#include "cuda/support/capture.h"
#include "cuda/support/outcome.h"
#include "support/check.h"
#include "support/stock.h"
#include "support/target.h"
#include "support/threaded.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { HEAVY_ROWS = 20000, EXIT_NO_FAULT = 3 };

static model *classifier;
static sample *light, *heavy;

/* Gives the child's exit status, which is 0 if the function returns. */
static int run_in_child(void (*function)(void)) {
    (void)fflush(NULL);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        /* Without this, the child would go on to the next test after a failure. */
        (void)setenv("CMOCKA_TEST_ABORT", "1", 1);
        (void)alarm(PATIENCE_SECONDS);
        function();
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    expect(WIFEXITED(status), "the child ended with the signal %d", WTERMSIG(status));
    return WEXITSTATUS(status);
}

#define TEST_IN_CHILD(name)                                                                        \
    static void name##_body(void);                                                                 \
    TEST(name) {                                                                                   \
        assert_int_equal(run_in_child(name##_body), 0);                                            \
    }                                                                                              \
    static void name##_body(void)

static qs_simulator *simulator_for(const char *devices) {
    return simulator_with(&(qs_options){.devices = devices, .max_workers = 2}, classifier);
}

TEST_IN_CHILD(small_calls_never_reach_the_driver) {
    for (int i = 0; i < 3; i++) {
        qs_simulator *simulator = simulator_for(i ? "auto" : NULL);
        for (int turn = 0; turn < 20; turn++)
            check_call(simulator, light, BOTH_GRADS, "auto");
        assert_int_equal(rows_on(simulator, "cpu"), light->outputs.rows);
        qs_simulator_destroy(simulator);
    }
    assert_int_equal(stand_in->counts().calls, 0);
}

/* Makes heavy calls until a GPU has run rows, or until the calls have used `seconds` of CPU
 * time. */
static void work_hard(double seconds) {
    qs_simulator *simulator = simulator_for("auto");
    call *c = call_new(heavy, BOTH_GRADS);
    const size_t rows_before = total_counts().rows;
    const clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC);
    while (total_counts().rows == rows_before && clock() < end)
        call_run(c, simulator, "auto");
    call_check(c, "auto");
    expect_whole_report(simulator, HEAVY_ROWS, "auto");
    call_free(c);
    qs_simulator_destroy(simulator);
}

TEST_IN_CHILD(heavy_work_opens_the_gpus) {
    work_hard(30);
    assert_int_not_equal(total_counts().rows, 0);
    expect_clean("auto");
}

static void expect_only_gpu(int gpu) {
    assert_int_not_equal(stand_in->counts().gpus[gpu].rows, 0);
    assert_int_equal(stand_in->counts().gpus[gpu].calls, total_counts().calls);
    expect_clean("auto");
}

TEST_IN_CHILD(a_rank_keeps_to_its_own_gpu) {
    assert_int_equal(setenv("LOCAL_RANK", "2", 1), 0);
    work_hard(30);
    expect_only_gpu(2);
}

TEST_IN_CHILD(a_slurm_task_keeps_to_its_own_gpu) {
    assert_int_equal(setenv("SLURM_LOCALID", "7", 1), 0);
    work_hard(30);
    expect_only_gpu(7 % N_GPUS);
}

/* By the estimates, a GPU of the stand-in is some times faster than one core. */
static qs_simulator *auto_with_one_core(const model *m) {
    return simulator_with(&(qs_options){.devices = "auto", .max_workers = 1}, m);
}

/* GPU 0 is opened by name, after which "auto" tries GPUs at once. The calls are so short that all
 * GPUs together could not win back the time that opening the others takes. */
TEST_IN_CHILD(auto_opens_no_more_gpus_than_its_calls_repay) {
    enum { CALLS = 12 };
    stand_in->skip_kernels();
    call *c = call_new(heavy, BOTH_GRADS);
    call_run(c, simulator_for("cuda:0"), "cuda:0");
    stand_in->recount();
    qs_simulator *simulator = auto_with_one_core(classifier);
    for (int i = 0; i < CALLS; i++)
        call_run(c, simulator, "auto");
    assert_int_not_equal(total_counts().rows, 0);
    assert_int_equal(stand_in->counts().gpus[0].calls, total_counts().calls);
}

static bool cancel(void *context, size_t done, size_t rows) {
    (void)context, (void)done, (void)rows;
    return false;
}

/* Gives a bit for each GPU that has been opened for calls that, by the estimates, would take one
 * GPU many seconds. The calls are cancelled as soon as they have started. */
static unsigned gpus_opened_for_long_work(void) {
    enum { CALLS = 3 };
    stand_in->skip_kernels();
    model *m = stock_classifier(10, 40);
    const sample *s = sample_unanswered(m, (shape){.rows = 400000, .period = 1}, QS_FLOAT32);
    call *c = call_new(s, BOTH_GRADS);
    c->batch.progress = cancel;
    qs_simulator *simulator = auto_with_one_core(m);
    for (int i = 0; i < CALLS; i++)
        assert_int_equal(call_try(c, simulator, NULL), QS_ERR_CANCELLED);
    unsigned opened = 0;
    for (int gpu = 0; gpu < N_GPUS; gpu++)
        opened |= (unsigned)(stand_in->counts().gpus[gpu].allocations > 0) << gpu;
    return opened;
}

TEST_IN_CHILD(long_work_opens_all_gpus) {
    assert_int_equal(gpus_opened_for_long_work(), (1 << N_GPUS) - 1);
}

TEST_IN_CHILD(in_exclusive_process_mode_auto_takes_one_free_gpu) {
    for (int gpu = 0; gpu < N_GPUS; gpu++)
        stand_in->set_traits(gpu, (gpu_traits){.exclusive = true, .taken = gpu == 0});
    assert_int_equal(gpus_opened_for_long_work(), 1 << 1);
    assert_int_equal(stand_in->counts().gpus[2].calls + stand_in->counts().gpus[3].calls, 0);
}

TEST_IN_CHILD(data_on_a_good_gpu_does_without_an_old_and_a_busy_one) {
    stand_in->set_traits(1, (gpu_traits){.architecture = 30});
    stand_in->set_traits(3, (gpu_traits){.exclusive = true, .taken = true});
    CUstream stream = stream_new(0);
    gpu_call *c = gpu_call_new(light, BOTH_GRADS, 0, stream);
    qs_simulator *simulator = simulator_for("cuda");
    for (int turn = 0; turn < 2; turn++) {
        gpu_call_send(c);
        gpu_call_run(c, simulator, "cuda");
        gpu_call_check(c, "cuda");
        assert_int_equal(rows_on(simulator, "cuda:0") + rows_on(simulator, "cuda:2"),
                         light->outputs.rows);
        assert_true(reports_failure(simulator, "cuda:1", "too old"));
        assert_true(reports_failure(simulator, "cuda:3", "exclusive-process"));
    }
    assert_int_equal(stand_in->counts().gpus[1].calls, 0);
    check_replay(capture(c, simulator, 1, "cuda"), c, light, "a replay");
    check_call(simulator, light, BOTH_GRADS, "host data");

    /* Fixed shares cannot be taken over, and a lone GPU has nobody to take over. */
    simulator = simulator_for("cuda:0=1,cuda:3=1");
    expect_error(QS_ERR_DEVICE, qs_simulator_run_cuda(simulator, &c->batch, &c->place, err),
                 "cuda:3", "exclusive-process");
    simulator = simulator_for("cuda:1");
    expect_error(QS_ERR_DEVICE, qs_simulator_run_cuda(simulator, &c->batch, &c->place, err),
                 "cuda:1", "too old");
}

TEST_IN_CHILD(no_rebuild_is_advised_for_a_gpu_that_the_toolkit_cannot_build_for) {
    for (int gpu = 0; gpu < N_GPUS; gpu++)
        stand_in->set_traits(gpu, (gpu_traits){.architecture = 30});
    qs_error err = {""};
    size_t count = 0;
    assert_int_equal(qs_backend_devices("cuda", NULL, 0, &count, &err), QS_ERR_DEVICE);
    expect(mentions(err.message, "sm_30") && mentions(err.message, "opencl") &&
               !mentions(err.message, "QSHARD_CUDA_ARCHITECTURES"),
           "%s", err.message);
}

TEST_IN_CHILD(gpus_that_can_reach_each_others_memory_are_given_access) {
    gpu_call *c = gpu_call_new(light, BOTH_GRADS, 0, NULL);
    for (int turn = 0; turn < 2; turn++) { /* the second simulator finds the access enabled */
        gpu_call_send(c);
        gpu_call_run(c, simulator_for("cuda"), "cuda");
        gpu_call_check(c, "cuda");
    }
    const stand_in_counts counts = stand_in->counts();
    assert_memory_equal(counts.peers, ((unsigned[N_GPUS]){1 << 1, 1 << 0}), sizeof counts.peers);
}

static size_t failing_call;

static void find_gpus_with_a_fault(void) {
    qs_error err = {""};
    size_t count = 0;
    stand_in->fail_call(NO_GPU, failing_call, FAULT_ONCE);
    const qs_status status = qs_backend_devices("cuda", NULL, 0, &count, &err);
    if (stand_in->counts().faults == 0) {
        assert_int_equal(count, N_GPUS);
        _exit(EXIT_NO_FAULT);
    }
    expect(status == QS_ERR_DEVICE && mentions(err.message, "CUDA_ERROR_UNKNOWN"),
           "call %zu: status %d: %s", failing_call, status, err.message);
    qs_simulator *simulator = simulator_for("cpu");
    check_call(simulator, light, BOTH_GRADS, "cpu");
    qs_simulator_destroy(simulator);
    expect_clean("after a fault");
}

TEST(a_fault_while_finding_the_gpus_is_a_clear_error) {
    int status = 0;
    for (failing_call = 1; status == 0; failing_call++)
        status = run_in_child(find_gpus_with_a_fault);
    assert_int_equal(status, EXIT_NO_FAULT);
    assert_in_range(failing_call, 2 * N_GPUS, SIZE_MAX);
}

/* What a parent that has used the GPUs leaves to its child. */
static struct {
    qs_simulator *cpu, *all, *automatic, *gpu, *unused_gpu;
    gpu_call *call;
} inherited;

static void expect_on_cpu(qs_simulator *simulator, const char *where) {
    check_call(simulator, light, BOTH_GRADS, where);
    assert_int_equal(rows_on(simulator, "cpu"), light->outputs.rows);
    qs_simulator_destroy(simulator);
}

static qs_status run_anew(const char *devices, const qs_batch *batch, qs_error *err) {
    qs_circuit *circuit = model_circuit(classifier);
    qs_simulator *simulator = NULL;
    qs_status status =
        qs_simulator_create(circuit, &(qs_options){.devices = devices}, &simulator, err);
    if (status == QS_OK)
        status = qs_simulator_run(simulator, batch, err);
    qs_simulator_destroy(simulator);
    qs_circuit_destroy(circuit);
    return status;
}

static void go_on_after_the_fork(void) {
    const gpu_call *c = inherited.call;
    const qs_batch *batch = &c->host->batch;
    stand_in->recount();
    expect_error(QS_ERR_DEVICE, qs_simulator_run(inherited.gpu, batch, err), "spawn");
    expect_error(QS_ERR_DEVICE, qs_simulator_run(inherited.unused_gpu, batch, err), "spawn");
    expect_error(QS_ERR_DEVICE, run_anew("cuda:0", batch, err), "spawn");
    expect_error(QS_ERR_DEVICE, run_anew("cpu,cuda", batch, err), "spawn");
    expect_error(QS_ERR_DEVICE, qs_simulator_run_cuda(inherited.gpu, &c->batch, &c->place, err),
                 "spawn");
    expect_error(QS_ERR_DEVICE,
                 qs_simulator_run_cuda(inherited.automatic, &c->batch, &c->place, err), "spawn");
    qs_simulator_destroy(inherited.gpu);
    qs_simulator_destroy(inherited.unused_gpu);

    check_call(inherited.cpu, heavy, BOTH_GRADS, "the parent's cpu");
    expect_on_cpu(inherited.cpu, "the parent's cpu");
    expect_on_cpu(inherited.all, "the parent's all");
    expect_on_cpu(inherited.automatic, "the parent's auto");
    expect_on_cpu(simulator_for("all"), "a new all");
    work_hard(1.5);
    expect(stand_in->counts().calls == 0, "%s", stand_in->counts().first_violation);

    assert_int_equal(cu.cuInit(0), CUDA_ERROR_NOT_INITIALIZED);
}

TEST_IN_CHILD(after_a_fork_the_cpu_works_and_a_gpu_suggests_spawn) {
    inherited.cpu = simulator_for("cpu");
    inherited.all = simulator_for("all");
    inherited.automatic = simulator_for("auto");
    inherited.gpu = simulator_for("cuda:0");
    inherited.unused_gpu = simulator_for("cuda:1");
    inherited.call = gpu_call_new(light, BOTH_GRADS, 0, NULL);
    for (int turn = 0; turn < 2; turn++) {
        check_call(inherited.cpu, heavy, BOTH_GRADS, "the parent");
        check_call(inherited.all, light, BOTH_GRADS, "the parent");
        check_call(inherited.gpu, light, BOTH_GRADS, "the parent");
        gpu_call_send(inherited.call);
        gpu_call_run(inherited.call, inherited.automatic, "the parent");
        gpu_call_check(inherited.call, "the parent");
        assert_int_not_equal(rows_on(inherited.all, "cuda:3"), 0);
        if (turn == 0)
            assert_int_equal(run_in_child(go_on_after_the_fork), 0);
    }
}

int main(void) {
    use_stand_in();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_calls_never_reach_the_driver),
        cmocka_unit_test(heavy_work_opens_the_gpus),
        cmocka_unit_test(a_rank_keeps_to_its_own_gpu),
        cmocka_unit_test(a_slurm_task_keeps_to_its_own_gpu),
        cmocka_unit_test(auto_opens_no_more_gpus_than_its_calls_repay),
        cmocka_unit_test(long_work_opens_all_gpus),
        cmocka_unit_test(in_exclusive_process_mode_auto_takes_one_free_gpu),
        cmocka_unit_test(data_on_a_good_gpu_does_without_an_old_and_a_busy_one),
        cmocka_unit_test(no_rebuild_is_advised_for_a_gpu_that_the_toolkit_cannot_build_for),
        cmocka_unit_test(gpus_that_can_reach_each_others_memory_are_given_access),
        cmocka_unit_test(a_fault_while_finding_the_gpus_is_a_clear_error),
        cmocka_unit_test(after_a_fork_the_cpu_works_and_a_gpu_suggests_spawn),
    };
    for (const char *const *name =
             WORDS("QSHARD_DEVICES", "LOCAL_RANK", "SLURM_LOCALID", "OMPI_COMM_WORLD_LOCAL_RANK");
         *name; name++)
        if (unsetenv(*name) != 0)
            return EXIT_FAILURE;
    classifier = stock_classifier(3, 8);
    light = sample_new(classifier, (shape){.rows = 50, .period = 7}, QS_FLOAT32);
    heavy = sample_new(classifier, (shape){.rows = HEAVY_ROWS, .period = 7}, QS_FLOAT32);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sample_free(heavy);
    sample_free(light);
    model_free(classifier);
    return failures;
}
