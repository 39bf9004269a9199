#include "support/random_noise.h"

#include "support/expect.h"

#include <string.h>

/* A strength from 0 to `most`. A constant one is often at either end. A parameter stays below
 * `most`, since damping has no derivative at 1. */
static angle draw_strength(model *m, rng *r, angle any, double most) {
    const unsigned choice = rng_below(r, 10);
    if (choice < 2)
        return model_constant(m, choice * most);
    if (choice < 6)
        return model_constant(m, rng_between(r, 0, choice == 2 ? most : 0.1 * most));
    const angle sine = model_unary(m, QS_SIN, any);
    return model_binary(m, QS_MULTIPLY, model_binary(m, QS_MULTIPLY, sine, sine),
                        model_constant(m, most * (choice == 6 ? 0.8 : 0.05)));
}

static angle times(model *m, angle a, double factor) {
    return model_binary(m, QS_MULTIPLY, a, model_constant(m, factor));
}

/* Applies one unitary with the probability cos(t)^2. Otherwise it measures the last wire, and
 * applies another unitary for each outcome. */
static void add_kraus(model *m, rng *r, wire_list wires, angle t) {
    channel *c = model_channel(m, "kraus", wires, 3);
    const size_t size = (size_t)1 << wires.count, n_entries = channel_n_entries(c);
    const unitary_kind kind = rng_below(r, N_UNITARY_KINDS);
    for (size_t k = 0, e = 0; k < c->count; k++) {
        const unitary u = unitary_random(r, wires.count, kind);
        const angle weight = model_unary(m, k ? QS_SIN : QS_COS, t);
        for (size_t i = 0; i < size * size; i++, e++) {
            const double complex entry = k && i % 2 == k % 2 ? 0 : u.at[i / size][i % size];
            c->entries[e] = times(m, weight, creal(entry));
            c->entries[n_entries + e] = times(m, weight, cimag(entry));
        }
    }
}

static void add_pauli_error(model *m, rng *r, wire_list wires, angle any) {
    channel *c = model_channel(m, "pauli_error", wires, 1 + rng_below(r, MOST_STRENGTHS));
    for (size_t i = 0; i < c->count; i++) {
        c->strengths[i] = draw_strength(m, r, any, 1 / (double)c->count);
        for (unsigned w = 0; w < wires.count; w++)
            pauli_append(&c->paulis[i], "IXYZ"[rng_below(r, 4)], wires.at[w]);
    }
}

static void add_thermal(model *m, rng *r, wire_list wire, angle any) {
    channel *c = model_channel(m, "thermal_relaxation", wire, 4);
    const double least[] = {0, 1, 0.5, 0}, range[] = {1, 1, 1.5, 1};
    for (size_t i = 0; i < c->count; i++)
        c->strengths[i] = model_binary(m, QS_ADD, draw_strength(m, r, any, range[i]),
                                       model_constant(m, least[i]));
}

void random_channel(model *m, rng *r, const unsigned *wires, unsigned n_wires, angle any) {
    static const struct {
        const char *name;
        size_t count;
        double most;
    } plain[] = {{"bit_flip", 1, 1},
                 {"phase_flip", 1, 1},
                 {"amplitude_damping", 1, 1},
                 {"phase_damping", 1, 1},
                 {"generalized_amplitude_damping", 2, 1},
                 {"reset", 0, 0},
                 {"reset_error", 2, 0.5},
                 {"readout_error", 2, 1}};
    const unsigned choice = rng_below(r, COUNT(plain) + 7), width = 1 + rng_below(r, 5) / 2;
    wire_list list = {.count = width < n_wires ? width : n_wires};
    memcpy(list.at, wires, list.count * sizeof *wires);
    if (choice < COUNT(plain)) {
        channel *c =
            model_channel(m, plain[choice].name, wire_range(*wires, 1), plain[choice].count);
        for (size_t i = 0; i < c->count; i++)
            c->strengths[i] = draw_strength(m, r, any, plain[choice].most);
    } else if (choice < COUNT(plain) + 2) {
        list.count = list.count > 2 && m->n_wires > 3 ? 2 : list.count; /* spares the oracle */
        const angle strength = draw_strength(m, r, any, 1);
        model_channel(m, "depolarizing", list, 1)->strengths[0] = strength;
    } else if (choice < COUNT(plain) + 4) {
        add_pauli_error(m, r, list, any);
    } else if (choice < COUNT(plain) + 6) {
        add_kraus(m, r, list, rng_below(r, 3) ? model_constant(m, rng_between(r, 0, 0.6)) : any);
    } else {
        add_thermal(m, r, wire_range(*wires, 1), any);
    }
}

void random_mixed_state(model *m, rng *r, wire_list wires, angle any) {
    channel *c = model_channel(m, "mixed_state", wires, 1);
    const size_t size = (size_t)1 << wires.count;
    const unitary a = unitary_random(r, wires.count, DENSE),
                  b = unitary_random(r, wires.count, DENSE);
    const angle share = draw_strength(m, r, any, 1);
    for (size_t e = 0; e < size * size; e++) {
        const double complex base = a.at[e / size][0] * conj(a.at[e % size][0]);
        const double complex change = b.at[e / size][0] * conj(b.at[e % size][0]) - base;
        c->entries[e] =
            model_binary(m, QS_ADD, times(m, share, creal(change)), model_constant(m, creal(base)));
        c->entries[size * size + e] =
            model_binary(m, QS_ADD, times(m, share, cimag(change)), model_constant(m, cimag(base)));
    }
}
