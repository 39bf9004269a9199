/* Each module of the kernels and each instruction, on so little data that an interpreter which
 * checks each access can run it. */
#include "support/check.h"
#include "support/expect.h"
#include "support/shots.h"
#include "support/stock.h"
#include "support/target.h"

/* Few slots, one item for a row, a team within a warp, and one beyond a warp. */
static const unsigned widths[] = {2, 3, 6, 10};

TEST(blocks_and_single_gates_on_states_that_stay_in_registers) {
    for (size_t i = 0; i < COUNT(widths); i++) {
        rng r = {i};
        model *m = stock_classifier(widths[i], 3);
        const angle mixed = model_binary(m, QS_MULTIPLY, model_input(m), model_weight(m));
        model_step(m, (step){.gate = "crx", .wires = {1, 0}, .angles = {mixed}});
        model_step(m, (step){.gate = "rzz", .wires = {0, 1}, .angles = {model_weight(m)}});
        model_output(m, 1, stock_paulis(&r, widths[i], "XY").text);
        check_everywhere(m, (shape){.rows = 3});
    }
}

TEST(starts_and_readouts_of_stored_states) {
    for (size_t i = 0; i < COUNT(widths); i++)
        check_everywhere(stock_medley(widths[i], i == 2 ? THE_STATE : MIXED_OUTPUTS),
                         (shape){.rows = 2, .per_row_weights = i == 1});
}

/* The matrices on two wires use every pair of register bits, and need several flushes. */
TEST(dense_ops_in_registers_and_on_stored_states) {
    check_everywhere(stock_matrices(4, 24), (shape){.rows = 3});
    check_everywhere(stock_matrices(10, 24), (shape){.rows = 2});
}

TEST(shots) {
    model *m = stock_medley(8, NO_OUTPUTS);
    sample *s = sample_new(m, (shape){.rows = 2}, QS_FLOAT32);
    FOR_EACH_TARGET(t) {
        qs_simulator *simulator = simulator_on(t, m);
        shots_check(simulator, s, seeded(1), 9, t->name);
        qs_simulator_destroy(simulator);
    }
    sample_free(s);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_and_single_gates_on_states_that_stay_in_registers),
        cmocka_unit_test(starts_and_readouts_of_stored_states),
        cmocka_unit_test(dense_ops_in_registers_and_on_stored_states),
        cmocka_unit_test(shots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
