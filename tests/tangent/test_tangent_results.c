/* Tangents up to the fourth order, and their gradients, agree with exact derivatives on every
 * device. */
#include "support/channel.h"
#include "support/derivative.h"
#include "support/expect.h"
#include "support/random_model.h"
#include "support/stock.h"

#include <math.h>

static const shape FEW = {.rows = 19, .period = 2};

/* Frees the model. */
static void check(model *m, recipe how, shape size) {
    derivative *d = derivative_new(m, how, size);
    FOR_EACH_TARGET(t) {
        derivative_check(d, m, t);
    }
    derivative_free(d);
    model_free(m);
}

static const flavour flavours[] = {
    {.name = "all gates", .n_gates = 30, .control_percent = 25, .max_controls = 2},
    {.name = "runs of one-wire gates",
     .gates = WORDS("rx", "ry", "rz", "p", "u2", "u3", "h", "x", "gphase", "cz"),
     .n_gates = 25,
     .repeat_percent = 80},
    {.name = "mostly diagonal",
     .gates = WORDS("rz", "p", "cp", "crz", "rzz", "[Z]", "t", "cx", "ry"),
     .n_gates = 25,
     .control_percent = 20,
     .max_controls = 2},
    {.name = "excitations and matrices",
     .n_gates = 12,
     .rare_percent = 70,
     .unitary_percent = 30,
     .control_percent = 40,
     .max_controls = 1},
    {.name = "idle wires",
     .gates = WORDS("rx", "ry", "u3", "cx", "cu"),
     .n_gates = 14,
     .outputs = LISTS_AND_STRINGS,
     .from_zero = true,
     .idle_wires = true},
    {.name = "into the state",
     .gates = WORDS("u2", "u3", "cu", "gphase", "p", "[IXYZ]", "cx", "h"),
     .n_gates = 14,
     .rare_percent = 15,
     .control_percent = 25,
     .max_controls = 2,
     .outputs = WHOLE_STATE},
    {.name = "starts into probabilities",
     .n_gates = 12,
     .outputs = LISTS_AND_STRINGS,
     .starts = true,
     .from_zero = true},
    {.name = "starts into the state",
     .n_gates = 8,
     .outputs = WHOLE_STATE,
     .starts = true,
     .from_zero = true},
};

/* The state is the flavour. Each order takes the options in another way. */
static void every_order(void **state) {
    const flavour *f = *state;
    const unsigned number = (unsigned)(f - flavours);
    for (unsigned order = 1; order <= 3; order++) {
        const unsigned turn = number + order;
        recipe how = {.order = order};
        how.levels[turn % 3].with_outputs = true;
        how.levels[turn % 4].weights_by_row = true;
        const shape size = {.rows = 19, .period = 2, .per_row_weights = turn % 3 == 0};
        check(random_model(f, number, 8 - order - number % 2, 0), how, size);
    }
}

TEST(the_fourth_order_and_its_gradient) {
    check(random_model(&flavours[0], 0, 3, 0), (recipe){.order = 4}, FEW);
}

TEST(every_operator_has_its_tangents) {
    model *m = model_new(2, "every operator");
    const angle x = model_parameter(m, INPUT, 0.3, 0.7), w = model_parameter(m, WEIGHT, 0.6, 1.1);
    const angle inner = model_binary(m, QS_MULTIPLY, x, w), three = model_constant(m, 3);
    for (qs_operator op = QS_ADD; op <= QS_TANH; op++) {
        const angle a = op <= QS_POWER ? model_binary(m, op, x, w) : model_unary(m, op, inner);
        model_rotate(m, op % 2 ? "rx" : "ry", a, op % 3 == 0);
        model_couple(m, "cx", op % 2, 1 - op % 2);
    }
    model_rotate(m, "rz", model_binary(m, QS_POWER, model_unary(m, QS_NEGATE, x), three), 0);
    model_rotate(m, "rx", model_binary(m, QS_POWER, three, w), 1);
    model_rotate(m, "ry", model_binary(m, QS_MULTIPLY, x, x), 0);
    model_rotate(m, "rx", model_unary(m, QS_TANH, model_binary(m, QS_SUBTRACT, x, w)), 1);
    stock_probe(m, &(rng){1});
    const level both = {.columns = THE_PARAMETERS};
    check(m, (recipe){.order = 3, .levels = {both, both, both}}, FEW);
}

/* The tangent of an entry need not keep the matrix unitary, and then it changes the norm. */
TEST(entries_of_matrices_move_freely) {
    model *m = stock_generic(3, "drawn matrices");
    model_drawn_matrix(m, 1, INPUT, (step){.wires = {2}, .n_controls = 1, .controls = {{0, 0}}});
    model_drawn_matrix(m, 2, WEIGHT, (step){.wires = {1, 0}, .inverse = true});
    model_output(m, 1, "X0 Y2");
    model_plus(m, 2, "I");
    model_probs(m, wire_range(1, 1));
    check(m, (recipe){.order = 3}, FEW);
}

TEST(tangents_and_cotangents_of_any_size) {
    static const double sizes[][4] = {{1e20, 1, 1e-20, 1},    {1e-20, 1e20, 1, 1},
                                      {1e20, 1e20, 1e-20, 1}, {1e-20, 1e-20, 1e20, 1},
                                      {1e10, 1e10, 1e10, 1},  {1e-10, 1e-10, 1e-10, 1},
                                      {1e-5, 1, 1, 1e-20},    {1e20, 1, 1, 1e12}};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        /* Tangents of tangents, and the gradients by them, would pass float32's range. */
        const column_choice columns = i < 2 ? SOME_OF_ALL : THE_PARAMETERS;
        recipe how = {.order = 3, .cotangent_size = sizes[i][3]};
        for (unsigned l = 0; l < 3; l++)
            how.levels[l] = (level){.columns = columns, .size = sizes[i][l]};
        if (i == 2 || i == 3) /* the gradient by the odd one out is the product of the others */
            how.cotangent_size = 1 / sqrt(sizes[i][0]);
        check(stock_medley(i % 2 ? 4 : 2, i % 3 ? MIXED_OUTPUTS : THE_STATE), how, FEW);
    }
}

/* The input's range is 1 / slope, so that every angle stays moderate. */
static model *with_slope(double slope) {
    model *m = model_new(3, "a slope of %g", slope);
    const angle x = model_parameter(m, INPUT, 0.5 / slope, 1.5 / slope), w = model_weight(m);
    const angle t = model_binary(m, QS_MULTIPLY, x, model_constant(m, slope));
    model_amplitudes(m, (angle[]){x, model_constant(m, 1 / slope)}, NULL, 2, wire_range(2, 1));
    model_rotate(m, "ry", t, 0);
    model_rotate(m, "rx", model_unary(m, QS_EXP, t), 1);
    stock_scramble(m, &(rng){3});
    model_rotate(m, "rz", model_binary(m, QS_MULTIPLY, model_unary(m, QS_LOG, t), w), 1);
    model_rotate(m, "ry", w, 2);
    stock_probe(m, &(rng){3});
    return m;
}

/* With the first recipe the tangents are near 1, and the third derivative is near slope^3. */
TEST(steep_and_shallow_angles) {
    static const double slopes[] = {1e-6, 10, 1e8};
    for (size_t i = 0; i < COUNT(slopes); i++) {
        const double slope = slopes[i];
        const level one = {.columns = THE_PARAMETERS, .size = fmax(slope, 1)},
                    moderate = {.columns = SOME_OF_ALL};
        check(with_slope(slope), (recipe){3, {one, one, one}, 1 / one.size}, FEW);
        check(with_slope(slope * slope), (recipe){3, {moderate, moderate, moderate}, 1}, FEW);
    }
}

/* Damping and a bit flip, as channels or as gates on two more wires that nothing reads. */
static model *noisy(bool as_gates, bool has_probabilities) {
    const double damping = 0.2, flip = 0.1;
    model *m = model_new(as_gates ? 5 : 3, "noise");
    const angle x = model_input(m), w = model_weight(m), v = model_weight(m);
    model_step(m, (step){.gate = "u3", .wires = {0}, .angles = {x, w, v}});
    model_step(m, (step){.gate = "ryy", .wires = {1, 2}, .angles = {w}});
    model_step(m, (step){.gate = "crx", .wires = {0, 1}, .angles = {v}});
    if (as_gates) {
        const angle decay = model_constant(m, 2 * asin(sqrt(damping)));
        model_step(m, (step){.gate = "cry", .wires = {1, 3}, .angles = {decay}});
        model_couple(m, "cx", 3, 1);
        model_rotate(m, "ry", model_constant(m, 2 * asin(sqrt(flip))), 4);
        model_couple(m, "cx", 4, 0);
    } else {
        model_noise(m, "amplitude_damping", model_constant(m, damping), 1);
        model_noise(m, "bit_flip", model_constant(m, flip), 0);
    }
    model_rotate(m, "rz", model_binary(m, QS_MULTIPLY, x, v), 1);
    model_step(m, (step){.gate = "rxx", .wires = {0, 1}, .angles = {x}});
    model_output(m, 1, "Y0 Z1");
    if (has_probabilities)
        model_probs(m, (wire_list){{2, 0}, 2});
    model_output(m, 1, "X1");
    return m;
}

TEST(tangents_pass_through_channels) {
    for (unsigned order = 1; order <= 3; order++) {
        model *pure = noisy(true, order != 2), *mixed = noisy(false, order != 2);
        const level first = {.columns = THE_PARAMETERS, .size = 1e10, .with_outputs = order == 1};
        derivative *d = derivative_new(pure, (recipe){order, {first}, 1}, FEW);
        FOR_EACH_TARGET(t) {
            derivative_check(d, mixed, t);
        }
        derivative_free(d);
        model_free(mixed);
        model_free(pure);
    }
}

/* A channel that does nothing makes a circuit run as a density matrix. */
TEST(every_kind_of_gate_in_a_density_matrix) {
    for (unsigned number = 0; number < COUNT(flavours); number++) {
        if (flavours[number].outputs == WHOLE_STATE)
            continue;
        const unsigned order = 1 + number % 3, n_wires = number == 3 ? 4 : 3;
        model *pure = random_model(&flavours[number], number, n_wires, 1);
        model *mixed = random_model(&flavours[number], number, n_wires, 1);
        model_noise(mixed, "phase_flip", model_constant(mixed, 0), 0);
        derivative *d =
            derivative_new(pure, (recipe){.order = order}, (shape){.rows = 3, .period = 2});
        FOR_EACH_TARGET(t) {
            derivative_check(d, mixed, t);
        }
        derivative_free(d);
        model_free(mixed);
        model_free(pure);
    }
}

int main(void) {
    const struct CMUnitTest others[] = {
        cmocka_unit_test(the_fourth_order_and_its_gradient),
        cmocka_unit_test(every_operator_has_its_tangents),
        cmocka_unit_test(entries_of_matrices_move_freely),
        cmocka_unit_test(tangents_and_cotangents_of_any_size),
        cmocka_unit_test(steep_and_shallow_angles),
        cmocka_unit_test(tangents_pass_through_channels),
        cmocka_unit_test(every_kind_of_gate_in_a_density_matrix),
    };
    struct CMUnitTest tests[COUNT(flavours) + COUNT(others)];
    for (size_t i = 0; i < COUNT(flavours); i++)
        tests[i] = (struct CMUnitTest){.name = flavours[i].name,
                                       .test_func = every_order,
                                       .initial_state = (void *)&flavours[i]};
    for (size_t i = 0; i < COUNT(others); i++)
        tests[COUNT(flavours) + i] = others[i];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
