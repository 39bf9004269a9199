/* One batch over several devices: which devices a list means, the rows that each gets, and that
 * the answers do not show the seams. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SHARDS = 64 };

/* The devices that a list should come to, in order. */
typedef struct roster {
    qs_device_info devices[MAX_SHARDS];
    size_t count;
} roster;

static void enrol(roster *r, const qs_device_info *device) {
    expect(r->count < MAX_SHARDS, "the test has no room for %s", device->name);
    r->devices[r->count++] = *device;
}

static void enrol_backend(roster *r, const char *backend, bool only_in_all) {
    qs_device_info devices[MAX_SHARDS];
    size_t count = 0;
    if (qs_backend_devices(backend, devices, MAX_SHARDS, &count, NULL) != QS_OK)
        return;
    for (size_t i = 0; i < count; i++)
        if (devices[i].in_all || !only_in_all)
            enrol(r, &devices[i]);
}

static roster cpus(size_t count) {
    roster r = {.count = 0};
    while (r.count < count)
        enrol_backend(&r, "cpu", false);
    return r;
}

static roster all_devices(void) {
    roster r = {.count = 0};
    for (size_t i = 0; qs_backend_name(i); i++)
        enrol_backend(&r, qs_backend_name(i), true);
    return r;
}

/* The shards cover the rows in order and evenly, and each has a device of the roster to itself. */
static void check_report(qs_simulator *simulator, const roster *r, size_t rows, const char *list) {
    qs_shard shards[MAX_SHARDS];
    const size_t count = qs_simulator_report(simulator, shards, MAX_SHARDS);
    expect(count == (rows < r->count ? rows : r->count), "%s: %zu rows make %zu shards", list, rows,
           count);
    bool busy[MAX_SHARDS] = {false};
    size_t next_row = 0;
    for (const qs_shard *shard = shards; shard < shards + count; shard++) {
        size_t i = 0;
        while (i < r->count && (busy[i] || strcmp(r->devices[i].name, shard->device) != 0))
            i++;
        const bool even = shard->rows == rows / count || shard->rows == (rows + count - 1) / count;
        expect(i < r->count && shard->first_row == next_row && even && isfinite(shard->seconds) &&
                   shard->seconds >= 0,
               "%s: of %zu rows, %s ran %zu from row %zu in %g seconds", list, rows, shard->device,
               shard->rows, shard->first_row, shard->seconds);
        busy[i] = true;
        next_row += shard->rows;
    }
    expect(next_row == rows, "%s: the shards cover %zu of %zu rows", list, next_row, rows);
}

static bool all_take_float64(const roster *r) {
    for (size_t i = 0; i < r->count; i++)
        if (!r->devices[i].float64)
            return false;
    return true;
}

static void check_split(const qs_options *options, const roster *r) {
    const char *list = options && options->devices ? options->devices : "the default devices";
    const size_t counts[] = {0, 1, r->count - 1, r->count, r->count + 1, 100, 1031};
    model *m = stock_classifier(3, 2);
    qs_simulator *simulator = simulator_with(options, m);
    for (size_t i = 0; i < 4 * COUNT(counts); i++) {
        const shape size = {.rows = counts[i / 4], .period = 13, .per_row_weights = i & 1};
        sample *s = sample_new(m, size, i & 2 && all_take_float64(r) ? QS_FLOAT64 : QS_FLOAT32);
        check_call(simulator, s, NO_GRADS, list);
        check_call(simulator, s, BOTH_GRADS, list);
        check_report(simulator, r, size.rows, list);
        sample_free(s);
    }
    qs_simulator_destroy(simulator);
    model_free(m);
}

static void check_list(const char *list, roster r) {
    check_split(&(qs_options){.devices = list}, &r);
}

/* Lists the roster's devices by name. */
static void check_roster(const roster *r) {
    char list[MAX_SHARDS * sizeof r->devices[0].name] = "";
    for (size_t i = 0, used = 0; i < r->count; i++, used = strlen(list))
        (void)snprintf(list + used, sizeof list - used, i ? ",%s" : "%s", r->devices[i].name);
    check_list(list, *r);
}

TEST(the_cpu_stands_several_times) {
    check_list("cpu", cpus(1));
    check_list("cpu,cpu", cpus(2));
    check_list("cpu,cpu,cpu,cpu,cpu", cpus(5));
}

TEST(all_means_every_device_once) {
    check_list("all", all_devices());
}

TEST(a_backend_stands_for_its_devices) {
    for (size_t i = 0; qs_backend_name(i); i++) {
        roster r = {.count = 0};
        enrol_backend(&r, qs_backend_name(i), false);
        if (r.count > 0)
            check_list(qs_backend_name(i), r);
    }
}

TEST(every_device_stands_twice_in_one_list) {
    roster r = {.count = 0};
    for (int round = 0; round < 2; round++) {
        enrol_backend(&r, "opencl", false);
        enrol_backend(&r, "cpu", false);
        enrol_backend(&r, "cuda", false);
    }
    check_roster(&r);
}

/* POCL_DEVICES, in this test's environment, asks PoCL for two devices. */
TEST(two_pocl_devices_share_a_batch_and_stay_out_of_all) {
    roster pocl = {.count = 0};
    FOR_EACH_TARGET(t) {
        if (strstr(t->device.description, "Portable Computing Language"))
            enrol(&pocl, &t->device);
    }
    if (pocl.count == 0)
        skip();
    assert_int_equal(pocl.count, 2);
    assert_false(pocl.devices[0].in_all || pocl.devices[1].in_all);
    check_roster(&pocl);
}

static int clear_environment(void **state) {
    (void)state;
    return unsetenv("QSHARD_DEVICES");
}

TEST(the_default_is_all) {
    const roster r = all_devices();
    check_split(NULL, &r);
    check_split(&(qs_options){0}, &r);
}

TEST(the_environment_chooses_unless_the_options_do) {
    const roster three = cpus(3);
    assert_int_equal(setenv("QSHARD_DEVICES", "cpu,cpu,cpu", 1), 0);
    check_split(NULL, &three);
    check_split(&(qs_options){.max_workers = 1}, &three);
    check_list("cpu,cpu", cpus(2));
}

TEST(a_bad_list_in_the_environment_is_traced_to_it) {
    model *m = stock_classifier(1, 1);
    qs_circuit *circuit = model_circuit(m);
    qs_simulator *made = NULL;
    assert_int_equal(setenv("QSHARD_DEVICES", "tpu", 1), 0);
    expect_error(QS_ERR_ARGUMENT, qs_simulator_create(circuit, NULL, &made, err), "QSHARD_DEVICES",
                 "tpu");
    qs_circuit_destroy(circuit);
    model_free(m);
}

TEST(the_report_is_of_the_last_call_that_succeeded) {
    const roster three = cpus(3);
    model *m = stock_classifier(2, 1);
    sample *good = sample_new(m, (shape){.rows = 10}, QS_FLOAT64);
    sample *bad = sample_new(m, (shape){.rows = 50}, QS_FLOAT64);
    call *c = call_new(bad, NO_GRADS);
    call_set(c, c->batch.inputs.data, 99, NAN);

    qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cpu,cpu,cpu"}, m);
    assert_int_equal(qs_simulator_report(simulator, NULL, 0), 0);
    check_call(simulator, good, NO_GRADS, "cpu,cpu,cpu");
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, &c->batch, err), "row 49");
    check_report(simulator, &three, 10, "cpu,cpu,cpu");

    qs_shard shards[3] = {0};
    assert_int_equal(qs_simulator_report(simulator, NULL, 0), 3);
    assert_int_equal(qs_simulator_report(simulator, shards, 2), 3);
    assert_string_equal(shards[1].device, "cpu");
    assert_string_equal(shards[2].device, "");

    qs_simulator_destroy(simulator);
    call_free(c);
    sample_free(bad);
    sample_free(good);
    model_free(m);
}

#define in_clean_environment(test)                                                                 \
    cmocka_unit_test_setup_teardown(test, clear_environment, clear_environment)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_stands_several_times),
        cmocka_unit_test(all_means_every_device_once),
        cmocka_unit_test(a_backend_stands_for_its_devices),
        cmocka_unit_test(every_device_stands_twice_in_one_list),
        cmocka_unit_test(two_pocl_devices_share_a_batch_and_stay_out_of_all),
        in_clean_environment(the_default_is_all),
        in_clean_environment(the_environment_chooses_unless_the_options_do),
        in_clean_environment(a_bad_list_in_the_environment_is_traced_to_it),
        cmocka_unit_test(the_report_is_of_the_last_call_that_succeeded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
