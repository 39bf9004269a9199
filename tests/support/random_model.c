#include "support/random_model.h"

#include "support/expect.h"
#include "support/random_noise.h"
#include "support/stock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct generator {
    const flavour *flavour;
    model *m;
    rng r;
    size_t n_parameters; /* the model's first nodes */
    /* The busy wires, in the order in which the next gate takes them: its controls, then its own.
     */
    unsigned wires[NARROW_WIRES], n_wires;
    qs_control controls[QS_MAX_WIRES];
    unsigned n_controls;
} generator;

static bool chance(generator *g, unsigned percent) {
    return rng_below(&g->r, 100) < percent;
}

static angle draw_constant(generator *g) {
    /* Multiples of pi / 2 give matrices with zeros, which invite special cases. */
    const double quarters = (double)rng_below(&g->r, 9) - 4;
    return model_constant(g->m, chance(g, 25) ? quarters * M_PI_2 : rng_between(&g->r, -7, 7));
}

static angle draw_angle(generator *g) {
    const angle a = rng_below(&g->r, g->n_parameters);
    if (g->flavour->deep || chance(g, 45))
        return a;
    if (chance(g, 55))
        return draw_constant(g);
    const angle b = rng_below(&g->r, g->n_parameters);
    switch (rng_below(&g->r, 3)) {
    case 0:
        return model_binary(g->m, QS_MULTIPLY, a, model_constant(g->m, rng_between(&g->r, -2, 2)));
    case 1:
        return model_binary(g->m, QS_SUBTRACT, a, b);
    default:
        return model_binary(g->m, QS_MULTIPLY, model_unary(g->m, QS_SIN, a), b);
    }
}

static const char *draw_word(generator *g) {
    const char *const *words = g->flavour->gates;
    if (!words)
        return chance(g, 8) ? "[XYZ]" : textbook_gates[rng_below(&g->r, TEXTBOOK_N_GATES)].name;
    size_t count = 0;
    while (words[count])
        count++;
    return words[rng_below(&g->r, count)];
}

static void draw_place(generator *g) {
    const flavour *f = g->flavour;
    unsigned order[NARROW_WIRES], before[NARROW_WIRES];
    rng_permutation(&g->r, order, g->n_wires);
    memcpy(before, g->wires, sizeof before);
    for (unsigned i = 0; i < g->n_wires; i++)
        g->wires[i] = before[order[i]];

    const unsigned most = f->max_controls < g->n_wires ? f->max_controls : g->n_wires - 1;
    g->n_controls = most && chance(g, f->control_percent) ? 1 + rng_below(&g->r, most) : 0;
    for (unsigned i = 0; i < g->n_controls; i++)
        g->controls[i] = (qs_control){g->wires[i], rng_below(&g->r, 2)};
}

/* An excitation, or a matrix whose entries are those of RZ(t) times a constant unitary. */
static void try_rare_gate(generator *g, step s, const unsigned *wires, unsigned n_left) {
    model *m = g->m;
    const angle t = draw_angle(g);
    if (chance(g, 50)) {
        const textbook_excitation *gate =
            &textbook_excitations[rng_below(&g->r, TEXTBOOK_N_EXCITATIONS)];
        if (gate->n_targets <= m->n_wires && g->n_wires == m->n_wires)
            stock_excite(m, &g->r, gate, t, s.n_controls);
        return;
    }
    const unsigned n_wires = 1 + rng_below(&g->r, n_left < 3 ? n_left : 3), size = 1U << n_wires;
    const unitary u = unitary_random(&g->r, n_wires, DENSE);
    memcpy(s.wires, wires, n_wires * sizeof *wires);
    angle_matrix *added = model_matrix(m, n_wires, true, s);
    for (unsigned e = 0; e < size * size; e++) {
        const double complex entry = u.at[e / size][e % size];
        const angle phase =
            model_binary(m, e / size % 2 ? QS_ADD : QS_SUBTRACT, model_constant(m, carg(entry)), t);
        for (unsigned part = 0; part < 2; part++)
            added->entries[part * size * size + e] =
                model_binary(m, QS_MULTIPLY, model_constant(m, cabs(entry)),
                             model_unary(m, part ? QS_SIN : QS_COS, phase));
    }
}

/* Adds nothing if the gate that it draws needs more wires than are left. */
static void try_gate(generator *g) {
    if (!chance(g, g->flavour->repeat_percent))
        draw_place(g);
    const unsigned *wires = g->wires + g->n_controls, n_left = g->n_wires - g->n_controls;
    step s = {.n_controls = g->n_controls, .inverse = chance(g, 25)};
    memcpy(s.controls, g->controls, sizeof s.controls);

    if (g->flavour->channel_percent && chance(g, g->flavour->channel_percent)) {
        random_channel(g->m, &g->r, g->wires, g->n_wires, rng_below(&g->r, g->n_parameters));
        return;
    }
    if (g->flavour->rare_percent && chance(g, g->flavour->rare_percent)) {
        try_rare_gate(g, s, wires, n_left);
        return;
    }
    if (g->flavour->unitary_percent && chance(g, g->flavour->unitary_percent)) {
        const unsigned most = n_left < UNITARY_WIRES ? n_left : UNITARY_WIRES;
        const unsigned size = 1 + rng_below(&g->r, most);
        const unitary u = unitary_random(&g->r, size, rng_below(&g->r, N_UNITARY_KINDS));
        memcpy(s.wires, wires, size * sizeof *wires);
        model_unitary(g->m, &u, s);
        return;
    }

    const char *word = draw_word(g);
    unsigned n_angles = 1;
    if (word[0] == '[') {
        for (unsigned i = rng_below(&g->r, n_left); i < n_left; i++)
            pauli_append(&s.paulis, word[1 + rng_below(&g->r, strlen(word) - 2)], wires[i]);
    } else {
        const textbook_gate *gate = textbook_find(word);
        if (textbook_n_wires(gate) > n_left)
            return;
        s.gate = word;
        memcpy(s.wires, wires, textbook_n_wires(gate) * sizeof *wires);
        n_angles = gate->n_angles;
    }
    for (unsigned i = 0; i < n_angles; i++)
        s.angles[i] = draw_angle(g);
    model_step(g->m, s);
}

static void add_gates(generator *g, size_t count) {
    const size_t n_steps = g->m->n_steps + count;
    while (g->m->n_steps < n_steps)
        try_gate(g);
}

static void add_amplitudes(generator *g, wire_list wires) {
    const size_t size = (size_t)1 << wires.count;
    const size_t count = chance(g, 50) ? size : 1 + rng_below(&g->r, size);
    angle *values = allocate(2 * count, sizeof *values);
    for (size_t i = 0; i < 2 * count; i++)
        values[i] = draw_angle(g);
    /* Finite differences fail where the norm is near zero. */
    values[rng_below(&g->r, count)] = model_constant(g->m, rng_between(&g->r, 2, 3));
    model_amplitudes(g->m, values, chance(g, 50) ? values + count : NULL, count, wires);
    free(values);
}

static void add_bits(generator *g, wire_list wires) {
    angle bits[NARROW_WIRES];
    for (unsigned i = 0; i < wires.count; i++)
        bits[i] = i < 2 && chance(g, 70) ? model_bit(g->m, INPUT)
                                         : model_constant(g->m, rng_below(&g->r, 2));
    model_basis_state(g->m, bits, wires);
}

/* The busy wires grow in groups, each with its start, and with a few gates in between. */
static void add_starts(generator *g) {
    const unsigned n_wires = g->n_wires;
    for (g->n_wires = rng_below(&g->r, n_wires) / 2; g->n_wires < n_wires;) {
        if (g->n_wires)
            add_gates(g, rng_below(&g->r, 5));
        wire_list wires = {.count = 1 + rng_below(&g->r, n_wires - g->n_wires)};
        memcpy(wires.at, g->wires + g->n_wires, wires.count * sizeof *wires.at);
        if (g->flavour->channel_percent && wires.count <= 3 && chance(g, 40))
            random_mixed_state(g->m, &g->r, wires, rng_below(&g->r, g->n_parameters));
        else
            (chance(g, 65) ? add_amplitudes : add_bits)(g, wires);
        g->n_wires += wires.count;
    }
}

static void add_lists_and_strings(generator *g) {
    model *m = g->m;
    for (int i = 0; i < 5; i++) {
        if (i == 2 || chance(g, 40)) {
            model_probs(m, stock_wires(&g->r, m->n_wires, 1 + rng_below(&g->r, m->n_wires)));
        } else {
            const pauli_string string = stock_paulis(&g->r, m->n_wires, "XYZZ");
            model_output(m, 1, string.text);
        }
    }
}

/* The oracle's time grows with the parameters times the amplitudes. */
static void declare_parameters(generator *g) {
    const unsigned n_wires = g->m->n_wires;
    const unsigned deep_count = n_wires <= 5 ? 150 : n_wires <= 8 ? 30 : 10;
    g->n_parameters = g->flavour->deep ? deep_count : n_wires <= 8 ? 12 : 5;
    if (g->flavour->channel_percent || g->flavour->outputs == A_DENSITY_MATRIX)
        g->n_parameters = n_wires <= 3 ? 6 : n_wires <= 5 ? 3 : 2;
    for (size_t i = 0; i < g->n_parameters; i++)
        (i % 3 == 0 ? model_input : model_weight)(g->m);
}

model *random_model(const flavour *f, size_t number, unsigned n_wires, unsigned seed) {
    generator g = {.flavour = f,
                   .m = model_new(n_wires, "%s, %u wires, seed %u", f->name, n_wires, seed),
                   .r = {(uint64_t)number << 32 | n_wires << 16 | seed},
                   .n_wires = f->idle_wires ? (n_wires + 1) / 2 : n_wires};
    rng_permutation(&g.r, g.wires, n_wires);
    declare_parameters(&g);
    if (!f->from_zero)
        stock_scramble(g.m, &g.r);
    if (f->starts)
        add_starts(&g);
    add_gates(&g, f->n_gates);
    if (f->outputs == WHOLE_STATE)
        model_state(g.m);
    else if (f->outputs == A_DENSITY_MATRIX)
        model_density_matrix(g.m, stock_wires(&g.r, n_wires, 1 + rng_below(&g.r, n_wires)));
    else if (f->outputs == LISTS_AND_STRINGS)
        add_lists_and_strings(&g);
    else
        stock_probe(g.m, &g.r);
    return g.m;
}
