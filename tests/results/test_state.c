/* The state as the output: its order, and the global phase that no other output shows. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/textbook.h"

#include <math.h>

static const node_kind kinds[] = {CONSTANT, INPUT, WEIGHT};

/* Past 2 pi, where a rotation changes its sign. */
static angle draw_angle(model *m, rng *r, size_t kind) {
    const double low = rng_between(r, -4 * M_PI, 3 * M_PI);
    return model_parameter(m, kinds[kind % COUNT(kinds)], low, low + M_PI);
}

/* On |0...0>, where a compiler may take a gate for a mere phase, and on a generic state. */
static void check_phase(step s, unsigned n_angles, rng *r) {
    enum { WIRES = 3 };
    const char *name = s.gate ? s.gate : s.paulis.text;
    for (unsigned i = 0; i < (n_angles ? 2 * COUNT(kinds) : 4); i++) {
        model *m = i % 2 ? stock_generic(WIRES, name) : model_new(WIRES, "%s on zero", name);
        rng_permutation(r, s.wires, WIRES);
        for (unsigned k = 0; k < n_angles; k++)
            s.angles[k] = draw_angle(m, r, i / 2 + k);
        s.inverse = i % 4 == 1 || i % 4 == 2;
        model_step(m, s);
        model_state(m);
        check_everywhere(m, (shape){.rows = 2, .per_row_weights = rng_below(r, 2)});
    }
}

TEST(every_gate_has_its_global_phase) {
    rng r = {1};
    for (size_t i = 0; i < TEXTBOOK_N_GATES; i++)
        check_phase((step){.gate = textbook_gates[i].name}, textbook_gates[i].n_angles, &r);
}

TEST(every_kind_of_pauli_rotation_has_its_global_phase) {
    static const pauli_string strings[] = {{"I"},     {"Z1"},    {"Y0"},
                                           {"Z2 Z0"}, {"Y2 Y1"}, {"X0 Y1 Z2"}};
    rng r = {2};
    for (size_t i = 0; i < COUNT(strings); i++)
        check_phase((step){.paulis = strings[i]}, 1, &r);
}

TEST(phases_add_up_at_every_width) {
    static const char *const gates[] = {"gphase", "p", "rz",  "u3", "sx",
                                        "y",      "t", "rzz", "cp", "cu"};
    rng r = {3};
    for (size_t i = 0; i <= N_WIDTHS; i++) {
        model *m = stock_generic(i < N_WIDTHS ? stock_widths[i] : 14, "gates with phases");
        const angle angles[] = {model_input(m), model_weight(m), model_constant(m, 7.5)};
        for (size_t k = 0; k < 2 * COUNT(gates); k++) {
            const wire_list wires = stock_wires(&r, m->n_wires, m->n_wires);
            step s = {
                .gate = gates[k / 2], .wires = {wires.at[0], wires.at[1]}, .inverse = k % 3 == 0};
            for (size_t a = 0; a < COUNT(s.angles); a++)
                s.angles[a] = angles[(k + a) % COUNT(angles)];
            if (textbook_n_wires(textbook_find(s.gate)) <= m->n_wires)
                model_step(m, s);
        }
        model_state(m);
        check_every_mode(m, (shape){m->n_wires > 8 ? 3 : 19, m->n_wires > 8 ? 1 : 2, i % 2});
    }
}

TEST(a_circuit_of_no_gates_or_of_a_phase_alone_has_a_state) {
    for (size_t i = 0; i < 2 * N_WIDTHS; i++) {
        model *m = model_new(stock_widths[i / 2], "at most a phase");
        if (i % 2)
            model_step(
                m, (step){.gate = "gphase",
                          .angles = {model_binary(m, QS_ADD, model_input(m), model_weight(m))}});
        model_state(m);
        check_every_mode(m, (shape){.rows = 3});
    }
}

TEST(a_large_phase_keeps_its_digits) {
    static const char *const gates[] = {"gphase", "p", "rz", "rzz"};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        model *m = stock_generic(2, "phases near a million");
        for (size_t k = 0; k < COUNT(gates); k++) {
            const angle large = model_parameter(m, kinds[i], 1e6, 1e6 + 100);
            model_step(m, (step){.gate = gates[k], .wires = {1, 0}, .angles = {large}});
            model_step(m, (step){.gate = gates[k], .wires = {1, 0}, .angles = {model_input(m)}});
        }
        model_state(m);
        check_everywhere(m, (shape){.rows = 5});
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_gate_has_its_global_phase),
        cmocka_unit_test(every_kind_of_pauli_rotation_has_its_global_phase),
        cmocka_unit_test(phases_add_up_at_every_width),
        cmocka_unit_test(a_circuit_of_no_gates_or_of_a_phase_alone_has_a_state),
        cmocka_unit_test(a_large_phase_keeps_its_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
