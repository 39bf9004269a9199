/* The oracle against known states, identities and derivatives. No simulator is made here. */
#include "support/expect.h"
#include "support/oracle.h"
#include "support/oracle_shots.h"
#include "support/stock.h"
#include "support/textbook.h"

#include <math.h>

enum { WIRES = 3, AMPLITUDES = 1 << WIRES };

static const double EXACT = 1e-14;

static void expect_state(const model *m, const double complex *expected) {
    double complex state[AMPLITUDES];
    oracle_state(m, NULL, state);
    for (unsigned i = 0; i < 1U << m->n_wires; i++)
        expect(cabs(state[i] - expected[i]) <= EXACT, "%s: amplitude %u is %g%+gi, not %g%+gi",
               m->name, i, creal(state[i]), cimag(state[i]), creal(expected[i]),
               cimag(expected[i]));
}

TEST(wire_zero_is_the_high_bit) {
    model *m = model_new(WIRES, "x 0; h 2");
    model_fixed(m, "x", 0);
    model_fixed(m, "h", 2);
    expect_state(m, (double complex[AMPLITUDES]){[4] = M_SQRT1_2, [5] = M_SQRT1_2});
    model_free(m);
}

TEST(controls_come_before_targets) {
    model *m = model_new(WIRES, "a GHZ state");
    model_fixed(m, "h", 1);
    model_couple(m, "cx", 1, 0);
    model_step(m, (step){.gate = "ccx", .wires = {0, 1, 2}});
    expect_state(m, (double complex[AMPLITUDES]){[0] = M_SQRT1_2, [7] = M_SQRT1_2});
    model_step(m, (step){.gate = "y", .wires = {2}, .controls = {{0, 0}}, .n_controls = 1});
    expect_state(m, (double complex[AMPLITUDES]){[1] = I * M_SQRT1_2, [7] = M_SQRT1_2});
    model_free(m);
}

TEST(rotations_turn_the_right_way) {
    const double x = 0.7, y = 0.4, z = -1.1;
    model *m = model_new(3, "a rotation about each axis");
    model_rotate(m, "rx", model_constant(m, x), 0);
    model_rotate(m, "ry", model_constant(m, y), 1);
    model_fixed(m, "h", 2);
    model_rotate(m, "rz", model_constant(m, z), 2);
    model_output(m, 1, "Y0");
    model_output(m, 1, "X1");
    model_output(m, 1, "Y2");
    model_output(m, 0.5, "X2 I1 Z0");
    model_plus(m, -2, "I");
    double outputs[4];
    oracle_outputs(m, NULL, outputs);
    expect_near(outputs[0], -sin(x), EXACT);
    expect_near(outputs[1], sin(y), EXACT);
    expect_near(outputs[2], sin(z), EXACT);
    expect_near(outputs[3], 0.5 * cos(z) * cos(x) - 2, EXACT);
    model_free(m);
}

static model *scrambled(const char *name) {
    model *m = model_new(WIRES, "%s", name);
    stock_scramble(m, &(rng){1});
    return m;
}

TEST(every_gate_is_undone_by_its_inverse) {
    for (size_t i = 0; i < TEXTBOOK_N_GATES; i++) {
        model *m = scrambled(textbook_gates[i].name);
        double complex before[AMPLITUDES];
        oracle_state(m, NULL, before);
        step s = {.gate = textbook_gates[i].name, .wires = {2, 0, 1}, .angles = {0, 1, 2, 3}};
        model_step(m, s);
        s.inverse = true;
        model_step(m, s);
        expect_state(m, before);
        model_free(m);
    }
}

/* The angles of the identities below, which are the first nodes of their models. */
enum { A, B, C, D, HALF_A, MEAN_BC, PI_4, PI_2, PI, N_ANGLES };
static const double angle_values[N_ANGLES] = {0.9,  0.5,    -1.7,   2.3, 0.45,
                                              -0.6, M_PI_4, M_PI_2, M_PI};

#define ON(name, ...) .gate = name, .wires = {__VA_ARGS__}
#define AT(...) .angles = {__VA_ARGS__}
#define IF_0 .controls = {{0, 1}}, .n_controls = 1

/* Each gate in terms of others, global phase included. Together they lead back to the rotations. */
static const struct {
    step gate, parts[4];
} identities[] = {
    {{ON("rx", 0), AT(A)}, {{.paulis = {"X0"}, AT(A)}}},
    {{ON("ry", 0), AT(A)}, {{.paulis = {"Y0"}, AT(A)}}},
    {{ON("rz", 0), AT(A)}, {{.paulis = {"Z0"}, AT(A)}}},
    {{ON("rxx", 0, 2), AT(A)}, {{.paulis = {"X0 X2"}, AT(A)}}},
    {{ON("ryy", 0, 2), AT(A)}, {{.paulis = {"Y0 Y2"}, AT(A)}}},
    {{ON("rzz", 0, 2), AT(A)}, {{.paulis = {"Z0 Z2"}, AT(A)}}},
    {{.gate = "gphase", AT(HALF_A)}, {{.paulis = {"I"}, AT(A), .inverse = true}}},
    {{ON("p", 0), AT(A)}, {{ON("rz", 0), AT(A)}, {.gate = "gphase", AT(HALF_A)}}},
    {{ON("phase", 0), AT(A)}, {{.gate = "gphase", AT(A), IF_0}}},
    {{ON("u1", 0), AT(A)}, {{ON("p", 0), AT(A)}}},
    {{ON("id", 0)}, {{ON("x", 0)}, {ON("x", 0)}}},
    {{ON("z", 0)}, {{ON("p", 0), AT(PI)}}},
    {{ON("s", 0)}, {{ON("p", 0), AT(PI_2)}}},
    {{ON("t", 0)}, {{ON("p", 0), AT(PI_4)}}},
    {{ON("sdg", 0)}, {{ON("s", 0), .inverse = true}}},
    {{ON("tdg", 0)}, {{ON("t", 0), .inverse = true}}},
    {{ON("h", 0)}, {{ON("z", 0)}, {ON("ry", 0), AT(PI_2)}}},
    {{ON("sx", 0)}, {{ON("h", 0)}, {ON("s", 0)}, {ON("h", 0)}}},
    {{ON("sxdg", 0)}, {{ON("sx", 0), .inverse = true}}},
    {{ON("u3", 0), AT(A, B, C)},
     {{ON("rz", 0), AT(C)},
      {ON("ry", 0), AT(A)},
      {ON("rz", 0), AT(B)},
      {.gate = "gphase", AT(MEAN_BC)}}},
    {{ON("u2", 0), AT(B, C)}, {{ON("u3", 0), AT(PI_2, B, C)}}},
    {{ON("cu", 0, 1), AT(A, B, C, D)}, {{ON("p", 0), AT(D)}, {ON("u3", 1), AT(A, B, C), IF_0}}},
    {{ON("cx", 0, 1)}, {{ON("x", 1), IF_0}}},
    {{ON("CX", 0, 1)}, {{ON("x", 1), IF_0}}},
    {{ON("cy", 0, 1)}, {{ON("y", 1), IF_0}}},
    {{ON("cz", 0, 1)}, {{ON("z", 1), IF_0}}},
    {{ON("ch", 0, 1)}, {{ON("h", 1), IF_0}}},
    {{ON("cp", 0, 1), AT(A)}, {{ON("p", 1), AT(A), IF_0}}},
    {{ON("cphase", 0, 1), AT(A)}, {{ON("cp", 1, 0), AT(A)}}},
    {{ON("crx", 0, 1), AT(A)}, {{.paulis = {"X1"}, AT(A), IF_0}}},
    {{ON("cry", 0, 1), AT(A)}, {{.paulis = {"Y1"}, AT(A), IF_0}}},
    {{ON("crz", 0, 1), AT(A)}, {{.paulis = {"Z1"}, AT(A), IF_0}}},
    {{ON("swap", 0, 2)}, {{ON("cx", 0, 2)}, {ON("cx", 2, 0)}, {ON("cx", 0, 2)}}},
    {{ON("cswap", 0, 1, 2)}, {{ON("cx", 2, 1)}, {ON("ccx", 0, 1, 2)}, {ON("cx", 2, 1)}}},
};

static model *product_of(const char *name, const step *steps, size_t capacity) {
    model *m = model_new(WIRES, "%s", name);
    for (size_t i = 0; i < N_ANGLES; i++)
        model_constant(m, angle_values[i]);
    stock_scramble(m, &(rng){2});
    for (size_t i = 0; i < capacity && (steps[i].gate || steps[i].paulis.text[0]); i++)
        model_step(m, steps[i]);
    return m;
}

TEST(gates_equal_their_decompositions) {
    for (size_t i = 0; i < COUNT(identities); i++) {
        const char *name = identities[i].gate.gate;
        model *whole = product_of(name, &identities[i].gate, 1);
        model *parts = product_of(name, identities[i].parts, COUNT(identities[i].parts));
        double complex expected[AMPLITUDES];
        oracle_state(parts, NULL, expected);
        expect_state(whole, expected);
        model_free(whole);
        model_free(parts);
    }
}

TEST(starts_are_padded_and_normalised_and_their_first_wire_is_the_high_bit) {
    model *m = model_new(WIRES, "(1, 2i, -2) on wires 2 and 0, and wire 1 set");
    const angle zero = model_constant(m, 0), one = model_constant(m, 1), two = model_constant(m, 2);
    model_basis_state(m, &one, wire_range(1, 1));
    model_amplitudes(m, (angle[]){one, zero, model_unary(m, QS_NEGATE, two)},
                     (angle[]){zero, two, zero}, 3, (wire_list){{2, 0}, 2});
    expect_state(m, (double complex[AMPLITUDES]){[2] = 1.0 / 3, [6] = 2.0 * I / 3, [3] = -2.0 / 3});
    model_output(m, 1, "Z1");
    model_probs(m, (wire_list){{2, 1}, 2});
    const double expected[] = {-1, 0, 5.0 / 9, 0, 4.0 / 9};
    double outputs[COUNT(expected)];
    oracle_outputs(m, NULL, outputs);
    for (size_t i = 0; i < COUNT(expected); i++)
        expect_near(outputs[i], expected[i], EXACT);
    model_free(m);
}

TEST(a_matrix_acts_as_the_gate_that_it_spells) {
    const unitary cy = {.n_wires = 2, .at = {{1}, {0, 1}, {0, 0, 0, -I}, {0, 0, I}}};
    model *named = scrambled("cy"), *spelt = scrambled("the matrix of cy");
    step s = {.wires = {2, 0}, .controls = {{1, 0}}, .n_controls = 1};
    model_unitary(spelt, &cy, s);
    const unitary dense = unitary_random(&(rng){3}, WIRES, DENSE);
    for (int inverse = 0; inverse < 2; inverse++)
        model_unitary(spelt, &dense, (step){.wires = {1, 2, 0}, .inverse = inverse});
    s.gate = "cy";
    model_step(named, s);
    double complex expected[AMPLITUDES];
    oracle_state(named, NULL, expected);
    expect_state(spelt, expected);
    model_free(named);
    model_free(spelt);
}

/* From Random123's known answers. */
TEST(the_generator_is_philox) {
    uint32_t words[] = {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344};
    const uint32_t expected[] = {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1};
    oracle_philox(words, 0x299f31d0a4093822);
    assert_memory_equal(words, expected, sizeof words);
}

TEST(differences_match_a_known_derivative) {
    const double x = 2.5, w = 8;
    model *m = model_new(1, "ry(x w) twice");
    const angle weight = model_weight(m);
    const angle product = model_binary(m, QS_MULTIPLY, model_input(m), weight);
    model_rotate(m, "ry", product, 0);
    model_rotate(m, "ry", product, 0);
    model_output(m, 1, "Z0");
    model_output(m, 1, "X0");
    double jacobian[4];
    oracle_jacobian(m, (double[]){x, w}, jacobian);
    expect_near(jacobian[0], -2 * w * sin(2 * x * w), 1e-11);
    expect_near(jacobian[1], 2 * w * cos(2 * x * w), 1e-11);
    expect_near(jacobian[2], -2 * x * sin(2 * x * w), 1e-11);
    expect_near(jacobian[3], 2 * x * cos(2 * x * w), 1e-11);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wire_zero_is_the_high_bit),
        cmocka_unit_test(controls_come_before_targets),
        cmocka_unit_test(rotations_turn_the_right_way),
        cmocka_unit_test(every_gate_is_undone_by_its_inverse),
        cmocka_unit_test(gates_equal_their_decompositions),
        cmocka_unit_test(starts_are_padded_and_normalised_and_their_first_wire_is_the_high_bit),
        cmocka_unit_test(a_matrix_acts_as_the_gate_that_it_spells),
        cmocka_unit_test(the_generator_is_philox),
        cmocka_unit_test(differences_match_a_known_derivative),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
