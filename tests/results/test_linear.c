/* Calls of many rows, where a device may run the shared gates as one matrix. The linker sends the
 * backends' question to the cost model here, which shows whether a call took that linear form. */
#include "compile/linear.h"
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Neither fills a whole number of vectors. The second is many blocks for each thread. */
enum { SOME_ROWS = 83, MANY_ROWS = 9001 };

/* The form that the last call took, or NULL. It lasts as long as that call's simulator. */
static const qs_linear_form *_Atomic taken;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(qs_linear_pays) __real_qs_linear_pays, __wrap_qs_linear_pays;

bool __wrap_qs_linear_pays(const qs_program *program, qs_linear_rates rates, size_t rows) {
    const bool pays = __real_qs_linear_pays(program, rates, rows);
    taken = pays ? program->linear : NULL;
    return pays;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* `setting` is the value of QSHARD_LINEAR, where an empty one leaves the choice to the library. */
static qs_simulator *simulator_under(const char *setting, const target *t, const model *m) {
    assert_int_equal(setenv("QSHARD_LINEAR", setting, 1), 0);
    qs_simulator *simulator = simulator_on(t, m);
    assert_int_equal(unsetenv("QSHARD_LINEAR"), 0);
    return simulator;
}

/* Checks a call against the oracle, and returns the form that it took. */
static const qs_linear_form *form_of_call(qs_simulator *simulator, const sample *s,
                                          gradients wanted, const char *where) {
    taken = NULL;
    check_call(simulator, s, wanted, where);
    return taken;
}

typedef enum start_kind {
    ABOUT_X_OR_Y,
    ON_SOME_WIRES,
    WITH_WEIGHTS, /* shared angles come before per-row ones about the same axis */
    BITS,
    NO_INPUTS,
    REAL_AMPLITUDES,
    N_REAL_STARTS,
    ABOUT_ANY_AXIS = N_REAL_STARTS,
    COMPLEX_AMPLITUDES,
    N_BARE_STARTS,
    AMPLITUDES_AND_ANGLES = N_BARE_STARTS,
    ENTANGLED,
    N_STARTS
} start_kind;

typedef enum end_kind { Z_ON_EACH, ANY_TERMS, SOME_PROBABILITIES, WHOLE_STATE, N_ENDS } end_kind;

typedef struct recipe {
    unsigned n_wires;
    start_kind start;
    end_kind end;
    bool row_gates_after, constant_matrix, real_gates;
} recipe;

/* The oracle's time grows with the parameters, so the gates use a few of them again and again. */
typedef struct generator {
    model *m;
    rng r;
    bool real_gates;
    angle inputs[3], weights[3];
} generator;

static angle any_input(generator *g) {
    return g->inputs[rng_below(&g->r, COUNT(g->inputs))];
}

static angle any_weight(generator *g) {
    return g->weights[rng_below(&g->r, COUNT(g->weights))];
}

static angle any_constant(generator *g) {
    return model_constant(g->m, rng_between(&g->r, -3, 3));
}

/* Up to a quarter of the amplitudes are padding. The first keeps the norm away from zero. */
static void add_amplitudes(generator *g, wire_list wires, bool is_complex) {
    const size_t size = (size_t)1 << wires.count, count = size - rng_below(&g->r, size / 4 + 1);
    angle *values = allocate(2 * count, sizeof *values);
    for (size_t i = 0; i < 2 * count; i++)
        values[i] = (i % 3 == 1 ? any_input : i % 5 == 2 ? any_weight : any_constant)(g);
    values[0] = model_constant(g->m, 2.5);
    model_amplitudes(g->m, values, is_complex ? values + count : NULL, count, wires);
    free(values);
}

static void start_wire(generator *g, start_kind kind, unsigned wire) {
    const char *axis = !g->real_gates && rng_below(&g->r, 2) ? "rx" : "ry";
    if (kind == BITS) {
        const angle bit = wire < 3 ? model_bit(g->m, INPUT) : model_constant(g->m, wire % 2);
        model_basis_state(g->m, &bit, wire_range(wire, 1));
        return;
    }
    if (kind == NO_INPUTS || (kind == ON_SOME_WIRES && wire % 3 == 1))
        return;
    if (kind == WITH_WEIGHTS)
        model_rotate(g->m, axis, any_weight(g), wire);
    if (kind == ABOUT_ANY_AXIS || kind == ENTANGLED) {
        model_fixed(g->m, "h", wire);
        model_rotate(g->m, "p", any_input(g), wire);
    }
    model_rotate(g->m, axis, any_input(g), wire);
}

static void add_start(generator *g, start_kind kind) {
    const unsigned n_wires = g->m->n_wires, half = n_wires / 2;
    if (kind == REAL_AMPLITUDES) {
        add_amplitudes(g, stock_wires(&g->r, n_wires, n_wires), false);
    } else if (kind == COMPLEX_AMPLITUDES) {
        add_amplitudes(g, wire_range(0, half), true);
        add_amplitudes(g, wire_range(half, n_wires - half), false);
    } else if (kind == AMPLITUDES_AND_ANGLES) {
        add_amplitudes(g, wire_range(0, half), false);
        start_wire(g, kind, n_wires - 1);
    } else {
        for (unsigned wire = 0; wire < n_wires; wire++)
            start_wire(g, kind, wire);
    }
    for (unsigned wire = 0; kind == ENTANGLED && wire + 1 < n_wires; wire++)
        model_step(g->m, (step){.gate = wire % 2 ? "cry" : "rzz",
                                .wires = {wire, wire + 1},
                                .angles = {any_input(g)}});
}

/* A layer turns every wire, and then couples each wire with the next. */
static void add_layer(generator *g, angle (*draw)(generator *)) {
    static const char *const couplings[] = {"cx",  "cz", "swap", "ch", "cx",
                                            "crx", "cp", "rxx",  "ryy"};
    const unsigned n_wires = g->m->n_wires, n_couplings = g->real_gates ? 4 : COUNT(couplings);
    for (unsigned wire = 0; wire < n_wires; wire++) {
        model_fixed(g->m, wire % 2 ? "z" : "h", wire);
        model_step(g->m, (step){.gate = g->real_gates ? "ry" : "u3",
                                .wires = {wire},
                                .angles = {draw(g), any_constant(g), any_constant(g)}});
    }
    for (unsigned wire = 0; wire < n_wires; wire++)
        model_step(g->m, (step){.gate = couplings[rng_below(&g->r, n_couplings)],
                                .wires = {wire, (wire + 1) % n_wires},
                                .angles = {wire % 2 ? any_constant(g) : draw(g)}});
}

static void add_outputs(generator *g, end_kind kind) {
    model *m = g->m;
    for (unsigned wire = 0; kind == Z_ON_EACH && wire < m->n_wires; wire++) {
        pauli_string z = {""};
        pauli_append(&z, 'Z', wire);
        model_output(m, 1, z.text);
    }
    if (kind == ANY_TERMS || kind == SOME_PROBABILITIES)
        stock_probe(m, &g->r);
    if (kind == SOME_PROBABILITIES)
        model_probs(m, stock_wires(&g->r, m->n_wires, 2));
    if (kind == WHOLE_STATE)
        model_state(m);
}

static generator begin_model(recipe how) {
    generator g = {.m = model_new(how.n_wires, "start %d and end %d on %u wires%s%s", how.start,
                                  how.end, how.n_wires, how.row_gates_after ? ", gates after" : "",
                                  how.constant_matrix ? ", constant" : ""),
                   .r = {how.n_wires << 16 | how.start << 8 | how.end},
                   .real_gates = how.real_gates};
    for (size_t i = 0; i < COUNT(g.inputs); i++) {
        g.inputs[i] = model_input(g.m);
        g.weights[i] = model_weight(g.m);
    }
    add_start(&g, how.start);
    return g;
}

static model *model_of(recipe how, unsigned n_layers) {
    generator g = begin_model(how);
    for (unsigned layer = 0; layer < n_layers; layer++) {
        add_layer(&g, how.constant_matrix ? any_constant : any_weight);
        stock_permute(g.m, &g.r);
    }
    if (how.row_gates_after) {
        model_step(g.m, (step){.gate = "cry", .wires = {0, 1}, .angles = {any_input(&g)}});
        model_rotate(g.m, "p", any_input(&g), 0);
        model_rotate(g.m, "rx", any_weight(&g), 0);
        model_rotate(g.m, "rx", any_weight(&g), 1);
    }
    add_outputs(&g, how.end);
    return g.m;
}

/* The CPU takes every form. A GPU refuses one on two wires, or whose rows have dense ops or a
 * global phase. Here only a P gate gives a state's rows such a phase. */
static bool must_take(const target *t, const model *m) {
    bool may_refuse = m->n_wires <= 2;
    for (const step *s = m->steps; s < m->steps + m->n_steps; s++)
        may_refuse |= s->matrix || s->unitary ||
                      (m->readings[0].kind == STATE && s->gate && strcmp(s->gate, "p") == 0);
    return t->isa || !may_refuse;
}

static void check_form(const qs_linear_form *form, recipe how, const sample *s, gradients wanted) {
    const char *name = s->model->name;
    const bool trained = wanted & WEIGHT_GRADS && !how.constant_matrix;
    expect(qs_linear_wants_slopes(form) == trained, "%s: the matrix is %s", name,
           trained ? "not trained" : "trained");
    if (how.row_gates_after)
        return;
    expect(form->real_start || how.start >= N_REAL_STARTS, "%s: the start is not real", name);
    expect(qs_linear_is_bare(form) || how.start >= N_BARE_STARTS || how.end == WHOLE_STATE,
           "%s: the rows have ops of their own", name);
    expect(form->n_columns < 1U << how.n_wires ||
               (how.start != ON_SOME_WIRES && how.start != NO_INPUTS),
           "%s: the matrix has columns that no row reaches", name);
}

/* Forces the form on every device, in both precisions and every mode. Frees the model. */
static void check_forced(model *m, recipe how, shape size) {
    sample *samples[] = {sample_new(m, size, QS_FLOAT32), sample_new(m, size, QS_FLOAT64)};
    FOR_EACH_TARGET(t) {
        qs_simulator *simulator = simulator_under("1", t, m);
        for (size_t p = 0; p < COUNT(samples) && target_takes(t, samples[p]->precision); p++) {
            for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted++) {
                const qs_linear_form *form = form_of_call(simulator, samples[p], wanted, t->name);
                expect(form || !must_take(t, m), "%s, %s: no linear form", m->name, t->name);
                if (form)
                    check_form(form, how, samples[p], wanted);
            }
        }
        qs_simulator_destroy(simulator);
    }
    for (size_t p = 0; p < COUNT(samples); p++)
        sample_free(samples[p]);
    model_free(m);
}

TEST(every_start_with_every_end) {
    for (start_kind kind = 0; kind < N_STARTS; kind++) {
        for (end_kind end = 0; end < N_ENDS; end++) {
            const recipe how = {.n_wires = 2 + (kind + end) % 5, .start = kind, .end = end};
            check_forced(model_of(how, 3), how, (shape){.rows = SOME_ROWS, .period = 3});
        }
    }
}

TEST(per_row_gates_after_the_matrix) {
    for (start_kind kind = 0; kind < N_STARTS; kind++) {
        const recipe how = {2 + kind % 5, kind, kind % N_ENDS, .row_gates_after = true};
        check_forced(model_of(how, 3), how, (shape){.rows = SOME_ROWS, .period = 3});
    }
}

/* With constant gates, the matrix also serves rows that each have their own weights. */
TEST(a_constant_matrix) {
    for (start_kind kind = 0; kind < N_STARTS; kind++) {
        const recipe how = {3 + kind % 3, kind, kind % N_ENDS, .row_gates_after = kind % 3 == 0,
                            .constant_matrix = true};
        check_forced(model_of(how, 3), how,
                     (shape){.rows = SOME_ROWS, .period = 3, .per_row_weights = kind % 2});
    }
}

/* The compiler lowers these circuits in its own way, with a frame of Zs. */
TEST(circuits_of_real_gates) {
    for (start_kind kind = 0; kind < N_REAL_STARTS; kind++) {
        for (end_kind end = ANY_TERMS; end < N_ENDS; end += 2) {
            const recipe how = {2 + (kind + end) % 5, kind, end, .real_gates = true};
            check_forced(model_of(how, 3), how, (shape){.rows = SOME_ROWS, .period = 3});
        }
    }
}

TEST(the_largest_matrices) {
    static const recipe recipes[] = {{7, ABOUT_ANY_AXIS, .end = ANY_TERMS},
                                     {8, ABOUT_X_OR_Y, .end = Z_ON_EACH},
                                     {9, ON_SOME_WIRES, .end = SOME_PROBABILITIES},
                                     {10, REAL_AMPLITUDES, .end = Z_ON_EACH}};
    for (const recipe *how = recipes; how < recipes + COUNT(recipes); how++)
        check_forced(model_of(*how, 1), *how, (shape){.rows = 19, .period = 2});
}

TEST(sums_over_many_rows) {
    for (start_kind kind = 0; kind < N_STARTS; kind += 3) {
        const recipe how = {2 + kind % 4, kind, Z_ON_EACH, .row_gates_after = kind == ENTANGLED};
        check_forced(model_of(how, 3), how, (shape){.rows = MANY_ROWS, .period = 3});
    }
}

/* The identity has a gradient by the entries of a matrix. */
TEST(trained_dense_ops_within_the_matrix) {
    for (end_kind end = ANY_TERMS; end < N_ENDS; end++) {
        const recipe how = {4, end == ANY_TERMS ? REAL_AMPLITUDES : ABOUT_X_OR_Y, .end = end};
        generator g = begin_model(how);
        model_drawn_matrix(g.m, 2, WEIGHT, (step){.wires = {3, 0}});
        model_couple(g.m, "cx", 0, 1);
        model_drawn_matrix(g.m, 3, WEIGHT, (step){.wires = {2, 0, 1}, .inverse = true});
        add_outputs(&g, end);
        if (end != WHOLE_STATE)
            model_output(g.m, 0.5, "I");
        check_forced(g.m, how, (shape){.rows = SOME_ROWS, .period = 3});
    }
}

/* Runs a sample's rows under a setting of QSHARD_LINEAR, and gives the message of any failure. */
static qs_error try_under(const char *setting, const target *t, const call *c) {
    qs_simulator *simulator = simulator_under(setting, t, c->sample->model);
    qs_error err = {""};
    taken = NULL;
    (void)call_try(c, simulator, &err);
    qs_simulator_destroy(simulator);
    expect(*setting == '1' ? taken || !must_take(t, c->sample->model) : !taken,
           "%s, %s: QSHARD_LINEAR=%s is ignored", c->sample->model->name, t->name, setting);
    return err;
}

static void expect_same_numbers(const call *a, const call *b, qs_matrix of_a, qs_matrix of_b) {
    for (size_t i = 0; i < of_a.rows * of_a.columns; i++)
        expect_near(call_get(a, of_a.data, i), call_get(b, of_b.data, i), 1e-11);
}

/* Each row is divided by its own norm, and the columns of the matrix by none. The oracle has no
 * such matrices, so the sweeps give the answers. */
TEST(a_matrix_that_is_only_nearly_unitary) {
    generator g = begin_model((recipe){3, REAL_AMPLITUDES, .end = ANY_TERMS});
    const angle zero = model_constant(g.m, 0);
    const angle entries[] = {model_parameter(g.m, WEIGHT, 1 + 2e-5, 1 + 2e-5), zero, zero,
                             model_constant(g.m, 1)};
    memcpy(model_matrix(g.m, 1, false, (step){.wires = {1}})->entries, entries, sizeof entries);
    add_layer(&g, any_weight);
    add_outputs(&g, ANY_TERMS);
    sample *s = sample_unanswered(g.m, (shape){.rows = SOME_ROWS}, QS_FLOAT64);
    FOR_EACH_TARGET(t) {
        if (!target_takes(t, QS_FLOAT64))
            continue;
        call *with = call_new(s, BOTH_GRADS), *without = call_new(s, BOTH_GRADS);
        assert_string_equal(try_under("1", t, with).message, "");
        assert_string_equal(try_under("0", t, without).message, "");
        expect_same_numbers(with, without, with->batch.outputs, without->batch.outputs);
        expect_same_numbers(with, without, with->batch.input_grads, without->batch.input_grads);
        expect_same_numbers(with, without, with->batch.weight_grads, without->batch.weight_grads);
        call_free(with);
        call_free(without);
    }
    sample_free(s);
    model_free(g.m);
}

/* Inputs 0 and 1 are amplitudes, and input 2 is the argument of a logarithm. So is weight 0, in an
 * angle that no output depends on, and weight 1 is an entry of a matrix. */
static model *fragile_model(void) {
    model *m = model_new(3, "a fragile circuit");
    const angle first = model_parameter(m, INPUT, 1, 2), second = model_parameter(m, INPUT, 0, 0);
    const angle third = model_unary(m, QS_LOG, model_parameter(m, INPUT, 1, 1));
    model_amplitudes(m, (angle[]){first, second, third}, NULL, 3, wire_range(0, 2));
    model_rotate(m, "rz", model_unary(m, QS_LOG, model_parameter(m, WEIGHT, 1, 2)), 2);
    const angle zero = model_constant(m, 0);
    const angle entries[] = {model_constant(m, 1), zero, zero, model_parameter(m, WEIGHT, 1, 1)};
    memcpy(model_matrix(m, 1, false, (step){.wires = {2}})->entries, entries, sizeof entries);
    model_rotate(m, "rx", model_weight(m), 0);
    model_output(m, 1, "Z0");
    return m;
}

TEST(bad_data_gives_the_errors_of_the_sweeps) {
    enum { BAD_ROW = 70 };
    static const struct {
        enum { AN_INPUT, A_WEIGHT, A_COTANGENT } array;
        size_t index;
        double value;
    } faults[] = {{AN_INPUT, 3 * BAD_ROW, 0},
                  {AN_INPUT, 3 * BAD_ROW + 1, NAN},
                  {AN_INPUT, 3 * BAD_ROW + 2, -1},
                  {A_COTANGENT, BAD_ROW, INFINITY},
                  {A_WEIGHT, 0, -1},
                  {A_WEIGHT, 1, 1.01},
                  {A_WEIGHT, 2, NAN}};
    model *m = fragile_model();
    sample *s = sample_unanswered(m, (shape){.rows = SOME_ROWS}, QS_FLOAT32);
    FOR_EACH_TARGET(t) {
        for (size_t f = 0; f < COUNT(faults); f++) {
            call *c = call_new(s, BOTH_GRADS);
            const void *arrays[] = {c->batch.inputs.data, c->batch.weights.data,
                                    c->batch.cotangents.data};
            call_set(c, arrays[faults[f].array], faults[f].index, faults[f].value);
            const qs_error expected = try_under("0", t, c);
            qs_simulator *simulator = simulator_under("1", t, m);
            qs_error err = {""};
            expect(call_try(c, simulator, &err) == QS_ERR_ARGUMENT, "fault %zu passes", f);
            expect(taken || !must_take(t, m) || faults[f].array == A_WEIGHT, "no linear form");
            assert_string_equal(err.message, expected.message);
            qs_simulator_destroy(simulator);
            call_free(c);
        }
    }
    sample_free(s);
    model_free(m);
}

/* One simulator takes the form for many rows alone, and repeats its bits whatever came before. */
TEST(the_number_of_rows_decides) {
    model *m = model_of((recipe){6, REAL_AMPLITUDES, .end = Z_ON_EACH}, 8);
    sample *few = sample_new(m, (shape){.rows = 40, .period = 2}, QS_FLOAT32);
    sample *many = sample_new(m, (shape){.rows = MANY_ROWS, .period = 2}, QS_FLOAT32);
    FOR_EACH_TARGET(t) {
        qs_simulator *simulator = simulator_under("", t, m);
        call *first = call_new(many, WEIGHT_GRADS), *second = call_new(many, WEIGHT_GRADS);
        taken = NULL;
        call_run(first, simulator, t->name);
        /* A GPU interpolates these rows, or needs more to gain. */
        expect(taken || !t->isa, "%s: many rows take no linear form", t->name);
        call_check(first, t->name);
        expect(!form_of_call(simulator, few, WEIGHT_GRADS, t->name), "%s: few rows take one",
               t->name);
        call_run(second, simulator, t->name);
        expect(calls_match(first, second), "%s: equal calls differ", t->name);
        call_free(first);
        call_free(second);
        qs_simulator_destroy(simulator);
    }
    sample_free(few);
    sample_free(many);
    model_free(m);
}

/* The matrix of 8 wires takes 512 KiB in float32. */
TEST(a_memory_cap_may_leave_the_sweeps) {
    model *m = model_of((recipe){8, ABOUT_X_OR_Y, .end = Z_ON_EACH}, 2);
    sample *s = sample_new(m, (shape){.rows = SOME_ROWS, .period = 2}, QS_FLOAT32);
    assert_int_equal(setenv("QSHARD_LINEAR", "1", 1), 0);
    for (size_t cap = 512 << 10; cap <= 8 << 20; cap *= 16) {
        qs_simulator *simulator =
            simulator_with(&(qs_options){.devices = "cpu", .max_memory = cap}, m);
        const bool has_form = form_of_call(simulator, s, WEIGHT_GRADS, "cpu");
        expect(has_form == (cap > 512 << 10), "the wrong choice under a cap of %zu bytes", cap);
        qs_simulator_destroy(simulator);
    }
    assert_int_equal(unsetenv("QSHARD_LINEAR"), 0);
    sample_free(s);
    model_free(m);
}

TEST(an_unknown_setting_is_refused) {
    model *m = stock_classifier(2, 1);
    qs_circuit *circuit = model_circuit(m);
    qs_simulator *simulator = NULL;
    assert_int_equal(setenv("QSHARD_LINEAR", "yes", 1), 0);
    expect_error(QS_ERR_ARGUMENT, qs_simulator_create(circuit, NULL, &simulator, err),
                 "QSHARD_LINEAR", "yes");
    assert_int_equal(unsetenv("QSHARD_LINEAR"), 0);
    qs_circuit_destroy(circuit);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_start_with_every_end),
        cmocka_unit_test(per_row_gates_after_the_matrix),
        cmocka_unit_test(a_constant_matrix),
        cmocka_unit_test(circuits_of_real_gates),
        cmocka_unit_test(the_largest_matrices),
        cmocka_unit_test(sums_over_many_rows),
        cmocka_unit_test(trained_dense_ops_within_the_matrix),
        cmocka_unit_test(a_matrix_that_is_only_nearly_unitary),
        cmocka_unit_test(bad_data_gives_the_errors_of_the_sweeps),
        cmocka_unit_test(the_number_of_rows_decides),
        cmocka_unit_test(a_memory_cap_may_leave_the_sweeps),
        cmocka_unit_test(an_unknown_setting_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
