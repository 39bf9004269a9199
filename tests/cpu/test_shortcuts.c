/* Circuits on which a device can do less work than one loop over the state for each gate: by
 * rotation blocks, phase tables, or leaving out the gates that no output depends
 * on. Each case compares every device with the oracle, and shows that the CPU does take the
 * shortcut. */
#include "compile/compile.h"
#include "cpu/plan_spy.h"
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"

#include <math.h>

/* The oracle's time grows with the parameters, so the gates use a few of them in turn. */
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

/* A model's rows and the oracle's answers, in each precision. */
typedef struct samples {
    model *model;
    sample *of[2];
} samples;

static samples samples_of(model *m, shape size) {
    return (samples){m, {sample_new(m, size, QS_FLOAT32), sample_new(m, size, QS_FLOAT64)}};
}

/* First adds outputs that depend on every wire. */
static samples probed_samples(model *m, shape size) {
    stock_probe(m, &(rng){m->n_wires});
    return samples_of(m, size);
}

/* Checks every device in every mode, and frees the samples and their model. */
static void check_and_free(samples both) {
    for (size_t p = 0; p < COUNT(both.of); p++)
        check_sample(both.of[p]);
    model_free(both.model);
}

TEST(layers_about_each_axis_and_about_all) {
    const char *const *const kinds[] = {WORDS("rx"), WORDS("ry"), WORDS("rz", "ry", "rz"),
                                        WORDS("rx", "ry", "rz")};
    static const unsigned axes[] = {QS_AXIS_X, QS_AXIS_Y, QS_ANY_AXIS, QS_ANY_AXIS};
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
            const samples both = probed_samples(m, (shape){.rows = 19, .period = 2});
            for (size_t p = 0; p < COUNT(both.of); p++)
                expect_rotation_blocks(both.of[p], axes[kind], true);
            check_and_free(both);
        }
    }
}

/* A rotation by no turn has zeros off its diagonal. One by a half turn has zeros on its diagonal,
 * so its block cannot be factored. Only the first of these layers makes blocks about X. */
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
            const samples both = probed_samples(m, (shape){.rows = 3});
            for (size_t p = 0; p < COUNT(both.of); p++) {
                if (quarters) /* both forms of the identity give the same bits */
                    expect_rotation_blocks(both.of[p], QS_AXIS_X, quarters == 1);
                else
                    expect_gate_groups(both.of[p], QS_ROTATION_BLOCK, QS_AXIS_X);
            }
            check_and_free(both);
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
        const samples both = probed_samples(m, (shape){.rows = 19, .period = 2});
        for (size_t p = 0; p < COUNT(both.of); p++)
            expect_gate_groups(both.of[p], QS_PHASE_TABLE, QS_AXIS_Z);
        check_and_free(both);
    }
}

TEST(deep_layers_among_controlled_gates) {
    model *m = model_new(8, "deep layers");
    pool inputs = pool_of(m, INPUT), weights = pool_of(m, WEIGHT);
    for (unsigned layer = 0; layer < 24; layer++) {
        add_layer(m, WORDS("rx", "rz"), layer % 7 == 3 ? &inputs : &weights);
        add_ring(m, layer % 5 ? "cx" : "cry", layer, &weights);
    }
    const samples both = probed_samples(m, (shape){.rows = 19, .period = 2});
    for (size_t p = 0; p < COUNT(both.of); p++)
        expect_rotation_blocks(both.of[p], QS_ANY_AXIS, true);
    check_and_free(both);
}

/* Its output is a Pauli string or, for NULL, the probabilities of two wires. */
static model *shallow_circuit(const char *coupling, const char *output, bool ends_with_rz) {
    model *m =
        model_new(8, "the light cone of %s through %s", output ? output : "two wires", coupling);
    pool inputs = pool_of(m, INPUT), weights = pool_of(m, WEIGHT);
    add_layer(m, WORDS("ry"), &inputs);
    for (unsigned layer = 0; layer < 2; layer++) {
        for (unsigned wire = layer; wire + 1 < m->n_wires; wire += 2)
            model_step(
                m, (step){.gate = coupling, .wires = {wire, wire + 1}, .angles = {draw(&weights)}});
        if (layer == 0)
            add_layer(m, WORDS("rx", "rz"), &weights);
    }
    if (ends_with_rz)
        add_layer(m, WORDS("rz"), &weights);
    if (output)
        model_output(m, 1, output);
    else
        model_probs(m, wire_range(4, 2));
    return m;
}

typedef struct program_size {
    size_t bits, ops;
} program_size;

static program_size compiled_size(const model *m) {
    const qs_mode mode = {.input_grads = true, .weight_grads = true};
    qs_circuit *circuit = model_circuit(m);
    qs_program *program = NULL;
    expect_ok(qs_compile(circuit, mode, &program, err));
    const program_size size = {program->n_bits, program->ops.count};
    qs_program_destroy(program);
    qs_circuit_destroy(circuit);
    return size;
}

/* The compiler drops the wires outside the output's light cone. It also drops the ops that commute
 * with the output, so a last layer of RZ adds no op before probabilities. */
TEST(one_output_of_a_shallow_circuit) {
    static const char *const outputs[] = {"Z0", "X3", "Y6 Z7", NULL};
    static const char *const couplings[] = {"cx", "cz", "crx", "rxx"};
    for (size_t i = 0; i < COUNT(outputs) * COUNT(couplings); i++) {
        const char *coupling = couplings[i / COUNT(outputs)], *output = outputs[i % COUNT(outputs)];
        model *m = shallow_circuit(coupling, output, true);
        const program_size size = compiled_size(m);
        expect(size.bits < m->n_wires, "%s: no wire was dropped", m->name);
        if (!output) {
            model *without_rz = shallow_circuit(coupling, output, false);
            const size_t n_ops = compiled_size(without_rz).ops;
            model_free(without_rz);
            expect(size.ops == n_ops, "%s: %zu ops with the last RZs, and %zu without", m->name,
                   size.ops, n_ops);
        }
        check_everywhere(m, (shape){.rows = 3});
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_about_each_axis_and_about_all),
        cmocka_unit_test(layers_of_whole_quarter_turns),
        cmocka_unit_test(a_phase_for_every_pair_of_wires),
        cmocka_unit_test(deep_layers_among_controlled_gates),
        cmocka_unit_test(one_output_of_a_shallow_circuit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
