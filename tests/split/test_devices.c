/* Finding devices, naming them and measuring them. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TEST(the_backends_are_listed_in_order) {
    assert_string_equal(qs_backend_name(0), "cpu");
    assert_string_equal(qs_backend_name(1), "cuda");
    assert_string_equal(qs_backend_name(2), "opencl");
    assert_null(qs_backend_name(3));
    assert_null(qs_backend_name(SIZE_MAX));
}

TEST(there_is_one_cpu) {
    qs_device_info devices[2] = {0};
    size_t count = 0;
    expect_ok(qs_backend_devices("cpu", devices, COUNT(devices), &count, err));
    assert_int_equal(count, 1);
    assert_string_equal(devices[0].name, "cpu");
    assert_true(devices[0].float64 && devices[0].in_all);
    assert_string_equal(devices[1].name, "");
}

static void check_listing(const char *backend) {
    qs_error reason = {""};
    size_t count = SIZE_MAX;
    const qs_status status = qs_backend_devices(backend, NULL, 0, &count, &reason);
    if (count == 0) {
        assert_int_equal(status, QS_ERR_DEVICE);
        expect(mentions(reason.message, backend), "%s: the reason is \"%s\"", backend,
               reason.message);
        return;
    }
    assert_int_equal(status, QS_OK);
    qs_device_info *devices = allocate(count, sizeof *devices);
    const size_t capacity = count;
    expect_ok(qs_backend_devices(backend, devices, capacity, &count, err));
    assert_int_equal(count, capacity);
    for (size_t i = 0; i < count; i++) {
        char name[64];
        (void)snprintf(name, sizeof name, "%s:%zu", backend, i);
        assert_string_equal(devices[i].name, name);
    }
    free(devices);
}

TEST(a_backend_numbers_its_devices_or_says_why_it_has_none) {
    check_listing("cuda");
    check_listing("opencl");
}

TEST(every_device_is_described) {
    FOR_EACH_TARGET(t) {
        expect(t->device.description[0] && t->device.memory > 0, "%s: \"%s\" with %llu bytes",
               t->name, t->device.description, (unsigned long long)t->device.memory);
    }
}

TEST(a_bad_request_for_a_listing_is_refused) {
    qs_device_info device;
    size_t count;
    expect_error(QS_ERR_ARGUMENT, qs_backend_devices("tpu", &device, 1, &count, err), "tpu");
    expect_error(QS_ERR_ARGUMENT, qs_backend_devices(NULL, &device, 1, &count, err), "backend",
                 "NULL");
    expect_error(QS_ERR_ARGUMENT, qs_backend_devices("cpu", NULL, 1, &count, err), "devices",
                 "NULL");
    expect_error(QS_ERR_ARGUMENT, qs_backend_devices("cpu", &device, 1, NULL, err), "count",
                 "NULL");
}

TEST(a_bad_list_of_devices_is_refused) {
    static const struct {
        const char *list;
        qs_status status;
        const char *word;
    } cases[] = {
        {"tpu", QS_ERR_ARGUMENT, "tpu"},
        {"cpu,gpu:0", QS_ERR_ARGUMENT, "gpu"},
        {"cpux", QS_ERR_ARGUMENT, "cpux"},
        {"", QS_ERR_ARGUMENT, "\"\""},
        {"cpu,", QS_ERR_ARGUMENT, "cpu,"},
        {"cpu,,cpu", QS_ERR_ARGUMENT, "cpu,,cpu"},
        {"cuda:", QS_ERR_ARGUMENT, "cuda:"},
        {"cuda:-1", QS_ERR_ARGUMENT, "cuda:-1"},
        {"opencl:first", QS_ERR_ARGUMENT, "opencl:first"},
        {"opencl:0x", QS_ERR_ARGUMENT, "opencl:0x"},
        {"cuda:63", QS_ERR_DEVICE, "cuda"},
        {"cpu,opencl:63", QS_ERR_DEVICE, "opencl"},
        {"opencl:4294967296", QS_ERR_DEVICE, "opencl"},
    };
    model *m = stock_classifier(1, 1);
    qs_circuit *circuit = model_circuit(m);
    for (size_t i = 0; i < COUNT(cases); i++) {
        const qs_options options = {.devices = cases[i].list};
        qs_simulator *made = NULL;
        qs_error err = {""};
        const qs_status status = qs_simulator_create(circuit, &options, &made, &err);
        expect(status == cases[i].status && mentions(err.message, cases[i].word) && !made,
               "the list \"%s\" gives status %d: \"%s\"", options.devices, status, err.message);
    }
    qs_circuit_destroy(circuit);
    model_free(m);
}

TEST(an_instruction_set_that_the_cpu_lacks_is_refused) {
    static const char *const isas[] = {"avx2", "avx512", "avx3000"};
    model *m = stock_classifier(2, 1);
    sample *s = sample_new(m, (shape){.rows = 3}, QS_FLOAT64);
    call *c = call_new(s, NO_GRADS);
    for (size_t i = 0; i < COUNT(isas); i++) {
        if (cpu_has_isa(isas[i]))
            continue;
        qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cpu"}, m);
        assert_int_equal(setenv("QSHARD_CPU_ISA", isas[i], 1), 0);
        expect_error(QS_ERR_DEVICE, qs_simulator_run(simulator, &c->batch, err), isas[i]);
        assert_int_equal(unsetenv("QSHARD_CPU_ISA"), 0);
        check_call(simulator, s, BOTH_GRADS, "cpu, after a refused instruction set");
        qs_simulator_destroy(simulator);
    }
    call_free(c);
    sample_free(s);
    model_free(m);
}

static void check_measurements(const target *t, const sample *s) {
    qs_simulator *simulator = simulator_on(t, s->model);
    call *c = call_new(s, BOTH_GRADS);
    double seconds = NAN, rate = NAN;
    expect_ok(qs_simulator_time(simulator, &c->batch, &seconds, err));
    call_check(c, t->name);
    expect_ok(qs_simulator_ceiling(simulator, s->precision, &rate, err));
    expect(isfinite(seconds) && seconds > 0 && isfinite(rate) && rate > 0,
           "%s, %s: %g seconds, and a peak rate of %g", t->name, precision_name(s->precision),
           seconds, rate);
    check_call(simulator, s, BOTH_GRADS, t->name);
    call_free(c);
    qs_simulator_destroy(simulator);
}

TEST(measuring_a_device_gives_a_number_and_changes_no_answer) {
    model *m = stock_classifier(4, 2);
    for (qs_precision precision = QS_FLOAT64; precision <= QS_FLOAT32; precision++) {
        sample *s = sample_new(m, (shape){.rows = 1001, .period = 7}, precision);
        FOR_EACH_TARGET(t) {
            if (target_takes(t, precision))
                check_measurements(t, s);
        }
        sample_free(s);
    }
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_backends_are_listed_in_order),
        cmocka_unit_test(there_is_one_cpu),
        cmocka_unit_test(a_backend_numbers_its_devices_or_says_why_it_has_none),
        cmocka_unit_test(every_device_is_described),
        cmocka_unit_test(a_bad_request_for_a_listing_is_refused),
        cmocka_unit_test(a_bad_list_of_devices_is_refused),
        cmocka_unit_test(an_instruction_set_that_the_cpu_lacks_is_refused),
        cmocka_unit_test(measuring_a_device_gives_a_number_and_changes_no_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
