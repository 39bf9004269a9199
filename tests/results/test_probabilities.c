/* Probabilities as outputs. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"

#include <math.h>

static void check_outputs(model *m, bool per_row_weights) {
    const bool wide = m->n_wires > 8;
    check_every_mode(m, (shape){wide ? 2 : 19, m->n_wires > 9 ? 1 : 2, per_row_weights});
}

TEST(any_number_of_wires_in_any_order) {
    rng r = {1};
    for (size_t i = 0; i < N_WIDTHS; i++) {
        const unsigned stride = stock_widths[i] > 9 ? 3 : 1;
        for (unsigned count = 1 + i % stride; count <= stock_widths[i]; count += stride) {
            model *m = stock_generic(stock_widths[i], "one list of wires");
            model_probs(m, stock_wires(&r, m->n_wires, count));
            check_outputs(m, count % 2);
        }
    }
}

TEST(all_wires_in_order_and_reversed) {
    for (size_t i = 0; i <= N_WIDTHS; i++) {
        model *m = stock_generic(i < N_WIDTHS ? stock_widths[i] : 14, "all wires, both ways");
        wire_list wires = wire_range(0, m->n_wires);
        model_probs(m, wires);
        for (unsigned k = 0; k < wires.count; k++)
            wires.at[k] = wires.count - 1 - k;
        model_probs(m, wires);
        check_outputs(m, i % 2);
    }
}

TEST(every_list_of_up_to_three_wires) {
    model *m = stock_generic(4, "all short lists");
    for (unsigned code = 0; code < 64; code++) {
        const unsigned a = code & 3, b = code >> 2 & 3, c = code >> 4;
        /* A wire that comes again ends the list. */
        model_probs(m, (wire_list){{a, b, c}, 1 + (a != b) + (a != b && c != a && c != b)});
    }
    check_outputs(m, false);
}

TEST(lists_and_expectations_come_in_any_order) {
    rng r = {2};
    for (size_t i = 0; i < 2 * N_WIDTHS; i++) {
        model *m = stock_generic(stock_widths[i / 2], "probabilities among expectations");
        for (size_t k = 0; k < 7; k++) {
            const pauli_string string = stock_paulis(&r, m->n_wires, k % 3 ? "XYZ" : "Z");
            if (k == 0 ? i % 2 : rng_below(&r, 2))
                model_probs(m, stock_wires(&r, m->n_wires, 1 + rng_below(&r, m->n_wires)));
            else
                model_output(m, rng_between(&r, -1, 1), string.text);
        }
        check_outputs(m, i % 4 > 1);
    }
}

TEST(wires_without_gates_are_zero) {
    for (size_t i = 1; i < N_WIDTHS; i++) {
        model *m = model_new(stock_widths[i], "idle wires");
        model_rotate(m, "ry", model_input(m), 1);
        model_probs(m, wire_range(0, 1));
        model_probs(m, (wire_list){{m->n_wires - 1, 0}, 2});
        model_probs(m, wire_range(0, m->n_wires));
        check_outputs(m, false);
    }
}

/* No tolerance then reaches below zero, and an impossible outcome must be exactly 0. */
static void check_relative(model *m) {
    for (qs_precision precision = QS_FLOAT64; precision <= QS_FLOAT32; precision++) {
        sample *s = sample_new(m, (shape){.rows = 2}, precision);
        for (size_t i = 0; i < s->outputs.rows * s->outputs.columns; i++)
            s->outputs.tolerance[i] *= s->outputs.at[i];
        check_sample(s);
    }
    model_free(m);
}

/* A probability that is worked out from expectations, or as 1 less the rest, fails here. */
TEST(tiny_probabilities_keep_their_digits) {
    for (size_t i = 1; i < N_WIDTHS; i++) {
        model *m = model_new(stock_widths[i], "probabilities down to 1e-28");
        const unsigned last = m->n_wires - 1;
        model_rotate(m, "ry", model_parameter(m, INPUT, 1e-5, 2e-5), 0);
        model_rotate(m, "rx", model_parameter(m, WEIGHT, 1e-7, 2e-7), last);
        for (unsigned wire = 2; wire < last; wire++)
            model_fixed(m, "h", wire);
        model_couple(m, "cx", 0, 1);
        model_probs(m, wire_range(0, 1));
        model_probs(m, (wire_list){{last, 0}, 2});
        model_probs(m, wire_range(0, m->n_wires));
        check_relative(m);
    }
}

/* All outcomes but one cancel, and rounding leaves a little of each. */
TEST(probabilities_that_cancel_are_not_negative) {
    for (size_t i = 0; i < N_WIDTHS; i++) {
        model *m = stock_generic(stock_widths[i], "a circuit and its inverse");
        for (size_t k = m->n_steps; k-- > 0;) {
            step undoing = m->steps[k];
            undoing.inverse = true;
            model_step(m, undoing);
        }
        model_probs(m, wire_range(m->n_wires - 1, 1));
        model_probs(m, wire_range(0, m->n_wires));
        for (qs_precision precision = QS_FLOAT64; precision <= QS_FLOAT32; precision++) {
            sample *s = sample_new(m, (shape){.rows = 2, .period = 1}, precision);
            /* What is allowed becomes the range from 0 to the square of an amplitude's error. */
            const table *t = &s->outputs;
            for (size_t k = 0; k < t->rows * t->columns; k++)
                if (t->at[k] < 0.5)
                    t->at[k] = t->tolerance[k] = pow(t->tolerance[k], 2);
            check_sample(s);
        }
        model_free(m);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_wires_in_any_order),
        cmocka_unit_test(all_wires_in_order_and_reversed),
        cmocka_unit_test(every_list_of_up_to_three_wires),
        cmocka_unit_test(lists_and_expectations_come_in_any_order),
        cmocka_unit_test(wires_without_gates_are_zero),
        cmocka_unit_test(tiny_probabilities_keep_their_digits),
        cmocka_unit_test(probabilities_that_cancel_are_not_negative),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
