/* One batch over several devices: which devices a list means, which rows each gets, and that the
 * answers are right wherever the rows are split. */
#include "support/check.h"
#include "support/device_list.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One simulator takes each size several times, so that later calls follow measured rates. */
static void check_split(const qs_options *options, const device_list *r) {
    const char *list = options && options->devices ? options->devices : "the default devices";
    const size_t counts[] = {0,   1,    r->count - 1, r->count, r->count + 1,
                             100, 1031, 20011,        r->count};
    model *m = stock_classifier(3, 2);
    qs_simulator *simulator = simulator_with(options, m);
    for (size_t i = 0; i < 4 * COUNT(counts); i++) {
        const shape size = {.rows = counts[i / 4], .period = 13, .per_row_weights = i & 1};
        sample *s = sample_new(m, size, i & 2 ? device_list_precision(r) : QS_FLOAT32);
        check_call(simulator, s, NO_GRADS, list);
        report_check(simulator, r, size.rows, list);
        check_call(simulator, s, BOTH_GRADS, list);
        report_check(simulator, r, size.rows, list);
        sample_free(s);
    }
    qs_simulator_destroy(simulator);
    model_free(m);
}

static void check_list(const char *list, device_list r) {
    check_split(&(qs_options){.devices = list}, &r);
}

TEST(the_cpu_stands_several_times) {
    check_list("cpu", device_list_of_cpus(1));
    check_list("cpu,cpu", device_list_of_cpus(2));
    check_list("cpu,cpu,cpu,cpu,cpu", device_list_of_cpus(5));
}

TEST(all_means_every_device_once) {
    const device_list machine = device_list_of_machine();
    device_list r = {.count = 0};
    for (size_t i = 0; i < machine.count; i++)
        if (machine.devices[i].in_all)
            device_list_add(&r, &machine.devices[i]);
    check_list("all", r);
}

TEST(a_backend_stands_for_its_devices) {
    for (size_t i = 0; qs_backend_name(i); i++) {
        device_list r = {.count = 0};
        device_list_add_backend(&r, qs_backend_name(i));
        if (r.count > 0)
            check_list(qs_backend_name(i), r);
    }
}

TEST(every_device_stands_twice_in_one_list) {
    device_list r = {.count = 0};
    for (int round = 0; round < 2; round++) {
        device_list_add_backend(&r, "opencl");
        device_list_add_backend(&r, "cpu");
        device_list_add_backend(&r, "cuda");
    }
    check_list(r.list, r);
}

TEST(a_gpu_stands_twice_beside_opencl_and_the_cpu) {
    qs_device_info gpu, other;
    size_t count = 0;
    if (qs_backend_devices("cuda", &gpu, 1, &count, NULL) != QS_OK ||
        qs_backend_devices("opencl", &other, 1, &count, NULL) != QS_OK)
        skip();
    device_list r = {.count = 0};
    device_list_add(&r, &gpu);
    device_list_add(&r, &gpu);
    device_list_add(&r, &other);
    device_list_add_backend(&r, "cpu");
    check_list("cuda:0,cuda:0,opencl:0,cpu", r);
}

/* POCL_DEVICES, in this test's environment, asks PoCL for two devices. */
TEST(two_pocl_devices_share_a_batch_and_stay_out_of_all) {
    device_list pocl = {.count = 0};
    FOR_EACH_TARGET(t) {
        if (device_is_pocl(&t->device))
            device_list_add(&pocl, &t->device);
    }
    if (pocl.count == 0)
        skip();
    assert_int_equal(pocl.count, 2);
    assert_false(pocl.devices[0].in_all || pocl.devices[1].in_all);
    check_list(pocl.list, pocl);
}

static bool is_in_all(const device_list *machine, const char *name) {
    for (size_t i = 0; i < machine->count; i++)
        if (strcmp(machine->devices[i].name, name) == 0)
            return machine->devices[i].in_all;
    return false;
}

/* The calls last long enough for the GPUs to be opened, and then for each choice to be tried. */
TEST(auto_is_right_whatever_it_chooses_and_keeps_to_the_devices_of_all) {
    static const size_t counts[] = {4099, 1, 67};
    const device_list machine = device_list_of_machine();
    model *m = stock_laborious();
    sample *samples[COUNT(counts)];
    for (size_t i = 0; i < COUNT(counts); i++)
        samples[i] = sample_new(m, (shape){.rows = counts[i], .period = 3}, QS_FLOAT32);
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = "auto", .max_workers = 1}, m);
    for (size_t i = 0; i < 24 * COUNT(counts); i++) {
        check_call(simulator, samples[i % COUNT(counts)], BOTH_GRADS, "auto");
        const report said = report_take(simulator, counts[i % COUNT(counts)], "auto");
        assert_int_equal(said.n_failures, 0);
        for (const qs_shard *shard = said.shards; shard < said.failures; shard++)
            expect(is_in_all(&machine, shard->device), "auto ran rows on %s", shard->device);
        free(said.shards);
    }
    qs_simulator_destroy(simulator);
    for (size_t i = 0; i < COUNT(counts); i++)
        sample_free(samples[i]);
    model_free(m);
}

static int clear_environment(void **state) {
    (void)state;
    return unsetenv("QSHARD_DEVICES");
}

TEST(the_environment_chooses_unless_the_options_do) {
    const device_list three = device_list_of_cpus(3);
    assert_int_equal(setenv("QSHARD_DEVICES", "cpu,cpu,cpu", 1), 0);
    check_split(NULL, &three);
    check_split(&(qs_options){.max_workers = 1}, &three);
    assert_int_equal(setenv("QSHARD_DEVICES", "tpu", 1), 0);
    check_list("cpu,cpu", device_list_of_cpus(2));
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
    const device_list three = device_list_of_cpus(3);
    model *m = stock_classifier(2, 1);
    sample *good = sample_new(m, (shape){.rows = 10}, QS_FLOAT64);
    sample *bad = sample_new(m, (shape){.rows = 50}, QS_FLOAT64);
    call *c = call_new(bad, NO_GRADS);
    call_set(c, c->batch.inputs.data, 99, NAN);

    qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cpu,cpu,cpu"}, m);
    assert_int_equal(qs_simulator_report(simulator, NULL, 0), 0);
    check_call(simulator, good, NO_GRADS, "cpu,cpu,cpu");
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, &c->batch, err), "row 49");
    report_check(simulator, &three, 10, "cpu,cpu,cpu");

    qs_shard shards[3] = {0};
    assert_int_equal(qs_simulator_report(simulator, shards, 2),
                     qs_simulator_report(simulator, NULL, 0));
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
        cmocka_unit_test(a_gpu_stands_twice_beside_opencl_and_the_cpu),
        cmocka_unit_test(two_pocl_devices_share_a_batch_and_stay_out_of_all),
        cmocka_unit_test(auto_is_right_whatever_it_chooses_and_keeps_to_the_devices_of_all),
        in_clean_environment(the_environment_chooses_unless_the_options_do),
        in_clean_environment(a_bad_list_in_the_environment_is_traced_to_it),
        cmocka_unit_test(the_report_is_of_the_last_call_that_succeeded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
