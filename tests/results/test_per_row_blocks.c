/* Layers of per-row rotations and of sign flips, which a GPU runs as one instruction each. */
#include "compile/compile.h"
#include "gpu/encode/encode.h"
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"

#include <math.h>
#include <stdlib.h>

static model *with_outputs(model *m) {
    rng r = {7};
    stock_probe(m, &r);
    return m;
}

/* The widths give teams of 1, 2, 4, 16 and 64 work-items, and blocks of three rotations. */
TEST(reuploading_is_right_at_every_size_of_team) {
    const unsigned widths[] = {3, 4, 5, 6, 7, 8, 10};
    for (size_t i = 0; i < COUNT(widths); i++)
        check_everywhere(with_outputs(stock_reuploading(widths[i], 3)),
                         (shape){.rows = 77, .period = 3, .per_row_weights = i % 2});
}

TEST(stored_states_take_the_same_instructions) {
    model *m = stock_reuploading(7, 3);
    model_state(m);
    check_every_mode(m, (shape){.rows = 37, .period = 3});
}

TEST(real_states_take_the_same_instructions) {
    model *m = model_new(7, "real re-uploading");
    for (unsigned i = 0; i < 21; i++) {
        for (unsigned wire = 0; i && i % 7 == 0 && wire < 7; wire++)
            model_couple(m, "cz", wire, (wire + 1) % 7);
        model_rotate(m, "ry", model_input(m), i % 7);
    }
    model_output(m, 1, "Z0 X3");
    model_output(m, 1, "X1 Z2 Z4 X5 Z6");
    check_everywhere(m, (shape){.rows = 37, .period = 3});
}

/* In the calls by inputs alone or weights alone, a block has trained and untrained rotations. */
TEST(a_block_may_be_trained_in_part) {
    model *m = model_new(6, "inputs and weights in turn");
    rng r = {3};
    stock_scramble(m, &r);
    for (unsigned i = 0; i < 12; i++) {
        model_rotate(m, i % 3 ? "rx" : "ry", i % 2 ? model_input(m) : model_weight(m), i % 6);
        for (unsigned wire = 0; i == 5 && wire < 5; wire++)
            model_step(m, (step){.gate = "z",
                                 .wires = {wire},
                                 .controls = {{wire + 1, wire % 2}, {(wire + 3) % 6, 1}},
                                 .n_controls = 1 + wire % 2});
    }
    check_every_mode(with_outputs(m), (shape){.rows = 70, .period = 3, .per_row_weights = true});
}

/* A shear grows without bound near a half turn. Neighbouring rows lie on both sides of the limit at
 * which a block gives up its shears, and some are half turns exactly. */
TEST(half_turns_are_right) {
    for (unsigned exact = 0; exact < 2; exact++) {
        model *m = model_new(6, exact ? "half turns" : "nearly half turns");
        rng r = {5};
        stock_scramble(m, &r);
        for (unsigned wire = 0; wire < 6; wire++) {
            const angle turn =
                exact ? model_binary(m, QS_MULTIPLY, model_bit(m, INPUT), model_constant(m, M_PI))
                      : model_parameter(m, INPUT, M_PI - 0.4, M_PI + 0.4);
            model_rotate(m, wire % 2 ? "rx" : "ry", turn, wire);
        }
        check_everywhere(with_outputs(m), (shape){.rows = 70, .period = 23});
    }
}

typedef struct census {
    unsigned of[QS_DO_MASK + 1];
} census;

static census count_actions(const qs_gpu_constants *constants, qs_bytecode code) {
    census found = {{0}};
    for (size_t i = 0; i < code.count; i++)
        found.of[constants->items[code.offset + i * sizeof(qs_instruction) / sizeof(uint32_t)] &
                 QS_DO_MASK]++;
    return found;
}

TEST(a_layer_takes_two_blocks_one_exchange_and_one_change_of_signs) {
    enum { LAYERS = 5 };
    model *m = with_outputs(stock_reuploading(8, LAYERS));
    qs_circuit *circuit = model_circuit(m);
    qs_program *program = NULL;
    qs_gpu_code code = {0};
    qs_gpu_constants constants = {0};
    expect_ok(qs_compile(circuit, (qs_mode){.input_grads = true}, &program, err));
    expect_ok(qs_gpu_encode(program, QS_FLOAT32, QS_GPU_MAX_GROUP_BITS, &code, &constants, err));
    const qs_pass_arguments pass = code.passes.items[0].arguments;
    const census forward = count_actions(&constants, pass.forward);
    const census backward = count_actions(&constants, pass.backward);
    assert_int_equal(forward.of[QS_DO_PER_ROW_BLOCK], 2 * (LAYERS - 1));
    assert_int_equal(forward.of[QS_DO_SIGNS], LAYERS - 1);
    assert_int_equal(pass.forward.count, 4 * (LAYERS - 1));
    assert_int_equal(backward.of[QS_DO_PER_ROW_BLOCK], 2 * LAYERS);
    assert_int_equal(backward.of[QS_DO_SIGNS], LAYERS - 1);
    assert_int_equal(pass.backward.count, 4 * LAYERS - 1);
    free(constants.items);
    free(code.passes.items);
    qs_program_destroy(program);
    qs_circuit_destroy(circuit);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reuploading_is_right_at_every_size_of_team),
        cmocka_unit_test(stored_states_take_the_same_instructions),
        cmocka_unit_test(real_states_take_the_same_instructions),
        cmocka_unit_test(a_block_may_be_trained_in_part),
        cmocka_unit_test(half_turns_are_right),
        cmocka_unit_test(a_layer_takes_two_blocks_one_exchange_and_one_change_of_signs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
