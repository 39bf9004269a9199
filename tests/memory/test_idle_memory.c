/* The states that simulators keep between calls, and how a call that is short of memory gets them.
 * The test makes up the kernel's files that say how much memory is left. */
#include "support/call.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { WIRES = 20, STATE_BYTES = 16 << WIRES, NO_LIMIT = 0 };

/* Which kind of memory is scarce, and how much of it there is. Only the simulators' idle memory
 * counts as using it. */
static enum { THE_ALLOCATOR, THE_MACHINE, THE_GROUP_V1, THE_GROUP_V2 } scarce;
static size_t limit = NO_LIMIT;
static atomic_size_t state_allocations;

void *real_aligned_alloc(size_t alignment, size_t size) __asm__("__real_aligned_alloc");
void *wrap_aligned_alloc(size_t alignment, size_t size) __asm__("__wrap_aligned_alloc");
FILE *real_fopen(const char *path, const char *mode) __asm__("__real_fopen");
FILE *wrap_fopen(const char *path, const char *mode) __asm__("__wrap_fopen");

void *wrap_aligned_alloc(size_t alignment, size_t size) {
    state_allocations += size >= STATE_BYTES;
    if (limit && scarce == THE_ALLOCATOR && qs_simulator_memory(NULL) + size > limit) {
        errno = ENOMEM;
        return NULL;
    }
    return real_aligned_alloc(alignment, size);
}

/* The made-up cgroup also has a large cache of files, which must count as free memory. */
FILE *wrap_fopen(const char *path, const char *mode) {
    if (!limit || scarce == THE_ALLOCATOR)
        return real_fopen(path, mode);
    static char text[256];
    const size_t used = qs_simulator_memory(NULL), cache = limit - used;
    const bool in_job = scarce != THE_MACHINE && strstr(path, "/job/memory.");
    const char *name = strrchr(path, '/') + 1, *total = scarce == THE_GROUP_V1 ? "total_" : "";
    if (strcmp(name, "cgroup") == 0)
        (void)snprintf(text, sizeof text, "%s:/job\n", scarce == THE_GROUP_V1 ? "4:memory" : "0:");
    else if (strcmp(name, "meminfo") == 0 && scarce == THE_MACHINE)
        (void)snprintf(text, sizeof text, "MemFree: 1 kB\nMemAvailable: %zu kB\n", cache / 1024);
    else if (in_job && (strstr(name, "max") || strstr(name, "limit")))
        (void)snprintf(text, sizeof text, "%zu\n", limit);
    else if (in_job && (strstr(name, "current") || strstr(name, "usage")))
        (void)snprintf(text, sizeof text, "%zu\n", used + cache);
    else if (in_job)
        (void)snprintf(text, sizeof text, "anon 5\n%sinactive_file %zu\n%sactive_file %zu\n", total,
                       cache / 2, total, cache / 2);
    else
        return NULL;
    return fmemopen(text, strlen(text), mode);
}

/* A simulator that takes one state of STATE_BYTES for a call. Its output is cos(1). */
static qs_simulator *wide_simulator(const char *devices) {
    qs_circuit *circuit = NULL;
    qs_simulator *simulator = NULL;
    qs_angle one;
    assert_int_equal(qs_circuit_create(WIRES, &circuit, NULL), QS_OK);
    assert_int_equal(qs_angle_constant(circuit, 1, &one, NULL), QS_OK);
    assert_int_equal(qs_circuit_gate(circuit, "ry", &one, 1, (unsigned[]){0}, 1, NULL, NULL),
                     QS_OK);
    for (unsigned wire = 1; wire < WIRES; wire++)
        assert_int_equal(
            qs_circuit_gate(circuit, "crx", &one, 1, (unsigned[]){wire - 1, wire}, 2, NULL, NULL),
            QS_OK);
    assert_int_equal(qs_circuit_expval(circuit, "Z0", NULL), QS_OK);
    assert_int_equal(qs_circuit_expval(circuit, "Z19", NULL), QS_OK);
    /* The workspaces of many threads would not fit beside the state. */
    const qs_options options = {.devices = devices, .max_workers = 2};
    assert_int_equal(qs_simulator_create(circuit, &options, &simulator, NULL), QS_OK);
    qs_circuit_destroy(circuit);
    return simulator;
}

static qs_status run(qs_simulator *simulator) {
    double y[2] = {0};
    const qs_status status = qs_simulator_run(simulator, &(qs_batch){.outputs = {y, 1, 2}}, NULL);
    expect(status != QS_OK || (y[0] > 0.540302 && y[0] < 0.540303), "the output is %g", y[0]);
    return status;
}

static bool keeps_a_state(const qs_simulator *simulator) {
    return qs_simulator_memory(simulator) >= STATE_BYTES;
}

TEST(an_idle_state_is_freed_for_a_call_that_needs_its_memory) {
    for (scarce = THE_ALLOCATOR; scarce <= THE_GROUP_V2; scarce++) {
        qs_simulator *first = wide_simulator("cpu"), *second = wide_simulator("cpu");
        limit = STATE_BYTES * 3 / 2;
        for (int turn = 0; turn < 2; turn++) {
            assert_int_equal(run(first), QS_OK);
            assert_true(keeps_a_state(first) && !keeps_a_state(second));
            assert_int_equal(run(second), QS_OK);
            assert_true(keeps_a_state(second) && !keeps_a_state(first));
        }
        limit = NO_LIMIT;
        qs_simulator_destroy(first);
        qs_simulator_destroy(second);
        assert_int_equal(qs_simulator_memory(NULL), 0);
    }
}

TEST(with_enough_memory_only_the_first_calls_allocate) {
    for (scarce = THE_ALLOCATOR; scarce <= THE_GROUP_V2; scarce++) {
        qs_simulator *both[] = {wide_simulator("cpu"), wide_simulator("cpu")};
        limit = (size_t)STATE_BYTES * 10;
        state_allocations = 0;
        for (int turn = 0; turn < 4; turn++)
            assert_int_equal(run(both[turn % 2]), QS_OK);
        assert_int_equal(state_allocations, 2);
        limit = NO_LIMIT;
        qs_simulator_destroy(both[0]);
        qs_simulator_destroy(both[1]);
    }
}

TEST(a_state_that_would_get_the_process_killed_is_refused) {
    for (scarce = THE_GROUP_V1; scarce <= THE_GROUP_V2; scarce++) {
        qs_simulator *simulator = wide_simulator("cpu");
        limit = STATE_BYTES / 2;
        assert_int_equal(run(simulator), QS_ERR_MEMORY);
        limit = NO_LIMIT;
        assert_int_equal(run(simulator), QS_OK);
        qs_simulator_destroy(simulator);
    }
}

TEST(memory_is_released_on_request_on_every_device) {
    model *m = stock_classifier(3, 1);
    sample *s = sample_new(m, (shape){.rows = 9}, QS_FLOAT32);
    call *c = call_new(s, BOTH_GRADS);
    FOR_EACH_TARGET(t) {
        qs_simulator *released = simulator_on(t, m), *other = simulator_on(t, m);
        call_run(c, released, t->name);
        call_run(c, other, t->name);
        const size_t before = qs_simulator_memory(released);
        qs_simulator_release_memory(released);
        assert_true(qs_simulator_memory(released) < before);
        assert_int_equal(qs_simulator_memory(other), before);
        call_run(c, released, t->name);
        call_check(c, t->name);
        assert_int_equal(qs_simulator_memory(released), before);
        qs_simulator_destroy(released);
        qs_simulator_destroy(other);
    }
    call_free(c);
    sample_free(s);
    model_free(m);
}

static void *release_until_told(void *stop) {
    while (!*(atomic_bool *)stop)
        qs_simulator_release_memory(NULL);
    return NULL;
}

TEST(another_thread_may_release_memory_at_any_time) {
    model *m = stock_classifier(3, 1);
    sample *s = sample_new(m, (shape){.rows = 9}, QS_FLOAT64);
    call *c = call_new(s, BOTH_GRADS);
    atomic_bool stop = false;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, release_until_told, &stop), 0);
    for (int life = 0; life < 20; life++) {
        qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cpu,cpu"}, m);
        for (int i = 0; i < 10; i++) {
            call_run(c, simulator, "cpu,cpu");
            call_check(c, "cpu,cpu");
        }
        qs_simulator_destroy(simulator);
    }
    stop = true;
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(qs_simulator_memory(NULL), 0);
    call_free(c);
    sample_free(s);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_idle_state_is_freed_for_a_call_that_needs_its_memory),
        cmocka_unit_test(with_enough_memory_only_the_first_calls_allocate),
        cmocka_unit_test(a_state_that_would_get_the_process_killed_is_refused),
        cmocka_unit_test(memory_is_released_on_request_on_every_device),
        cmocka_unit_test(another_thread_may_release_memory_at_any_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
