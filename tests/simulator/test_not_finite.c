/* NaN and infinity, in the data or out of an angle. Every device must name the row, and must still
 * work afterwards. */
#include "support/check.h"
#include "support/device_list.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ROWS = 301 };

typedef enum array { INPUTS, WEIGHTS, COTANGENTS } array;

/* One element that is set to a value, with gradients or without. */
typedef struct fault {
    array array;
    size_t row, column;
    double value;
    gradients wanted;
    const char *word; /* the message has this, besides the row */
} fault;

static void check_fault(qs_simulator *simulator, const sample *s, const fault *f,
                        const char *where) {
    call *c = call_new(s, f->wanted);
    const qs_const_matrix arrays[] = {c->batch.inputs, c->batch.weights, c->batch.cotangents};
    call_set(c, arrays[f->array].data, f->row * arrays[f->array].columns + f->column, f->value);
    /* A shared weight is in no row of the batch, so the word alone must point to it. */
    char row[32] = "finite";
    if (f->array != WEIGHTS || c->batch.weights.rows > 1)
        (void)snprintf(row, sizeof row, "row %zu", f->row);

    qs_error err = {""};
    const qs_status status = qs_simulator_run(simulator, &c->batch, &err);
    expect(status == QS_ERR_ARGUMENT && mentions(err.message, row) &&
               mentions(err.message, f->word),
           "%s, %s, %s: %g in row %zu, column %zu of array %d, gradients %d: status %d, \"%s\"",
           where, precision_name(s->precision), s->model->name, f->value, f->row, f->column,
           f->array, f->wanted, status, err.message);
    call_free(c);
    check_call(simulator, s, f->wanted, where);
}

static void check_faults_on(qs_simulator *simulator, const sample *s, const fault *faults,
                            size_t count, const char *where) {
    for (size_t i = 0; i < count; i++)
        check_fault(simulator, s, &faults[i], where);
    qs_simulator_destroy(simulator);
}

/* Checks on every device, and on a three-way split, where a shard numbers its rows differently from
 * the batch. It then frees `m`. */
static void check_faults(model *m, bool per_row_weights, const fault *faults, size_t count) {
    const qs_options split = {.devices = "cpu,cpu,cpu", .max_workers = 1};
    for (qs_precision precision = QS_FLOAT64; precision <= QS_FLOAT32; precision++) {
        sample *s = sample_new(m, (shape){ROWS, 7, per_row_weights}, precision);
        FOR_EACH_TARGET(t) {
            if (target_takes(t, precision))
                check_faults_on(simulator_on(t, m), s, faults, count, t->name);
        }
        check_faults_on(simulator_with(&split, m), s, faults, count, split.devices);
        sample_free(s);
    }
    model_free(m);
}

/* Column 0 of the inputs and of the weights is an angle. Column 1 passes through an arctangent,
 * which makes infinity finite, and column 2 is not used at all. */
static model *three_uses(void) {
    model *m = model_new(2, "plain, hidden and unused columns");
    for (node_kind kind = INPUT; kind <= WEIGHT; kind++) {
        model_rotate(m, "rx", model_parameter(m, kind, -3, 3), 0);
        model_rotate(m, "ry", model_unary(m, QS_ATAN, model_parameter(m, kind, -3, 3)), 1);
        model_parameter(m, kind, -3, 3);
    }
    model_output(m, 1, "Z0 Z1");
    model_output(m, 1, "I");
    return m;
}

TEST(an_input_is_not_finite) {
    const fault faults[] = {
        {INPUTS, 0, 0, NAN, NO_GRADS, "nan"},
        {INPUTS, 137, 0, INFINITY, BOTH_GRADS, "inf"},
        {INPUTS, ROWS - 1, 0, -INFINITY, WEIGHT_GRADS, "-inf"},
        {INPUTS, 212, 1, INFINITY, NO_GRADS, "input"},
        {INPUTS, ROWS - 1, 2, NAN, NO_GRADS, "input"},
    };
    check_faults(three_uses(), false, faults, COUNT(faults));
}

TEST(a_weight_of_one_row_is_not_finite) {
    const fault faults[] = {
        {WEIGHTS, 137, 0, NAN, NO_GRADS, "nan"},
        {WEIGHTS, ROWS - 1, 1, INFINITY, BOTH_GRADS, "weight"},
        {WEIGHTS, 212, 2, NAN, INPUT_GRADS, "weight"},
    };
    check_faults(three_uses(), true, faults, COUNT(faults));
}

TEST(a_shared_weight_is_not_finite) {
    const fault faults[] = {
        {WEIGHTS, 0, 0, NAN, NO_GRADS, "nan"},
        {WEIGHTS, 0, 1, INFINITY, BOTH_GRADS, "column 1 of weights"},
        {WEIGHTS, 0, 2, NAN, NO_GRADS, "column 2 of weights"},
    };
    check_faults(three_uses(), false, faults, COUNT(faults));
}

TEST(a_cotangent_is_not_finite) {
    const fault faults[] = {
        {COTANGENTS, 137, 0, NAN, WEIGHT_GRADS, "nan"},
        {COTANGENTS, 0, 0, INFINITY, INPUT_GRADS, "cotangent"},
        {COTANGENTS, ROWS - 1, 1, -INFINITY, BOTH_GRADS, "cotangent"},
    };
    check_faults(three_uses(), false, faults, COUNT(faults));
}

static model *through(qs_operator op, node_kind kind, const char *gate) {
    model *m = model_new(2, "operator %d into %s", op, gate);
    const angle a = model_parameter(m, kind, 0.3, 0.8), w = model_parameter(m, WEIGHT, 1, 2);
    const angle result = op == QS_DIVIDE ? model_binary(m, op, w, a) : model_unary(m, op, a);
    model_rotate(m, "ry", w, 0);
    model_step(m, (step){.gate = gate, .wires = {1, 0}, .angles = {result}});
    model_output(m, 1, "Z0");
    model_output(m, 1, "X1");
    return m;
}

TEST(an_angle_is_not_finite) {
    static const struct {
        qs_operator op;
        double value;
    } cases[] = {{QS_LOG, -1}, {QS_LOG, 0},    {QS_SQRT, -1},
                 {QS_ASIN, 2}, {QS_EXP, 1000}, {QS_DIVIDE, 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const fault faults[] = {{INPUTS, 137, 0, cases[i].value, NO_GRADS, "angle"},
                                {INPUTS, ROWS - 1, 0, cases[i].value, BOTH_GRADS, "angle"}};
        check_faults(through(cases[i].op, INPUT, "rx"), false, faults, COUNT(faults));
    }
}

/* The cap makes for many chunks, even on a device that could hold the whole batch. */
TEST(a_bad_row_lies_many_chunks_into_the_batch) {
    static const fault faults[] = {{INPUTS, 171717, 0, NAN, NO_GRADS, "nan"},
                                   {INPUTS, 200002, 0, -1, BOTH_GRADS, "angle"},
                                   {COTANGENTS, 131072, 1, NAN, WEIGHT_GRADS, "cotangent"}};
    const device_list machine = device_list_of_machine();
    const char *lists[DEVICE_LIST_SIZE + 2] = {machine.list, "cpu=1,cpu=2"};
    for (size_t i = 0; i < machine.count; i++)
        lists[2 + i] = machine.devices[i].name;
    model *m = through(QS_LOG, INPUT, "rx");
    sample *s = sample_new(m, (shape){.rows = 200003, .period = 7}, QS_FLOAT32);
    for (size_t i = 0; i < 2 * (2 + machine.count); i++) {
        const qs_options options = {.devices = lists[i / 2], .max_memory = i % 2 ? 1 << 20 : 0};
        check_faults_on(simulator_with(&options, m), s, faults, COUNT(faults), options.devices);
    }
    sample_free(s);
    model_free(m);
}

TEST(an_angle_of_weights_is_not_finite) {
    check_faults(through(QS_LOG, WEIGHT, "rx"), false,
                 &(fault){WEIGHTS, 0, 0, -1, NO_GRADS, "angle"}, 1);
    check_faults(through(QS_LOG, WEIGHT, "rx"), true,
                 &(fault){WEIGHTS, 212, 0, -1, WEIGHT_GRADS, "angle"}, 1);
}

/* These gates find their wire in |0>, so their angles can change no output. */
TEST(an_angle_without_effect_is_not_finite) {
    static const char *const gates[] = {"rz", "p", "crx", "cp"};
    for (size_t i = 0; i < COUNT(gates); i++)
        check_faults(through(QS_LOG, INPUT, gates[i]), false,
                     &(fault){INPUTS, 137, 0, -1, NO_GRADS, "angle"}, 1);
}

TEST(a_global_phase_is_not_finite) {
    check_faults(through(QS_LOG, INPUT, "gphase"), false,
                 &(fault){INPUTS, 137, 0, -1, NO_GRADS, "angle"}, 1);
}

/* The square root of 0 is finite, and its derivative is not. */
TEST(a_gradient_is_not_finite) {
    check_faults(through(QS_SQRT, INPUT, "ry"), false,
                 &(fault){INPUTS, 137, 0, 0, INPUT_GRADS, "grad"}, 1);
    check_faults(through(QS_SQRT, WEIGHT, "ry"), true,
                 &(fault){WEIGHTS, 212, 0, 0, WEIGHT_GRADS, "grad"}, 1);
    check_faults(through(QS_SQRT, WEIGHT, "ry"), false,
                 &(fault){WEIGHTS, 0, 0, 0, WEIGHT_GRADS, "column 0 of weight_grads"}, 1);
}

/* Checks the gradients that have a row for each row of the batch, after a call in which only
 * `bad_row` had a cotangent that is not finite. `clean` is the same call without it. */
static void check_only_one_row_spoiled(const call *c, const qs_matrix *got, const qs_matrix *clean,
                                       size_t bad_row, const char *where) {
    const size_t size = c->batch.precision == QS_FLOAT32 ? sizeof(float) : sizeof(double);
    for (size_t i = 0; i < got->rows * got->columns; i++) {
        const double value = call_get(c, got->data, i), usual = call_get(c, clean->data, i);
        if (got->rows > 1 && i / got->columns != bad_row)
            expect(memcmp((char *)got->data + i * size, (char *)clean->data + i * size, size) == 0,
                   "%s: element %zu is %g, and was %g", where, i, value, usual);
        else /* a gradient that is zero whatever the cotangent does not depend on it */
            expect(!isfinite(value) || fabs(usual) < 1e-5, "%s: element %zu is finite: %g", where,
                   i, value);
    }
}

static void check_flow(qs_simulator *simulator, const sample *s, const char *where) {
    const size_t rows = s->outputs.rows, columns = s->outputs.columns;
    call *clean = call_new(s, BOTH_GRADS);
    call_run(clean, simulator, where);
    for (size_t row = 1; row < rows; row += rows - 2) {
        call *c = call_new(s, BOTH_GRADS);
        c->batch.flags = QS_ALLOW_NONFINITE_GRADS;
        for (size_t column = 0; column < columns; column++)
            call_set(c, c->batch.cotangents.data, row * columns + column,
                     row == 1 ? NAN : INFINITY);
        call_run(c, simulator, where);
        check_only_one_row_spoiled(c, &c->batch.outputs, &clean->batch.outputs, rows, where);
        check_only_one_row_spoiled(c, &c->batch.input_grads, &clean->batch.input_grads, row, where);
        check_only_one_row_spoiled(c, &c->batch.weight_grads, &clean->batch.weight_grads, row,
                                   where);
        call_set(c, c->batch.inputs.data, 2 * c->batch.inputs.columns, NAN);
        expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, &c->batch, err), "row 2",
                     "inputs");
        call_free(c);
    }
    call_free(clean);
    qs_simulator_destroy(simulator);
}

/* Many rows of the classifier take the CPU's shortcut of one matrix for its shared gates. */
TEST(with_the_flag_a_cotangent_that_is_not_finite_flows_into_its_own_gradients) {
    for (size_t i = 0; i <= 2 * (size_t)N_WIDTHS; i++) {
        const bool many = i == 2 * (size_t)N_WIDTHS;
        model *m = many ? stock_classifier(3, 12)
                        : stock_medley(stock_widths[i / 2], i % 2 ? THE_STATE : MIXED_OUTPUTS);
        const shape size = {.rows = many ? 5003 : 5, .per_row_weights = i % 3 == 2};
        sample *s = sample_unanswered(m, size, QS_FLOAT32);
        FOR_EACH_TARGET(t) {
            check_flow(simulator_on(t, m), s, t->name);
        }
        check_flow(simulator_with(&(qs_options){.devices = "cpu=1,cpu=2"}, m), s, "a split");
        sample_free(s);
        model_free(m);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_input_is_not_finite),
        cmocka_unit_test(a_weight_of_one_row_is_not_finite),
        cmocka_unit_test(a_shared_weight_is_not_finite),
        cmocka_unit_test(a_cotangent_is_not_finite),
        cmocka_unit_test(an_angle_is_not_finite),
        cmocka_unit_test(a_bad_row_lies_many_chunks_into_the_batch),
        cmocka_unit_test(an_angle_of_weights_is_not_finite),
        cmocka_unit_test(an_angle_without_effect_is_not_finite),
        cmocka_unit_test(a_global_phase_is_not_finite),
        cmocka_unit_test(a_gradient_is_not_finite),
        cmocka_unit_test(with_the_flag_a_cotangent_that_is_not_finite_flows_into_its_own_gradients),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
