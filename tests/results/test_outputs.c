/* Pauli strings and their weighted sums as outputs. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"

static void check_outputs(model *m) {
    check_everywhere(m, (shape){.rows = 19, .period = 3});
}

TEST(every_string_on_four_wires) {
    model *m = stock_generic(4, "all 256 strings");
    for (unsigned code = 0; code < 256; code++) {
        pauli_string string = {""};
        for (unsigned wire = 0; wire < 4; wire++)
            pauli_append(&string, "IXYZ"[code >> 2 * wire & 3], wire);
        model_output(m, 1, string.text);
    }
    check_outputs(m);
}

TEST(a_lone_string_across_every_wire) {
    for (unsigned n_wires = 1; n_wires <= NARROW_WIRES; n_wires++) {
        for (const char *letter = "XYZ"; *letter; letter++) {
            model *m = stock_generic(n_wires, "one letter on every wire");
            pauli_string string = {""};
            for (unsigned wire = 0; wire < n_wires; wire++)
                pauli_append(&string, *letter, wire);
            model_output(m, 1, string.text);
            check_outputs(m);
        }
    }
}

TEST(many_outputs) {
    static const char *const alphabets[] = {"Z", "XYZ"};
    static const unsigned widths[] = {1, 3, 6, 9, 12};
    for (size_t i = 0; i < COUNT(widths) * COUNT(alphabets); i++) {
        model *m = stock_generic(widths[i / 2], "67 outputs");
        rng r = {i};
        while (m->n_outputs < 67) {
            const pauli_string string = stock_paulis(&r, m->n_wires, alphabets[i % 2]);
            model_output(m, 1, string.text);
        }
        check_outputs(m);
    }
}

TEST(sums_of_many_terms) {
    for (unsigned n_wires = 2; n_wires <= 10; n_wires += 4) {
        model *m = stock_generic(n_wires, "three sums of 100 terms");
        rng r = {n_wires};
        for (int i = 0; i < 300; i++) {
            const pauli_string string = stock_paulis(&r, n_wires, "IIXYZZ");
            (i % 100 ? model_plus : model_output)(m, rng_between(&r, -0.2, 0.2), string.text);
        }
        check_outputs(m);
    }
}

/* The widest takes many passes when tiles are forced small. */
TEST(a_hamiltonian_of_thousands_of_terms) {
    for (unsigned n_wires = 3; n_wires <= 8; n_wires += 5) {
        model *m = stock_generic(n_wires, "a sum of 3000 terms");
        rng r = {n_wires};
        model_output(m, 1, "Z0");
        for (int i = 0; i < 3000; i++) {
            const pauli_string string = stock_paulis(&r, n_wires, i % 3 ? "XYZ" : "Z");
            (i ? model_plus : model_output)(m, rng_between(&r, -0.05, 0.05), string.text);
        }
        check_every_mode(m, (shape){.rows = 3, .period = 1});
    }
}

TEST(identity_terms_add_a_constant) {
    model *m = stock_generic(3, "identity terms");
    model_output(m, 1, "I");
    model_output(m, -2.5, "I2");
    model_output(m, 0.5, "Z0 Z1");
    model_plus(m, -1, "I");
    model_output(m, 0.25, "I0 I1");
    model_plus(m, 0.75, "I0 Y1");
    model_plus(m, 0.5, "I");
    check_outputs(m);

    m = stock_generic(3, "the identity alone");
    model_output(m, 1, "I");
    check_outputs(m);
}

TEST(terms_repeat_cancel_and_vanish) {
    model *m = stock_generic(3, "repeated terms");
    model_output(m, 0.5, "X0 Y2");
    model_plus(m, 0.25, "Y2 X0");
    model_output(m, 1, "X0 Y2");
    model_output(m, 1, "X0 Y2");
    model_output(m, 0.5, "Z1");
    model_plus(m, -0.5, "Z1");
    model_output(m, 0, "X1");
    model_output(m, 1, "Z1");
    check_outputs(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_string_on_four_wires),
        cmocka_unit_test(a_lone_string_across_every_wire),
        cmocka_unit_test(many_outputs),
        cmocka_unit_test(sums_of_many_terms),
        cmocka_unit_test(a_hamiltonian_of_thousands_of_terms),
        cmocka_unit_test(identity_terms_add_a_constant),
        cmocka_unit_test(terms_repeat_cancel_and_vanish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
