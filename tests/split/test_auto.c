/* Under "auto", calls must settle on the faster device, and follow a change of winner.
 *
 * The linker gives the library a made-up CPU, a made-up GPU and a made-up clock. A device computes
 * nothing: it only moves the clock on. No helper thread can be started, so the devices never
 * overlap, using both gains nothing, and every run of the test is the same. */
#include "split/choose.h"
#include "support/expect.h"

#include <string.h>
#include <time.h>

enum { ROWS = 1000, CALLS_TO_SETTLE = 3000, CALLS_COUNTED = 3000 };
enum { CPU, GPU, DEVICES };

/* In seconds for a call. Both devices' estimates are LEAST, so only measurements tell them apart.
 */
static const double LEAST = 5e-4, FAST = 1e-3, MIDDLING = 3e-3, SLOW = 9e-3;

static double now = 1;
static double call_seconds[DEVICES];

static qs_status discover(qs_device *devices, unsigned *count, qs_error *err) {
    (void)err;
    devices->is_host = devices->info.float64 = true;
    *count = 1;
    return QS_OK;
}

static qs_estimate estimate(const qs_device *device, const qs_slice *whole) {
    (void)device, (void)whole;
    return (qs_estimate){.per_row = LEAST / ROWS, .grain = 1};
}

/* An executor, and each of its plans, is a pointer to the device's entry in call_seconds. */
static qs_status open_device(const qs_device *device, qs_cap *cap, qs_executor **out,
                             qs_error *err) {
    (void)cap, (void)err;
    *out = (qs_executor *)&call_seconds[device->is_host ? CPU : GPU];
    return QS_OK;
}

static void do_nothing(qs_executor *executor) {
    (void)executor;
}

static size_t held(qs_executor *executor) {
    (void)executor;
    return 0;
}

static qs_status make_plan(qs_executor *executor, const qs_program *program, qs_precision precision,
                           qs_plan **out, qs_error *err) {
    (void)program, (void)precision, (void)err;
    *out = (qs_plan *)executor;
    return QS_OK;
}

static void release(qs_executor *executor, qs_plan *plan) {
    (void)executor, (void)plan;
}

static qs_status begin(qs_executor *executor, qs_plan *plan, const qs_slice *whole,
                       qs_chunking *out, qs_error *err) {
    (void)executor, (void)plan, (void)err;
    *out = (qs_chunking){.rows = whole->rows, .slots = 1};
    return QS_OK;
}

static qs_status submit(qs_executor *executor, const qs_plan *plan, unsigned slot, qs_slice *chunk,
                        qs_error *err) {
    (void)plan, (void)slot, (void)err;
    now += *(const double *)executor * (double)chunk->rows / ROWS;
    return QS_OK;
}

#define MADE_UP_BACKEND                                                                            \
    {                                                                                              \
        .discover = discover, .estimate = estimate, .open = open_device, .close = do_nothing,      \
        .reset = do_nothing, .held = held, .plan = make_plan, .release = release, .begin = begin,  \
        .submit = submit                                                                           \
    }

/* With this definition, the linker leaves the library's own CPU backend in the archive. */
const qs_backend qs_cpu_backend = MADE_UP_BACKEND;

static const qs_backend gpu_backend = MADE_UP_BACKEND;
static const qs_device gpu = {.info = {.name = "gpu", .float64 = true}, .backend = &gpu_backend};

/* The linker puts each __wrap_NAME in the place of the library's NAME. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
bool __wrap_qs_helper_start(void *helper, void (*job)(void *), void *argument);
qs_status __wrap_qs_choose_gpus(qs_choice *choice, qs_error *err);

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
    (void)clock;
    time->tv_sec = (time_t)now;
    time->tv_nsec = (long)(1e9 * (now - (double)time->tv_sec));
    return 0;
}

bool __wrap_qs_helper_start(void *helper, void (*job)(void *), void *argument) {
    (void)helper, (void)job, (void)argument;
    return false;
}

qs_status __wrap_qs_choose_gpus(qs_choice *choice, qs_error *err) {
    (void)err;
    *choice = (qs_choice){.devices = {&gpu}, .count = 1};
    return QS_OK;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static qs_simulator *create(void) {
    qs_circuit *circuit = NULL;
    qs_simulator *simulator = NULL;
    expect_ok(qs_circuit_create(1, &circuit, err));
    expect_ok(qs_circuit_expval(circuit, "Z0", err));
    expect_ok(qs_simulator_create(circuit, &(qs_options){.devices = "auto"}, &simulator, err));
    qs_circuit_destroy(circuit);
    return simulator;
}

/* Makes some calls, and returns how many of them ran on `device` alone. */
static int count_calls_on(qs_simulator *simulator, const char *device, int calls) {
    static double outputs[ROWS];
    const qs_batch batch = {.outputs = {outputs, ROWS, 1}};
    int count = 0;
    while (calls--) {
        qs_shard shard;
        expect_ok(qs_simulator_run(simulator, &batch, err));
        count +=
            qs_simulator_report(simulator, &shard, 1) == 1 && strcmp(shard.device, device) == 0;
    }
    return count;
}

/* Gives the devices new speeds. Once the calls have settled, all but a few retrials must run on the
 * faster device alone. */
static void expect_settling(qs_simulator *simulator, double cpu_seconds, double gpu_seconds) {
    const char *faster = cpu_seconds < gpu_seconds ? "cpu" : "gpu";
    call_seconds[CPU] = cpu_seconds;
    call_seconds[GPU] = gpu_seconds;
    (void)count_calls_on(simulator, faster, CALLS_TO_SETTLE);
    const int count = count_calls_on(simulator, faster, CALLS_COUNTED);
    expect(count >= 0.95 * CALLS_COUNTED, "%s is faster, but ran only %d of %d calls", faster,
           count, CALLS_COUNTED);
}

TEST(a_faster_cpu_keeps_the_calls) {
    qs_simulator *simulator = create();
    expect_settling(simulator, FAST, MIDDLING);
    qs_simulator_destroy(simulator);
}

TEST(a_faster_gpu_gets_the_calls) {
    qs_simulator *simulator = create();
    expect_settling(simulator, MIDDLING, FAST);
    qs_simulator_destroy(simulator);
}

TEST(a_winner_that_slows_down_loses_the_calls_soon) {
    qs_simulator *simulator = create();
    expect_settling(simulator, MIDDLING, FAST);
    call_seconds[GPU] = SLOW;
    assert_in_range(count_calls_on(simulator, "gpu", 50), 1, 15);
    expect_settling(simulator, MIDDLING, SLOW);
    qs_simulator_destroy(simulator);
}

/* The winner's own times do not change, so only a retrial of the loser can show this. */
TEST(a_loser_that_speeds_up_wins_the_calls) {
    qs_simulator *simulator = create();
    expect_settling(simulator, SLOW, MIDDLING);
    expect_settling(simulator, FAST, MIDDLING);
    qs_simulator_destroy(simulator);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_faster_cpu_keeps_the_calls),
        cmocka_unit_test(a_faster_gpu_gets_the_calls),
        cmocka_unit_test(a_winner_that_slows_down_loses_the_calls_soon),
        cmocka_unit_test(a_loser_that_speeds_up_wins_the_calls)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
