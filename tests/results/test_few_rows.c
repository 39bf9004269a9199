/* Calls of one row or a few. The CPU runs those with a row's amplitudes in its SIMD lanes, where it
 * otherwise has a row in each lane. Where it changes over depends on the width, the circuit, the
 * precision and the instruction set, so each case goes through several numbers of rows on one
 * simulator. tests/cpu/test_plans.c shows that the CPU does change over. */
#include "support/check.h"
#include "support/expect.h"
#include "support/shots.h"
#include "support/stock.h"
#include "support/target.h"

enum { LEAST_WIRES = 4, N_SHOTS = 40 };

/* The second is more than a vector of rows, so the simulator goes from one plan to the other and
 * back. */
static const size_t row_counts[] = {1, 19, 2, 5};

static void check_rows(qs_simulator *simulator, const sample *s, const char *where) {
    if (!s->model->n_outputs) {
        shots_check(simulator, s, seeded(s->outputs.rows), N_SHOTS, where);
        return;
    }
    check_call(simulator, s, NO_GRADS, where);
    check_call(simulator, s, BOTH_GRADS, where);
}

/* A model without outputs is checked by its shots. Frees the model. */
static void check_row_counts(model *m, bool per_row_weights) {
    for (qs_precision precision = QS_FLOAT64; precision <= QS_FLOAT32; precision++) {
        sample *samples[COUNT(row_counts)];
        for (size_t i = 0; i < COUNT(samples); i++)
            samples[i] = (m->n_outputs ? sample_new : sample_unanswered)(
                m, (shape){row_counts[i], 2, per_row_weights}, precision);
        FOR_EACH_TARGET(t) {
            if (!target_takes(t, precision))
                continue;
            qs_simulator *simulator = simulator_on(t, m);
            for (size_t i = 0; i < (t->isa ? COUNT(samples) : 1); i++)
                check_rows(simulator, samples[i], t->name);
            qs_simulator_destroy(simulator);
        }
        for (size_t i = 0; i < COUNT(samples); i++)
            sample_free(samples[i]);
    }
    model_free(m);
}

TEST(embeddings_with_readouts_states_and_shots_at_every_width) {
    for (unsigned n_wires = LEAST_WIRES; n_wires <= NARROW_WIRES; n_wires++)
        for (ending outputs = NO_OUTPUTS; outputs <= THE_STATE; outputs++)
            check_row_counts(stock_medley(n_wires, outputs), (n_wires + outputs) % 2);
}

/* Appends a gate on a random wire, under `n_controls` controls of random values. */
static void add_controlled(model *m, rng *r, const char *gate, angle a, unsigned n_controls) {
    const wire_list wires = stock_wires(r, m->n_wires, 1 + n_controls);
    step s = {.gate = gate, .wires = {wires.at[0]}, .angles = {a, a, a}, .n_controls = n_controls};
    for (unsigned c = 0; c < n_controls; c++)
        s.controls[c] = (qs_control){wires.at[1 + c], rng_below(r, 2)};
    model_step(m, s);
}

/* At first each control is a bit of the index, which may choose a lane, a vector or a tile. The
 * CNOTs then turn the controls into parities of several bits. */
static model *controlled_gates(unsigned n_wires) {
    static const char *const gates[] = {"rx", "ry", "rz", "p", "u3"};
    static const unsigned control_counts[] = {1, 3, 2, QS_MAX_WIRES};
    model *m = model_new(n_wires, "controlled gates");
    rng r = {n_wires};
    const angle angles[] = {model_input(m), model_weight(m), model_constant(m, 2.1)};
    for (unsigned wire = 0; wire < n_wires; wire++)
        model_rotate(m, "ry", model_constant(m, rng_between(&r, 1, 2)), wire);
    for (size_t i = 0; i < 2 * COUNT(gates) * COUNT(control_counts); i++) {
        const unsigned wanted = control_counts[i % COUNT(control_counts)];
        add_controlled(m, &r, gates[i % COUNT(gates)], angles[i % COUNT(angles)],
                       wanted < n_wires ? wanted : n_wires - 1);
        const wire_list pair = stock_wires(&r, n_wires, 2);
        if (i >= COUNT(gates) * COUNT(control_counts))
            model_couple(m, "cx", pair.at[0], pair.at[1]);
    }
    stock_probe(m, &r);
    return m;
}

TEST(gates_under_conditions_at_every_width) {
    for (unsigned n_wires = LEAST_WIRES; n_wires <= NARROW_WIRES; n_wires++)
        check_row_counts(controlled_gates(n_wires), n_wires % 2);
}

/* Each output has many terms on each of a few X masks, with all kinds of Z mask. */
static void add_terms_on_few_masks(model *m, rng *r) {
    enum { MASKS = 3, TERMS = 12 };
    unsigned x_masks[MASKS] = {1, 1U << (m->n_wires - 1), 0};
    x_masks[2] = x_masks[0] | x_masks[1] | (unsigned)rng_below(r, 1U << m->n_wires);
    for (unsigned t = 0; t < 2 * MASKS * TERMS; t++) {
        pauli_string string = {""};
        for (unsigned wire = 0; wire < m->n_wires; wire++) {
            const char letter = (x_masks[t % MASKS] >> wire & 1 ? "XY" : "IZ")[rng_below(r, 2)];
            if (letter != 'I')
                pauli_append(&string, letter, wire);
        }
        (t % (MASKS * TERMS) ? model_plus : model_output)(m, rng_between(r, -1, 1), string.text);
    }
}

TEST(pauli_rotations_and_terms_that_share_x_masks_at_every_width) {
    for (unsigned n_wires = LEAST_WIRES; n_wires <= NARROW_WIRES; n_wires++) {
        model *m = stock_generic(n_wires, "Pauli rotations");
        rng r = {n_wires};
        const angle angles[] = {model_input(m), model_weight(m)};
        for (size_t i = 0; i < 12; i++)
            model_step(
                m, (step){.paulis = stock_paulis(&r, n_wires, "XYZ"), .angles = {angles[i % 2]}});
        add_terms_on_few_masks(m, &r);
        check_row_counts(m, n_wires % 2 == 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(embeddings_with_readouts_states_and_shots_at_every_width),
        cmocka_unit_test(gates_under_conditions_at_every_width),
        cmocka_unit_test(pauli_rotations_and_terms_that_share_x_masks_at_every_width),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
