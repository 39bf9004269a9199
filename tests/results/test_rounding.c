/* Circuits on which rounding errors add up or are magnified, as on random ones they do not. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"

#include <math.h>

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

/* Gradients are linear in the cotangents, and so are their tolerances. */
static void scale_cotangents(sample *s, double factor) {
    const table *tables[] = {&s->cotangents, &s->input_grads, &s->weight_grads};
    for (size_t t = 0; t < COUNT(tables); t++) {
        for (size_t i = 0; i < tables[t]->rows * tables[t]->columns; i++) {
            tables[t]->at[i] *= factor;
            tables[t]->tolerance[i] *= factor;
        }
    }
}

TEST(half_turns_keep_the_gradients_of_tiny_and_huge_cotangents) {
    static const double shortfalls[] = {0, 1e-3, 0.06};
    for (size_t i = 0; i < 2 * COUNT(shortfalls); i++) {
        model *m = model_new(i % 2 ? NARROW_WIRES + 1 : 6, "half turns, case %zu", i);
        const angle x = model_input(m), w = model_weight(m);
        for (unsigned wire = 0; wire < m->n_wires; wire++)
            model_rotate(m, "ry", wire % 2 ? x : w, wire);
        for (unsigned wire = 0; wire < m->n_wires; wire++)
            model_couple(m, "cz", wire, (wire + 1) % m->n_wires);
        for (unsigned wire = 0; wire < m->n_wires; wire++)
            model_rotate(m, "rx", model_constant(m, M_PI - shortfalls[i / 2]), wire);
        stock_probe(m, &(rng){0});
        for (int sign = -1; sign <= 1; sign += 2) {
            sample *s = sample_new(m, (shape){.rows = 2}, QS_FLOAT32);
            scale_cotangents(s, ldexp(1, 90 * sign));
            check_sample(s);
        }
        model_free(m);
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
        cmocka_unit_test(half_turns_keep_the_gradients_of_tiny_and_huge_cotangents),
        cmocka_unit_test(a_global_phase_has_no_gradient_however_steep_its_angle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
