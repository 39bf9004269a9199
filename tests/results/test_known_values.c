/* Small circuits against answers in closed form, with no oracle between. Each stands for a fault
 * that other simulators have had. */
#include "support/expect.h"
#include "support/target.h"

#include <math.h>

enum { CAPACITY = 12 };

/* One call. */
typedef struct known {
    size_t rows;
    double inputs[CAPACITY], weights[CAPACITY], outputs[CAPACITY];
    double cotangent; /* that of each row's last output, while the others have 0 */
    /* The weights' gradients, or the inputs' if there are no weights. */
    double grads[CAPACITY];
} known;

typedef union reals {
    double f64[CAPACITY];
    float f32[CAPACITY];
} reals;

static void put(reals *array, qs_precision precision, size_t index, double value) {
    if (precision == QS_FLOAT32)
        array->f32[index] = (float)value;
    else
        array->f64[index] = value;
}

static double get(const reals *array, qs_precision precision, size_t index) {
    return precision == QS_FLOAT32 ? array->f32[index] : array->f64[index];
}

static void check_known(const target *t, qs_precision precision, const model *m, const known *k) {
    reals inputs, weights, cotangents, outputs = {{0}}, grads = {{0}};
    for (size_t i = 0; i < CAPACITY; i++) {
        put(&inputs, precision, i, k->inputs[i]);
        put(&weights, precision, i, k->weights[i]);
        put(&cotangents, precision, i, (i + 1) % m->n_outputs ? 0 : k->cotangent);
    }
    qs_batch batch = {.precision = precision,
                      .inputs = {&inputs, k->rows, m->n_inputs},
                      .weights = {&weights, 1, m->n_weights},
                      .outputs = {&outputs, k->rows, m->n_outputs}};
    if (k->cotangent != 0) {
        batch.cotangents = (qs_const_matrix){&cotangents, k->rows, m->n_outputs};
        if (m->n_weights)
            batch.weight_grads = (qs_matrix){&grads, 1, m->n_weights};
        else
            batch.input_grads = (qs_matrix){&grads, k->rows, m->n_inputs};
    }
    qs_simulator *simulator = simulator_on(t, m);
    expect_ok(qs_simulator_run(simulator, &batch, err));
    qs_simulator_destroy(simulator);

    const double tolerance = precision == QS_FLOAT32 ? 2e-5 : 1e-11;
    const char *type = precision_name(precision);
    for (size_t i = 0; i < k->rows * m->n_outputs; i++)
        expect(fabs(get(&outputs, precision, i) - k->outputs[i]) <= tolerance,
               "%s, %s, %s: output %zu is %.17g, not %.17g", t->name, type, m->name, i,
               get(&outputs, precision, i), k->outputs[i]);
    for (size_t i = 0; i < CAPACITY; i++)
        expect(fabs(get(&grads, precision, i) - k->grads[i]) <= tolerance,
               "%s, %s, %s: gradient %zu is %.17g, not %.17g", t->name, type, m->name, i,
               get(&grads, precision, i), k->grads[i]);
}

static void check_known_everywhere(const model *m, const known *k) {
    FOR_EACH_TARGET(t) {
        check_known(t, QS_FLOAT32, m, k);
        if (target_takes(t, QS_FLOAT64))
            check_known(t, QS_FLOAT64, m, k);
    }
}

TEST(outputs_are_laid_out_row_by_row) {
    model *m = model_new(2, "ry(x0) 0; ry(x1) 1; cx 0, 1");
    model_rotate(m, "ry", model_input(m), 0);
    model_rotate(m, "ry", model_input(m), 1);
    model_couple(m, "cx", 0, 1);
    model_output(m, 1, "Z0");
    model_output(m, 1, "Z1");
    check_known_everywhere(m, &(known){.rows = 3,
                                       .inputs = {0, M_PI / 3, M_PI / 3, M_PI, M_PI, M_PI_2},
                                       .outputs = {1, 0.5, 0.5, -0.5, -1, 0}});
    /* Square, so that a transpose would keep the shape. */
    check_known_everywhere(
        m, &(known){.rows = 2, .inputs = {0, M_PI / 3, M_PI, M_PI_2}, .outputs = {1, 0.5, -1, 0}});
    model_free(m);
}

TEST(a_phase_gate_takes_a_batch_of_one) {
    model *m = model_new(1, "h 0; p(x) 0");
    model_fixed(m, "h", 0);
    model_rotate(m, "p", model_input(m), 0);
    model_output(m, 1, "X0");
    check_known_everywhere(m, &(known){.rows = 1, .inputs = {M_PI / 3}, .outputs = {0.5}});
    model_free(m);
}

TEST(a_shared_weight_sums_its_gradient_over_the_rows) {
    model *m = model_new(1, "ry(x) 0; ry(w) 0");
    model_rotate(m, "ry", model_input(m), 0);
    model_rotate(m, "ry", model_weight(m), 0);
    model_output(m, 1, "Z0");
    /* The loss is the sum of the squared outputs, 7.019803, and its gradient is -11.825397. */
    const double f = cos(0.7);
    known k = {.rows = 12, .weights = {0.3}, .cotangent = 2 * f, .grads = {-12 * sin(1.4)}};
    for (size_t row = 0; row < k.rows; row++) {
        k.inputs[row] = 0.4;
        k.outputs[row] = f;
    }
    check_known_everywhere(m, &k);
    model_free(m);
}

TEST(one_weight_drives_several_gates) {
    model *m = model_new(1, "ry(w) 0 three times");
    const angle w = model_weight(m);
    for (int i = 0; i < 3; i++)
        model_rotate(m, "ry", w, 0);
    model_output(m, 1, "Z0");
    check_known_everywhere(m, &(known){.rows = 1,
                                       .weights = {0.25},
                                       .outputs = {cos(0.75)},
                                       .cotangent = 1,
                                       .grads = {-3 * sin(0.75)}});
    model_free(m);
}

TEST(probabilities_of_a_batch_have_a_gradient_for_several_weights) {
    model *m = model_new(2, "ry(x) 0; ry(a) 0; cry(b) 0, 1");
    model_rotate(m, "ry", model_input(m), 0);
    model_rotate(m, "ry", model_weight(m), 0);
    model_step(m, (step){.gate = "cry", .wires = {0, 1}, .angles = {model_weight(m)}});
    model_probs(m, wire_range(0, 2));
    check_known_everywhere(m,
                           &(known){.rows = 3,
                                    .inputs = {M_PI / 6, 2 * M_PI / 3, -M_PI / 3},
                                    .weights = {M_PI / 3, M_PI / 3},
                                    .outputs = {0.5, 0, 0.375, 0.125, 0, 0, 0.75, 0.25, 1, 0, 0, 0},
                                    .cotangent = 1,
                                    .grads = {0.125, 0.375 * sqrt(3)}});
    model_free(m);
}

TEST(padded_amplitudes_on_some_wires_have_gradients) {
    model *m = model_new(3, "three amplitudes on wires 1 and 2; ry(pi / 3) 0");
    angle v[3];
    for (size_t i = 0; i < COUNT(v); i++)
        v[i] = model_input(m);
    model_amplitudes(m, v, NULL, COUNT(v), wire_range(1, 2));
    model_rotate(m, "ry", model_constant(m, M_PI / 3), 0);
    model_output(m, 1, "Z0 Z1");
    check_known_everywhere(
        m, &(known){.rows = 2,
                    .inputs = {1, 2, 2, 0, 3, 4},
                    .outputs = {1.0 / 18, -0.14},
                    .cotangent = 1,
                    .grads = {8.0 / 81, 16.0 / 81, -20.0 / 81, 0, 0.1536, -0.1152}});
    model_free(m);
}

TEST(a_rotation_keeps_the_precision_of_its_input) {
    model *m = model_new(1, "ry(x) 0");
    model_rotate(m, "ry", model_input(m), 0);
    model_output(m, 1, "Z0");
    check_known_everywhere(m, &(known){.rows = 1, .inputs = {0.7}, .outputs = {cos(0.7)}});
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_are_laid_out_row_by_row),
        cmocka_unit_test(a_phase_gate_takes_a_batch_of_one),
        cmocka_unit_test(a_shared_weight_sums_its_gradient_over_the_rows),
        cmocka_unit_test(one_weight_drives_several_gates),
        cmocka_unit_test(probabilities_of_a_batch_have_a_gradient_for_several_weights),
        cmocka_unit_test(padded_amplitudes_on_some_wires_have_gradients),
        cmocka_unit_test(a_rotation_keeps_the_precision_of_its_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
