/* Constant matrices as gates. The state is the output, so a wrong global phase shows. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"

#include <string.h>

/* The matrix takes the first of the wires, and the controls the next, on 0 and 1 in turn. */
static void add_unitary(model *m, rng *r, const unitary *u, const wire_list *wires,
                        unsigned n_controls, bool inverse) {
    step s = {.inverse = inverse};
    memcpy(s.wires, wires->at, u->n_wires * sizeof *s.wires);
    const unsigned value = rng_below(r, 2);
    for (unsigned i = u->n_wires; i < m->n_wires && s.n_controls < n_controls; i++)
        s.controls[s.n_controls++] = (qs_control){wires->at[i], (value + i) % 2};
    model_unitary(m, u, s);
}

/* The generic state's gradients are right only if the backward sweep undoes the matrices. */
static void check_state(model *m, rng *r) {
    model_rotate(m, "ry", model_weight(m), rng_below(r, m->n_wires));
    model_state(m);
    const bool wide = m->n_wires > 8;
    check_every_mode(m, (shape){wide ? 2 : 19, wide ? 1 : 2, rng_below(r, 2)});
}

TEST(each_kind_and_size_under_each_modifier) {
    static const unsigned control_counts[] = {0, 1, 2, QS_MAX_WIRES};
    rng r = {1};
    for (size_t i = 0; i < N_WIDTHS * UNITARY_WIRES; i++) {
        const unsigned n_wires = stock_widths[i / UNITARY_WIRES];
        const unsigned size = 1 + i % UNITARY_WIRES;
        for (unitary_kind kind = DENSE; kind < N_UNITARY_KINDS && size <= n_wires; kind++) {
            /* A wide state is slow, so it meets one kind for each size. */
            if (n_wires > 9 && kind != i % N_UNITARY_KINDS)
                continue;
            model *m = stock_generic(n_wires, unitary_kind_name(kind));
            const unsigned first = rng_below(&r, 2);
            for (unsigned k = 0; k < COUNT(control_counts); k++) {
                const unitary u = unitary_random(&r, size, kind);
                const wire_list wires = stock_wires(&r, n_wires, n_wires);
                add_unitary(m, &r, &u, &wires, control_counts[k], (first + k) % 2);
            }
            check_state(m, &r);
        }
    }
}

TEST(every_order_of_four_wires) {
    rng r = {2};
    for (unsigned code = 0; code < 256; code++) {
        const wire_list wires = {{code & 3, code >> 2 & 3, code >> 4 & 3, code >> 6}, 4};
        unsigned taken = 0;
        for (unsigned i = 0; i < wires.count; i++)
            taken |= 1U << wires.at[i];
        if (taken != 15)
            continue;
        model *m = stock_generic(4, "matrices of each size in one order");
        for (unsigned size = 1; size <= UNITARY_WIRES; size++) {
            const unitary u = unitary_random(&r, size, DENSE);
            add_unitary(m, &r, &u, &wires, 0, false);
        }
        check_state(m, &r);
    }
}

TEST(a_matrix_acts_straight_on_zero) {
    rng r = {3};
    for (unsigned i = 0; i < UNITARY_WIRES * N_UNITARY_KINDS; i++) {
        const unitary u = unitary_random(&r, 1 + i / N_UNITARY_KINDS, i % N_UNITARY_KINDS);
        model *m = model_new(u.n_wires + i % 2, "a matrix first");
        const wire_list wires = stock_wires(&r, m->n_wires, m->n_wires);
        add_unitary(m, &r, &u, &wires, 1, i % 4 > 1);
        check_state(m, &r);
    }
}

/* Equal eigenvalues, zeros and tiny entries are where a decomposition divides by nothing. */
TEST(matrices_at_and_near_a_multiple_of_the_identity) {
    static const double complex phases[] = {1, -1, I, 0.6 - 0.8 * I};
    static const double nudges[] = {0, 1e-200, 1e-9, 1e-4};
    rng r = {4};
    for (unsigned i = 0; i < COUNT(phases) * COUNT(nudges); i++) {
        unitary u = {.n_wires = 1 + (i + i / 4) % 4};
        const unsigned last = (1U << u.n_wires) - 1;
        const double complex phase = phases[i % 4], nudge = nudges[i / 4];
        for (unsigned k = 0; k <= last; k++) {
            u.at[k][k] = phase * ccos(nudge);
            u.at[k][last - k] = phase * I * csin(nudge);
        }
        model *m = stock_generic(5, "nearly a phase");
        for (unsigned n_controls = 0; n_controls < 2; n_controls++) {
            const wire_list wires = stock_wires(&r, 5, 5);
            add_unitary(m, &r, &u, &wires, n_controls, false);
        }
        check_state(m, &r);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_and_size_under_each_modifier),
        cmocka_unit_test(every_order_of_four_wires),
        cmocka_unit_test(a_matrix_acts_straight_on_zero),
        cmocka_unit_test(matrices_at_and_near_a_multiple_of_the_identity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
