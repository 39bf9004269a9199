/* Memory levels off over many calls, and over circuits that come and go. Watching the heap shows
 * the library's own allocations; the size of the process also shows what drivers hold for it. */
#include "support/call.h"
#include "support/device_list.h"
#include "support/expect.h"
#include "support/heap.h"
#include "support/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WARM_ROUNDS = 1000,
    ROUNDS = 30000,
    POCL_ROUNDS = 3000, /* fewer, as each PoCL call wakes threads several times */
    MAX_PROCESS_GROWTH = 5000000,
    MAX_HEAP_GROWTH = 8192 /* a report may be replaced by a longer one */
};

#ifdef __SANITIZE_ADDRESS__
/* The sanitizer holds on to freed memory, so ask it for the bytes that are live. */
size_t process_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes");
#else
static size_t process_bytes(void) {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    expect(file, "the size of this process cannot be read");
    const char *resident = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    (void)fclose(file);
    expect(resident, "the size of this process is \"%s\"", line);
    return strtoull(resident, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}
#endif

typedef struct routine {
    qs_options options;
    model *model;
    call *forward, *backward;
    qs_simulator *simulator; /* NULL if each round makes its own, from a new circuit */
} routine;

static void run_rounds(const routine *r, size_t count) {
    for (size_t i = 0; i < count; i++) {
        qs_simulator *own = r->simulator ? NULL : simulator_with(&r->options, r->model);
        if (!own)
            call_run(r->forward, r->simulator, r->options.devices);
        call_run(r->backward, own ? own : r->simulator, r->options.devices);
        qs_simulator_destroy(own);
    }
}

static void check_levels_off(const char *devices, size_t rounds, bool one_simulator) {
    routine r = {.options = {.devices = devices}, .model = model_new(1, "turns about Y")};
    model_rotate(r.model, "ry", model_input(r.model), 0);
    if (one_simulator)
        model_rotate(r.model, "ry", model_weight(r.model), 0);
    model_output(r.model, 1, "Z0");
    sample *s = sample_new(r.model, (shape){.rows = 12}, QS_FLOAT32);
    r.forward = call_new(s, NO_GRADS);
    r.backward = call_new(s, BOTH_GRADS);
    r.simulator = one_simulator ? simulator_with(&r.options, r.model) : NULL;

    run_rounds(&r, WARM_ROUNDS);
    const size_t before = process_bytes();
    heap_watch(HEAP_NEVER_FAIL);
    run_rounds(&r, rounds - WARM_ROUNDS);
    const heap_report heap = heap_stop();
    const size_t after = process_bytes();
    expect(heap.live_bytes <= MAX_HEAP_GROWTH, "%s: %zu rounds leave %zu bytes on the heap",
           devices, rounds, heap.live_bytes);
    expect(before > 0 && after < before + MAX_PROCESS_GROWTH,
           "%s: over %zu rounds the process grows from %zu bytes to %zu", devices, rounds, before,
           after);
    call_check(r.backward, devices);

    qs_simulator_destroy(r.simulator);
    call_free(r.forward);
    call_free(r.backward);
    sample_free(s);
    model_free(r.model);
}

static void check_everywhere_levels_off(bool one_simulator) {
    const device_list machine = device_list_of_machine();
    for (const qs_device_info *d = machine.devices; d < machine.devices + machine.count; d++)
        check_levels_off(d->name, device_is_pocl(d) ? POCL_ROUNDS : ROUNDS, one_simulator);
    check_levels_off("cpu,cpu", ROUNDS, one_simulator);
    check_levels_off("auto", ROUNDS, one_simulator);
}

TEST(memory_levels_off_over_many_calls) {
    check_everywhere_levels_off(true);
}

TEST(memory_levels_off_over_many_circuits_and_simulators) {
    check_everywhere_levels_off(false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_levels_off_over_many_calls),
        cmocka_unit_test(memory_levels_off_over_many_circuits_and_simulators),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
