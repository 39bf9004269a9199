/* Circuits that invite a device to do less arithmetic than a pass for each gate. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"

#include <math.h>

/* Enough for each of many threads to find a matrix worth making, and no whole number of vectors. */
enum { MANY_ROWS = 4133 };

/* The oracle's time grows with the parameters, so gates take turns at a few. */
typedef struct pool {
    angle angles[5];
    unsigned next;
} pool;

static pool pool_of(model *m, node_kind kind) {
    pool p = {.next = 0};
    for (size_t i = 0; i < COUNT(p.angles); i++)
        p.angles[i] = model_parameter(m, kind, -M_PI, M_PI);
    return p;
}

static angle draw(pool *p) {
    return p->angles[p->next++ % COUNT(p->angles)];
}

static void add_layer(model *m, const char *const *gates, pool *angles) {
    for (unsigned wire = 0; wire < m->n_wires; wire++)
        for (const char *const *gate = gates; *gate; gate++)
            model_rotate(m, *gate, draw(angles), wire);
}

static void add_ring(model *m, const char *gate, unsigned reach, pool *angles) {
    for (unsigned wire = 0; wire < m->n_wires; wire++)
        model_step(m, (step){.gate = gate,
                             .wires = {wire, (wire + 1 + reach % (m->n_wires - 1)) % m->n_wires},
                             .angles = {draw(angles)}});
}

static void probe_and_check(model *m, shape size) {
    rng r = {m->n_wires};
    stock_probe(m, &r);
    check_every_mode(m, size);
}

TEST(layers_about_each_axis_and_about_all) {
    const char *const *const kinds[] = {WORDS("rx"), WORDS("ry"), WORDS("rz", "ry", "rz"),
                                        WORDS("rx", "ry", "rz")};
    static const char *const rings[] = {"cx", "cz", "rzz"};
    for (unsigned n_wires = 5; n_wires <= 10; n_wires++) {
        for (size_t kind = 0; kind < COUNT(kinds); kind++) {
            model *m = model_new(n_wires, "layers of kind %zu on %u wires", kind, n_wires);
            pool inputs = pool_of(m, INPUT), weights = pool_of(m, WEIGHT);
            add_layer(m, WORDS("ry", "rz"), &inputs);
            for (unsigned layer = 0; layer < 4; layer++) {
                add_ring(m, rings[(layer / 2 + kind + n_wires) % COUNT(rings)], layer, &weights);
                add_layer(m, kinds[kind], layer == 2 ? &inputs : &weights);
            }
            probe_and_check(m, (shape){.rows = 19, .period = 2});
        }
    }
}

/* These have nothing on their diagonal, or nothing off it. */
TEST(layers_of_whole_quarter_turns) {
    for (unsigned quarters = 0; quarters <= 2; quarters++) {
        for (node_kind kind = INPUT; kind <= WEIGHT; kind++) {
            model *m = model_new(9, "layers of %u quarter turns", quarters);
            rng r = {quarters};
            pool any = pool_of(m, WEIGHT), exact = {.next = 0};
            for (size_t i = 0; i < COUNT(exact.angles); i++)
                exact.angles[i] =
                    i ? model_constant(m, quarters * M_PI_2)
                      : model_parameter(m, kind, quarters * M_PI_2, quarters * M_PI_2);
            stock_scramble(m, &r);
            add_layer(m, WORDS("ry"), &any);
            const char *const *const kinds[] = {WORDS("rx"), WORDS("ry"), WORDS("rz", "ry", "rz")};
            for (unsigned layer = 0; layer < COUNT(kinds); layer++) {
                add_ring(m, "cx", layer, &any);
                add_layer(m, kinds[layer], &exact);
            }
            probe_and_check(m, (shape){.rows = 3});
        }
    }
}

TEST(a_phase_for_every_pair_of_wires) {
    static const char *const gates[] = {"rzz", "cp", "crz"};
    for (unsigned n_wires = 6; n_wires <= 11; n_wires++) {
        model *m = model_new(n_wires, "%s on all pairs of %u", gates[n_wires % 3], n_wires);
        pool inputs = pool_of(m, INPUT), weights = pool_of(m, WEIGHT);
        add_layer(m, WORDS("ry"), &weights);
        for (unsigned reach = 0; reach < n_wires / 2; reach++)
            add_ring(m, gates[n_wires % 3], reach, reach % 2 ? &inputs : &weights);
        probe_and_check(m, (shape){.rows = 19, .period = 2});
    }
}

TEST(deep_layers_among_controlled_gates) {
    model *m = model_new(8, "deep layers");
    pool inputs = pool_of(m, INPUT), weights = pool_of(m, WEIGHT);
    for (unsigned layer = 0; layer < 24; layer++) {
        add_layer(m, WORDS("rx", "rz"), layer % 7 == 3 ? &inputs : &weights);
        add_ring(m, layer % 5 ? "cx" : "cry", layer, &weights);
    }
    probe_and_check(m, (shape){.rows = 19, .period = 2});
}

typedef enum surroundings {
    ANGLES_BEFORE,
    AMPLITUDES_BEFORE,
    ROWS_GATES_AFTER,
    CONSTANT_RUN,
    N_SURROUNDINGS
} surroundings;

static model *long_shared_run(unsigned n_wires, surroundings around) {
    model *m = model_new(n_wires, "a long shared run on %u wires, case %d", n_wires, around);
    pool inputs = pool_of(m, INPUT), weights = pool_of(m, WEIGHT), run = weights;
    if (around == AMPLITUDES_BEFORE) {
        const angle real[] = {model_constant(m, 2), draw(&inputs), draw(&inputs)};
        model_amplitudes(m, real, inputs.angles + 2, COUNT(real), wire_range(0, n_wires));
    } else {
        add_layer(m, WORDS("rx"), &inputs);
    }
    for (size_t i = 0; around == CONSTANT_RUN && i < COUNT(run.angles); i++)
        run.angles[i] = model_constant(m, 0.7 + (double)i);
    for (unsigned layer = 0; layer < 6; layer++) {
        add_ring(m, layer % 3 == 1 ? "crx" : "cx", layer, &run);
        add_layer(m, WORDS("ry", "rz"), &run);
    }
    if (around >= ROWS_GATES_AFTER) {
        add_ring(m, "cry", 0, &inputs);
        add_layer(m, WORDS("rx"), &weights);
    }
    return m;
}

TEST(many_rows_through_a_long_run_of_shared_gates) {
    for (unsigned n_wires = 2; n_wires <= 5; n_wires++)
        for (surroundings around = 0; around < N_SURROUNDINGS; around++)
            probe_and_check(long_shared_run(n_wires, around),
                            (shape){.rows = MANY_ROWS, .period = 3});
}

TEST(the_state_after_a_long_run_of_shared_gates_keeps_its_phase) {
    model *m = long_shared_run(3, ANGLES_BEFORE);
    model_state(m);
    check_every_mode(m, (shape){.rows = MANY_ROWS, .period = 3});
}

TEST(one_output_of_a_shallow_circuit) {
    static const char *const outputs[] = {"Z0", "X3", "Y6 Z7", NULL};
    static const char *const couplings[] = {"cx", "cz", "crx", "rxx"};
    for (size_t i = 0; i < COUNT(outputs) * COUNT(couplings); i++) {
        model *m = model_new(8, "a light cone, case %zu", i);
        pool inputs = pool_of(m, INPUT), weights = pool_of(m, WEIGHT);
        add_layer(m, WORDS("ry"), &inputs);
        for (unsigned layer = 0; layer < 2; layer++) {
            for (unsigned wire = layer; wire + 1 < m->n_wires; wire += 2)
                model_step(m, (step){.gate = couplings[i / COUNT(outputs)],
                                     .wires = {wire, wire + 1},
                                     .angles = {draw(&weights)}});
            add_layer(m, layer ? WORDS("rz") : WORDS("rx", "rz"), &weights);
        }
        if (outputs[i % COUNT(outputs)])
            model_output(m, 1, outputs[i % COUNT(outputs)]);
        else
            model_probs(m, wire_range(4, 2));
        check_everywhere(m, (shape){.rows = 3});
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_about_each_axis_and_about_all),
        cmocka_unit_test(layers_of_whole_quarter_turns),
        cmocka_unit_test(a_phase_for_every_pair_of_wires),
        cmocka_unit_test(deep_layers_among_controlled_gates),
        cmocka_unit_test(many_rows_through_a_long_run_of_shared_gates),
        cmocka_unit_test(the_state_after_a_long_run_of_shared_gates_keeps_its_phase),
        cmocka_unit_test(one_output_of_a_shallow_circuit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
