#include "support/stock.h"

#include <string.h>

static void turn_every_wire(model *m, rng *r) {
    for (unsigned wire = 0; wire < m->n_wires; wire++) {
        step s = {.gate = "u3", .wires = {wire}};
        for (unsigned i = 0; i < 3; i++)
            s.angles[i] = model_constant(m, rng_between(r, 0.4, 1.3));
        model_step(m, s);
    }
}

void stock_scramble(model *m, rng *r) {
    turn_every_wire(m, r);
    for (unsigned wire = 1; wire < m->n_wires; wire++) {
        const angle a = model_constant(m, rng_between(r, 1, 2));
        model_step(m, (step){.gate = "crx", .wires = {wire - 1, wire}, .angles = {a}});
    }
}

pauli_string stock_paulis(rng *r, unsigned n_wires, const char *letters) {
    unsigned wires[QS_MAX_WIRES];
    rng_permutation(r, wires, n_wires);
    pauli_string string = {""};
    for (unsigned i = rng_below(r, n_wires); i < n_wires; i++)
        pauli_append(&string, letters[rng_below(r, strlen(letters))], wires[i]);
    return string;
}

static pauli_string single(char letter, unsigned wire) {
    pauli_string string = {""};
    pauli_append(&string, letter, wire);
    return string;
}

void stock_probe(model *m, rng *r) {
    for (unsigned wire = 0; wire < m->n_wires; wire++) {
        model_output(m, rng_between(r, 0.3, 0.7), single('X', wire).text);
        model_plus(m, rng_between(r, -0.7, -0.3), single('Y', wire).text);
        model_plus(m, rng_between(r, 0.3, 0.7), single('Z', wire).text);
    }
    static const char *const alphabets[] = {"X", "Y", "Z", "XYZ", "XYZ"};
    for (size_t i = 0; i < sizeof alphabets / sizeof *alphabets; i++) {
        const pauli_string string = stock_paulis(r, m->n_wires, alphabets[i]);
        model_output(m, 1, string.text);
    }
}

model *stock_classifier(unsigned n_wires, unsigned n_layers) {
    model *m = model_new(n_wires, "a classifier of %u layers", n_layers);
    for (unsigned wire = 0; wire < n_wires; wire++) {
        model_rotate(m, "rx", model_input(m), wire);
        model_output(m, 1, single('Z', wire).text);
    }
    for (unsigned layer = 0; layer < n_layers; layer++) {
        for (unsigned wire = 0; wire < n_wires; wire++) {
            model_rotate(m, "rz", model_weight(m), wire);
            model_rotate(m, "ry", model_weight(m), wire);
        }
        for (unsigned wire = 0; n_wires > 1 && wire < n_wires; wire++)
            model_couple(m, "cx", wire, (wire + 1) % n_wires);
    }
    return m;
}

model *stock_laborious(void) {
    enum { WIRES = 8, LAYERS = 60 };
    model *m = model_new(WIRES, "a laborious circuit");
    rng r = {1};
    model_rotate(m, "rx", model_input(m), 0);
    model_rotate(m, "ry", model_weight(m), 1);
    for (unsigned layer = 0; layer < LAYERS; layer++) {
        turn_every_wire(m, &r);
        for (unsigned wire = 0; wire < WIRES; wire++)
            model_couple(m, "cx", wire, (wire + 1) % WIRES);
    }
    model_output(m, 1, "Z0");
    return m;
}
