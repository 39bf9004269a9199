/* Each gate alone on a generic entangled state: in every wire order, with every modifier, and with
 * angles of every kind. Controls turn a wrong global phase into a wrong expectation. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/textbook.h"

#include <math.h>

enum { WIRES = 4 };

typedef enum variant { PLAIN, INVERTED, ON_0, ON_1, INVERTED_ON_ALL, N_VARIANTS } variant;

static const char *const variant_names[N_VARIANTS] = {"plain", "inverted", "under a control on 0",
                                                      "under a control on 1",
                                                      "inverted, with every other wire a control"};

static const node_kind kinds[] = {CONSTANT, INPUT, WEIGHT};

/* `taken` has a bit for each wire of the gate. */
static void modify(step *s, variant v, unsigned taken, rng *r) {
    s->inverse = v == INVERTED || v == INVERTED_ON_ALL;
    const size_t limit = v == INVERTED_ON_ALL ? WIRES : v == ON_0 || v == ON_1;
    unsigned wires[WIRES];
    rng_permutation(r, wires, WIRES);
    unsigned value = v == INVERTED_ON_ALL ? rng_below(r, 2) : v == ON_1;
    for (unsigned i = 0; i < WIRES && s->n_controls < limit; i++) {
        if (taken >> wires[i] & 1)
            continue;
        s->controls[s->n_controls++] = (qs_control){wires[i], value};
        value = !value;
    }
}

/* The gate's angles take their kinds in turn from kinds[first_kind] on. */
static void check_gate(step s, unsigned n_angles, size_t first_kind, variant v, unsigned taken,
                       rng *r) {
    model *m = model_new(WIRES, "%s, %s", s.gate ? s.gate : s.paulis.text, variant_names[v]);
    /* The gradient of these two is right only if the backward sweep undoes the gate. */
    model_rotate(m, "ry", model_input(m), rng_below(r, WIRES));
    model_rotate(m, "rx", model_weight(m), rng_below(r, WIRES));
    stock_scramble(m, r);
    for (unsigned i = 0; i < n_angles; i++) {
        /* Past 2 pi, where a rotation changes its sign. */
        const double low = rng_between(r, -4 * M_PI, 3 * M_PI);
        s.angles[i] = model_parameter(m, kinds[(first_kind + i) % COUNT(kinds)], low, low + M_PI);
    }
    modify(&s, v, taken, r);
    model_step(m, s);
    stock_probe(m, r);
    check_everywhere(m, (shape){.rows = 2});
}

/* Reads the code as digits that name the wires. Gives their bits, or -1 if one stands twice. */
static int place_wires(step *s, unsigned n_wires, unsigned code) {
    int taken = 0;
    for (unsigned i = 0; i < n_wires; i++, code /= WIRES) {
        s->wires[i] = code % WIRES;
        if (taken >> s->wires[i] & 1)
            return -1;
        taken |= 1 << s->wires[i];
    }
    return taken;
}

/* The state is the gate. */
static void every_order_and_modifier(void **state) {
    const textbook_gate *gate = *state;
    const unsigned n_wires = textbook_n_wires(gate);
    rng r = {(uint64_t)(gate - textbook_gates)};
    /* A gate with few orders is repeated, until each variant has met each kind of angle. */
    const unsigned n_codes = n_wires ? (unsigned)pow(WIRES, n_wires) : COUNT(kinds);
    size_t order = 0;
    for (unsigned code = 0; code < n_codes; code++) {
        step s = {.gate = gate->name};
        const int taken = place_wires(&s, n_wires, code);
        if (taken < 0)
            continue;
        for (variant v = PLAIN; v < N_VARIANTS; v++)
            check_gate(s, gate->n_angles, order + v, v, (unsigned)taken, &r);
        order++;
    }
}

TEST(every_pauli_rotation_on_three_wires) {
    rng r = {100};
    for (unsigned code = 0; code < 4 * 4 * 4; code++) {
        unsigned wires[WIRES], taken = 0;
        rng_permutation(&r, wires, WIRES);
        step s = {.gate = NULL};
        for (unsigned i = 0; i < 3; i++) {
            pauli_append(&s.paulis, "IXYZ"[code >> 2 * i & 3], wires[i]);
            taken |= 1U << wires[i];
        }
        for (variant v = PLAIN; v < N_VARIANTS; v++)
            check_gate(s, 1, code + v, v, taken, &r);
    }
}

TEST(a_rotation_about_the_identity_is_a_phase) {
    rng r = {101};
    for (size_t kind = 0; kind < COUNT(kinds); kind++)
        for (variant v = PLAIN; v < N_VARIANTS; v++)
            check_gate((step){.paulis = {"I"}}, 1, kind, v, 0, &r);
}

int main(void) {
    const struct CMUnitTest rotations[] = {
        cmocka_unit_test(every_pauli_rotation_on_three_wires),
        cmocka_unit_test(a_rotation_about_the_identity_is_a_phase),
    };
    struct CMUnitTest gates[TEXTBOOK_N_GATES];
    for (size_t i = 0; i < TEXTBOOK_N_GATES; i++)
        gates[i] = (struct CMUnitTest){.name = textbook_gates[i].name,
                                       .test_func = every_order_and_modifier,
                                       .initial_state = (void *)&textbook_gates[i]};
    const int failures = cmocka_run_group_tests(gates, NULL, NULL);
    return failures + cmocka_run_group_tests(rotations, NULL, NULL);
}
