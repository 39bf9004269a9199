/* Expressions as angles, and the chain rule through them. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"

#include <float.h>
#include <math.h>

static const node_kind kinds[] = {CONSTANT, INPUT, WEIGHT};
static const char *const kind_names[] = {
    [CONSTANT] = "constant", [INPUT] = "input", [WEIGHT] = "weight"};

/* Measures all that the angle does, with shared weights or with per-row ones. Frees the model. */
static void check_angle(model *m, angle a, bool per_row_weights) {
    model_rotate(m, "ry", a, 0);
    model_output(m, 1, "Z0");
    model_output(m, 1, "X0");
    check_every_mode(m, (shape){.rows = 21, .per_row_weights = per_row_weights});
}

TEST(every_unary_operator) {
    static const struct {
        qs_operator op;
        const char *name;
        double low, high;
    } cases[] = {
        {QS_NEGATE, "-", -3, 3},      {QS_SIN, "sin", -7, 7},    {QS_COS, "cos", -7, 7},
        {QS_TAN, "tan", -1.2, 1.2},   {QS_TAN, "tan", 2, 4},     {QS_ASIN, "asin", -0.9, 0.9},
        {QS_ACOS, "acos", -0.9, 0.9}, {QS_ATAN, "atan", -5, 5},  {QS_EXP, "exp", -3, 1.5},
        {QS_LOG, "log", 0.2, 9},      {QS_SQRT, "sqrt", 0.1, 9}, {QS_TANH, "tanh", -3, 3},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        for (size_t k = 0; k < 2 * COUNT(kinds); k++) {
            const node_kind kind = kinds[k / 2];
            model *m = model_new(1, "%s(%s)", cases[i].name, kind_names[kind]);
            const angle a = model_parameter(m, kind, cases[i].low, cases[i].high);
            check_angle(m, model_unary(m, cases[i].op, a), k % 2);
        }
    }
}

/* The tolerance is relative, so a slope of 1e-26 must be as right as one of 1. */
TEST(tanh_has_its_slope_at_any_magnitude) {
    static const double sizes[] = {0, 0x1p-60, 0.5, 12, 30, 1000, FLT_MAX};
    model *m = model_new(1, "tanh");
    model_rotate(m, "ry", model_unary(m, QS_TANH, model_input(m)), 0);
    model_output(m, 1, "X0");
    for (qs_precision precision = QS_FLOAT64; precision <= QS_FLOAT32; precision++) {
        const double tolerance = precision == QS_FLOAT64 ? 1e-12 : 2e-5;
        sample *s = sample_unanswered(m, (shape){.rows = 2 * COUNT(sizes)}, precision);
        for (size_t row = 0; row < s->inputs.rows; row++) {
            const double x = row % 2 ? -sizes[row / 2] : sizes[row / 2];
            s->inputs.at[row] = x;
            s->cotangents.at[row] = 1;
            s->outputs.at[row] = sin(tanh(x));
            s->outputs.tolerance[row] = tolerance;
            s->input_grads.at[row] = cos(tanh(x)) / cosh(x) / cosh(x);
            s->input_grads.tolerance[row] = tolerance * s->input_grads.at[row];
        }
        check_sample(s);
    }
    model_free(m);
}

TEST(every_binary_operator) {
    static const struct {
        qs_operator op;
        const char *name;
        double a_low, a_high, b_low, b_high;
    } cases[] = {
        {QS_ADD, "+", -3, 3, -2, 3},       {QS_SUBTRACT, "-", -3, 3, -2, 3},
        {QS_MULTIPLY, "*", -3, 3, -2, 2},  {QS_DIVIDE, "/", -2, 2, -2.5, -0.7},
        {QS_POWER, "**", 0.6, 2, -1.5, 2},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        for (size_t k = 0; k < 2 * COUNT(kinds) * COUNT(kinds); k++) {
            const node_kind left = kinds[k / 2 / COUNT(kinds)], right = kinds[k / 2 % COUNT(kinds)];
            model *m = model_new(1, "%s %s %s", kind_names[left], cases[i].name, kind_names[right]);
            const angle a = model_parameter(m, left, cases[i].a_low, cases[i].a_high);
            const angle b = model_parameter(m, right, cases[i].b_low, cases[i].b_high);
            check_angle(m, model_binary(m, cases[i].op, a, b), k % 2);
        }
    }
}

TEST(both_operands_are_the_same) {
    for (qs_operator op = QS_ADD; op <= QS_POWER; op++) {
        for (node_kind kind = INPUT; kind <= WEIGHT; kind++) {
            model *m = model_new(1, "operator %d on one %s", op, kind_names[kind]);
            const angle a = model_parameter(m, kind, 0.5, 1.8);
            check_angle(m, model_binary(m, op, a, a), false);
        }
    }
}

static void check_power(double base_low, double base_high, node_kind kind, double exponent) {
    model *m = model_new(1, "(%g to %g) ** %s %g", base_low, base_high, kind_names[kind], exponent);
    const angle base = model_parameter(m, INPUT, base_low, base_high);
    const angle power = model_parameter(m, kind, exponent, exponent);
    model_rotate(m, "ry", model_constant(m, 0.4), 0);
    check_angle(m, model_binary(m, QS_POWER, base, power), false);
}

/* The usual formulas, b a^b / a and a^b log a, give NaN here. */
TEST(powers_of_zero_have_gradients) {
    for (int exponent = 0; exponent <= 3; exponent++)
        check_power(0, 0, CONSTANT, exponent);
    for (int exponent = 1; exponent <= 3; exponent++)
        check_power(0, 0, WEIGHT, exponent);

    model *m = model_new(1, "0 ** weight");
    const angle exponent = model_parameter(m, WEIGHT, 0.3, 3);
    check_angle(m, model_binary(m, QS_POWER, model_constant(m, 0), exponent), true);
}

TEST(negative_numbers_have_whole_powers) {
    for (int exponent = -2; exponent <= 3; exponent++)
        check_power(-1.7, -0.7, CONSTANT, exponent);
}

TEST(expressions_share_their_parts) {
    for (int per_row = 0; per_row < 2; per_row++) {
        model *m = model_new(2, "shared parts");
        const angle x = model_input(m), v = model_weight(m), w = model_weight(m);
        const angle of_weights = model_unary(m, QS_COS, model_binary(m, QS_SUBTRACT, v, w));
        const angle mixed = model_binary(m, QS_MULTIPLY, of_weights, x);
        const angle wave = model_unary(m, QS_SIN, mixed);
        const angle diamond = model_binary(m, QS_ADD, wave, mixed);
        stock_scramble(m, &(rng){1});
        model_rotate(m, "rx", of_weights, 0);
        model_rotate(m, "ry", mixed, 1);
        model_step(m, (step){.gate = "cu", .wires = {1, 0}, .angles = {diamond, wave, x, wave}});
        model_rotate(m, "rx", model_binary(m, QS_MULTIPLY, wave, of_weights), 1);
        stock_probe(m, &(rng){2});
        check_every_mode(m, (shape){.rows = 21, .per_row_weights = per_row});
    }
}

TEST(an_expression_is_long) {
    model *m = model_new(1, "a chain of 300 operators");
    angle a = model_input(m);
    const angle w = model_parameter(m, WEIGHT, -0.01, 0.01), scale = model_constant(m, 0x1p-6);
    for (int i = 0; i < 75; i++) {
        const angle nudge = model_unary(m, QS_SIN, model_binary(m, QS_ADD, a, w));
        a = model_binary(m, QS_SUBTRACT, a, model_binary(m, QS_MULTIPLY, scale, nudge));
    }
    check_angle(m, a, false);
}

TEST(one_parameter_drives_many_gates) {
    for (node_kind kind = INPUT; kind <= WEIGHT; kind++) {
        model *m = model_new(3, "one %s in 30 gates", kind_names[kind]);
        const angle a = model_parameter(m, kind, -3, 3);
        static const char *const gates[] = {"rx", "cry", "u3", "rzz", "cu"};
        for (unsigned i = 0; i < 30; i++)
            model_step(m, (step){.gate = gates[i % COUNT(gates)],
                                 .wires = {i % 3, (i + 1) % 3},
                                 .angles = {a, a, a, a}});
        stock_probe(m, &(rng){3});
        check_every_mode(m, (shape){.rows = 5});
    }
}

TEST(unused_parameters_have_zero_gradients) {
    for (int per_row = 0; per_row < 2; per_row++) {
        model *m = model_new(1, "unused parameters around used ones");
        const angle idle_input = model_input(m), idle_weight = model_weight(m);
        const angle x = model_input(m), w = model_weight(m);
        model_input(m);
        model_weight(m);
        model_binary(m, QS_MULTIPLY, idle_input, idle_weight);
        check_angle(m, model_binary(m, QS_ADD, x, w), per_row);
    }
}

TEST(an_expression_in_no_gate_is_not_evaluated) {
    model *m = model_new(1, "an unused logarithm of a negative input");
    const angle x = model_parameter(m, INPUT, -3, -1);
    model_unary(m, QS_LOG, x);
    check_angle(m, x, false);
}

/* Small angles stand next to large ones, so that adding the two before the sine loses digits. */
static void check_large_angles(node_kind kind, double size) {
    static const char *const gates[] = {"rz", "rx", "ry", "p", "crz", "cp", "crx", "rzz", "rxx"};
    model *m = model_new(2, "%ss near %g", kind_names[kind], size);
    stock_scramble(m, &(rng){4});
    const angle small = model_input(m);
    for (unsigned i = 0; i < COUNT(gates); i++) {
        const angle large = model_parameter(m, kind, size + i, size + i + 100);
        model_step(m, (step){.gate = gates[i], .wires = {i % 2, 1 - i % 2}, .angles = {large}});
        model_step(m, (step){.gate = gates[i], .wires = {i % 2, 1 - i % 2}, .angles = {small}});
    }
    stock_probe(m, &(rng){5});
    check_everywhere(m, (shape){.rows = 21});
}

TEST(large_angles_keep_their_digits) {
    static const double sizes[] = {1e3, -1e3, 1e6, -1e6};
    for (size_t i = 0; i < COUNT(sizes); i++)
        for (size_t k = 0; k < COUNT(kinds); k++)
            check_large_angles(kinds[k], sizes[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_unary_operator),
        cmocka_unit_test(tanh_has_its_slope_at_any_magnitude),
        cmocka_unit_test(every_binary_operator),
        cmocka_unit_test(both_operands_are_the_same),
        cmocka_unit_test(powers_of_zero_have_gradients),
        cmocka_unit_test(negative_numbers_have_whole_powers),
        cmocka_unit_test(expressions_share_their_parts),
        cmocka_unit_test(an_expression_is_long),
        cmocka_unit_test(one_parameter_drives_many_gates),
        cmocka_unit_test(unused_parameters_have_zero_gradients),
        cmocka_unit_test(an_expression_in_no_gate_is_not_evaluated),
        cmocka_unit_test(large_angles_keep_their_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
