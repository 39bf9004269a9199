/* Simulators that are used by several threads or share a device, and a simulator's independence of
 * the circuit and options that it was made from. */
#include "support/check.h"
#include "support/device_list.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"
#include "support/threaded.h"

#include <string.h>

static void check_callers(const char *devices, bool float64, bool one_simulator) {
    threaded_check((threaded_setup){.threads = 4,
                                    .options = {.devices = devices},
                                    .float64 = float64,
                                    .own_simulators = !one_simulator});
}

static void check_callers_everywhere(bool one_simulator) {
    const device_list machine = device_list_of_machine();
    for (const qs_device_info *d = machine.devices; d < machine.devices + machine.count; d++)
        check_callers(d->name, d->float64, one_simulator);
    check_callers("cpu,cpu,cpu", true, one_simulator);
    check_callers("auto", true, one_simulator);
    check_callers(machine.list, device_list_precision(&machine) == QS_FLOAT64, one_simulator);
}

/* This runs first, so that the threads also race to open each device. */
TEST(threads_make_simulators_of_one_circuit) {
    check_callers_everywhere(false);
}

TEST(threads_call_one_simulator) {
    check_callers_everywhere(true);
}

TEST(calls_on_one_simulator_are_under_way_at_once) {
    const device_list machine = device_list_of_machine();
    for (size_t i = 0; i < machine.count; i++)
        threaded_check_overlap(&(qs_options){.devices = machine.devices[i].name}, 3);
    threaded_check_overlap(&(qs_options){.devices = "auto"}, 3);
    threaded_check_overlap(&(qs_options){.devices = machine.list}, 3);
}

TEST(two_simulators_take_turns_on_one_device) {
    model *models[] = {stock_classifier(2, 3), stock_classifier(6, 1)};
    sample *samples[] = {sample_new(models[0], (shape){.rows = 40}, QS_FLOAT32),
                         sample_new(models[1], (shape){.rows = 9}, QS_FLOAT32)};
    FOR_EACH_TARGET(t) {
        qs_simulator *simulators[] = {simulator_on(t, models[0]), simulator_on(t, models[1])};
        for (size_t i = 0; i < 4; i++)
            check_call(simulators[i % 2], samples[i % 2], BOTH_GRADS, t->name);
        qs_simulator_destroy(simulators[0]);
        check_call(simulators[1], samples[1], BOTH_GRADS, t->name);
        qs_simulator_destroy(simulators[1]);
    }
    for (size_t i = 0; i < 2; i++) {
        sample_free(samples[i]);
        model_free(models[i]);
    }
}

TEST(a_simulator_copies_its_circuit_and_its_options) {
    model *m = stock_classifier(2, 1);
    qs_circuit *circuit = model_circuit(m);
    char devices[] = "cpu";
    qs_simulator *simulator = NULL;
    expect_ok(qs_simulator_create(circuit, &(qs_options){.devices = devices}, &simulator, err));

    qs_angle extra;
    memcpy(devices, "tpu", sizeof devices);
    expect_ok(qs_circuit_inputs(circuit, 1, &extra, err));
    expect_ok(qs_circuit_gate(circuit, "rx", &extra, 1, (unsigned[]){0}, 1, NULL, err));
    expect_ok(qs_circuit_expval(circuit, "X0", err));

    /* A second mode is compiled anew, and by then the circuit is gone. */
    sample *s = sample_new(m, (shape){.rows = 5}, QS_FLOAT64);
    check_call(simulator, s, NO_GRADS, "cpu, after the circuit changed");
    qs_circuit_destroy(circuit);
    check_call(simulator, s, BOTH_GRADS, "cpu, after the circuit was destroyed");
    sample_free(s);
    qs_simulator_destroy(simulator);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_make_simulators_of_one_circuit),
        cmocka_unit_test(threads_call_one_simulator),
        cmocka_unit_test(calls_on_one_simulator_are_under_way_at_once),
        cmocka_unit_test(two_simulators_take_turns_on_one_device),
        cmocka_unit_test(a_simulator_copies_its_circuit_and_its_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
