#include "support/stock.h"

#include "support/channel.h"
#include "support/expect.h"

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

model *stock_matrices(unsigned n_wires, unsigned n_pairs) {
    static const unsigned others[] = {3, 1, 4};
    rng r = {n_wires};
    model *m = stock_generic(n_wires, "matrices");
    for (unsigned i = 0; i < COUNT(others) + n_pairs; i++) {
        const unsigned n_targets = i < COUNT(others) ? others[i] : 2;
        const wire_list wires = stock_wires(&r, n_wires, n_wires);
        step s = {.inverse = rng_below(&r, 2), .n_controls = i % 3 == 0};
        for (unsigned t = 0; t < n_targets; t++)
            s.wires[t] = wires.at[t];
        s.controls[0] = (qs_control){wires.at[n_wires - 1], rng_below(&r, 2)};
        model_drawn_matrix(m, n_targets, i % 4 ? WEIGHT : INPUT, s);
        if (i % 5 == 2)
            model_step(m, (step){.gate = "cry", .wires = {0, 1}, .angles = {model_weight(m)}});
    }
    stock_probe(m, &r);
    return m;
}

const unsigned stock_widths[N_WIDTHS] = {1, 2, 3, 4, 5, 9, NARROW_WIRES, NARROW_WIRES + 1};

wire_list stock_wires(rng *r, unsigned n_wires, unsigned count) {
    wire_list wires = {.count = count};
    rng_permutation(r, wires.at, n_wires);
    return wires;
}

void stock_excite(model *m, rng *r, const textbook_excitation *gate, angle a, unsigned n_controls) {
    const wire_list wires = stock_wires(r, m->n_wires, m->n_wires);
    step s = {.excitation = gate, .angles = {a}, .inverse = rng_below(r, 2)};
    for (unsigned i = 0; i < wires.count; i++) {
        if (i < gate->n_targets)
            s.wires[i] = wires.at[i];
        else if (s.n_controls < n_controls)
            s.controls[s.n_controls++] = (qs_control){wires.at[i], rng_below(r, 2)};
        else if (gate->fermionic && rng_below(r, 3))
            s.z_wires.at[s.z_wires.count++] = wires.at[i];
    }
    model_step(m, s);
}

void stock_permute(model *m, rng *r) {
    static const char *const gates[] = {"x", "cx", "cx", "swap"};
    for (size_t i = 0; i < sizeof gates / sizeof *gates; i++) {
        const wire_list wires = stock_wires(r, m->n_wires, 2);
        model_couple(m, gates[i], wires.at[0], wires.at[1]);
    }
}

model *stock_generic(unsigned n_wires, const char *name) {
    model *m = model_new(n_wires, "%s", name);
    model_rotate(m, "ry", model_input(m), 0);
    stock_scramble(m, &(rng){n_wires});
    model_rotate(m, "rx", model_weight(m), n_wires - 1);
    model_fixed(m, "x", n_wires / 2);
    for (unsigned wire = 1; wire < n_wires; wire += 2)
        model_couple(m, wire % 4 == 1 ? "cx" : "swap", wire, wire / 2);
    return m;
}

static void start_medley(model *m) {
    const angle first = model_parameter(m, INPUT, 0.5, 1),
                second = model_parameter(m, INPUT, -1, 1);
    model_amplitudes(m, (angle[]){first, second}, NULL, 2, wire_range(m->n_wires - 1, 1));
    if (m->n_wires > 1)
        model_basis_state(m, (angle[]){model_bit(m, INPUT)}, wire_range(0, 1));
    if (m->n_wires > 3) {
        const angle w = model_parameter(m, WEIGHT, 0.5, 1), half = model_constant(m, 0.5);
        model_amplitudes(m, (angle[]){w, half, second}, (angle[]){half, first, w}, 3,
                         (wire_list){{2, 1}, 2});
    }
}

model *stock_medley(unsigned n_wires, ending outputs) {
    model *m = model_new(n_wires, "a medley");
    rng r = {n_wires};
    start_medley(m);
    const angle w = model_weight(m);
    model_rotate(m, "rx", w, 0);
    stock_scramble(m, &r);
    const unitary u = unitary_random(&r, n_wires < 3 ? n_wires : 3, DENSE);
    const wire_list wires = stock_wires(&r, n_wires, u.n_wires);
    model_unitary(m, &u, (step){.wires = {wires.at[0], wires.at[1], wires.at[2]}});
    model_rotate(m, "p", model_weight(m), n_wires - 1);
    model_step(m, (step){.gate = "gphase", .angles = {w}});
    model_rotate(m, "ry", w, n_wires - 1);

    if (outputs == THE_STATE)
        model_state(m);
    if (outputs == MIXED_OUTPUTS) {
        model_probs(m, stock_wires(&r, n_wires, n_wires < 2 ? 1 : 2));
        model_output(m, 0.5, single('Y', n_wires - 1).text);
        model_plus(m, -0.5, "X0");
        model_probs(m, wire_range(n_wires - 1, 1));
    }
    return m;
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

model *stock_reuploading(unsigned n_wires, unsigned n_layers) {
    model *m = model_new(n_wires, "%u layers of re-uploading", n_layers);
    rng r = {n_wires};
    angle sources[5];
    for (size_t i = 0; i < COUNT(sources); i++)
        sources[i] = i < 3 ? model_input(m) : model_weight(m);
    for (unsigned layer = 0; layer < n_layers; layer++) {
        for (unsigned wire = 0; layer && wire < n_wires; wire++)
            model_couple(m, "cz", wire, (wire + 1) % n_wires);
        for (unsigned i = 0; i < 2 * n_wires; i++) {
            const angle source = sources[i % 2 ? 3 + rng_below(&r, 2) : (i / 2 + layer) % 3];
            const angle scale = model_constant(m, rng_between(&r, 0.5, 1));
            model_rotate(m, i % 2 ? "rx" : "ry", model_binary(m, QS_MULTIPLY, source, scale),
                         i / 2);
        }
    }
    return m;
}

model *stock_noisy_entrance(unsigned kind) {
    model *m = model_new(5, "entrance %u", kind);
    const angle x = model_input(m), w = model_weight(m), p = model_constant(m, 0.3);
    rng r = {kind};
    if (kind == 0)
        model_amplitudes(m, (angle[]){x, p, model_input(m)}, NULL, 3, wire_range(1, 2));
    for (unsigned q = 0; kind && q < m->n_wires; q++) {
        model_rotate(m, q % 2 ? "ry" : "rx", x, q);
        model_noise(m, "amplitude_damping", p, q);
        if (q > 2)
            model_rotate(m, "rz", x, q);
    }
    for (unsigned q = 0; kind == 1 && q < 3; q++) {
        model_couple(m, "cx", q, q + 2);
        model_rotate(m, "rx", w, q);
        model_reset(m, q + 1);
        model_step(m, (step){.gate = "rzz", .wires = {q, 4}, .angles = {x}});
    }
    for (unsigned q = 0; q < 2 * m->n_wires; q++) {
        model_rotate(m, "ry", w, q % 5);
        model_couple(m, "cx", q % 5, (q + 2) % 5);
        model_noise(m, "depolarizing", p, q % 5);
    }
    stock_probe(m, &r);
    model_probs(m, wire_range(1, 2));
    return m;
}

model *stock_laborious(void) {
    enum { WIRES = 8, LAYERS = 60 };
    model *m = model_new(WIRES, "a laborious circuit");
    rng r = {1};
    const angle input = model_input(m);
    model_rotate(m, "ry", model_weight(m), 1);
    for (unsigned layer = 0; layer < LAYERS; layer++) {
        turn_every_wire(m, &r);
        /* Without this, all layers would be one matrix for all rows. */
        model_rotate(m, "rx", input, layer % WIRES);
        for (unsigned wire = 0; wire < WIRES; wire++)
            model_couple(m, "cx", wire, (wire + 1) % WIRES);
    }
    model_output(m, 1, "Z0");
    return m;
}

model *stock_noisy_layers(unsigned n_wires, unsigned n_layers, node_kind kind, double strength) {
    model *m = model_new(n_wires, "%u layers with noise of %g", n_layers, strength);
    const angle x[] = {model_input(m), model_input(m)}, w[] = {model_weight(m), model_weight(m)};
    /* The outputs change too quickly with the strength itself for a finite difference. */
    const angle p =
        model_binary(m, QS_DIVIDE, model_parameter(m, kind, 64 * strength, 64 * strength),
                     model_constant(m, 64));
    rng r = {n_layers};
    for (unsigned q = 0; q < n_wires; q++)
        model_rotate(m, q % 3 ? "rx" : "ry", x[q % 2], q);
    for (unsigned layer = 0; layer < n_layers; layer++) {
        for (unsigned q = 0; q < n_wires; q++) {
            for (unsigned k = 0; k < 2; k++)
                model_rotate(m, k ? "ry" : "rz",
                             model_binary(m, QS_MULTIPLY, w[(k + q) % 2],
                                          model_constant(m, rng_between(&r, -1, 1))),
                             q);
            model_noise(m, "amplitude_damping", p, q);
        }
        for (unsigned q = 0; q < n_wires; q++) {
            model_couple(m, "cx", q, (q + 1) % n_wires);
            model_noise(m, "depolarizing", p, q);
            model_noise(m, "depolarizing", p, (q + 1) % n_wires);
        }
    }
    model_output(m, 1, "Z0");
    model_output(m, 1, "X1");
    model_plus(m, -0.5, "Y0 Z1");
    return m;
}
