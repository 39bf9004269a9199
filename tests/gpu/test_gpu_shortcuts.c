/* The GPU's shortcuts for many rows give the oracle's answers, and are taken where they should
 * be. */
#include "compile/linear.h"
#include "gpu/runtime/shortcut.h"
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NO_SHORTCUT = QS_GPU_SHORTCUTS };

static size_t launches[QS_GPU_SHORTCUTS];
static bool bars_linear_form;

__typeof__(qs_gpu_launch_shortcut) real_launch __asm__("__real_qs_gpu_launch_shortcut"), wrap_launch
    __asm__("__wrap_qs_gpu_launch_shortcut");
__typeof__(qs_linear_pays) real_pays __asm__("__real_qs_linear_pays"), wrap_pays
    __asm__("__wrap_qs_linear_pays");

qs_status wrap_launch(const qs_pipeline_slot *slot, const qs_gpu_shortcut *shortcut,
                      const qs_slice *chunk, qs_error *err) {
    launches[shortcut->kind]++;
    return real_launch(slot, shortcut, chunk, err);
}

bool wrap_pays(const qs_program *program, qs_linear_rates rates, size_t rows) {
    return !bars_linear_form && real_pays(program, rates, rows);
}

/* Makes later simulators take a kind of shortcut wherever they can. */
static void force(unsigned kind) {
    assert_int_equal(setenv("QSHARD_LINEAR", "1", 1), 0);
    bars_linear_form = kind != QS_LINEAR_FORM;
    memset(launches, 0, sizeof launches);
}

static void leave_the_choice(void) {
    assert_int_equal(unsetenv("QSHARD_LINEAR"), 0);
    bars_linear_form = false;
    memset(launches, 0, sizeof launches);
}

#define FOR_EACH_GPU(t)                                                                            \
    FOR_EACH_TARGET(t)                                                                             \
    if (!(t)->isa)

static void expect_taken(unsigned kind, const model *m, const target *t) {
    for (unsigned k = 0; k < QS_GPU_SHORTCUTS; k++) {
        expect((launches[k] > 0) == (k == kind), "%s on %s: shortcut %u ran %zu times", m->name,
               t->name, k, launches[k]);
        launches[k] = 0;
    }
}

/* Float32 has every mode, and float64 the one with all gradients. Frees the model. */
static void check_by(unsigned kind, model *m, shape size) {
    sample *in_float32 = sample_new(m, size, QS_FLOAT32);
    sample *in_float64 = sample_new(m, size, QS_FLOAT64);
    FOR_EACH_GPU (t) {
        qs_simulator *simulator = simulator_on(t, m);
        for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted++) {
            check_call(simulator, in_float32, wanted, t->name);
            expect_taken(kind, m, t);
        }
        if (target_takes(t, QS_FLOAT64)) {
            check_call(simulator, in_float64, BOTH_GRADS, t->name);
            expect_taken(kind, m, t);
        }
        qs_simulator_destroy(simulator);
    }
    sample_free(in_float32);
    sample_free(in_float64);
    model_free(m);
}

static void add_layers(model *m, unsigned count) {
    for (unsigned layer = 0; layer < count; layer++) {
        for (unsigned wire = 0; wire < m->n_wires; wire++) {
            model_rotate(m, "ry", model_weight(m), wire);
            model_rotate(m, "rz", model_weight(m), wire);
        }
        for (unsigned wire = 0; wire < m->n_wires; wire++)
            model_couple(m, "cx", wire, (wire + 1) % m->n_wires);
    }
}

static void add_outputs(model *m, unsigned count) {
    rng r = {m->n_steps};
    for (unsigned o = 0; o < count; o++) {
        model_output(m, 0.6, stock_paulis(&r, m->n_wires, "XYZ").text);
        model_plus(m, -0.4, stock_paulis(&r, m->n_wires, "Z").text);
    }
}

/* The inputs enter rotations and phases between the layers, with scales and offsets. The last input
 * enters nothing. */
static model *with_axes(unsigned n_axes, unsigned n_outputs) {
    static const char *const gates[] = {"rx", "ry", "cp", "rz", "rxx"};
    model *m = model_new(3, "%u axes and %u outputs", n_axes, n_outputs);
    for (unsigned q = 0; q < n_axes; q++) {
        const angle scaled =
            model_binary(m, QS_MULTIPLY, model_constant(m, q % 2 ? -0.7 : 1.5), model_input(m));
        const angle moved = model_binary(m, QS_ADD, scaled, model_constant(m, 0.3 * q));
        model_step(m, (step){.gate = gates[q % COUNT(gates)],
                             .wires = {q % 3, (q + 1) % 3},
                             .angles = {moved}});
        add_layers(m, q % 2);
    }
    model_input(m);
    add_layers(m, 3);
    add_outputs(m, n_outputs);
    return m;
}

TEST(grids_of_each_size_interpolate) {
    static const unsigned cases[][2] = {{0, 1}, {1, 9}, {3, 2}, {4, 5}, {5, 17}, {7, 3}, {10, 1}};
    force(QS_INTERPOLATION);
    for (size_t i = 0; i < COUNT(cases); i++)
        check_by(QS_INTERPOLATION, with_axes(cases[i][0], cases[i][1]),
                 (shape){.rows = cases[i][0] > 7 ? 37 : 613, .period = 101});
}

/* The oracle takes gradients by differences, so it has none by such inputs. */
TEST(angles_of_any_size_interpolate) {
    static const double sizes[] = {100, 2.1e5, 3e38};
    force(QS_INTERPOLATION);
    for (unsigned count = 2; count <= COUNT(sizes); count++) {
        model *m = model_new(3, "angles up to %g", sizes[count - 1]);
        for (unsigned q = 0; q < count; q++)
            model_rotate(m, "ry", model_parameter(m, INPUT, -sizes[q], sizes[q]), q);
        add_layers(m, 2);
        add_outputs(m, 2);
        sample *s = sample_new(m, (shape){.rows = 200}, QS_FLOAT32);
        FOR_EACH_GPU (t) {
            qs_simulator *simulator = simulator_on(t, m);
            check_call(simulator, s, WEIGHT_GRADS, t->name);
            expect_taken(QS_INTERPOLATION, m, t);
            qs_simulator_destroy(simulator);
        }
        sample_free(s);
        model_free(m);
    }
}

TEST(other_dependences_on_an_input_are_not_interpolated) {
    enum { CONTROLLED, TWICE, SQUARED, PROBABILITY, TOO_MANY, CASES };
    force(QS_INTERPOLATION);
    for (int i = 0; i < CASES; i++) {
        model *m = with_axes(i == TOO_MANY ? QS_GRID_AXES : 2, 1);
        const angle x = model_input(m);
        model_step(m, (step){.gate = i == CONTROLLED ? "crx" : "rx",
                             .wires = {0, 1},
                             .angles = {i == SQUARED ? model_binary(m, QS_MULTIPLY, x, x) : x}});
        add_layers(m, 1);
        if (i == TWICE)
            model_rotate(m, "ry", x, 1);
        if (i == PROBABILITY)
            model_probs(m, wire_range(0, 1));
        add_outputs(m, 4);
        check_by(NO_SHORTCUT, m, (shape){.rows = 5});
    }
}

/* The rows' angles are small and exact, but the angles of a grid would be neither. */
TEST(an_input_that_cancels_a_large_offset_is_not_interpolated) {
    enum { OFFSET = 100000 };
    force(QS_INTERPOLATION);
    model *m = with_axes(2, 1);
    const angle x = model_parameter(m, INPUT, OFFSET - 3, OFFSET + 3);
    model_rotate(m, "rx", model_binary(m, QS_SUBTRACT, x, model_constant(m, OFFSET)), 0);
    add_layers(m, 1);
    add_outputs(m, 4);
    sample *s = sample_new(m, (shape){.rows = 70}, QS_FLOAT32);
    FOR_EACH_GPU (t) {
        qs_simulator *simulator = simulator_on(t, m);
        check_call(simulator, s, WEIGHT_GRADS, t->name);
        expect_taken(NO_SHORTCUT, m, t);
        qs_simulator_destroy(simulator);
    }
    sample_free(s);
    model_free(m);
}

typedef enum beginning {
    REAL_PRODUCT,
    COMPLEX_PRODUCT,
    REAL_EMBEDDING,
    COMPLEX_EMBEDDING
} beginning;

/* An embedding has an odd number of amplitudes. A product state leaves wire 1 out, and one of its
 * angles has a weight. */
static model *with_start(unsigned n_wires, beginning kind) {
    model *m = model_new(n_wires, "start %d on %u wires", kind, n_wires);
    if (kind >= REAL_EMBEDDING) {
        const size_t count = ((size_t)3 << n_wires >> 2) - 1;
        angle *parts = allocate(2 * count, sizeof *parts);
        for (size_t i = 0; i < (kind == REAL_EMBEDDING ? count : 2 * count); i++)
            parts[i] = model_input(m);
        model_amplitudes(m, parts, kind == REAL_EMBEDDING ? NULL : parts + count, count,
                         wire_range(0, n_wires));
        free(parts);
    }
    for (unsigned wire = 0; kind < REAL_EMBEDDING && wire < n_wires; wire += wire ? 1 : 2) {
        const angle x = model_input(m);
        model_rotate(m, "rx", wire ? x : model_binary(m, QS_MULTIPLY, x, model_weight(m)), wire);
        if (kind == COMPLEX_PRODUCT)
            model_rotate(m, "ry", model_input(m), wire);
    }
    add_layers(m, 3);
    add_outputs(m, 3);
    model_probs(m, wire_range(1, 2));
    return m;
}

/* The products have from less than one tile to several, and the slopes one part or more. */
TEST(linear_forms_of_each_size_multiply) {
    force(QS_LINEAR_FORM);
    for (beginning kind = REAL_PRODUCT; kind <= COMPLEX_EMBEDDING; kind++) {
        check_by(QS_LINEAR_FORM, with_start(3, kind), (shape){.rows = 777, .period = 31});
        check_by(QS_LINEAR_FORM, with_start(7, kind), (shape){.rows = 131, .period = 7});
    }
}

/* Scales the cotangents and their answers by a power of 2. */
static void scale_cotangents(sample *s, int exponent) {
    table *tables[] = {&s->cotangents, &s->input_grads, &s->weight_grads};
    for (size_t t = 0; t < COUNT(tables); t++) {
        for (size_t i = 0; i < tables[t]->rows * tables[t]->columns; i++) {
            tables[t]->at[i] = ldexp(tables[t]->at[i], exponent);
            tables[t]->tolerance[i] = ldexp(tables[t]->tolerance[i], exponent);
        }
    }
}

static model *suited_to(unsigned kind) {
    force(kind);
    return kind == QS_INTERPOLATION ? with_axes(5, 3) : with_start(4, COMPLEX_PRODUCT);
}

TEST(cotangents_have_the_range_of_float32) {
    for (unsigned kind = 0; kind < QS_GPU_SHORTCUTS; kind++) {
        model *m = suited_to(kind);
        for (int exponent = -80; exponent <= 80; exponent += 160) {
            sample *s = sample_new(m, (shape){.rows = 70}, QS_FLOAT32);
            scale_cotangents(s, exponent);
            FOR_EACH_GPU (t) {
                qs_simulator *simulator = simulator_on(t, m);
                check_call(simulator, s, BOTH_GRADS, t->name);
                expect_taken(kind, m, t);
                qs_simulator_destroy(simulator);
            }
            sample_free(s);
        }
        model_free(m);
    }
}

/* The rows are all alike, so that their rounding errors add up. Their sum has 1e-5 of error. */
TEST(sums_over_many_rows_keep_their_digits) {
    enum { ROWS = 40000 };
    for (unsigned kind = 0; kind < QS_GPU_SHORTCUTS; kind++) {
        model *m = suited_to(kind);
        sample *one = sample_new(m, (shape){.rows = 1}, QS_FLOAT32);
        sample *many = sample_unanswered(m, (shape){.rows = ROWS}, QS_FLOAT32);
        for (size_t row = 0; row < ROWS; row++) {
            memcpy(many->inputs.at + row * m->n_inputs, one->inputs.at,
                   m->n_inputs * sizeof(double));
            memcpy(many->cotangents.at + row * m->n_outputs, one->cotangents.at,
                   m->n_outputs * sizeof(double));
        }
        memcpy(many->weights.at, one->weights.at, m->n_weights * sizeof(double));
        FOR_EACH_GPU (t) {
            qs_simulator *simulator = simulator_on(t, m);
            call *c = call_new(many, WEIGHT_GRADS), *again = call_new(many, WEIGHT_GRADS);
            call_run(c, simulator, t->name);
            call_run(again, simulator, t->name);
            expect_taken(kind, m, t);
            assert_true(calls_match(c, again));
            for (size_t w = 0; w < m->n_weights; w++)
                expect_near(call_get(c, c->batch.weight_grads.data, w) / ROWS,
                            one->weight_grads.at[w], 1e-5);
            call_free(c);
            call_free(again);
            qs_simulator_destroy(simulator);
        }
        sample_free(one);
        sample_free(many);
        model_free(m);
    }
}

TEST(an_undefined_shared_angle_is_an_error) {
    for (unsigned kind = 0; kind < QS_GPU_SHORTCUTS; kind++) {
        model *m = suited_to(kind);
        model_rotate(m, "ry", model_unary(m, QS_LOG, model_parameter(m, WEIGHT, -2, -1)), 0);
        sample *s = sample_unanswered(m, (shape){.rows = 70}, QS_FLOAT32);
        FOR_EACH_GPU (t) {
            qs_simulator *simulator = simulator_on(t, m);
            call *c = call_new(s, NO_GRADS);
            assert_int_equal(call_try(c, simulator, NULL), QS_ERR_ARGUMENT);
            expect_taken(kind, m, t);
            call_free(c);
            qs_simulator_destroy(simulator);
        }
        sample_free(s);
        model_free(m);
    }
}

/* The layers cancel, so wire 0 ends as it began, which is within 1e-4 of |0>. */
TEST(an_interpolated_output_keeps_its_range_and_an_offset_costs_no_digits) {
    force(QS_INTERPOLATION);
    model *m = model_new(3, "extreme outputs");
    for (unsigned wire = 0; wire < 3; wire++)
        model_rotate(m, "rx", model_parameter(m, INPUT, wire ? -3 : -1e-4, wire ? 3 : 1e-4), wire);
    for (int i = 0; i < 8; i++)
        model_step(m,
                   (step){.gate = "crx", .wires = {i % 2 ? 0 : 2, 1}, .angles = {model_weight(m)}});
    model_output(m, 1, "Z0");
    model_output(m, 1, "Z1");
    model_plus(m, 4096, "I");
    sample *s = sample_new(m, (shape){.rows = 300}, QS_FLOAT32);
    for (size_t row = 0; row < s->outputs.rows; row++)
        s->outputs.tolerance[2 * row + 1] = 4096 * 0x1p-23; /* one unit in the last place */
    FOR_EACH_GPU (t) {
        qs_simulator *simulator = simulator_on(t, m);
        call *c = call_new(s, BOTH_GRADS);
        call_run(c, simulator, t->name);
        call_check(c, t->name);
        expect_taken(QS_INTERPOLATION, m, t);
        for (size_t row = 0; row < s->outputs.rows; row++)
            assert_true(call_get(c, c->batch.outputs.data, 2 * row) <= 1);
        call_free(c);
        qs_simulator_destroy(simulator);
    }
    sample_free(s);
    model_free(m);
}

static void check_choice(const model *m, size_t rows, size_t max_memory, unsigned kind) {
    sample *s = sample_new(m, (shape){.rows = rows, .period = 3}, QS_FLOAT32);
    FOR_EACH_GPU (t) {
        qs_simulator *simulator =
            simulator_with(&(qs_options){.devices = t->device.name, .max_memory = max_memory}, m);
        check_call(simulator, s, WEIGHT_GRADS, t->name);
        expect_taken(kind, m, t);
        qs_simulator_destroy(simulator);
    }
    sample_free(s);
}

TEST(the_choice_follows_the_rows_and_the_memory) {
    leave_the_choice();
    model *m = stock_classifier(6, 40);
    check_choice(m, 100, 0, NO_SHORTCUT);
    check_choice(m, 40000, 0, QS_INTERPOLATION);
    model_probs(m, wire_range(0, 1));
    check_choice(m, 100, 0, NO_SHORTCUT);
    check_choice(m, 40000, 0, QS_LINEAR_FORM);
    model_free(m);

    m = with_start(7, COMPLEX_PRODUCT);
    force(QS_LINEAR_FORM);
    check_choice(m, 20, 300 << 10, NO_SHORTCUT);
    check_choice(m, 1000, 8 << 20, QS_LINEAR_FORM);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grids_of_each_size_interpolate),
        cmocka_unit_test(angles_of_any_size_interpolate),
        cmocka_unit_test(other_dependences_on_an_input_are_not_interpolated),
        cmocka_unit_test(an_input_that_cancels_a_large_offset_is_not_interpolated),
        cmocka_unit_test(linear_forms_of_each_size_multiply),
        cmocka_unit_test(cotangents_have_the_range_of_float32),
        cmocka_unit_test(sums_over_many_rows_keep_their_digits),
        cmocka_unit_test(an_undefined_shared_angle_is_an_error),
        cmocka_unit_test(an_interpolated_output_keeps_its_range_and_an_offset_costs_no_digits),
        cmocka_unit_test(the_choice_follows_the_rows_and_the_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
