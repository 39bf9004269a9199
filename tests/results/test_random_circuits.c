/* Seeded random circuits of every width. Each flavour leans on one thing that a compiler fuses,
 * merges or skips. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/textbook.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum outputs { A_PROBE, LISTS_AND_STRINGS, WHOLE_STATE } outputs;

typedef struct flavour {
    const char *name;
    /* What is drawn from: names of gates, or in brackets the letters of a Pauli rotation. NULL
     * means everything. */
    const char *const *gates;
    unsigned n_gates;
    unsigned unitary_percent; /* besides those */
    outputs outputs;
    bool starts; /* after gates on some wires, the others get amplitudes and bits */
    unsigned control_percent, max_controls;
    /* How often a gate takes the wires and controls of the one before. */
    unsigned repeat_percent;
    bool from_zero;  /* no generic state comes first */
    bool idle_wires; /* half of the wires have no gate */
    bool deep;       /* every angle is trainable, and narrow circuits have many weights */
} flavour;

static const flavour flavours[] = {
    {.name = "all gates", .n_gates = 40, .control_percent = 25, .max_controls = 2},
    {.name = "runs of one-qubit gates",
     .gates = WORDS("rx", "ry", "rz", "rx", "ry", "rz", "p", "u2", "u3", "h", "x", "y", "z", "s",
                    "tdg", "sx", "id", "gphase", "cz"),
     .n_gates = 70,
     .repeat_percent = 88},
    {.name = "mostly diagonal",
     .gates = WORDS("rz", "p", "z", "s", "t", "cz", "cp", "crz", "rzz", "rzz", "[Z]", "[Z]",
                    "gphase", "cx", "ry"),
     .n_gates = 50,
     .control_percent = 20,
     .max_controls = 2,
     .repeat_percent = 20},
    {.name = "mostly permutations",
     .gates = WORDS("x", "x", "cx", "cx", "cx", "cx", "swap", "swap", "ccx", "cswap", "y", "ry",
                    "rz", "crx"),
     .n_gates = 60,
     .control_percent = 15,
     .max_controls = 1},
    {.name = "Pauli rotations",
     .gates = WORDS("[XYZ]", "[IXYZ]", "[X]", "[Y]", "rxx", "ryy", "cx"),
     .n_gates = 14,
     .control_percent = 25,
     .max_controls = 2,
     .repeat_percent = 20},
    {.name = "many controls", .n_gates = 30, .control_percent = 90, .max_controls = NARROW_WIRES},
    {.name = "the same controls again",
     .gates =
         WORDS("rx", "ry", "rz", "p", "u3", "h", "x", "y", "t", "sx", "gphase", "crx", "cu", "cx"),
     .n_gates = 45,
     .control_percent = 100,
     .max_controls = 2,
     .repeat_percent = 80},
    {.name = "straight on zero",
     .n_gates = 16,
     .control_percent = 20,
     .max_controls = 2,
     .from_zero = true},
    {.name = "nearly a product state",
     .gates = WORDS("rx", "ry", "ry", "rz", "p", "u3", "h", "x", "s", "gphase", "swap", "cx"),
     .n_gates = 24,
     .repeat_percent = 30,
     .from_zero = true},
    {.name = "idle wires",
     .n_gates = 25,
     .control_percent = 25,
     .max_controls = 2,
     .from_zero = true,
     .idle_wires = true},
    {.name = "no gates", .from_zero = true},
    {.name = "deep",
     .gates = WORDS("rx", "ry", "rz", "rx", "ry", "p", "crx", "rzz", "cx", "cx"),
     .n_gates = 360,
     .from_zero = true,
     .deep = true},
    {.name = "all gates into the state",
     .n_gates = 30,
     .unitary_percent = 15,
     .control_percent = 20,
     .max_controls = 2,
     .outputs = WHOLE_STATE,
     .from_zero = true},
    {.name = "a product state and its phase",
     .gates = WORDS("rx", "ry", "rz", "p", "u2", "u3", "h", "y", "z", "t", "sx", "gphase", "[IZ]",
                    "swap"),
     .n_gates = 30,
     .repeat_percent = 60,
     .outputs = WHOLE_STATE,
     .from_zero = true,
     .idle_wires = true},
    {.name = "permutations into probabilities",
     .gates = WORDS("x", "cx", "cx", "cx", "swap", "ccx", "y", "ry", "rz"),
     .n_gates = 30,
     .unitary_percent = 8,
     .outputs = LISTS_AND_STRINGS},
    {.name = "starts into probabilities",
     .n_gates = 20,
     .unitary_percent = 15,
     .control_percent = 25,
     .max_controls = 2,
     .outputs = LISTS_AND_STRINGS,
     .starts = true,
     .from_zero = true},
    {.name = "starts and permutations into the state",
     .gates = WORDS("x", "cx", "cx", "swap", "swap", "cswap", "rx", "p"),
     .n_gates = 14,
     .unitary_percent = 10,
     .outputs = WHOLE_STATE,
     .starts = true,
     .from_zero = true},
};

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

/* Adds nothing if the gate that it draws needs more wires than are left. */
static void try_gate(generator *g) {
    if (!chance(g, g->flavour->repeat_percent))
        draw_place(g);
    const unsigned *wires = g->wires + g->n_controls, n_left = g->n_wires - g->n_controls;
    step s = {.n_controls = g->n_controls, .inverse = chance(g, 25)};
    memcpy(s.controls, g->controls, sizeof s.controls);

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
    for (size_t i = 0; i < g->n_parameters; i++)
        (i % 3 == 0 ? model_input : model_weight)(g->m);
}

static model *random_model(const flavour *f, unsigned n_wires, unsigned seed) {
    generator g = {.flavour = f,
                   .m = model_new(n_wires, "%s, %u wires, seed %u", f->name, n_wires, seed),
                   .r = {(uint64_t)(f - flavours) << 32 | n_wires << 16 | seed},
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
    else if (f->outputs == LISTS_AND_STRINGS)
        add_lists_and_strings(&g);
    else
        stock_probe(g.m, &g.r);
    return g.m;
}

/* The state is the flavour. */
static void every_width(void **state) {
    const flavour *f = *state;
    for (unsigned n_wires = 1; n_wires <= NARROW_WIRES; n_wires++) {
        const bool wide = n_wires > 8;
        const unsigned n_seeds = f->deep || wide ? 1 : f->outputs == A_PROBE ? 4 : 2;
        for (unsigned seed = 0; seed < n_seeds; seed++) {
            const shape size = {.rows = wide ? 3 : 19,
                                .period = wide || f->deep ? 2 : 3,
                                .per_row_weights = (n_wires + seed + f->n_gates) % 2};
            check_every_mode(random_model(f, n_wires, seed), size);
        }
    }
}

int main(void) {
    struct CMUnitTest tests[COUNT(flavours)];
    for (size_t i = 0; i < COUNT(flavours); i++)
        tests[i] = (struct CMUnitTest){.name = flavours[i].name,
                                       .test_func = every_width,
                                       .initial_state = (void *)&flavours[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
