/* Calls that break a rule while a circuit is built. Each test gets a sound circuit to abuse, which
 * must afterwards still give the oracle's answers. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#define expect_refusal(call, ...) expect_error(QS_ERR_ARGUMENT, call, __VA_ARGS__)
#define WIRES(...) ((const unsigned[]){__VA_ARGS__})
#define UNDER(...)                                                                                 \
    (&(qs_modifiers){.controls = (qs_control[]){__VA_ARGS__},                                      \
                     .n_controls = COUNT(((qs_control[]){__VA_ARGS__}))})

static model *sound; /* on 5 wires, with gates on the first two alone */
static qs_circuit *circuit;
static qs_angle one;

static const double flip[] = {0, 0, 1, 0, 1, 0, 0, 0};

static int make_circuit(void **state) {
    (void)state;
    sound = stock_classifier(2, 1);
    sound->n_wires = 5;
    circuit = model_circuit(sound);
    expect_ok(qs_angle_constant(circuit, 1, &one, err));
    return 0;
}

static int check_circuit(void **state) {
    (void)state;
    assert_int_equal(qs_circuit_n_wires(circuit), sound->n_wires);
    assert_int_equal(qs_circuit_n_inputs(circuit), sound->n_inputs);
    assert_int_equal(qs_circuit_n_weights(circuit), sound->n_weights);
    assert_int_equal(qs_circuit_n_outputs(circuit), sound->n_outputs);

    /* A refused call uses up no wire. */
    const angle same = model_constant(sound, 1);
    expect_ok(qs_circuit_amplitudes(circuit, (qs_angle[]){one, one, one}, NULL, 3, WIRES(4, 3, 2),
                                    3, err));
    model_amplitudes(sound, (angle[]){same, same, same}, NULL, 3, (wire_list){{4, 3, 2}, 3});

    /* Half of a refused sum, left behind, would show in the next output. */
    expect_ok(qs_circuit_expval(circuit, "X1", err));
    model_output(sound, 1, "X1");
    expect_ok(qs_circuit_probs(circuit, WIRES(2, 0, 3, 4), 4, err));
    model_probs(sound, (wire_list){{2, 0, 3, 4}, 4});

    qs_simulator *simulator = NULL;
    expect_ok(qs_simulator_create(circuit, &(qs_options){.devices = "cpu"}, &simulator, err));
    sample *s = sample_new(sound, (shape){.rows = 2}, QS_FLOAT64);
    check_call(simulator, s, BOTH_GRADS, "cpu, after refused calls");
    sample_free(s);
    qs_simulator_destroy(simulator);
    qs_circuit_destroy(circuit);
    model_free(sound);
    return 0;
}

TEST(too_few_or_too_many_wires) {
    qs_circuit *made = NULL;
    expect_refusal(qs_circuit_create(0, &made, err), "0", "wires");
    expect_error(QS_ERR_LIMIT, qs_circuit_create(4097, &made, err), "4097", "4096");
    expect_error(QS_ERR_LIMIT, qs_circuit_create(UINT_MAX, &made, err), "4294967295", "4096");
    assert_null(made);
}

static qs_status gate(const char *name, const unsigned *wires, size_t n_wires,
                      const qs_modifiers *modifiers, qs_error *err) {
    return qs_circuit_gate(circuit, name, NULL, 0, wires, n_wires, modifiers, err);
}

TEST(a_wire_is_out_of_range) {
    expect_refusal(gate("h", WIRES(5), 1, NULL, err), "wire 5", "range");
    expect_refusal(gate("cx", WIRES(0, 33), 2, NULL, err), "wire 33", "range");
    expect_refusal(gate("cx", WIRES(UINT_MAX, 0), 2, NULL, err), "wire 4294967295", "range");
    expect_refusal(gate("h", WIRES(0), 1, UNDER({1, 1}, {7, 0}), err), "wire 7", "range");
    expect_refusal(qs_circuit_pauli_rotation(circuit, one, "X0", UNDER({5, 1}), err), "wire 5");
}

TEST(a_wire_is_used_twice) {
    expect_refusal(gate("cx", WIRES(3, 3), 2, NULL, err), "wire 3", "twice");
    expect_refusal(gate("cswap", WIRES(2, 0, 2), 3, NULL, err), "wire 2", "twice");
    expect_refusal(gate("h", WIRES(3), 1, UNDER({3, 1}), err), "wire 3", "twice");
    expect_refusal(gate("cx", WIRES(2, 0), 2, UNDER({2, 0}), err), "wire 2", "twice");
    expect_refusal(gate("h", WIRES(0), 1, UNDER({4, 1}, {4, 1}), err), "wire 4", "twice");
    expect_refusal(qs_circuit_pauli_rotation(circuit, one, "X0 Y3", UNDER({3, 0}), err), "wire 3",
                   "twice");
}

TEST(a_control_is_neither_0_nor_1) {
    expect_refusal(gate("h", WIRES(0), 1, UNDER({1, 7}), err), "7", "0 or 1");
}

TEST(a_gate_is_unknown) {
    expect_refusal(gate("hadamard", WIRES(0), 1, NULL, err), "hadamard", "unknown");
    expect_refusal(gate("H", WIRES(0), 1, NULL, err), "\"H\"", "unknown");
    expect_refusal(gate("sxd", WIRES(0), 1, NULL, err), "\"sxd\"", "unknown");
    expect_refusal(gate("", WIRES(0), 1, NULL, err), "\"\"", "unknown");
}

TEST(a_gate_has_the_wrong_counts) {
    const qs_angle angles[] = {one, one, one, one, one};
    expect_refusal(gate("ccx", WIRES(0, 1), 2, NULL, err), "ccx", "3 wires", "2");
    expect_refusal(gate("sdg", WIRES(0, 1, 2, 3), 4, NULL, err), "sdg", "1 wire", "4");
    expect_refusal(gate("rx", WIRES(0), 1, NULL, err), "rx", "1 angle", "0");
    expect_refusal(qs_circuit_gate(circuit, "cu", angles, 5, WIRES(0, 1), 2, NULL, err), "cu",
                   "4 angles", "5");
    expect_refusal(qs_circuit_gate(circuit, "sx", angles, 1, WIRES(0), 1, NULL, err), "sx",
                   "0 angles", "1");
    expect_refusal(qs_circuit_gate(circuit, "gphase", angles, 1, WIRES(0), 1, NULL, err), "gphase",
                   "0 wires", "1");
}

static qs_status excite(const char *name, const unsigned *wires, size_t n_wires,
                        const qs_modifiers *modifiers, qs_error *err) {
    return qs_circuit_gate(circuit, name, &one, 1, wires, n_wires, modifiers, err);
}

TEST(an_excitation_has_the_wrong_wires) {
    const char *single = "fermionic_single_excitation", *pair = "fermionic_double_excitation";
    expect_refusal(excite("single_excitation", WIRES(2, 3, 4), 3, NULL, err), "2 wires", "3");
    expect_refusal(excite(pair, WIRES(2, 3, 4), 3, NULL, err), pair, "4 wires", "3");
    expect_refusal(excite(single, NULL, 3, NULL, err), "wires", "NULL");
    expect_refusal(excite(single, WIRES(2, 3, 5), 3, NULL, err), single, "wire 5", "range");
    expect_refusal(excite(single, WIRES(2, 3, 2), 3, NULL, err), "wire 2", "twice");
    expect_refusal(excite(single, WIRES(2, 3, 4, 4), 4, NULL, err), "wire 4", "twice");
    expect_refusal(excite(single, WIRES(2, 3, 4), 3, UNDER({4, 1}), err), "wire 4", "twice");
}

TEST(the_circuit_is_null) {
    qs_angle out;
    expect_refusal(qs_circuit_inputs(NULL, 1, &out, err), "circuit", "NULL");
    expect_refusal(qs_circuit_weights(NULL, 1, &out, err), "circuit", "NULL");
    expect_refusal(qs_angle_constant(NULL, 1, &out, err), "circuit", "NULL");
    expect_refusal(qs_angle_unary(NULL, QS_SIN, one, &out, err), "circuit", "NULL");
    expect_refusal(qs_angle_binary(NULL, QS_ADD, one, one, &out, err), "circuit", "NULL");
    expect_refusal(qs_circuit_gate(NULL, "h", NULL, 0, WIRES(0), 1, NULL, err), "circuit", "NULL");
    expect_refusal(qs_circuit_pauli_rotation(NULL, one, "X0", NULL, err), "circuit", "NULL");
    expect_refusal(qs_circuit_expval(NULL, "Z0", err), "circuit", "NULL");
    expect_refusal(qs_circuit_expval_sum(NULL, &(qs_term){"Z0", 1}, 1, err), "circuit", "NULL");
    expect_refusal(qs_circuit_amplitudes(NULL, &one, NULL, 1, WIRES(2), 1, err), "circuit", "NULL");
    expect_refusal(qs_circuit_basis_state(NULL, &one, WIRES(2), 1, err), "circuit", "NULL");
    expect_refusal(qs_circuit_unitary(NULL, flip, WIRES(2), 1, NULL, err), "circuit", "NULL");
    expect_refusal(qs_circuit_probs(NULL, WIRES(2), 1, err), "circuit", "NULL");
    expect_refusal(qs_circuit_state(NULL, err), "circuit", "NULL");

    assert_int_equal(qs_circuit_n_wires(NULL), 0);
    assert_int_equal(qs_circuit_n_inputs(NULL), 0);
    assert_int_equal(qs_circuit_n_weights(NULL), 0);
    assert_int_equal(qs_circuit_n_outputs(NULL), 0);
    qs_circuit_destroy(NULL);
}

TEST(a_result_has_nowhere_to_go) {
    expect_refusal(qs_circuit_create(2, NULL, err), "out", "NULL");
    expect_refusal(qs_circuit_inputs(circuit, 1, NULL, err), "out", "NULL");
    expect_refusal(qs_circuit_weights(circuit, 1, NULL, err), "out", "NULL");
    expect_refusal(qs_angle_constant(circuit, 1, NULL, err), "out", "NULL");
    expect_refusal(qs_angle_unary(circuit, QS_SIN, one, NULL, err), "out", "NULL");
    expect_refusal(qs_angle_binary(circuit, QS_ADD, one, one, NULL, err), "out", "NULL");
}

TEST(another_argument_is_null) {
    const qs_term terms[] = {{"Z0", 1}, {NULL, 1}};
    expect_refusal(gate(NULL, WIRES(0), 1, NULL, err), "name", "NULL");
    expect_refusal(gate("h", NULL, 1, NULL, err), "wires", "NULL");
    expect_refusal(gate("h", WIRES(0), 1, &(qs_modifiers){.n_controls = 1}, err), "controls",
                   "NULL");
    expect_refusal(qs_circuit_gate(circuit, "rx", NULL, 1, WIRES(0), 1, NULL, err), "angles",
                   "NULL");
    expect_refusal(qs_circuit_pauli_rotation(circuit, one, NULL, NULL, err), "paulis", "NULL");
    expect_refusal(qs_circuit_expval(circuit, NULL, err), "paulis", "NULL");
    expect_refusal(qs_circuit_expval_sum(circuit, NULL, 1, err), "terms", "NULL");
    expect_refusal(qs_circuit_expval_sum(circuit, terms, 2, err), "term 1", "NULL");
    expect_refusal(qs_circuit_amplitudes(circuit, NULL, &one, 1, WIRES(2), 1, err), "real", "NULL");
    expect_refusal(qs_circuit_amplitudes(circuit, &one, NULL, 1, NULL, 1, err), "wires", "NULL");
    expect_refusal(qs_circuit_basis_state(circuit, NULL, WIRES(2), 1, err), "bits", "NULL");
    expect_refusal(qs_circuit_basis_state(circuit, &one, NULL, 1, err), "wires", "NULL");
    expect_refusal(qs_circuit_unitary(circuit, NULL, WIRES(2), 1, NULL, err), "matrix", "NULL");
    expect_refusal(qs_circuit_unitary(circuit, flip, NULL, 1, NULL, err), "wires", "NULL");
    expect_refusal(
        qs_circuit_unitary(circuit, flip, WIRES(2), 1, &(qs_modifiers){.n_controls = 1}, err),
        "controls", "NULL");
    expect_refusal(qs_circuit_probs(circuit, NULL, 1, err), "wires", "NULL");
}

static void expect_foreign(qs_angle foreign) {
    const qs_angle angles[] = {one, foreign};
    const char *const rule = "another circuit";
    qs_angle out;
    expect_refusal(qs_circuit_gate(circuit, "u2", angles, 2, WIRES(0), 1, NULL, err), rule);
    expect_refusal(qs_circuit_pauli_rotation(circuit, foreign, "X0", NULL, err), rule);
    expect_refusal(qs_angle_unary(circuit, QS_SIN, foreign, &out, err), rule);
    expect_refusal(qs_angle_binary(circuit, QS_ADD, foreign, one, &out, err), rule);
    expect_refusal(qs_angle_binary(circuit, QS_ADD, one, foreign, &out, err), rule);
    expect_refusal(qs_circuit_amplitudes(circuit, angles, NULL, 2, WIRES(2), 1, err), rule);
    expect_refusal(qs_circuit_amplitudes(circuit, &one, &foreign, 1, WIRES(2), 1, err), rule);
    expect_refusal(qs_circuit_basis_state(circuit, angles, WIRES(2, 3), 2, err), rule);
}

TEST(an_angle_is_not_this_circuits) {
    qs_circuit *other = NULL;
    qs_angle foreign;
    expect_ok(qs_circuit_create(5, &other, err));
    expect_ok(qs_circuit_weights(other, 1, &foreign, err));
    expect_foreign(foreign);
    qs_circuit_destroy(other);
    expect_foreign(foreign);
    expect_foreign((qs_angle){0});
}

TEST(an_operator_is_of_the_wrong_kind) {
    qs_angle out;
    expect_refusal(qs_angle_unary(circuit, QS_MULTIPLY, one, &out, err), "operator 2");
    expect_refusal(qs_angle_unary(circuit, (qs_operator)16, one, &out, err), "operator 16");
    expect_refusal(qs_angle_binary(circuit, QS_TAN, one, one, &out, err), "operator 8");
}

TEST(a_pauli_string_is_malformed) {
    static const struct {
        const char *text, *value, *rule;
    } cases[] = {
        {"", "\"\"", "empty"},
        {"ZZI", "ZZI", "Z0 Z1"},
        {"Z", "\"Z\"", "wire"},
        {"X0 Q1", "Q1", "X, Y and Z"},
        {"X0 z1", "z1", "X, Y and Z"},
        {"X0Y1", "X0Y1", "spaces"},
        {"Z-1", "Z-1", "wire"},
        {"X0 Z5", "wire 5", "range"},
        {"I5", "wire 5", "range"},
        {"Z4294967296", "4294967296", "range"},
        {"Z18446744073709551616", "18446744073709551616", "range"},
        {"X3 Y0 Z3", "wire 3", "twice"},
        {"X3 I3", "wire 3", "twice"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *text = cases[i].text, *value = cases[i].value, *rule = cases[i].rule;
        const qs_term terms[] = {{"Y2", 0.5}, {text, 1}};
        expect_refusal(qs_circuit_expval(circuit, text, err), value, rule);
        expect_refusal(qs_circuit_expval_sum(circuit, terms, 2, err), value, rule);
        expect_refusal(qs_circuit_pauli_rotation(circuit, one, text, NULL, err), value, rule);
    }
}

TEST(a_sum_has_no_terms) {
    expect_refusal(qs_circuit_expval_sum(circuit, &(qs_term){"Z0", 1}, 0, err), "0 terms");
}

TEST(a_number_is_not_finite) {
    static const struct {
        double value;
        const char *text;
    } cases[] = {{NAN, "nan"}, {INFINITY, "inf"}, {-INFINITY, "-inf"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const qs_term terms[] = {{"Y2", 0.5}, {"Z0", cases[i].value}};
        qs_angle out;
        expect_refusal(qs_angle_constant(circuit, cases[i].value, &out, err), cases[i].text,
                       "finite");
        expect_refusal(qs_circuit_expval_sum(circuit, terms, 2, err), cases[i].text, "finite");
    }
}

static qs_angle constant(double value) {
    qs_angle out = {0};
    expect_ok(qs_angle_constant(circuit, value, &out, err));
    return out;
}

TEST(an_expression_of_constants_is_not_finite) {
    const qs_angle negative = constant(-2.5), large = constant(1000), zero = constant(0);
    const qs_angle half = constant(0.5);
    qs_angle out;
    expect_refusal(qs_angle_unary(circuit, QS_LOG, negative, &out, err), "-2.5", "finite");
    expect_refusal(qs_angle_unary(circuit, QS_SQRT, negative, &out, err), "-2.5", "finite");
    expect_refusal(qs_angle_unary(circuit, QS_ACOS, negative, &out, err), "-2.5", "finite");
    expect_refusal(qs_angle_unary(circuit, QS_EXP, large, &out, err), "1000", "finite");
    expect_refusal(qs_angle_binary(circuit, QS_DIVIDE, large, zero, &out, err), "0", "finite");
    expect_refusal(qs_angle_binary(circuit, QS_POWER, negative, half, &out, err), "-2.5", "finite");
}

TEST(too_many_columns) {
    qs_angle out;
    expect_error(QS_ERR_LIMIT, qs_circuit_inputs(circuit, SIZE_MAX, &out, err),
                 "18446744073709551615");
    expect_error(QS_ERR_LIMIT, qs_circuit_weights(circuit, SIZE_MAX, &out, err),
                 "18446744073709551615");
}

/* Each call that takes a list of wires refuses this one, of at most two. */
static void expect_wires_refused(const unsigned *wires, size_t count, const char *value,
                                 const char *rule) {
    const double identity[4][4][2] = {[0][0] = {1}, [1][1] = {1}, [2][2] = {1}, [3][3] = {1}};
    const qs_angle ones[16] = {one, one};
    expect_refusal(qs_circuit_unitary_angles(circuit, ones, NULL, wires, count, NULL, err), value,
                   rule);
    expect_refusal(qs_circuit_amplitudes(circuit, ones, NULL, 1, wires, count, err), value, rule);
    expect_refusal(qs_circuit_basis_state(circuit, ones, wires, count, err), value, rule);
    expect_refusal(qs_circuit_unitary(circuit, (const double *)identity, wires, count, NULL, err),
                   value, rule);
    expect_refusal(qs_circuit_probs(circuit, wires, count, err), value, rule);
}

TEST(a_list_of_wires_is_empty_out_of_range_or_repeats) {
    expect_wires_refused(WIRES(2), 0, "0", "wire");
    expect_wires_refused(WIRES(2, 5), 2, "wire 5", "range");
    expect_wires_refused(WIRES(2, 34), 2, "wire 34", "range");
    expect_wires_refused(WIRES(UINT_MAX, 2), 2, "wire 4294967295", "range");
    expect_wires_refused(WIRES(3, 3), 2, "wire 3", "twice");
    expect_refusal(qs_circuit_unitary(circuit, flip, WIRES(2), 1, UNDER({2, 1}), err), "wire 2",
                   "twice");
    expect_refusal(qs_circuit_unitary(circuit, flip, WIRES(2), 1, UNDER({9, 1}), err), "wire 9",
                   "range");
    expect_refusal(qs_circuit_unitary(circuit, flip, WIRES(2), 1, UNDER({3, 7}), err), "7",
                   "0 or 1");
}

TEST(a_matrix_is_not_unitary) {
    static const double matrices[][8] = {
        {0},
        {1, 0, 1, 0, 0, 0, 1, 0},
        {1.0001, 0, 0, 0, 0, 0, 1, 0},
        {1, 0, 0, 1e-4, 0, 1e-4, -1, 0},
        {1.25, 0, 0, 0.75, 0, -0.75, 1.25, 0}, /* its transpose is its inverse */
        {1e200, 0, 1e200, 0, 1e200, 0, -1e200, 0},
    };
    for (size_t i = 0; i < COUNT(matrices); i++)
        expect_refusal(qs_circuit_unitary(circuit, matrices[i], WIRES(2), 1, NULL, err), "unitary");

    double wide[16][16][2] = {{{0}}};
    for (size_t k = 0; k < 15; k++)
        wide[k][k][0] = 1;
    const double *entries = (const double *)wide;
    expect_refusal(qs_circuit_unitary(circuit, entries, WIRES(1, 2, 3, 4), 4, NULL, err),
                   "unitary");
    wide[15][15][1] = NAN;
    expect_refusal(qs_circuit_unitary(circuit, entries, WIRES(1, 2, 3, 4), 4, NULL, err), "nan");
    wide[15][15][1] = INFINITY;
    expect_refusal(qs_circuit_unitary(circuit, entries, WIRES(1, 2, 3, 4), 4, NULL, err), "inf");
}

TEST(a_matrix_of_angles_is_missing_foreign_or_constant_and_not_unitary) {
    const qs_angle ones[] = {one, one, one, one}, unset[4] = {one, one, one};
    expect_refusal(qs_circuit_unitary_angles(NULL, ones, NULL, WIRES(2), 1, NULL, err), "circuit",
                   "NULL");
    expect_refusal(qs_circuit_unitary_angles(circuit, NULL, ones, WIRES(2), 1, NULL, err), "real",
                   "NULL");
    expect_refusal(qs_circuit_unitary_angles(circuit, unset, NULL, WIRES(2), 1, NULL, err),
                   "unset");
    expect_refusal(qs_circuit_unitary_angles(circuit, ones, unset, WIRES(2), 1, NULL, err),
                   "unset");
    expect_refusal(qs_circuit_unitary_angles(circuit, ones, ones, WIRES(2), 1, NULL, err),
                   "not unitary");
}

TEST(a_matrix_rounded_to_float32_is_unitary_enough) {
    const unitary u = unitary_random(&(rng){1}, UNITARY_WIRES, DENSE);
    double entries[2 * UNITARY_SIZE * UNITARY_SIZE];
    memcpy(entries, u.at, sizeof entries);
    for (size_t i = 0; i < COUNT(entries); i++)
        entries[i] = (float)entries[i];
    qs_circuit *other = NULL;
    expect_ok(qs_circuit_create(4, &other, err));
    expect_ok(qs_circuit_unitary(other, entries, WIRES(0, 1, 2, 3), 4, NULL, err));
    qs_circuit_destroy(other);
}

TEST(a_matrix_has_too_many_wires) {
    const unsigned wires[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    const qs_angle unread = {0};
    expect_error(QS_ERR_LIMIT, qs_circuit_unitary(circuit, flip, wires, 11, NULL, err), "11", "10");
    expect_error(QS_ERR_LIMIT,
                 qs_circuit_unitary_angles(circuit, &unread, NULL, wires, 11, NULL, err), "11",
                 "10");
}

TEST(a_start_comes_after_a_use_of_its_wire) {
    static const char *const names[] = {"wire 0", "wire 1", "wire 2", "wire 3",
                                        "wire 4", "wire 5", "wire 6"};
    qs_circuit *other = NULL;
    qs_angle ones[2];
    expect_ok(qs_circuit_create(8, &other, err));
    expect_ok(qs_angle_constant(other, 1, &ones[0], err));
    ones[1] = ones[0];
    expect_ok(qs_circuit_gate(other, "h", NULL, 0, WIRES(0), 1, UNDER({1, 0}), err));
    expect_ok(qs_circuit_pauli_rotation(other, ones[0], "Z2", NULL, err));
    expect_ok(qs_circuit_unitary(other, flip, WIRES(3), 1, UNDER({4, 1}), err));
    expect_ok(qs_circuit_amplitudes(other, ones, NULL, 1, WIRES(5), 1, err));
    expect_ok(qs_circuit_basis_state(other, ones, WIRES(6), 1, err));
    for (unsigned wire = 0; wire < COUNT(names); wire++) {
        expect_refusal(qs_circuit_amplitudes(other, ones, NULL, 2, WIRES(7, wire), 2, err),
                       names[wire]);
        expect_refusal(qs_circuit_basis_state(other, ones, WIRES(7, wire), 2, err), names[wire]);
    }
    /* An output is no use: it is measured last. */
    expect_ok(qs_circuit_probs(other, WIRES(7), 1, err));
    expect_ok(qs_circuit_basis_state(other, ones, WIRES(7), 1, err));
    qs_circuit_destroy(other);
}

TEST(amplitudes_are_too_few_too_many_or_all_zero) {
    const qs_angle ones[] = {one, one, one, one, one}, zeros[] = {constant(0), constant(-0.0)};
    expect_refusal(qs_circuit_amplitudes(circuit, ones, NULL, 0, WIRES(2, 3), 2, err), "0",
                   "amplitudes");
    expect_refusal(qs_circuit_amplitudes(circuit, ones, NULL, 5, WIRES(2, 3), 2, err), "5", "4");
    expect_refusal(qs_circuit_amplitudes(circuit, ones, NULL, SIZE_MAX, WIRES(2, 3), 2, err),
                   "18446744073709551615", "4");
    expect_refusal(qs_circuit_amplitudes(circuit, zeros, NULL, 2, WIRES(2, 3), 2, err), "zero");
    expect_refusal(qs_circuit_amplitudes(circuit, zeros, zeros, 2, WIRES(4), 1, err), "zero");
}

TEST(a_constant_bit_is_neither_0_nor_1) {
    const qs_angle bits[] = {one, constant(0.5), constant(-1), constant(7)};
    expect_refusal(qs_circuit_basis_state(circuit, bits, WIRES(2, 3), 2, err), "bit", "0.5");
    expect_refusal(qs_circuit_basis_state(circuit, bits + 2, WIRES(2), 1, err), "bit", "-1");
    expect_refusal(qs_circuit_basis_state(circuit, bits + 3, WIRES(2), 1, err), "bit", "7");
}

TEST(the_state_is_not_the_only_output) {
    expect_refusal(qs_circuit_state(circuit, err), "state", "output");
    qs_circuit *other = NULL;
    expect_ok(qs_circuit_create(2, &other, err));
    expect_ok(qs_circuit_state(other, err));
    expect_refusal(qs_circuit_state(other, err), "state", "output");
    expect_refusal(qs_circuit_probs(other, WIRES(0), 1, err), "state", "output");
    expect_refusal(qs_circuit_expval(other, "Z0", err), "state", "output");
    expect_refusal(qs_circuit_expval_sum(other, &(qs_term){"Z0", 1}, 1, err), "state", "output");
    assert_int_equal(qs_circuit_n_outputs(other), 8);
    qs_circuit_destroy(other);
}

TEST(too_many_output_columns) {
    const wire_list wires = wire_range(0, QS_MAX_WIRES);
    qs_circuit *other = NULL;
    expect_ok(qs_circuit_create(31, &other, err));
    expect_error(QS_ERR_LIMIT, qs_circuit_state(other, err), "4294967296", "2147483648");
    qs_circuit_destroy(other);

    expect_ok(qs_circuit_create(32, &other, err));
    expect_error(QS_ERR_LIMIT, qs_circuit_probs(other, wires.at, 32, err), "4294967296",
                 "2147483648");
    assert_int_equal(qs_circuit_n_outputs(other), 0);
    expect_ok(qs_circuit_probs(other, wires.at, 31, err));
    expect_error(QS_ERR_LIMIT, qs_circuit_probs(other, wires.at, 1, err), "2147483648");
    expect_error(QS_ERR_LIMIT, qs_circuit_expval(other, "Z0", err), "2147483648");
    assert_int_equal(qs_circuit_n_outputs(other), 1ULL << 31);
    qs_circuit_destroy(other);
}

#define abusing(test) cmocka_unit_test_setup_teardown(test, make_circuit, check_circuit)

int main(void) {
    const struct CMUnitTest tests[] = {
        abusing(too_few_or_too_many_wires),
        abusing(a_wire_is_out_of_range),
        abusing(a_wire_is_used_twice),
        abusing(a_control_is_neither_0_nor_1),
        abusing(a_gate_is_unknown),
        abusing(a_gate_has_the_wrong_counts),
        abusing(an_excitation_has_the_wrong_wires),
        abusing(the_circuit_is_null),
        abusing(a_result_has_nowhere_to_go),
        abusing(another_argument_is_null),
        abusing(an_angle_is_not_this_circuits),
        abusing(an_operator_is_of_the_wrong_kind),
        abusing(a_pauli_string_is_malformed),
        abusing(a_sum_has_no_terms),
        abusing(a_number_is_not_finite),
        abusing(an_expression_of_constants_is_not_finite),
        abusing(too_many_columns),
        abusing(a_list_of_wires_is_empty_out_of_range_or_repeats),
        abusing(a_matrix_is_not_unitary),
        abusing(a_matrix_of_angles_is_missing_foreign_or_constant_and_not_unitary),
        abusing(a_matrix_rounded_to_float32_is_unitary_enough),
        abusing(a_matrix_has_too_many_wires),
        abusing(a_start_comes_after_a_use_of_its_wire),
        abusing(amplitudes_are_too_few_too_many_or_all_zero),
        abusing(a_constant_bit_is_neither_0_nor_1),
        abusing(the_state_is_not_the_only_output),
        abusing(too_many_output_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
