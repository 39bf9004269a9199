/* Dense ops: matrices of constants, inputs and weights, with gradients by their entries. */
#include "support/check.h"
#include "support/expect.h"
#include "support/shots.h"
#include "support/stock.h"
#include "support/target.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The matrix takes some wires in any order, and the controls as many others as there are. */
static step random_place(const model *m, rng *r, unsigned n_targets, unsigned n_controls) {
    const wire_list wires = stock_wires(r, m->n_wires, m->n_wires);
    step s = {.inverse = rng_below(r, 2)};
    memcpy(s.wires, wires.at, n_targets * sizeof *s.wires);
    for (unsigned i = n_targets; i < m->n_wires && s.n_controls < n_controls; i++)
        s.controls[s.n_controls++] = (qs_control){wires.at[i], rng_below(r, 2)};
    return s;
}

/* Returns a Fourier matrix with a random phase on each row and column, which the caller frees. It
 * has no zero and no symmetry, and costs little to make at any size. */
static double complex *large_unitary(rng *r, size_t size) {
    double complex *u = allocate(size * size + 3 * size, sizeof *u);
    double complex *roots = u + size * size, *phases = roots + size;
    for (size_t i = 0; i < size; i++)
        roots[i] = cexp(2 * M_PI * I * (double)i / (double)size) / sqrt((double)size);
    for (size_t i = 0; i < 2 * size; i++)
        phases[i] = cexp(I * rng_between(r, -M_PI, M_PI));
    for (size_t i = 0; i < size * size; i++)
        u[i] = phases[i / size] * phases[size + i % size] * roots[i / size * (i % size) % size];
    return u;
}

static angle plus_times(model *m, angle sum, double constant, angle a) {
    return model_binary(m, QS_ADD, sum,
                        model_binary(m, QS_MULTIPLY, model_constant(m, constant), a));
}

/* Appends a large unitary. Unless `kind` is CONSTANT, a parameter of that kind rotates two of its
 * rows into each other. A second one, whose value is 0, moves those rows in a direction that is not
 * unitary. */
static void add_large(model *m, rng *r, unsigned n_targets, node_kind kind, step s) {
    const size_t size = (size_t)1 << n_targets, count = size * size;
    double complex *u = large_unitary(r, size);
    angle *entries = model_matrix(m, n_targets, true, s)->entries;
    for (size_t i = 0; i < 2 * count; i++)
        entries[i] = model_constant(m, i < count ? creal(u[i]) : cimag(u[i - count]));
    free(u);
    if (kind == CONSTANT)
        return;
    const angle turn = model_parameter(m, kind, -M_PI, M_PI), push = model_parameter(m, kind, 0, 0);
    const angle cosine = model_unary(m, QS_COS, turn), sine = model_unary(m, QS_SIN, turn);
    const size_t upper = rng_below(r, size), lower = upper ^ (1 + rng_below(r, size - 1));
    for (size_t i = 0; i < 2 * size; i++) {
        angle *column = entries + i / size * count + i % size;
        angle *a = column + upper * size, *b = column + lower * size;
        const double above = m->nodes[*a].low, below = m->nodes[*b].low;
        *a = plus_times(m, model_binary(m, QS_MULTIPLY, *a, cosine), -below, sine);
        *b = plus_times(m, model_binary(m, QS_MULTIPLY, *b, cosine), above, sine);
        *a = plus_times(m, *a, rng_between(r, -1, 1), push);
        *b = plus_times(m, *b, rng_between(r, -1, 1), push);
    }
}

/* Ends with the state, or with expectations and probabilities. The gate before them is trained, and
 * so are some of stock_generic's, so the backward sweep has to go through the matrices. */
static void add_ending(model *m, rng *r, bool the_state) {
    model_rotate(m, "ry", model_weight(m), rng_below(r, m->n_wires));
    if (the_state) {
        model_state(m);
        return;
    }
    model_output(m, 0.7, stock_paulis(r, m->n_wires, "XYZ").text);
    model_plus(m, -0.4, stock_paulis(r, m->n_wires, "Z").text);
    model_probs(m, stock_wires(r, m->n_wires, 1));
}

/* Few rows and many rows take different plans on the CPU. */
static shape shape_for(const model *m, rng *r) {
    const bool many = m->n_wires < 5 || (m->n_wires < 10 && rng_below(r, 2));
    return (shape){many ? 67 : 2, m->n_wires < 10 ? 2 : 1, rng_below(r, 3) == 0};
}

TEST(each_entry_is_a_parameter_of_its_own) {
    rng r = {1};
    for (unsigned i = 0; i < 24; i++) {
        const unsigned n_targets = 1 + i % 3, n_wires = n_targets + i / 6;
        model *m = stock_generic(n_wires, "a drawn matrix");
        model_drawn_matrix(m, n_targets, i / 3 % 2 ? INPUT : WEIGHT,
                           random_place(m, &r, n_targets, rng_below(&r, 3)));
        add_ending(m, &r, i % 2);
        check_every_mode(m, shape_for(m, &r));
    }
}

TEST(each_size_and_kind_at_each_width) {
    static const node_kind kinds[] = {CONSTANT, INPUT, WEIGHT};
    static const unsigned widths[] = {2, 4, 5, 6, 7, 9, NARROW_WIRES, NARROW_WIRES + 1};
    rng r = {2};
    for (size_t w = 0; w < COUNT(widths); w++) {
        for (unsigned n_targets = 1; n_targets <= 5 && n_targets <= widths[w]; n_targets++) {
            model *m = stock_generic(widths[w], "three kinds of matrix");
            const unsigned first = rng_below(&r, 3);
            for (unsigned k = 0; k < COUNT(kinds); k++) {
                add_large(m, &r, n_targets, kinds[(first + k) % 3],
                          random_place(m, &r, n_targets, k == 2 ? rng_below(&r, 12) : k));
                stock_permute(m, &r);
            }
            add_ending(m, &r, widths[w] < 10 && rng_below(&r, 2));
            check_everywhere(m, shape_for(m, &r));
        }
    }
}

TEST(the_widest_matrices) {
    static const struct {
        unsigned n_targets, n_wires;
        node_kind kind;
    } cases[] = {{6, 6, INPUT},  {6, 13, WEIGHT},  {7, 7, CONSTANT}, {7, 8, WEIGHT},
                 {8, 10, INPUT}, {9, 9, CONSTANT}, {10, 10, WEIGHT}};
    rng r = {3};
    for (size_t i = 0; i < COUNT(cases); i++) {
        model *m = model_new(cases[i].n_wires, "a wide matrix");
        model_rotate(m, "ry", model_input(m), 0);
        stock_scramble(m, &r);
        stock_permute(m, &r);
        add_large(m, &r, cases[i].n_targets, cases[i].kind,
                  random_place(m, &r, cases[i].n_targets, 1));
        model_output(m, 1, stock_paulis(&r, m->n_wires, "XYZ").text);
        model_probs(m, stock_wires(&r, m->n_wires, 2));
        check_everywhere(m, (shape){cases[i].n_targets < 8 ? 35 : 2, 1, false});
    }
}

/* With one row, threads share the passes. The CNOTs give the matrices' wires bits of the lanes. */
TEST(one_wide_row_and_its_jacobian) {
    rng r = {7};
    model *m = stock_generic(NARROW_WIRES + 2, "one row");
    for (unsigned n_targets = 3; n_targets <= 4; n_targets++) {
        model_couple(m, "cx", n_targets, 9);
        add_large(m, &r, n_targets, n_targets % 2 ? WEIGHT : INPUT, (step){.wires = {9, 0, 13, 2}});
    }
    model_output(m, 1, "X9 Z0");
    model_output(m, 1, "Y2");
    check_sample(sample_of_jacobians(m, (shape){1, 0, false}, QS_FLOAT64));
    check_everywhere(m, (shape){1, 0, false});
}

/* The backward sweep ends at the matrix, among ops that commute with it. */
TEST(a_matrix_is_the_first_trained_op) {
    rng r = {4};
    for (unsigned i = 0; i < 12; i++) {
        const unsigned n_targets = 1 + i % 4;
        model *m = model_new(i < 8 ? 6 + i / 4 : NARROW_WIRES + 1, "a matrix first");
        if (i % 3)
            stock_scramble(m, &r);
        add_large(m, &r, n_targets, WEIGHT, (step){.wires = {3, 0, 2, 1}});
        model_step(m, (step){.gate = "rxx", .wires = {4, 5}, .angles = {model_weight(m)}});
        model_step(m, (step){.gate = "cry", .wires = {4, 3}, .angles = {model_input(m)}});
        add_ending(m, &r, false);
        check_every_mode(m, shape_for(m, &r));
    }
}

/* Entries can change the norm, so they have a gradient even where no output sees their wires. */
TEST(a_matrix_outside_the_light_cone_has_a_gradient) {
    rng r = {5};
    for (unsigned i = 0; i < 4; i++) {
        model *m = model_new(i < 2 ? 4 : 8, "a matrix apart");
        model_rotate(m, "ry", model_input(m), 0);
        model_rotate(m, "rx", model_input(m), 1);
        for (unsigned wire = 4; wire < m->n_wires; wire++)
            model_couple(m, "cx", 0, wire);
        model_drawn_matrix(m, 2, i % 2 ? INPUT : WEIGHT, (step){.wires = {2, 1}});
        model_output(m, 1, "Z0");
        model_plus(m, 0.6, "I");
        model_output(m, -0.8, "Z3");
        check_every_mode(m, shape_for(m, &r));
    }
}

TEST(a_real_matrix_follows_a_start_from_amplitudes) {
    for (unsigned n_wires = 2; n_wires < 8; n_wires += 5) {
        model *m = stock_medley(n_wires, MIXED_OUTPUTS);
        const angle w = model_weight(m);
        const angle cosine = model_unary(m, QS_COS, w), sine = model_unary(m, QS_SIN, w);
        const angle reflection[] = {cosine, sine, sine, model_unary(m, QS_NEGATE, cosine)};
        memcpy(model_matrix(m, 1, false, (step){.wires = {1}})->entries, reflection,
               sizeof reflection);
        check_every_mode(m, (shape){300, 3, false});
    }
}

TEST(shots_follow_matrices) {
    rng r = {6};
    for (unsigned n_wires = 5; n_wires <= NARROW_WIRES + 1; n_wires += 8) {
        model *m = stock_generic(n_wires, "shots after matrices");
        add_large(m, &r, 2, INPUT, random_place(m, &r, 2, 1));
        add_large(m, &r, 5, WEIGHT, random_place(m, &r, 5, 0));
        sample *s = sample_unanswered(m, (shape){3, 0, false}, QS_FLOAT64);
        FOR_EACH_TARGET(t) {
            if (!target_takes(t, s->precision))
                continue;
            qs_simulator *simulator = simulator_on(t, m);
            shots_check(simulator, s, seeded(n_wires), 50, t->name);
            qs_simulator_destroy(simulator);
        }
        sample_free(s);
        model_free(m);
    }
}

/* Each row's matrix is the identity, but for one entry of one row. */
static void check_refusal(const target *t, unsigned n_wires, unsigned n_targets,
                          qs_precision precision) {
    enum { ROWS = 37, BAD_ROW = 21 };
    const size_t size = (size_t)1 << n_targets;
    model *m = model_new(n_wires, "a matrix that is not unitary");
    const angle x = model_parameter(m, INPUT, 0, 0);
    const angle zero = model_constant(m, 0), one = model_constant(m, 1);
    stock_scramble(m, &(rng){1});
    const step place = {.wires = {1, 2, 3, 4, 5}, .controls = {{0, 1}}, .n_controls = 1};
    angle *entries = model_matrix(m, n_targets, false, place)->entries;
    for (size_t i = 0; i < size * size; i++)
        entries[i] = i == size ? x : i / size == i % size ? one : zero;
    model_output(m, 1, "Z0");

    sample *s = sample_unanswered(m, (shape){ROWS, 0, false}, precision);
    qs_simulator *simulator = simulator_on(t, m);
    call *c = call_new(s, BOTH_GRADS);
    call_set(c, c->batch.inputs.data, BAD_ROW, 1e-6);
    call_run(c, simulator, t->name);
    static const double wrong[] = {1e-3, -2, 1e30};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        call_set(c, c->batch.inputs.data, BAD_ROW, wrong[i]);
        expect_error(QS_ERR_ARGUMENT, call_try(c, simulator, err), "row 21", "not unitary",
                     "wire is 1");
    }
    call_free(c);
    qs_simulator_destroy(simulator);
    sample_free(s);
    model_free(m);
}

TEST(a_row_whose_matrix_is_not_unitary_is_named) {
    FOR_EACH_TARGET(t) {
        for (unsigned i = 0; i < 6; i++) {
            const qs_precision precision = i % 2 ? QS_FLOAT32 : QS_FLOAT64;
            if (target_takes(t, precision))
                check_refusal(t, i < 4 ? 6 : NARROW_WIRES + 1, i % 3 == 2 ? 5 : 1 + i % 3,
                              precision);
        }
    }
}

TEST(shared_weights_that_are_not_unitary_are_refused) {
    model *m = model_new(3, "a shared matrix");
    model_rotate(m, "ry", model_input(m), 0);
    model_drawn_matrix(m, 2, WEIGHT, (step){.wires = {2, 1}});
    model_output(m, 1, "Z0");
    sample *s = sample_unanswered(m, (shape){5, 0, false}, QS_FLOAT32);
    FOR_EACH_TARGET(t) {
        qs_simulator *simulator = simulator_on(t, m);
        call *c = call_new(s, NO_GRADS);
        call_run(c, simulator, t->name);
        call_set(c, c->batch.weights.data, 7, call_get(c, c->batch.weights.data, 7) + 0.01);
        expect_error(QS_ERR_ARGUMENT, call_try(c, simulator, err), "row 0", "not unitary");
        call_free(c);
        qs_simulator_destroy(simulator);
    }
    sample_free(s);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_entry_is_a_parameter_of_its_own),
        cmocka_unit_test(each_size_and_kind_at_each_width),
        cmocka_unit_test(the_widest_matrices),
        cmocka_unit_test(one_wide_row_and_its_jacobian),
        cmocka_unit_test(a_matrix_is_the_first_trained_op),
        cmocka_unit_test(a_matrix_outside_the_light_cone_has_a_gradient),
        cmocka_unit_test(a_real_matrix_follows_a_start_from_amplitudes),
        cmocka_unit_test(shots_follow_matrices),
        cmocka_unit_test(a_row_whose_matrix_is_not_unitary_is_named),
        cmocka_unit_test(shared_weights_that_are_not_unitary_are_refused),
    };
    if (getenv(
            "QSHARD_TILE_BITS")) /* no tile holds these, so a run with small tiles adds nothing */
        cmocka_set_skip_filter("the_widest_matrices");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
