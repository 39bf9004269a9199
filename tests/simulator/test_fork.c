/* A child of fork has its parent's simulators and locks, but none of its threads or GPUs. */
#include "support/check.h"
#include "support/device_list.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"
#include "support/threaded.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 2 };

/* A simulator that the parent has used with two threads. */
typedef struct inherited {
    qs_options options;
    model *model;
    sample *sample;
    qs_simulator *simulator;
} inherited;

static inherited inherited_new(model *m, size_t rows, const char *devices, size_t max_memory) {
    inherited h = {.options = {.devices = devices, .max_workers = 2, .max_memory = max_memory},
                   .model = m,
                   .sample = sample_new(m, (shape){.rows = rows, .period = 7}, QS_FLOAT32)};
    h.simulator = simulator_with(&h.options, m);
    check_call(h.simulator, h.sample, BOTH_GRADS, devices);
    return h;
}

/* Checks that the parent's simulator still works after the forks, and frees it. */
static void inherited_free(inherited *h) {
    check_call(h->simulator, h->sample, BOTH_GRADS, h->options.devices);
    qs_simulator_destroy(h->simulator);
    sample_free(h->sample);
    model_free(h->model);
}

/* Gives the wait status of a child that does the work. */
static int status_of_child(void (*work)(const inherited *h), const inherited *h) {
    (void)fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        /* Otherwise a child that fails would go on to run the other tests. */
        static const int caught_by_cmocka[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS};
        for (size_t i = 0; i < COUNT(caught_by_cmocka); i++)
            (void)signal(caught_by_cmocka[i], SIG_DFL);
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        alarm(PATIENCE_SECONDS);
        work(h);
        _exit(EXIT_SUCCESS);
    }
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child ? status : -1;
}

static void expect_success(int status, const inherited *h) {
    const bool hung = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    expect(status == 0, "%s: the child %s, with wait status %d", h->options.devices,
           hung ? "hung" : "failed", status);
}

static void use_old_and_new(const inherited *h) {
    check_call(h->simulator, h->sample, BOTH_GRADS, "the parent's simulator");
    qs_simulator_destroy(h->simulator);
    qs_simulator *fresh = simulator_with(&h->options, h->model);
    check_call(fresh, h->sample, BOTH_GRADS, "the child's simulator");
    qs_simulator_destroy(fresh);
}

static void destroy_unused(const inherited *h) {
    qs_simulator_destroy(h->simulator);
}

static model *one_rotation(void) {
    model *m = model_new(1, "one rotation");
    model_rotate(m, "ry", model_input(m), 0);
    model_output(m, 1, "Z0");
    return m;
}

static void map_over_angles(const inherited *h) {
    static const double angles[] = {0, M_PI / 3, M_PI}, cosines[] = {1, 0.5, -1};
    for (size_t i = 0; i < COUNT(angles); i++) {
        double z = NAN;
        const qs_batch batch = {.inputs = {&angles[i], 1, 1}, .outputs = {&z, 1, 1}};
        expect_ok(qs_simulator_run(h->simulator, &batch, err));
        expect_near(z, cosines[i], 1e-12);
    }
    use_old_and_new(h);
}

static void use_and_fork_again(const inherited *h) {
    check_call(h->simulator, h->sample, BOTH_GRADS, "the parent's simulator");
    expect_success(status_of_child(use_old_and_new, h), h);
}

static const char *const cpu_lists[] = {"cpu", "cpu,cpu", "cpu=1,cpu=2", "auto"};

TEST(a_pool_maps_a_call_that_its_parent_has_made) {
    for (size_t i = 0; i < COUNT(cpu_lists); i++) {
        inherited h = inherited_new(one_rotation(), 4096, cpu_lists[i], 0);
        for (int worker = 0; worker < 2; worker++)
            expect_success(status_of_child(map_over_angles, &h), &h);
        inherited_free(&h);
    }
}

/* These batches are large enough to use several threads, in the parent and in the child. */
TEST(the_cpu_works_in_a_child_and_a_grandchild) {
    for (size_t i = 0; i < COUNT(cpu_lists); i++) {
        inherited h = inherited_new(stock_classifier(6, 2), 4096, cpu_lists[i], 0);
        expect_success(status_of_child(use_old_and_new, &h), &h);
        expect_success(status_of_child(destroy_unused, &h), &h);
        expect_success(status_of_child(use_and_fork_again, &h), &h);
        inherited_free(&h);
    }
}

/* Under a cap the calls take turns. So at the fork one call holds the only execution context, which
 * it will never return in the child. */
static void fork_among_held_calls(const char *devices, size_t max_memory) {
    const size_t threads = max_memory ? 1 : THREADS;
    inherited h = inherited_new(stock_laborious(), 4096, devices, max_memory);
    rendezvous m = RENDEZVOUS_OF(threads + 1);
    background_call background_calls[THREADS];
    for (background_call *e = background_calls; e < background_calls + threads; e++) {
        *e = (background_call){.simulator = h.simulator, .call = call_new(h.sample, BOTH_GRADS)};
        e->call->batch.progress = rendezvous_attend;
        e->call->batch.progress_context = &m;
        background_call_start(e);
    }
    rendezvous_await(&m, threads);
    const int status = status_of_child(use_old_and_new, &h);
    rendezvous_attend(&m, 0, 0);
    background_calls_finish(background_calls, threads, devices);
    expect_success(status, &h);
    assert_false(m.abandoned);
    inherited_free(&h);
}

TEST(a_child_is_born_while_calls_wait_in_their_callbacks) {
    fork_among_held_calls("cpu", 0);
    fork_among_held_calls("cpu,cpu", 0);
    fork_among_held_calls("cpu", 16 << 20);
}

typedef struct treadmill {
    background_call background_call;
    atomic_bool stop;
    atomic_uint laps;
} treadmill;

static void *tread(void *argument) {
    treadmill *t = argument;
    background_call *e = &t->background_call;
    for (; !atomic_load(&t->stop); atomic_fetch_add(&t->laps, 1))
        if (e->status == QS_OK)
            e->status = qs_simulator_run(e->simulator, &e->call->batch, &e->err);
    return NULL;
}

/* Short calls spend much of their time under the library's locks. */
static void fork_among_running_calls(const char *devices) {
    inherited h = inherited_new(stock_classifier(2, 1), 5, devices, 0);
    treadmill mills[THREADS];
    for (treadmill *t = mills; t < mills + THREADS; t++) {
        *t = (treadmill){.background_call = {h.simulator, .call = call_new(h.sample, BOTH_GRADS)}};
        assert_int_equal(pthread_create(&t->background_call.thread, NULL, tread, t), 0);
    }
    for (treadmill *t = mills; t < mills + THREADS; t++)
        while (atomic_load(&t->laps) == 0)
            usleep(1000);
    int status = 0;
    for (int child = 0; child < 40 && status == 0; child++)
        status = status_of_child(use_old_and_new, &h);
    for (treadmill *t = mills; t < mills + THREADS; t++)
        atomic_store(&t->stop, true);
    for (treadmill *t = mills; t < mills + THREADS; t++)
        background_calls_finish(&t->background_call, 1, devices);
    expect_success(status, &h);
    inherited_free(&h);
}

TEST(children_are_born_while_calls_come_and_go) {
    fork_among_running_calls("cpu");
    fork_among_running_calls("cpu,cpu");
}

static void ask_for_the_gpu(const inherited *h) {
    call *c = call_new(h->sample, BOTH_GRADS);
    expect_error(QS_ERR_DEVICE, qs_simulator_run(h->simulator, &c->batch, err), "spawn");
    qs_simulator_destroy(h->simulator);

    /* A new simulator may be refused when it is made, or at its first call. */
    qs_simulator *fresh = NULL;
    qs_error why = {""};
    qs_status status = qs_simulator_create(model_circuit(h->model), &h->options, &fresh, &why);
    if (status == QS_OK)
        status = qs_simulator_run(fresh, &c->batch, &why);
    expect(status == QS_ERR_DEVICE && mentions(why.message, "spawn"), "status %d: \"%s\"", status,
           why.message);
    qs_simulator_destroy(fresh);
}

/* The work lasts long enough for "auto" to look for a GPU. */
static void leave_the_choice_to_auto(const inherited *h) {
    (void)h;
    const device_list cpu = device_list_of_cpus(1);
    model *m = stock_laborious();
    sample *s = sample_new(m, (shape){.rows = 2048, .period = 3}, QS_FLOAT32);
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = "auto", .max_workers = 1}, m);
    for (const time_t end = time(NULL) + 2; time(NULL) < end;) {
        check_call(simulator, s, BOTH_GRADS, "auto");
        report_check(simulator, &cpu, s->outputs.rows, "auto");
    }
}

/* This runs last, so that the other tests fork a process that has loaded no driver. */
TEST(a_gpu_of_the_parent_is_refused_with_advice_and_left_out_by_auto) {
    const device_list machine = device_list_of_machine();
    if (machine.count == 1)
        skip();
    for (size_t i = 1; i < machine.count; i++) {
        inherited h = inherited_new(one_rotation(), 4096, machine.devices[i].name, 0);
        expect_success(status_of_child(ask_for_the_gpu, &h), &h);
        expect_success(status_of_child(destroy_unused, &h), &h);
        inherited_free(&h);
    }
    inherited h = inherited_new(one_rotation(), 4096, "auto", 0);
    expect_success(status_of_child(leave_the_choice_to_auto, &h), &h);
    inherited_free(&h);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pool_maps_a_call_that_its_parent_has_made),
        cmocka_unit_test(the_cpu_works_in_a_child_and_a_grandchild),
        cmocka_unit_test(a_child_is_born_while_calls_wait_in_their_callbacks),
        cmocka_unit_test(children_are_born_while_calls_come_and_go),
        cmocka_unit_test(a_gpu_of_the_parent_is_refused_with_advice_and_left_out_by_auto),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
