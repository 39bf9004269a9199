/* Wires that start from amplitudes or from bits. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"

#include <math.h>
#include <stdlib.h>

typedef enum source {
    FROM_INPUTS,
    FROM_WEIGHTS,
    FROM_CONSTANTS,
    FROM_EXPRESSIONS,
    N_SOURCES
} source;

static const char *const source_names[] = {"inputs", "weights", "constants", "expressions"};

/* A model whose first two nodes are an input and a weight, for expressions and gates. */
enum { X, W };

static model *begin(unsigned n_wires, const char *name) {
    model *m = model_new(n_wires, "%s", name);
    model_input(m);
    model_weight(m);
    return m;
}

static angle draw_value(model *m, rng *r, source from, double low, double high) {
    if (from == FROM_INPUTS || from == FROM_WEIGHTS)
        return model_parameter(m, from == FROM_INPUTS ? INPUT : WEIGHT, low, high);
    const angle constant = model_constant(m, rng_between(r, low, high));
    if (from == FROM_CONSTANTS)
        return constant;
    const angle shifted = model_binary(m, QS_ADD, rng_below(r, 2) ? X : W, constant);
    return model_binary(m, QS_MULTIPLY, constant,
                        model_unary(m, QS_EXP, model_unary(m, QS_SIN, shifted)));
}

/* The first amplitude keeps the norm away from zero, where finite differences fail. */
static void add_amplitudes(model *m, rng *r, source from, bool is_complex, size_t count,
                           wire_list wires) {
    angle *values = allocate(2 * count, sizeof *values);
    for (size_t i = 0; i < (is_complex ? 2 * count : count); i++)
        values[i] = draw_value(m, r, from, -1, i ? 1 : -0.6);
    model_amplitudes(m, values, is_complex ? values + count : NULL, count, wires);
    free(values);
}

/* Each ending in turn: the state at once, and after gates the state, probabilities or a probe. */
static void finish(model *m, rng *r, size_t turn) {
    if (turn % 4) {
        model_rotate(m, "rx", X, 0);
        for (unsigned wire = 1; wire < m->n_wires; wire += 3)
            model_couple(m, "cx", wire, wire - 1);
        model_rotate(m, "ry", W, m->n_wires - 1);
    }
    if (turn % 4 < 2)
        model_state(m);
    else if (turn % 4 == 2 || m->n_wires > 9)
        model_probs(m, stock_wires(r, m->n_wires, (m->n_wires + 1) / 2));
    else
        stock_probe(m, r);
    const bool wide = m->n_wires > 8;
    check_every_mode(m, (shape){wide ? 2 : 19, m->n_wires > 9 ? 1 : 3, rng_below(r, 2)});
}

TEST(amplitudes_come_from_any_source_and_go_to_any_wires) {
    rng r = {1};
    for (size_t i = 0; i < N_WIDTHS * N_SOURCES * 2; i++) {
        const unsigned n_wires = stock_widths[i / 2 / N_SOURCES];
        const source from = (source)(i / 2 % N_SOURCES);
        /* The oracle runs six times for each parameter. */
        const unsigned most = from < FROM_CONSTANTS && n_wires > 9 ? 3 : 6;
        const unsigned count = 1 + rng_below(&r, n_wires < most ? n_wires : most);
        model *m = begin(n_wires, source_names[from]);
        add_amplitudes(m, &r, from, i % 2, 1U << count, stock_wires(&r, n_wires, count));
        finish(m, &r, rng_below(&r, 4));
    }
}

TEST(amplitudes_fill_every_wire) {
    rng r = {2};
    for (size_t i = 0; i < N_WIDTHS * 2; i++) {
        const unsigned n_wires = stock_widths[i / 2];
        model *m = begin(n_wires, "amplitudes on every wire");
        add_amplitudes(m, &r, n_wires > 5 ? FROM_EXPRESSIONS : FROM_INPUTS, i % 2,
                       (1U << n_wires) - i % 2, stock_wires(&r, n_wires, n_wires));
        finish(m, &r, i / 2 + i);
    }
}

TEST(too_few_amplitudes_are_padded) {
    rng r = {3};
    for (size_t i = 0; i < 14; i++) {
        model *m = begin(4, "fewer than 8 amplitudes");
        add_amplitudes(m, &r, FROM_INPUTS, i % 2, 1 + i / 2, stock_wires(&r, 4, 3));
        finish(m, &r, i / 2);
    }
    for (size_t i = 4; i < N_WIDTHS; i++) {
        model *m = begin(stock_widths[i], "5 amplitudes on every wire");
        add_amplitudes(m, &r, FROM_INPUTS, i % 2, 5, stock_wires(&r, m->n_wires, m->n_wires));
        finish(m, &r, i);
    }
}

/* The state is v / |v|, so the gradient is the cotangent less its part along the state, over |v|.
 */
static void answer_in_closed_form(sample *s, size_t row) {
    const size_t count = s->inputs.columns;
    const double *v = s->inputs.at + row * count, *cotangent = s->cotangents.at + 2 * row * count;
    double squares = 0, along = 0;
    for (size_t i = 0; i < count; i++) {
        squares += v[i] * v[i];
        along += v[i] * cotangent[2 * i];
    }
    const double norm = sqrt(squares), tolerance = s->precision == QS_FLOAT32 ? 1e-6 : 1e-13;
    for (size_t i = 0, at = row * count; i < count; i++, at++) {
        s->outputs.at[2 * at] = v[i] / norm;
        s->outputs.tolerance[2 * at] = s->outputs.tolerance[2 * at + 1] = tolerance;
        s->input_grads.at[at] = (cotangent[2 * i] - v[i] * along / squares) / norm;
        s->input_grads.tolerance[at] = tolerance;
    }
}

TEST(a_whole_row_of_inputs_is_the_state) {
    static const unsigned widths[] = {9, 12, 14};
    for (size_t i = 0; i < COUNT(widths); i++) {
        model *m = model_new(widths[i], "an input for each amplitude");
        add_amplitudes(m, NULL, FROM_INPUTS, false, 1U << m->n_wires, wire_range(0, m->n_wires));
        model_state(m);
        for (qs_precision precision = QS_FLOAT64; precision <= QS_FLOAT32; precision++) {
            sample *s = sample_unanswered(m, (shape){.rows = 3}, precision);
            for (size_t row = 0; row < s->outputs.rows; row++)
                answer_in_closed_form(s, row);
            check_sample(s);
        }
        model_free(m);
    }
}

TEST(starts_stand_side_by_side_and_after_gates_on_other_wires) {
    rng r = {4};
    for (size_t i = 0; i < 2 * (N_WIDTHS - 4); i++) {
        model *m = begin(stock_widths[4 + i / 2], "several starts among gates");
        const wire_list order = stock_wires(&r, m->n_wires, 5);
        const unsigned *q = order.at;
        model_rotate(m, "ry", X, q[0]);
        add_amplitudes(m, &r, FROM_INPUTS, false, 3, (wire_list){{q[1], q[2]}, 2});
        model_couple(m, i % 2 ? "swap" : "cx", q[0], q[2]);
        model_basis_state(m, (angle[]){model_bit(m, INPUT)}, wire_range(q[3], 1));
        model_step(m, (step){.gate = "cry", .wires = {q[3], q[1]}, .angles = {W}});
        add_amplitudes(m, &r, i % 2 ? FROM_WEIGHTS : FROM_EXPRESSIONS, true, 2,
                       wire_range(q[4], 1));
        finish(m, &r, i + i / 4);
    }
}

TEST(each_wire_has_a_start_of_its_own) {
    rng r = {5};
    for (size_t i = 0; i < N_WIDTHS; i++) {
        model *m = begin(stock_widths[i], "a start for each wire");
        for (unsigned wire = 0; wire < m->n_wires; wire++)
            add_amplitudes(m, &r, FROM_EXPRESSIONS, wire % 2, 2, wire_range(wire, 1));
        finish(m, &r, i);
    }
}

TEST(one_parameter_is_several_amplitudes_and_an_angle) {
    rng r = {6};
    for (size_t turn = 0; turn < 4; turn++) {
        model *m = begin(3, "parameters that recur");
        const angle one = model_constant(m, 1), zero = model_constant(m, 0);
        model_amplitudes(m, (angle[]){X, one, X, W}, (angle[]){X, W, zero, W}, 4,
                         (wire_list){{2, 0}, 2});
        model_amplitudes(m, (angle[]){one, X}, NULL, 2, wire_range(1, 1));
        finish(m, &r, turn);
    }
}

TEST(an_amplitude_that_is_zero_has_a_gradient) {
    rng r = {7};
    for (size_t turn = 0; turn < 4; turn++) {
        model *m = begin(2, "amplitudes that are zero but for one imaginary part");
        angle values[6];
        for (size_t i = 0; i < COUNT(values); i++)
            values[i] = model_parameter(m, INPUT, i == 5, i == 5 ? 2 : 0);
        model_amplitudes(m, values, values + 3, 3, wire_range(0, 2));
        finish(m, &r, turn);
    }
}

static void scale(const table *t, int exponent) {
    for (size_t i = 0; i < t->rows * t->columns; i++) {
        t->at[i] = ldexp(t->at[i], exponent);
        t->tolerance[i] = ldexp(t->tolerance[i], exponent);
    }
}

/* Scaling the amplitudes leaves the outputs, and scales their gradients the other way. */
static void check_scaled(unsigned n_wires, qs_precision precision, int exponent) {
    rng r = {8};
    model *m = model_new(n_wires, "amplitudes near 2^%d", exponent);
    add_amplitudes(m, &r, FROM_INPUTS, n_wires == 2, 3, stock_wires(&r, n_wires, 2));
    model_rotate(m, "ry", model_weight(m), 0);
    model_state(m);
    sample *s = sample_new(m, (shape){.rows = 3, .period = 2}, precision);
    scale(&s->inputs, exponent);
    scale(&s->input_grads, -exponent);
    check_sample(s);
    model_free(m);
}

/* Their squares are out of the precision's range: 2^100 is about 1e30. */
TEST(tiny_and_huge_amplitudes_are_normalised) {
    for (unsigned n_wires = 2; n_wires <= NARROW_WIRES + 1; n_wires += NARROW_WIRES - 1) {
        for (int sign = -1; sign <= 1; sign += 2) {
            check_scaled(n_wires, QS_FLOAT32, sign * 100);
            check_scaled(n_wires, QS_FLOAT64, sign * 700);
        }
    }
}

TEST(constant_amplitudes_may_lie_beyond_float32) {
    static const double sizes[] = {1e-200, 1e-60, 1e-30, 1e30, 1e60, 1e200};
    rng r = {9};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        model *m = begin(2, "constants far from 1");
        const angle values[] = {model_constant(m, 3 * sizes[i]), model_constant(m, -4 * sizes[i])};
        model_amplitudes(m, values, NULL, 2, wire_range(1, 1));
        finish(m, &r, 1);
    }
}

static angle draw_bit(model *m, rng *r, source from) {
    if (from == FROM_CONSTANTS)
        return model_constant(m, rng_below(r, 2));
    const angle bit = model_bit(m, from == FROM_WEIGHTS ? WEIGHT : INPUT);
    return from == FROM_EXPRESSIONS ? model_binary(m, QS_SUBTRACT, model_constant(m, 1), bit) : bit;
}

TEST(bits_come_from_any_source_and_have_no_gradient) {
    rng r = {10};
    for (size_t i = 0; i < N_WIDTHS * 3; i++) {
        model *m = begin(stock_widths[i / 3], "a basis state");
        const unsigned count = i % 3 ? 1 + rng_below(&r, m->n_wires) : m->n_wires;
        angle bits[QS_MAX_WIRES];
        for (unsigned k = 0; k < count; k++)
            bits[k] = draw_bit(
                m, &r, i % 3 == 1 || k > 5 ? FROM_CONSTANTS : (source)((i + k) % N_SOURCES));
        model_basis_state(m, bits, stock_wires(&r, m->n_wires, count));
        finish(m, &r, i);
    }
}

TEST(a_bit_that_is_also_an_angle_has_the_angles_gradient) {
    rng r = {11};
    for (size_t turn = 0; turn < 4; turn++) {
        model *m = begin(3, "a bit in a gate");
        const angle bit = model_bit(m, turn % 2 ? WEIGHT : INPUT);
        model_basis_state(m, (angle[]){bit, bit}, (wire_list){{2, 0}, 2});
        model_rotate(m, "ry", bit, 1);
        model_rotate(m, "rx", bit, 2);
        finish(m, &r, turn);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amplitudes_come_from_any_source_and_go_to_any_wires),
        cmocka_unit_test(amplitudes_fill_every_wire),
        cmocka_unit_test(too_few_amplitudes_are_padded),
        cmocka_unit_test(a_whole_row_of_inputs_is_the_state),
        cmocka_unit_test(starts_stand_side_by_side_and_after_gates_on_other_wires),
        cmocka_unit_test(each_wire_has_a_start_of_its_own),
        cmocka_unit_test(one_parameter_is_several_amplitudes_and_an_angle),
        cmocka_unit_test(an_amplitude_that_is_zero_has_a_gradient),
        cmocka_unit_test(tiny_and_huge_amplitudes_are_normalised),
        cmocka_unit_test(constant_amplitudes_may_lie_beyond_float32),
        cmocka_unit_test(bits_come_from_any_source_and_have_no_gradient),
        cmocka_unit_test(a_bit_that_is_also_an_angle_has_the_angles_gradient),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
