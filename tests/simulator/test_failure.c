/* qs_batch.failure gives a program the facts of a failed call, so that it need not read the
 * message. */
#include "support/expect.h"

#include <math.h>
#include <string.h>

enum { ROWS = 5 };

/* The circuit is rx(input) on one wire, and its outputs are <Z> and <Y>. */
static qs_simulator *create(const char *devices, size_t max_memory) {
    qs_circuit *circuit = NULL;
    qs_simulator *simulator = NULL;
    qs_angle x;
    const qs_options options = {.devices = devices, .max_memory = max_memory};
    expect_ok(qs_circuit_create(1, &circuit, err));
    expect_ok(qs_circuit_inputs(circuit, 1, &x, err));
    expect_ok(qs_circuit_gate(circuit, "rx", &x, 1, (unsigned[]){0}, 1, NULL, err));
    expect_ok(qs_circuit_expval(circuit, "Z0", err));
    expect_ok(qs_circuit_expval(circuit, "Y0", err));
    expect_ok(qs_simulator_create(circuit, &options, &simulator, err));
    qs_circuit_destroy(circuit);
    return simulator;
}

static void expect_no_facts(const qs_failure *failure) {
    assert_false(failure->has_row);
    assert_int_equal(failure->row, 0);
    assert_string_equal(failure->row_message, "");
    assert_int_equal(failure->memory_needed, 0);
}

TEST(a_bad_row_is_given_by_number_and_a_later_call_clears_it) {
    qs_simulator *simulator = create("cpu,cpu", 0);
    double inputs[ROWS] = {[3] = INFINITY}, outputs[ROWS][2], jacobian[ROWS][2];
    qs_failure failure;
    qs_batch batch = {
        .inputs = {inputs, ROWS, 1}, .outputs = {outputs, ROWS, 2}, .failure = &failure};
    assert_int_equal(qs_simulator_run(simulator, &batch, NULL), QS_ERR_ARGUMENT);
    assert_true(failure.has_row);
    assert_int_equal(failure.row, 3);
    assert_string_equal(failure.row_message, "column 0 of inputs is inf; it must be finite");
    assert_int_equal(failure.memory_needed, 0);

    /* A Jacobian runs each row once for each output, but counts the caller's rows. */
    inputs[2] = NAN;
    batch.input_grads = (qs_matrix){jacobian, ROWS, 2};
    expect_error(QS_ERR_ARGUMENT, qs_simulator_jacobian(simulator, &batch, err), "row 2, column 0");
    assert_int_equal(failure.row, 2);

    batch.inputs.columns = 2;
    expect_error(QS_ERR_ARGUMENT, qs_simulator_jacobian(simulator, &batch, err), "2 columns");
    expect_no_facts(&failure);

    batch.inputs.columns = 1;
    inputs[2] = inputs[3] = 0;
    memset(&failure, 1, sizeof failure);
    expect_ok(qs_simulator_jacobian(simulator, &batch, err));
    expect_no_facts(&failure);
    qs_simulator_destroy(simulator);
}

static qs_status run_under_cap(const char *devices, size_t max_memory, qs_failure *failure) {
    qs_simulator *simulator = create(devices, max_memory);
    double inputs[ROWS] = {0}, outputs[ROWS][2];
    const qs_batch batch = {
        .inputs = {inputs, ROWS, 1}, .outputs = {outputs, ROWS, 2}, .failure = failure};
    const qs_status status = qs_simulator_run(simulator, &batch, NULL);
    qs_simulator_destroy(simulator);
    return status;
}

TEST(the_memory_needed_is_the_least_cap_that_works) {
    const char *const lists[] = {"cpu", "cpu,cpu", "cpu=1,cpu=2"};
    for (size_t i = 0; i < COUNT(lists); i++) {
        qs_failure failure;
        assert_int_equal(run_under_cap(lists[i], 1, &failure), QS_ERR_MEMORY);
        assert_false(failure.has_row);
        const size_t needed = failure.memory_needed;
        assert_int_equal(run_under_cap(lists[i], needed - 1, &failure), QS_ERR_MEMORY);
        assert_int_equal(failure.memory_needed, needed);
        assert_int_equal(run_under_cap(lists[i], needed, &failure), QS_OK);
        expect_no_facts(&failure);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_row_is_given_by_number_and_a_later_call_clears_it),
        cmocka_unit_test(the_memory_needed_is_the_least_cap_that_works)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
