/* Circuits on which rounding errors add up or are magnified, as on random ones they do not. */
#include "support/check.h"
#include "support/expect.h"

/* All terms of every sum are equal, so a plain running sum rounds them all the same way. */
TEST(sums_over_a_flat_state_keep_their_digits) {
    for (unsigned n_wires = NARROW_WIRES - 1; n_wires <= NARROW_WIRES; n_wires++) {
        model *m = model_new(n_wires, "a flat state");
        pauli_string all = {""}; /* an output that keeps every gate in the light cone */
        for (unsigned wire = 1; wire < n_wires; wire++) {
            model_fixed(m, "h", wire);
            pauli_append(&all, 'X', wire);
        }
        model_rotate(m, "ry", model_input(m), 0);
        model_step(m, (step){.gate = "cp", .wires = {0, 1}, .angles = {model_weight(m)}});
        model_output(m, 1, "X0");
        model_output(m, 1, "Z0");
        model_output(m, 1, all.text);
        check_everywhere(m, (shape){.rows = 48});
    }
}

TEST(a_global_phase_has_no_gradient_however_steep_its_angle) {
    model *m = model_new(3, "a steep global phase");
    const angle steep = model_unary(m, QS_EXP, model_parameter(m, INPUT, 8, 9));
    model_rotate(m, "ry", model_weight(m), 0);
    model_fixed(m, "sx", 1);
    model_couple(m, "ch", 0, 1);
    model_step(m, (step){.gate = "gphase", .angles = {steep}});
    model_output(m, 1, "X0 Y1");
    model_output(m, 1, "Z0");
    check_every_mode(m, (shape){.rows = 20});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_over_a_flat_state_keep_their_digits),
        cmocka_unit_test(a_global_phase_has_no_gradient_however_steep_its_angle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
