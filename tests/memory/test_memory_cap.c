/* A simulator keeps within max_memory, and refuses a cap that is too small. */
#include "support/check.h"
#include "support/device_list.h"
#include "support/expect.h"
#include "support/heap.h"
#include "support/stock.h"
#include "support/target.h"
#include "support/threaded.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What the cap leaves out: the compiled program of a short circuit, and the splitter's records. */
enum { UNCAPPED_BYTES = 32 << 10 };

/* A circuit whose states take far more memory than all else. */
static model *wide_and_short(void) {
    model *m = model_new(NARROW_WIRES, "a wide, short circuit");
    model_rotate(m, "rx", model_input(m), 0);
    model_rotate(m, "ry", model_weight(m), 1);
    for (unsigned wire = 1; wire < NARROW_WIRES; wire++)
        model_couple(m, "cx", wire - 1, wire);
    model_output(m, 1, "Z11");
    return m;
}

/* The largest number in the message that is followed by " bytes". */
static size_t largest_size(const char *message) {
    size_t largest = 0;
    for (const char *at = message; *at; at++) {
        char *end = NULL;
        const size_t size = isdigit((unsigned char)*at) ? strtoull(at, &end, 10) : 0;
        if (size > largest && strncmp(end, " bytes", strlen(" bytes")) == 0)
            largest = size;
    }
    return largest;
}

/* The cap must be refused. Gives the size that the refusal asks for. */
static size_t size_asked(const char *devices, size_t cap, const sample *s, gradients wanted) {
    qs_simulator *simulator =
        simulator_with(&(qs_options){.devices = devices, .max_memory = cap}, s->model);
    call *c = call_new(s, wanted);
    qs_error err = {""};
    const qs_status status = qs_simulator_run(simulator, &c->batch, &err);
    const size_t size = largest_size(err.message);
    expect(status == QS_ERR_MEMORY && mentions(err.message, "max_memory") && size > cap,
           "%s under a cap of %zu: status %d: \"%s\"", devices, cap, status, err.message);
    call_free(c);
    qs_simulator_destroy(simulator);
    return size;
}

static void check_least_cap(const char *device, const sample *s, gradients wanted) {
    const size_t needed = size_asked(device, 1, s, wanted);
    assert_int_equal(size_asked(device, needed - 1, s, wanted), needed);
    qs_simulator *simulator =
        simulator_with(&(qs_options){.devices = device, .max_memory = needed}, s->model);
    check_call(simulator, s, wanted, device);
    check_call(simulator, s, wanted, device);
    qs_simulator_destroy(simulator);
}

TEST(a_cap_too_small_for_a_row_is_refused_with_a_size_that_works) {
    const device_list machine = device_list_of_machine();
    model *models[] = {stock_classifier(3, 2), wide_and_short()};
    for (size_t i = 0; i < 2 * COUNT(models); i++) {
        const shape size = {.rows = 131, .period = 3, .per_row_weights = i % 2};
        sample *s =
            sample_new(models[i / 2], size, i % 2 ? device_list_precision(&machine) : QS_FLOAT32);
        for (size_t k = 0; k < machine.count; k++) {
            check_least_cap(machine.devices[k].name, s, NO_GRADS);
            check_least_cap(machine.devices[k].name, s, BOTH_GRADS);
        }
        sample_free(s);
    }
    model_free(models[0]);
    model_free(models[1]);
}

/* The peak bytes that a simulator takes when several threads make calls of each kind. */
static size_t peak_bytes(const qs_options *options, sample *const samples[2]) {
    enum { CALLS = 6 };
    qs_simulator *simulator = simulator_with(options, samples[0]->model);
    background_call background_calls[CALLS];
    for (size_t i = 0; i < CALLS; i++)
        background_calls[i] =
            (background_call){.simulator = simulator,
                              .call = call_new(samples[i % 2], i % 3 ? BOTH_GRADS : NO_GRADS)};
    heap_watch(HEAP_NEVER_FAIL);
    for (size_t i = 0; i < CALLS; i++)
        background_call_start(&background_calls[i]);
    background_calls_finish(background_calls, CALLS, options->devices);
    const heap_report heap = heap_stop();
    qs_simulator_destroy(simulator);
    return heap.peak_bytes;
}

/* A device that stands twice in a list still has one cap. */
TEST(the_cpu_keeps_to_its_cap) {
    model *m = wide_and_short();
    const shape size = {.rows = 301, .period = 3};
    sample *samples[] = {sample_new(m, size, QS_FLOAT64), sample_new(m, size, QS_FLOAT32)};
    for (size_t places = 1; places <= 2; places++) {
        const device_list cpus = device_list_of_cpus(places);
        const size_t least = size_asked(cpus.list, 1, samples[0], BOTH_GRADS);
        for (size_t cap = least; cap < 3 * least; cap += 3 * least / 4) {
            const size_t peak =
                peak_bytes(&(qs_options){.devices = cpus.list, .max_memory = cap}, samples);
            expect(peak > least / 2, "the library's allocations are not seen");
            expect(peak <= cap + UNCAPPED_BYTES, "%s holds %zu bytes under a cap of %zu", cpus.list,
                   peak, cap);
        }
    }
    sample_free(samples[0]);
    sample_free(samples[1]);
    model_free(m);
}

/* These caps have room for the matrix in some modes, and for one thread's slopes or for more. The
 * sweeps alone would stay below 1 MiB. Each mode also has the three programs of a linear form. */
TEST(a_linear_form_keeps_to_the_cap) {
    model *m = stock_classifier(8, 1);
    const shape size = {.rows = 83, .period = 2};
    sample *samples[] = {sample_new(m, size, QS_FLOAT64), sample_new(m, size, QS_FLOAT32)};
    assert_int_equal(setenv("QSHARD_LINEAR", "1", 1), 0);
    for (size_t cap = 2 << 20; cap <= 8 << 20; cap += 3 << 19) {
        const size_t peak = peak_bytes(&(qs_options){.devices = "cpu", .max_memory = cap}, samples);
        expect(peak > 1 << 20, "no call takes the form under a cap of %zu", cap);
        expect(peak <= cap + (size_t)4 * UNCAPPED_BYTES, "%zu bytes under a cap of %zu", peak, cap);
    }
    assert_int_equal(unsetenv("QSHARD_LINEAR"), 0);
    sample_free(samples[0]);
    sample_free(samples[1]);
    model_free(m);
}

/* The cap has room for a row on the device `thrifty`, but not on `greedy`. */
static void check_takeover(const char *greedy, const char *thrifty, size_t cap, const sample *s) {
    char list[80];
    (void)snprintf(list, sizeof list, "%s,%s", greedy, thrifty);
    qs_simulator *simulator =
        simulator_with(&(qs_options){.devices = list, .max_memory = cap}, s->model);
    for (int round = 0; round < 2; round++) {
        check_call(simulator, s, BOTH_GRADS, list);
        const report said = report_take(simulator, s->outputs.rows, list);
        for (size_t i = 0; i < said.n_shards; i++)
            assert_string_equal(said.shards[i].device, thrifty);
        assert_int_equal(said.n_failures, 1);
        assert_string_equal(said.failures->device, greedy);
        expect(largest_size(said.failures->failure) > cap, "%s: %s", list, said.failures->failure);
        free(said.shards);
    }
    qs_simulator_destroy(simulator);

    (void)snprintf(list, sizeof list, "%s=1,%s=1", greedy, thrifty);
    size_asked(list, cap, s, BOTH_GRADS);
}

TEST(others_take_over_from_a_device_that_its_cap_does_not_suit) {
    const device_list machine = device_list_of_machine();
    if (machine.count == 1)
        skip();
    model *m = wide_and_short();
    sample *s = sample_new(m, (shape){.rows = 53, .period = 3}, QS_FLOAT32);
    const size_t of_cpu = size_asked("cpu", 1, s, BOTH_GRADS);
    for (size_t i = 1; i < machine.count; i++) {
        const char *other = machine.devices[i].name;
        const size_t of_other = size_asked(other, 1, s, BOTH_GRADS);
        if (of_other < of_cpu)
            check_takeover("cpu", other, of_other, s);
        else
            check_takeover(other, "cpu", of_cpu, s);
    }
    sample_free(s);
    model_free(m);
}

TEST(a_call_fails_if_the_cap_suits_no_device) {
    const device_list machine = device_list_of_machine();
    model *m = stock_classifier(3, 2);
    sample *s = sample_new(m, (shape){.rows = 53, .period = 3}, QS_FLOAT32);
    const char *const lists[] = {"cpu,cpu", "auto", "all", machine.list};
    for (size_t i = 0; i < COUNT(lists); i++)
        size_asked(lists[i], 1, s, BOTH_GRADS);
    sample_free(s);
    model_free(m);
}

TEST(other_kinds_of_call_change_neither_what_fits_nor_its_bits) {
    model *m = stock_classifier(4, 3);
    sample *s = sample_new(m, (shape){.rows = 301, .period = 7}, QS_FLOAT32);
    const device_list machine = device_list_of_machine();
    for (const qs_device_info *d = machine.devices; d < machine.devices + machine.count; d++) {
        const size_t least = size_asked(d->name, 1, s, BOTH_GRADS);
        for (size_t cap = least; cap < 20 * least; cap *= 4) {
            qs_simulator *simulator =
                simulator_with(&(qs_options){.devices = d->name, .max_memory = cap}, m);
            call *before = call_new(s, BOTH_GRADS), *after = call_new(s, BOTH_GRADS);
            call_run(before, simulator, d->name);
            check_call(simulator, s, NO_GRADS, d->name);
            check_call(simulator, s, WEIGHT_GRADS, d->name);
            call_run(after, simulator, d->name);
            call_check(after, d->name);
            expect(calls_match(before, after), "%s: under a cap of %zu the bits change", d->name,
                   cap);
            call_free(before);
            call_free(after);
            qs_simulator_destroy(simulator);
        }
    }
    sample_free(s);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cap_too_small_for_a_row_is_refused_with_a_size_that_works),
        cmocka_unit_test(the_cpu_keeps_to_its_cap),
        cmocka_unit_test(a_linear_form_keeps_to_the_cap),
        cmocka_unit_test(others_take_over_from_a_device_that_its_cap_does_not_suit),
        cmocka_unit_test(a_call_fails_if_the_cap_suits_no_device),
        cmocka_unit_test(other_kinds_of_call_change_neither_what_fits_nor_its_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
