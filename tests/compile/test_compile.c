/* What the compiler saves. That its programs give the right answers is tested on the devices. */
#include "compile/compile.h"
#include "support/expect.h"
#include "support/qasm.h"
#include "support/stock.h"

#include <stdlib.h>

static const qs_mode TRAINING = {.weight_grads = true};

/* Frees the model. Without outputs it gets some that see every gate. */
static qs_program *compile(model *m, qs_mode mode) {
    rng r = {0};
    if (!m->n_outputs)
        stock_probe(m, &r);
    qs_circuit *circuit = model_circuit(m);
    qs_program *program = NULL;
    expect_ok(qs_compile(circuit, mode, &program, err));
    qs_circuit_destroy(circuit);
    model_free(m);
    return program;
}

static void expect_ops(model *m, size_t count) {
    qs_program *program = compile(m, TRAINING);
    assert_int_equal(program->ops.count, count);
    qs_program_destroy(program);
}

TEST(permutations_and_global_phases_cost_nothing) {
    model *m = model_new(3, "permutations");
    model_fixed(m, "x", 0);
    model_couple(m, "cx", 0, 2);
    model_couple(m, "swap", 1, 2);
    model_step(m, (step){.gate = "x", .wires = {1}, .controls = {{0, 0}}, .n_controls = 1});
    model_step(m, (step){.gate = "gphase", .angles = {model_weight(m)}});
    expect_ops(m, 0);
}

TEST(rotations_fuse_across_flips_and_gates_that_commute) {
    model *m = model_new(3, "run");
    model_rotate(m, "rx", model_weight(m), 0);
    model_fixed(m, "x", 0);
    model_fixed(m, "h", 0);
    model_couple(m, "cz", 0, 1);
    model_couple(m, "cx", 0, 2);
    model_rotate(m, "p", model_weight(m), 0);
    expect_ops(m, 2);
}

TEST(a_gate_that_does_not_commute_prevents_fusion) {
    model *m = model_new(2, "parted");
    model_rotate(m, "ry", model_weight(m), 0);
    model_couple(m, "cz", 0, 1);
    model_rotate(m, "ry", model_weight(m), 0);
    expect_ops(m, 3);
}

TEST(only_a_full_constant_matrix_on_three_wires_or_more_is_a_dense_op) {
    rng r = {1};
    for (unsigned i = 0; i < 2 * UNITARY_WIRES; i++) {
        const unitary u = unitary_random(&r, 1 + i / 2, i % 2 ? DIAGONAL : DENSE);
        model *m = model_new(UNITARY_WIRES, "a constant matrix");
        model_unitary(m, &u, (step){.wires = {2, 0, 3, 1}});
        qs_program *program = compile(m, TRAINING);
        const bool dense = u.kind == DENSE && u.n_wires >= 3;
        assert_int_equal(program->most_targets, dense ? u.n_wires : 0);
        assert_true(!dense || program->ops.count == 1);
        qs_program_destroy(program);
    }
}

TEST(rotations_fuse_across_a_dense_op_only_on_other_wires) {
    for (unsigned wire = 0; wire < 4; wire++) {
        model *m = model_new(4, "around a matrix");
        model_rotate(m, "ry", model_weight(m), wire);
        model_drawn_matrix(m, 2, WEIGHT,
                           (step){.wires = {0, 1}, .controls = {{2, 1}}, .n_controls = 1});
        model_rotate(m, "rx", model_weight(m), wire);
        expect_ops(m, wire == 3 ? 2 : 3);
    }
}

TEST(only_a_constant_dense_op_is_pruned) {
    const unitary u = unitary_random(&(rng){1}, 3, DENSE);
    model *m = model_new(4, "matrices that commute with the output");
    const step under = {.wires = {0, 1, 2}, .controls = {{3, 1}}, .n_controls = 1};
    model_drawn_matrix(m, 1, INPUT, under);
    model_unitary(m, &u, under);
    model_output(m, 1, "Z3");
    qs_program *program = compile(m, TRAINING);
    assert_int_equal(program->ops.count, 1);
    assert_int_equal(program->most_targets, 1);
    qs_program_destroy(program);
}

TEST(only_gates_under_the_same_controls_fuse) {
    for (unsigned value = 0; value < 2; value++) {
        model *m = model_new(2, "controls");
        model_step(m, (step){.gate = "crx", .wires = {0, 1}, .angles = {model_weight(m)}});
        model_step(m, (step){.gate = "ry",
                             .wires = {1},
                             .angles = {model_weight(m)},
                             .controls = {{0, value}},
                             .n_controls = 1});
        expect_ops(m, value ? 1 : 2);
    }
}

TEST(a_rotation_about_a_long_string_is_one_op) {
    model *m = model_new(4, "string");
    model_step(m, (step){.paulis = {"X0 Z1 Y2 X3"}, .angles = {model_weight(m)}});
    expect_ops(m, 1);
}

/* A shot reads every wire, so no op is outside the light cone. */
static void expect_one_op(const qs_circuit *circuit) {
    qs_program *program = NULL;
    expect_ok(qs_compile(circuit, (qs_mode){.shots = true}, &program, err));
    assert_int_equal(program->ops.count, 1);
    qs_program_destroy(program);
}

TEST(an_excitation_is_one_op_and_so_is_its_openqasm) {
    rng r = {1};
    for (unsigned i = 0; i < 12 * TEXTBOOK_N_EXCITATIONS; i++) {
        model *m = model_new(8, "an excitation");
        stock_permute(m, &r);
        stock_excite(m, &r, &textbook_excitations[i % TEXTBOOK_N_EXCITATIONS], model_weight(m),
                     i % 3);
        qs_circuit *circuit = model_circuit(m);
        char *text = qasm_write(circuit);
        qs_circuit *read = qasm_read(text);
        expect_one_op(circuit);
        expect_one_op(read);
        qs_circuit_destroy(read);
        free(text);
        qs_circuit_destroy(circuit);
        model_free(m);
    }
}

TEST(shared_gates_join_a_rows_gates_only_in_a_wide_circuit) {
    enum { LAYERS = 3 };
    qs_program *narrow = compile(stock_classifier(4, LAYERS), TRAINING);
    assert_int_equal(narrow->n_product_ops, 4);
    assert_int_equal(narrow->row_angles.n_trained, 0);
    assert_int_equal(narrow->shared_angles.n_trained, 4 * LAYERS);
    assert_int_equal(narrow->backward.first_visited, 4);
    qs_program_destroy(narrow);

    qs_program *wide = compile(stock_classifier(8, LAYERS), TRAINING);
    assert_int_equal(wide->n_product_ops, 8);
    assert_int_equal(wide->row_angles.n_trained, 8);
    assert_int_equal(wide->shared_angles.n_trained, 8 * (LAYERS - 1));
    qs_program_destroy(wide);
}

TEST(gates_outside_the_light_cone_go) {
    model *m = model_new(3, "light cone");
    for (unsigned wire = 0; wire < 3; wire++)
        model_rotate(m, "ry", model_weight(m), wire);
    model_couple(m, "cx", 1, 0);
    model_rotate(m, "rx", model_weight(m), 1);
    model_couple(m, "cz", 0, 2);
    model_output(m, 1, "Z0");
    expect_ops(m, 2);
}

/* Wire 20 has a gate, but only shots depend on it. */
TEST(wires_that_no_gate_in_the_light_cone_touches_have_no_bits) {
    for (unsigned shots = 0; shots < 2; shots++) {
        model *m = model_new(26, "idle wires");
        model_rotate(m, "rx", model_weight(m), 3);
        model_couple(m, "cx", 3, 11);
        model_fixed(m, "h", 20);
        model_output(m, 1, "Z0 Z11 Z25");
        qs_program *program = compile(m, (qs_mode){.shots = shots});
        assert_int_equal(program->n_bits, 2 + shots);
        qs_program_destroy(program);
    }
}

TEST(a_gate_outside_the_light_cone_stays_if_its_angle_may_fail) {
    model *m = model_new(2, "a logarithm that nothing sees");
    model_rotate(m, "ry", model_unary(m, QS_LOG, model_input(m)), 1);
    model_output(m, 1, "Z0");
    expect_ops(m, 1);
}

TEST(values_alone_need_no_backward_sweep) {
    qs_program *program = compile(stock_classifier(4, 2), (qs_mode){0});
    assert_false(qs_program_has_backward(program));
    assert_int_equal(program->shared_angles.n_edges + program->row_angles.n_edges, 0);
    qs_program_destroy(program);
}

TEST(a_scale_and_an_offset_fold_unless_digits_would_cancel) {
    for (unsigned offset_first = 0; offset_first < 2; offset_first++) {
        model *m = model_new(1, "affine");
        const angle x = model_input(m), k = model_constant(m, 1000);
        const angle inner = model_binary(m, offset_first ? QS_SUBTRACT : QS_MULTIPLY, x, k);
        model_rotate(m, "rx", model_binary(m, offset_first ? QS_MULTIPLY : QS_SUBTRACT, inner, k),
                     0);
        qs_program *program = compile(m, TRAINING);
        assert_int_equal(program->row_angles.nodes.count, offset_first);
        qs_program_destroy(program);
    }
}

TEST(scales_fold_only_while_their_product_is_in_float32s_range) {
    model *m = model_new(1, "two large scales");
    const angle large = model_constant(m, 0x1p100);
    const angle once = model_binary(m, QS_MULTIPLY, model_input(m), large);
    model_rotate(m, "rx", model_binary(m, QS_MULTIPLY, once, large), 0);
    qs_program *program = compile(m, TRAINING);
    assert_int_equal(program->row_angles.nodes.count, 1);
    qs_program_destroy(program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(permutations_and_global_phases_cost_nothing),
        cmocka_unit_test(rotations_fuse_across_flips_and_gates_that_commute),
        cmocka_unit_test(a_gate_that_does_not_commute_prevents_fusion),
        cmocka_unit_test(only_a_full_constant_matrix_on_three_wires_or_more_is_a_dense_op),
        cmocka_unit_test(rotations_fuse_across_a_dense_op_only_on_other_wires),
        cmocka_unit_test(only_a_constant_dense_op_is_pruned),
        cmocka_unit_test(only_gates_under_the_same_controls_fuse),
        cmocka_unit_test(a_rotation_about_a_long_string_is_one_op),
        cmocka_unit_test(an_excitation_is_one_op_and_so_is_its_openqasm),
        cmocka_unit_test(shared_gates_join_a_rows_gates_only_in_a_wide_circuit),
        cmocka_unit_test(gates_outside_the_light_cone_go),
        cmocka_unit_test(wires_that_no_gate_in_the_light_cone_touches_have_no_bits),
        cmocka_unit_test(a_gate_outside_the_light_cone_stays_if_its_angle_may_fail),
        cmocka_unit_test(values_alone_need_no_backward_sweep),
        cmocka_unit_test(a_scale_and_an_offset_fold_unless_digits_would_cancel),
        cmocka_unit_test(scales_fold_only_while_their_product_is_in_float32s_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
