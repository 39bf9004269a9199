/* Batches of the wrong form. Each test gets a simulator and a valid batch, and spoils copies of the
 * batch. Afterwards, the simulator must still give the oracle's answers for the valid one. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

enum { ROWS = 11 };

static model *classifier; /* with 3 inputs, 6 weights and 4 outputs */
static sample *data;
static call *sound;
static qs_simulator *simulator;

static int make_simulator(void **state) {
    (void)state;
    classifier = stock_classifier(3, 1);
    model_output(classifier, 1, "X1");
    data = sample_new(classifier, (shape){.rows = ROWS}, QS_FLOAT64);
    sound = call_new(data, BOTH_GRADS);
    simulator = simulator_with(&(qs_options){.devices = "cpu"}, classifier);
    return 0;
}

static int check_simulator(void **state) {
    (void)state;
    call_run(sound, simulator, "cpu, after refused calls");
    call_check(sound, "cpu, after refused calls");
    qs_simulator_destroy(simulator);
    call_free(sound);
    sample_free(data);
    model_free(classifier);
    return 0;
}

/* `change` is an assignment to `spoilt`, which starts as a copy of the batch. */
#define expect_refusal_by(function, batch, change, ...)                                            \
    {                                                                                              \
        qs_batch spoilt = (batch);                                                                 \
        (change);                                                                                  \
        expect_error(QS_ERR_ARGUMENT, function(simulator, &spoilt, err), __VA_ARGS__);             \
    }

#define expect_refusal(...) expect_refusal_by(qs_simulator_run, sound->batch, __VA_ARGS__)

TEST(a_simulator_needs_a_circuit_and_a_run_needs_outputs) {
    qs_circuit *circuit = NULL;
    qs_simulator *made = NULL;
    expect_ok(qs_circuit_create(1, &circuit, err));
    expect_error(QS_ERR_ARGUMENT, qs_simulator_create(NULL, NULL, &made, err), "circuit", "NULL");
    assert_null(made);
    expect_error(QS_ERR_ARGUMENT, qs_simulator_create(circuit, NULL, NULL, err), "out", "NULL");
    expect_ok(qs_simulator_create(circuit, &(qs_options){.devices = "cpu"}, &made, err));
    double out;
    for (size_t columns = 0; columns < 2; columns++) {
        const qs_batch batch = {.outputs = {&out, 1, columns}};
        expect_error(QS_ERR_ARGUMENT, qs_simulator_run(made, &batch, err), "outputs");
        expect_error(QS_ERR_ARGUMENT, qs_simulator_jacobian(made, &batch, err), "outputs");
    }
    qs_simulator_destroy(made);
    qs_circuit_destroy(circuit);
}

TEST(an_argument_is_null) {
    const qs_batch *batch = &sound->batch;
    double out;
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run(NULL, batch, err), "simulator", "NULL");
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, NULL, err), "batch", "NULL");
    expect_error(QS_ERR_ARGUMENT, qs_simulator_jacobian(NULL, batch, err), "simulator", "NULL");
    expect_error(QS_ERR_ARGUMENT, qs_simulator_jacobian(simulator, NULL, err), "batch", "NULL");
    expect_error(QS_ERR_ARGUMENT, qs_simulator_time(NULL, batch, &out, err), "simulator", "NULL");
    expect_error(QS_ERR_ARGUMENT, qs_simulator_time(simulator, NULL, &out, err), "batch", "NULL");
    expect_error(QS_ERR_ARGUMENT, qs_simulator_time(simulator, batch, NULL, err), "seconds",
                 "NULL");
    expect_error(QS_ERR_ARGUMENT, qs_simulator_ceiling(NULL, QS_FLOAT32, &out, err), "simulator",
                 "NULL");
    expect_error(QS_ERR_ARGUMENT, qs_simulator_ceiling(simulator, QS_FLOAT32, NULL, err), "rate",
                 "NULL");
    assert_int_equal(qs_simulator_report(NULL, NULL, 0), 0);
    qs_simulator_destroy(NULL);
}

TEST(an_array_is_null) {
    expect_refusal(spoilt.inputs.data = NULL, "inputs", "NULL");
    expect_refusal(spoilt.weights.data = NULL, "weights", "NULL");
    expect_refusal(spoilt.outputs.data = NULL, "outputs", "NULL");
    expect_refusal(spoilt.cotangents.data = NULL, "cotangents", "NULL");
    expect_refusal(spoilt.input_grads.data = NULL, "input_grads", "NULL");
    expect_refusal(spoilt.weight_grads.data = NULL, "weight_grads", "NULL");
}

TEST(a_needed_array_is_left_out) {
    expect_refusal(spoilt.inputs = (qs_const_matrix){0}, "inputs");
    expect_refusal(spoilt.weights = (qs_const_matrix){0}, "weights");
    expect_refusal(spoilt.outputs = (qs_matrix){0}, "outputs", "gives the batch its rows");
    expect_refusal(spoilt.cotangents = (qs_const_matrix){0}, "cotangents");
}

TEST(the_precision_is_unknown) {
    double rate;
    expect_refusal(spoilt.precision = (qs_precision)7, "precision", "7");
    expect_error(QS_ERR_ARGUMENT, qs_simulator_ceiling(simulator, (qs_precision)7, &rate, err),
                 "precision", "7");
}

TEST(an_array_has_the_wrong_columns) {
    expect_refusal(spoilt.inputs.columns = 2, "inputs", "2", "3");
    expect_refusal(spoilt.weights.columns = 7, "weights", "7", "6");
    expect_refusal(spoilt.outputs.columns = 5, "outputs", "5", "4");
    expect_refusal(spoilt.cotangents.columns = 2, "cotangents", "2", "4");
    expect_refusal(spoilt.input_grads.columns = 2, "input_grads", "2", "3");
    expect_refusal(spoilt.weight_grads.columns = 5, "weight_grads", "5", "6");
}

TEST(an_array_has_the_wrong_rows) {
    expect_refusal(spoilt.inputs.rows = 10, "inputs", "10", "11");
    expect_refusal(spoilt.inputs.rows = 1, "inputs", "1", "11");
    expect_refusal(spoilt.weights.rows = 2, "weights", "2", "11");
    expect_refusal(spoilt.weights.rows = 0, "weights", "0", "11");
    expect_refusal(spoilt.outputs.rows = 9, "9", "11");
    expect_refusal(spoilt.cotangents.rows = 12, "cotangents", "12", "11");
    expect_refusal(spoilt.input_grads.rows = 10, "input_grads", "10", "11");
    expect_refusal(spoilt.weight_grads.rows = ROWS, "weight_grads", "11", "1");
}

static void *element(const void *array, ptrdiff_t index) {
    return (double *)array + index;
}

TEST(a_written_array_overlaps_another) {
    const qs_batch *b = &sound->batch;
    expect_refusal(spoilt.outputs.data = element(b->cotangents.data, 0), "overlap", "outputs",
                   "cotangents");
    expect_refusal(spoilt.input_grads.data = element(b->inputs.data, 0), "overlap", "input_grads",
                   "inputs");
    expect_refusal(spoilt.weight_grads.data = element(b->weights.data, 0), "overlap",
                   "weight_grads", "weights");
    /* These overlap by one element, at either end. */
    expect_refusal(spoilt.weight_grads.data = element(b->outputs.data, 4 * ROWS - 1), "overlap",
                   "weight_grads", "outputs");
    expect_refusal(spoilt.weight_grads.data = element(b->inputs.data, -5), "overlap",
                   "weight_grads", "inputs");
}

TEST(arrays_may_touch_and_those_that_are_read_may_overlap) {
    double memory[6 + 4 + 6] = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6};
    const qs_batch batch = {.inputs = {memory, 1, 3},
                            .weights = {memory, 1, 6},
                            .cotangents = {memory + 2, 1, 4},
                            .outputs = {memory + 6, 1, 4},
                            .weight_grads = {memory + 10, 1, 6}};
    expect_ok(qs_simulator_run(simulator, &batch, err));
}

TEST(a_batch_of_shots_has_the_wrong_form) {
    const qs_batch *b = &sound->batch;
    uint64_t outcomes[ROWS * 4 + 1];
    qs_batch batch = {.inputs = b->inputs,
                      .weights = b->weights,
                      .outputs = {outcomes, ROWS, 4},
                      .shots = &(qs_shots){0}};
#define expect_no_shots(...) expect_refusal_by(qs_simulator_run, batch, __VA_ARGS__)
    expect_no_shots(spoilt.cotangents = b->cotangents, "shots");
    expect_no_shots(spoilt.input_grads = b->input_grads, "shots");
    expect_no_shots((spoilt.cotangents = b->cotangents, spoilt.weight_grads = b->weight_grads),
                    "shots");
    expect_no_shots(spoilt.shots = &(qs_shots){.seed = 5}, "seeded");
    expect_no_shots(spoilt.outputs.columns = 0, "0", "shot");
    expect_no_shots(spoilt.outputs.data = NULL, "outputs", "NULL");
    expect_no_shots(spoilt.inputs.rows = 10, "inputs", "10", "11");
    /* An outcome takes 8 bytes in float32 too. */
    batch.precision = QS_FLOAT32;
    expect_no_shots(spoilt.outputs.data = (char *)outcomes + 4, "outputs", "8");
    expect_no_shots(spoilt.weights.data = &outcomes[ROWS * 4 - 1], "overlap", "outputs", "weights");

    batch.outputs.rows = batch.inputs.rows = 0;
    batch.outputs.columns = (1 << 30) + 1;
    expect_error(QS_ERR_LIMIT, qs_simulator_run(simulator, &batch, err), "1073741825",
                 "1073741824");
    batch.outputs.columns = 1 << 30;
    expect_ok(qs_simulator_run(simulator, &batch, err));
}

TEST(a_batch_for_jacobians_has_the_wrong_form) {
    sample *s = sample_of_jacobians(classifier, (shape){.rows = ROWS}, QS_FLOAT64);
    call *c = call_new(s, BOTH_GRADS);
#define expect_no_jacobian(...) expect_refusal_by(qs_simulator_jacobian, c->batch, __VA_ARGS__)
    expect_no_jacobian(spoilt.cotangents = sound->batch.cotangents, "cotangents");
    expect_no_jacobian(spoilt.shots = &(qs_shots){0}, "shots");
    expect_no_jacobian(spoilt.inputs.rows = 10, "inputs", "10", "11");
    expect_no_jacobian(spoilt.weights.rows = 2, "weights", "2", "11");
    expect_no_jacobian(spoilt.outputs.columns = 5, "outputs", "5", "4");
    expect_no_jacobian(spoilt.input_grads.columns = 3, "input_grads", "3", "12");
    expect_no_jacobian(spoilt.input_grads.rows = 44, "input_grads", "44", "11");
    expect_no_jacobian(spoilt.weight_grads.columns = 6, "weight_grads", "6", "24");
    expect_no_jacobian(spoilt.weight_grads.rows = 1, "weight_grads", "1", "11");
    expect_no_jacobian(spoilt.weight_grads.data = NULL, "weight_grads", "NULL");
    expect_no_jacobian(spoilt.outputs.data = element(c->batch.weight_grads.data, 24 * ROWS - 1),
                       "overlap", "outputs", "weight_grads");
    call_run(c, simulator, "cpu, after refused calls");
    call_check(c, "cpu, after refused calls");
    call_free(c);
    sample_free(s);
}

#define abusing(test) cmocka_unit_test_setup_teardown(test, make_simulator, check_simulator)

int main(void) {
    const struct CMUnitTest tests[] = {
        abusing(a_simulator_needs_a_circuit_and_a_run_needs_outputs),
        abusing(an_argument_is_null),
        abusing(an_array_is_null),
        abusing(a_needed_array_is_left_out),
        abusing(the_precision_is_unknown),
        abusing(an_array_has_the_wrong_columns),
        abusing(an_array_has_the_wrong_rows),
        abusing(a_written_array_overlaps_another),
        abusing(arrays_may_touch_and_those_that_are_read_may_overlap),
        abusing(a_batch_of_shots_has_the_wrong_form),
        abusing(a_batch_for_jacobians_has_the_wrong_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
