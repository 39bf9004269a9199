/* Circuits whose state is real, and circuits that only nearly are, against the oracle. Each test
 * also asks the compiler which of the two it took the circuit for. */
#include "compile/compile.h"
#include "support/check.h"
#include "support/expect.h"
#include "support/shots.h"
#include "support/stock.h"
#include "support/target.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Checks all that program.h promises of a real program's ops and terms. */
static void expect_real_form(const qs_program *program) {
    for (size_t i = 0; i < program->ops.count; i++) {
        const qs_op *op = &program->ops.items[i];
        if (op->kind == QS_OP_ROTATION) {
            assert_int_equal(op->axis, QS_AXIS_Y);
            continue;
        }
        assert_true(op->kind == QS_OP_PHASE && !op->trained && !op->per_row);
        const qs_angle_program *angles = &program->shared_angles;
        const uint32_t *first = &angles->first_factor.items[op->quaternion];
        assert_int_equal(first[1] - first[0], 1);
        assert_true(angles->numbers.items[angles->factors.items[*first].half_angle.number] == -1);
    }
    for (size_t t = 0; t < program->terms.count; t++)
        assert_false(program->terms.items[t].imaginary);
}

/* Returns the number of ops. */
static size_t expect_real(const model *m, bool real) {
    qs_circuit *circuit = model_circuit(m);
    const qs_mode mode = {
        .input_grads = m->n_outputs, .weight_grads = m->n_outputs, .shots = !m->n_outputs};
    qs_program *program = NULL;
    expect_ok(qs_compile(circuit, mode, &program, err));
    expect(program->real == real, "%s: the program is%s real", m->name, real ? " not" : "");
    if (real)
        expect_real_form(program);
    const size_t n_ops = program->ops.count;
    qs_program_destroy(program);
    qs_circuit_destroy(circuit);
    return n_ops;
}

typedef enum finale { STRINGS, A_HAMILTONIAN, LISTS, WHOLE_STATE, SHOTS, N_FINALES } finale;

/* There are few parameters, since the oracle runs six times for each. */
typedef struct generator {
    model *m;
    rng r;
    angle parameters[4];
} generator;

static generator begin(unsigned n_wires, const char *name, unsigned seed) {
    generator g = {.m = model_new(n_wires, "%s, %u wires, seed %u", name, n_wires, seed),
                   .r = {n_wires << 16 | seed}};
    for (size_t i = 0; i < COUNT(g.parameters); i++)
        g.parameters[i] = (i ? model_weight : model_input)(g.m);
    return g;
}

/* A half turn keeps a rotation block from being factored. */
static angle draw_angle(generator *g) {
    const unsigned kind = rng_below(&g->r, 12);
    if (kind < 8)
        return g->parameters[kind % COUNT(g->parameters)];
    return model_constant(g->m, kind == 8 ? M_PI : rng_between(&g->r, -7, 7));
}

/* Layers of RY and chains of CNOTs or CZs, which make rotation blocks and phase tables. */
static void add_layers(generator *g, unsigned count) {
    for (unsigned layer = 0; layer < count; layer++) {
        for (unsigned wire = 0; wire < g->m->n_wires; wire++)
            model_rotate(g->m, "ry", draw_angle(g), wire);
        for (unsigned wire = 1; wire < g->m->n_wires; wire++)
            model_couple(g->m, layer % 3 == 1 ? "cz" : "cx", wire - 1, wire);
    }
}

/* A product of random reflections, or a permutation with signs. */
static unitary orthogonal(rng *r, unsigned n_wires) {
    const unsigned size = 1U << n_wires;
    unitary u = {.n_wires = n_wires, .kind = DENSE};
    unsigned order[UNITARY_SIZE];
    rng_permutation(r, order, size);
    for (unsigned i = 0; i < size; i++)
        u.at[i][order[i]] = rng_below(r, 2) ? -1 : 1;
    for (unsigned reflections = rng_below(r, 3); reflections--;) {
        double normal[UNITARY_SIZE], squares = 0;
        for (unsigned i = 0; i < size; i++) {
            normal[i] = rng_between(r, -1, 1);
            squares += normal[i] * normal[i];
        }
        for (unsigned row = 0; row < size; row++) {
            double along = 0;
            for (unsigned i = 0; i < size; i++)
                along += creal(u.at[row][i]) * normal[i];
            for (unsigned i = 0; i < size; i++)
                u.at[row][i] -= 2 * along * normal[i] / squares;
        }
    }
    return u;
}

/* Makes `s` a rotation about a string with an odd number of Ys, on some of `count` wires. */
static void choose_string(generator *g, step *s, const unsigned *wires, unsigned count) {
    bool odd = false;
    for (unsigned i = 1 + rng_below(&g->r, count); i < count; i++) {
        const char letter = "XYZ"[rng_below(&g->r, 3)];
        odd ^= letter == 'Y';
        pauli_append(&s->paulis, letter, wires[i]);
    }
    pauli_append(&s->paulis, odd ? 'Z' : 'Y', wires[0]);
}

/* Appends a real gate of any kind with any modifiers, unless it needs more wires than there are. */
static void try_gate(generator *g) {
    static const char *const names[] = {"ry", "ry", "cry", "x",  "z",    "z",   "h",     "h",
                                        "ch", "cx", "cz",  "cz", "swap", "ccx", "cswap", "u3"};
    const wire_list wires = stock_wires(&g->r, g->m->n_wires, g->m->n_wires);
    step s = {.inverse = rng_below(&g->r, 4) == 0, .angles = {draw_angle(g)}};
    unsigned left = wires.count;
    while (left > 1 && rng_below(&g->r, 4) == 0)
        s.controls[s.n_controls++] = (qs_control){wires.at[--left], rng_below(&g->r, 2)};
    memcpy(s.wires, wires.at, sizeof s.wires);

    const unsigned kind = rng_below(&g->r, COUNT(names) + 6);
    if (kind < COUNT(names)) {
        s.gate = names[kind];
        s.angles[1] = model_constant(g->m, M_PI * rng_below(&g->r, 2));
        s.angles[2] = model_constant(g->m, -M_PI * rng_below(&g->r, 3));
        if (textbook_n_wires(textbook_find(s.gate)) <= left)
            model_step(g->m, s);
    } else if (kind < COUNT(names) + 2) {
        choose_string(g, &s, wires.at, left);
        model_step(g->m, s);
    } else if (kind == COUNT(names) + 2) {
        const unitary u = orthogonal(&g->r, left > 1 ? 1 + rng_below(&g->r, 2) : 1);
        model_unitary(g->m, &u, s);
    } else {
        const textbook_excitation *gate =
            &textbook_excitations[rng_below(&g->r, TEXTBOOK_N_EXCITATIONS)];
        if (gate->n_targets <= wires.count)
            stock_excite(g->m, &g->r, gate, s.angles[0], (unsigned)s.n_controls);
    }
}

static void add_gates(generator *g, size_t count) {
    for (const size_t n_steps = g->m->n_steps + count; g->m->n_steps < n_steps;)
        try_gate(g);
}

/* Amplitudes on the last wires, with imaginary parts that are constant zeros or are not given, and
 * a basis state on the first two if there is room. */
static void add_starts(generator *g) {
    enum { MOST = 7 };
    model *m = g->m;
    const unsigned n_embedded = m->n_wires < 3 ? m->n_wires : 3;
    const size_t count = n_embedded == 3 ? MOST : 1U << n_embedded;
    angle values[MOST], zeros[MOST];
    for (size_t i = 0; i < count; i++) {
        values[i] = i ? draw_angle(g) : model_constant(m, 2.5);
        zeros[i] = model_constant(m, 0);
    }
    model_amplitudes(m, values, rng_below(&g->r, 2) ? zeros : NULL, count,
                     wire_range(m->n_wires - n_embedded, n_embedded));
    if (m->n_wires >= n_embedded + 2)
        model_basis_state(m, (angle[]){model_bit(m, INPUT), model_constant(m, 1)},
                          wire_range(0, 2));
}

/* Has groups of many terms with one X mask, of which some are imaginary. */
static void add_hamiltonian(generator *g) {
    model_output(g->m, 0.3, "Z0");
    for (unsigned group = 0; group < 5; group++) {
        const uint32_t x_mask = group ? rng_below(&g->r, 1U << g->m->n_wires) : 0;
        for (unsigned t = 0; t < 12; t++) {
            pauli_string string = {""};
            for (unsigned wire = 0; wire < g->m->n_wires; wire++)
                pauli_append(&string, (x_mask >> wire & 1 ? "XY" : "IZ")[rng_below(&g->r, 2)],
                             wire);
            (t == 6 ? model_output : model_plus)(g->m, rng_between(&g->r, -0.3, 0.3), string.text);
        }
    }
}

static void add_outputs(generator *g, finale outputs) {
    model *m = g->m;
    if (outputs == STRINGS) {
        stock_probe(m, &g->r);
    } else if (outputs == A_HAMILTONIAN) {
        add_hamiltonian(g);
    } else if (outputs == LISTS) {
        model_probs(m, stock_wires(&g->r, m->n_wires, (m->n_wires + 1) / 2));
        model_output(m, 1, "X0");
        model_probs(m, stock_wires(&g->r, m->n_wires, m->n_wires));
    } else if (outputs == WHOLE_STATE) {
        model_state(m);
    }
}

static void check_shots(model *m, shape size) {
    for (qs_precision precision = QS_FLOAT64; precision <= QS_FLOAT32; precision++) {
        sample *s = sample_unanswered(m, size, precision);
        FOR_EACH_TARGET(t) {
            if (!target_takes(t, precision))
                continue;
            qs_simulator *simulator = simulator_on(t, m);
            shots_check(simulator, s, seeded(5), 101, t->name);
            qs_simulator_destroy(simulator);
        }
        sample_free(s);
    }
    model_free(m);
}

/* On the CPU, 2 rows take the wide plan from about 7 wires up, and 35 rows the narrow one. */
static void check_random(unsigned n_wires, finale outputs, unsigned seed) {
    generator g = begin(n_wires, "real gates", seed);
    if (seed % 2)
        add_starts(&g);
    add_layers(&g, 2);
    add_gates(&g, n_wires > 9 ? 12 : 30);
    add_layers(&g, n_wires > 9 ? 1 : 3);
    add_gates(&g, 3);
    add_outputs(&g, outputs);
    expect_real(g.m, true);
    const shape size = {.rows = seed % 3 && n_wires < NARROW_WIRES ? 35 : 2,
                        .period = n_wires > 9 ? 1 : 2,
                        .per_row_weights = seed % 4 == 3};
    (outputs == SHOTS ? check_shots : n_wires > 9 ? check_everywhere : check_every_mode)(g.m, size);
}

TEST(random_real_circuits_with_every_start_and_output) {
    static const unsigned widths[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, NARROW_WIRES, NARROW_WIRES + 1};
    unsigned seed = 0;
    for (size_t i = 0; i < COUNT(widths); i++)
        for (finale outputs = 0; outputs < N_FINALES; outputs++)
            for (unsigned k = 0; k < (widths[i] > 9 ? 1 : 2); k++)
                check_random(widths[i], outputs, seed++);
}

/* A gate whose angles are this many half turns, with `n_controls` more controls. */
typedef struct borderline {
    const char *gate;
    double half_turns[4];
    unsigned n_controls, repeats;
    bool real_but_for_global_phase, real;
} borderline;

static const borderline borderlines[] = {
    {"s", {0}, 0, 1, false, false},
    {"s", {0}, 0, 2, true, true},
    {"s", {0}, 2, 2, true, true},
    {"t", {0}, 0, 1, false, false},
    {"sx", {0}, 0, 1, false, false},
    {"y", {0}, 0, 1, true, false},
    {"y", {0}, 0, 2, true, true},
    {"y", {0}, 1, 1, false, false},
    {"rx", {0.3}, 0, 1, false, false},
    {"rx", {1}, 0, 1, true, false},
    {"rx", {1}, 1, 1, false, false},
    {"rx", {2}, 1, 1, true, true},
    {"rz", {0}, 1, 1, true, true},
    {"rz", {-3}, 0, 1, true, false},
    {"rz", {1 + 1e-9}, 0, 1, false, false},
    {"crz", {1}, 0, 1, false, false},
    {"crz", {2}, 1, 1, true, true},
    {"rzz", {1}, 0, 1, true, false},
    {"rxx", {1}, 0, 2, true, true},
    {"ryy", {0.3}, 0, 1, false, false},
    {"cp", {-1}, 1, 1, true, true},
    {"cp", {0.5}, 0, 1, false, false},
    {"gphase", {0.3}, 0, 1, true, false},
    {"gphase", {1}, 0, 1, true, true},
    {"gphase", {0.3}, 1, 1, false, false},
    {"gphase", {1}, 2, 1, true, true},
    {"cu", {0.3, 1, 0, 1}, 0, 1, true, true},
    {"cu", {0.3, 1, 0, 0.5}, 0, 1, false, false},
    {"u2", {0, 1}, 1, 1, true, true},
};

TEST(gates_on_either_side_of_the_border) {
    for (size_t i = 0; i < 2 * COUNT(borderlines); i++) {
        const borderline *b = &borderlines[i / 2];
        generator g = begin(4, b->gate, (unsigned)i);
        step s = {.gate = b->gate,
                  .wires = {1, 2},
                  .controls = {{0, 0}, {3, 1}},
                  .n_controls = b->n_controls};
        for (size_t k = 0; k < COUNT(s.angles); k++)
            s.angles[k] = model_constant(g.m, b->half_turns[k] * M_PI);
        add_layers(&g, 1);
        for (unsigned k = 0; k < b->repeats; k++)
            model_step(g.m, s);
        add_layers(&g, 1);
        add_outputs(&g, i % 2 ? WHOLE_STATE : STRINGS);
        expect_real(g.m, i % 2 ? b->real : b->real_but_for_global_phase);
        check_everywhere(g.m, (shape){.rows = 2});
    }
}

TEST(parameters_and_matrices_that_may_be_complex) {
    enum { IMAGINARY_CONSTANT, IMAGINARY_INPUT, TRAINED_RZ, A_UNITARY, A_MATRIX, N_CASES };
    for (unsigned kind = 0; kind < N_CASES; kind++) {
        generator g = begin(3, "complex", kind);
        const angle one = model_constant(g.m, 1), zero = model_constant(g.m, 0);
        if (kind <= IMAGINARY_INPUT)
            model_amplitudes(g.m, (angle[]){one, one},
                             (angle[]){zero, kind == IMAGINARY_INPUT ? g.parameters[0] : one}, 2,
                             wire_range(1, 1));
        add_layers(&g, 1);
        const unitary u = unitary_random(&g.r, 2, DENSE);
        if (kind == TRAINED_RZ)
            model_rotate(g.m, "rz", g.parameters[1], 1);
        else if (kind == A_UNITARY)
            model_unitary(g.m, &u, (step){.wires = {0, 2}});
        else if (kind == A_MATRIX)
            model_drawn_matrix(g.m, 1, WEIGHT, (step){.wires = {1}});
        add_layers(&g, 1);
        add_outputs(&g, STRINGS);
        expect_real(g.m, false);
        check_everywhere(g.m, (shape){.rows = 2});
    }
}

/* Z joins the frame, H is a rotation, and sign flips that cancel leave nothing. */
TEST(a_real_circuit_has_no_more_ops_than_a_complex_one) {
    generator g = begin(3, "fusion", 0);
    add_layers(&g, 1);
    static const char *const gates[] = {"z", "h", "ry", "x", "z", "h", "ry", "z"};
    for (size_t i = 0; i < COUNT(gates); i++)
        model_step(g.m, (step){.gate = gates[i], .wires = {1}, .angles = {g.parameters[1]}});
    model_couple(g.m, "cz", 0, 1);
    model_couple(g.m, "cz", 1, 2);
    model_couple(g.m, "cz", 0, 1);
    add_outputs(&g, STRINGS);
    assert_int_equal(expect_real(g.m, true), 3 + 1 + 1);
    check_everywhere(g.m, (shape){.rows = 2});
}

/* Returns the bytes that a simulator holds after a step on one thread, or 0 if the cap refuses the
 * step. One RX makes the circuit complex. */
static size_t memory_of(unsigned n_wires, bool real, size_t max_memory) {
    generator g = begin(n_wires, "memory", 0);
    model_rotate(g.m, real ? "ry" : "rx", g.parameters[1], 0);
    add_layers(&g, 1);
    add_outputs(&g, STRINGS);
    sample *s =
        sample_unanswered(g.m, (shape){.rows = n_wires > NARROW_WIRES ? 1 : 16}, QS_FLOAT64);
    qs_simulator *simulator = simulator_with(
        &(qs_options){.devices = "cpu", .max_workers = 1, .max_memory = max_memory}, g.m);
    call *c = call_new(s, WEIGHT_GRADS);
    const qs_status status = call_try(c, simulator, NULL);
    assert_true(status == QS_OK || status == QS_ERR_MEMORY);
    const size_t bytes = status == QS_OK ? qs_simulator_memory(simulator) : 0;
    call_free(c);
    qs_simulator_destroy(simulator);
    sample_free(s);
    model_free(g.m);
    return bytes;
}

TEST(the_cpu_holds_a_real_state_in_half_of_the_memory) {
    for (unsigned n_wires = NARROW_WIRES; n_wires <= 18; n_wires += 6) {
        const size_t cap = memory_of(n_wires, false, 0) / 5 * 3;
        assert_in_range(memory_of(n_wires, true, 0), 1, cap);
        assert_in_range(memory_of(n_wires, true, cap), 1, cap);
        assert_int_equal(memory_of(n_wires, false, cap), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_real_circuits_with_every_start_and_output),
        cmocka_unit_test(gates_on_either_side_of_the_border),
        cmocka_unit_test(parameters_and_matrices_that_may_be_complex),
        cmocka_unit_test(a_real_circuit_has_no_more_ops_than_a_complex_one),
        cmocka_unit_test(the_cpu_holds_a_real_state_in_half_of_the_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
