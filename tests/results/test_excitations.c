/* Single and double excitations, fermionic or not, against the oracle. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"

#include <math.h>

/* The state shows the global phase, and what the gate does to every basis state. */
TEST(each_excitation_has_its_matrix) {
    static const node_kind kinds[] = {CONSTANT, INPUT, WEIGHT};
    rng r = {1};
    for (unsigned i = 0; i < TEXTBOOK_N_EXCITATIONS; i++) {
        const textbook_excitation *gate = &textbook_excitations[i];
        for (unsigned k = 0; k < 6; k++) {
            model *m = model_new(gate->n_targets + k / 2, "%s, case %u", gate->name, k);
            /* The angle goes past 2 pi, where a rotation changes its sign. */
            const double low = rng_between(&r, -4 * M_PI, 3 * M_PI);
            stock_scramble(m, &r);
            stock_excite(m, &r, gate, model_parameter(m, kinds[k % 3], low, low + M_PI), k % 2);
            model_state(m);
            check_everywhere(m, (shape){.rows = 2});
        }
    }
}

/* Excitations of all kinds, with gates between them that change the wire map or fuse. There are few
 * parameters, since the oracle runs six times for each. */
static model *ansatz(unsigned n_wires, bool permuted) {
    rng r = {n_wires};
    model *m = model_new(n_wires, "excitations%s", permuted ? " among permutations" : "");
    const angle angles[] = {model_input(m), model_weight(m), model_constant(m, 0.9),
                            model_weight(m)};
    stock_scramble(m, &r);
    for (unsigned i = 0; i < 24; i++) {
        const textbook_excitation *gate = &textbook_excitations[i % TEXTBOOK_N_EXCITATIONS];
        if (gate->n_targets > n_wires)
            continue;
        if (permuted)
            stock_permute(m, &r);
        stock_excite(m, &r, gate, angles[rng_below(&r, COUNT(angles))], i % 3 ? 0 : 1 + i % 2);
        if (i % 5 == 0) {
            step again = m->steps[m->n_steps - 1];
            again.angles[0] = angles[rng_below(&r, COUNT(angles))];
            model_step(m, again);
        }
    }
    stock_probe(m, &r);
    return m;
}

TEST(circuits_of_excitations_at_every_width) {
    static const unsigned widths[] = {2, 3, 4, 5, 6, 9, NARROW_WIRES, NARROW_WIRES + 1};
    for (size_t i = 0; i < COUNT(widths); i++) {
        check_everywhere(ansatz(widths[i], false), (shape){.rows = 5, .period = 1});
        check_every_mode(ansatz(widths[i], true),
                         (shape){.rows = 19, .period = 2, .per_row_weights = i % 2});
    }
}

/* Wire 2 reaches the output only through the sign that it gives the excitation. */
TEST(the_z_string_is_in_the_light_cone) {
    model *m = model_new(4, "a Z string");
    model_rotate(m, "ry", model_weight(m), 2);
    model_rotate(m, "ry", model_constant(m, 1.1), 0);
    model_rotate(m, "ry", model_constant(m, 0.7), 1);
    model_step(m, (step){.excitation = &textbook_excitations[2],
                         .wires = {0, 1},
                         .z_wires = {{3, 2}, 2},
                         .angles = {model_input(m)}});
    model_output(m, 1, "Z0");
    check_every_mode(m, (shape){.rows = 3});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_excitation_has_its_matrix),
        cmocka_unit_test(circuits_of_excitations_at_every_width),
        cmocka_unit_test(the_z_string_is_in_the_light_cone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
