/* Rows that give a start no state: every device names the row, and works on. */
#include "support/check.h"
#include "support/device_list.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The first three inputs of a medley's row: two amplitudes and a bit. */
typedef struct fault {
    double inputs[3];
    const char *words[2]; /* the message has these, besides the row */
} fault;

/* A bit that is nearly 1 must not be shown as 1. */
static const fault faults[] = {
    {{0, 0, 1}, {"zero", "amplitude"}}, {{-0.0, 0, 0}, {"zero", "amplitude"}},
    {{1, 0, 0.5}, {"bit", "0.5"}},      {{1, 0, -1}, {"bit", "-1"}},
    {{1, 0, 7}, {"bit", "7"}},          {{1, 0, 1 + 0x1p-19}, {"bit", "1."}},
    {{1, 0, NAN}, {"nan", "input"}},    {{INFINITY, 0, 1}, {"inf", "input"}},
    {{0, NAN, 1}, {"nan", "input"}},
};

static void expect_named(const call *c, qs_simulator *simulator, size_t row,
                         const char *const words[2], const char *where) {
    char name[32];
    (void)snprintf(name, sizeof name, "row %zu", row);
    qs_error err = {""};
    const qs_status status = call_try(c, simulator, &err);
    expect(status == QS_ERR_ARGUMENT && mentions(err.message, name) &&
               mentions(err.message, words[0]) && mentions(err.message, words[1]),
           "%s, %s, %u wires, gradients %d%s: for \"%s\", \"%s\" and \"%s\": status %d, \"%s\"",
           where, precision_name(c->batch.precision), c->sample->model->n_wires, c->wanted,
           c->batch.shots ? ", shots" : "", name, words[0], words[1], status, err.message);
}

/* Without gradients, with them, and for shots. */
static void check_fault(qs_simulator *simulator, const sample *s, size_t row, const fault *f,
                        const char *where) {
    enum { SHOTS = 3 };
    uint64_t *outcomes = allocate(s->outputs.rows * SHOTS, sizeof *outcomes);
    for (int turn = 0; turn < 3; turn++) {
        call *c = call_new(s, turn == 1 ? BOTH_GRADS : NO_GRADS), spoilt = *c;
        const qs_shots shots = {.seeded = true};
        for (size_t k = 0; k < COUNT(f->inputs); k++)
            call_set(c, c->batch.inputs.data, row * s->inputs.columns + k, f->inputs[k]);
        if (turn == 2) {
            spoilt.batch.shots = &shots;
            spoilt.batch.outputs = (qs_matrix){outcomes, s->outputs.rows, SHOTS};
        }
        expect_named(&spoilt, simulator, row, f->words, where);
        call_free(c);
    }
    free(outcomes);
}

static void check_faults_on(qs_simulator *simulator, const sample *s, const char *where) {
    const size_t rows[] = {s->outputs.rows * 2 / 3, s->outputs.rows - 1, 0};
    for (size_t i = 0; i < COUNT(faults); i++)
        check_fault(simulator, s, rows[i % COUNT(rows)], &faults[i], where);
    check_call(simulator, s, BOTH_GRADS, where);
    qs_simulator_destroy(simulator);
}

TEST(a_row_has_no_amplitude_or_a_bit_that_is_not_one) {
    static const unsigned widths[] = {2, 5, 9, NARROW_WIRES + 1};
    for (size_t i = 0; i < COUNT(widths); i++) {
        model *m = stock_medley(widths[i], i % 2 ? MIXED_OUTPUTS : THE_STATE);
        for (qs_precision precision = QS_FLOAT64; precision <= QS_FLOAT32; precision++) {
            sample *s =
                sample_new(m, (shape){.rows = widths[i] > 8 ? 4 : 37, .period = 2}, precision);
            FOR_EACH_TARGET(t) {
                if (target_takes(t, precision))
                    check_faults_on(simulator_on(t, m), s, t->name);
            }
            sample_free(s);
        }
        model_free(m);
    }
}

TEST(the_row_lies_in_a_later_shard_or_chunk) {
    const device_list machine = device_list_of_machine();
    const char *lists[DEVICE_LIST_SIZE + 2] = {machine.list, "cpu=1,cpu=2"};
    for (size_t i = 0; i < machine.count; i++)
        lists[2 + i] = machine.devices[i].name;
    model *m = stock_medley(2, MIXED_OUTPUTS);
    sample *s = sample_new(m, (shape){.rows = 10007, .period = 7}, QS_FLOAT32);
    for (size_t i = 0; i < 2 + machine.count; i++) {
        const qs_options options = {.devices = lists[i], .max_memory = 1 << 19};
        check_faults_on(simulator_with(&options, m), s, lists[i]);
    }
    sample_free(s);
    model_free(m);
}

/* Sets the last row's weight, which feeds a start on a wire that no output looks at. */
static void check_weight(bool of_bits, bool per_row_weights, double value, const char *word) {
    model *m = model_new(2, "a start from a weight");
    const angle w = model_parameter(m, WEIGHT, 2, 2);
    const angle a = model_binary(m, QS_SUBTRACT, w, model_constant(m, 1));
    if (of_bits)
        model_basis_state(m, &a, wire_range(1, 1));
    else
        model_amplitudes(m, (angle[]){a, a}, (angle[]){a, a}, 2, wire_range(1, 1));
    model_rotate(m, "ry", model_input(m), 0);
    model_output(m, 1, "Z0");
    sample *s = sample_new(m, (shape){.rows = 23, .per_row_weights = per_row_weights}, QS_FLOAT32);
    call *c = call_new(s, NO_GRADS);
    call_set(c, c->batch.weights.data, s->weights.rows - 1, value);
    FOR_EACH_TARGET(t) {
        qs_simulator *simulator = simulator_on(t, m);
        expect_error(QS_ERR_ARGUMENT, call_try(c, simulator, err), word,
                     per_row_weights ? "row 22" : word);
        check_call(simulator, s, BOTH_GRADS, t->name);
        qs_simulator_destroy(simulator);
    }
    call_free(c);
    sample_free(s);
    model_free(m);
}

TEST(an_expression_of_weights_gives_no_state) {
    for (int per_row = 0; per_row < 2; per_row++) {
        check_weight(false, per_row, 1, "zero");
        check_weight(true, per_row, 1.25, "0.25");
    }
}

/* For a circuit of two inputs and one output: gives that output and then both gradients. */
static qs_status run_pair(qs_simulator *simulator, const float *inputs, float (*results)[3],
                          qs_error *err) {
    const qs_batch batch = {.precision = QS_FLOAT32,
                            .inputs = {inputs, 1, 2},
                            .outputs = {*results, 1, 1},
                            .cotangents = {(const float[]){1}, 1, 1},
                            .input_grads = {*results + 1, 1, 2}};
    return qs_simulator_run(simulator, &batch, err);
}

TEST(amplitudes_past_the_range_are_normalised_or_named) {
    static const float rows[][2] = {{3e38F, -3e38F}, {1e-41F, -1e-41F}};
    model *m = model_new(2, "two amplitudes");
    const angle first = model_input(m), second = model_input(m);
    model_amplitudes(m, (angle[]){first, second}, NULL, 2, wire_range(0, 1));
    model_output(m, 1, "X0");
    FOR_EACH_TARGET(t) {
        qs_simulator *simulator = simulator_on(t, m);
        for (size_t i = 0; i < COUNT(rows); i++) {
            float results[3] = {0};
            qs_error err = {""};
            const qs_status status = run_pair(simulator, rows[i], &results, &err);
            expect(status == QS_OK ? fabsf(results[0] + 1) < 2e-5F
                                   : mentions(err.message, "amplitudes"),
                   "%s, %g: %g, \"%s\"", t->name, rows[i][0], results[0], err.message);
        }
        qs_simulator_destroy(simulator);
    }
    model_free(m);
}

TEST(a_bit_may_be_rounded_and_its_expression_have_no_slope) {
    static const unsigned widths[] = {2, NARROW_WIRES + 1};
    for (size_t i = 0; i < COUNT(widths); i++) {
        model *m = model_new(widths[i], "bits from expressions");
        const angle first = model_input(m), second = model_input(m);
        const angle bits[] = {model_binary(m, QS_MULTIPLY, first, model_constant(m, 10)),
                              model_unary(m, QS_SQRT, second)};
        model_basis_state(m, bits, wire_range(0, 2));
        model_output(m, 1, "Z0 Z1");
        FOR_EACH_TARGET(t) {
            qs_simulator *simulator = simulator_on(t, m);
            float results[3] = {NAN, NAN, NAN};
            expect_ok(run_pair(simulator, (const float[]){0.1F, 0}, &results, err));
            expect_near(results[0], -1, 2e-5);
            expect(results[1] == 0 && results[2] == 0, "%s: a bit has a gradient", t->name);
            qs_simulator_destroy(simulator);
        }
        model_free(m);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_has_no_amplitude_or_a_bit_that_is_not_one),
        cmocka_unit_test(the_row_lies_in_a_later_shard_or_chunk),
        cmocka_unit_test(an_expression_of_weights_gives_no_state),
        cmocka_unit_test(amplitudes_past_the_range_are_normalised_or_named),
        cmocka_unit_test(a_bit_may_be_rounded_and_its_expression_have_no_slope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
