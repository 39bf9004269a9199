/* The contract of qs_simulator_tangent: known values, singular points, refusals and bad data. */
#include "base/reals.h"
#include "support/channel.h"
#include "support/check.h"
#include "support/derivative.h"
#include "support/expect.h"
#include "support/heap.h"
#include "support/stock.h"

#include <math.h>
#include <string.h>

static const qs_tangent BY_FIRST_INPUT = {.inputs = (const size_t[]){0}, .n_inputs = 1};

/* Takes a tangent `order` times on the CPU, and frees the model. */
static qs_simulator *tangent_of(model *m, const qs_tangent *choice, unsigned order) {
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cpu"}, m);
    for (; order; order--) {
        qs_simulator *below = simulator;
        expect_ok(qs_simulator_tangent(below, choice, &simulator, err));
        qs_simulator_destroy(below);
    }
    model_free(m);
    return simulator;
}

/* The output is cos(f(x)), or cos(f(x, w)) if `op` takes two arguments. */
static model *cosine_of(qs_operator op) {
    model *m = model_new(1, "a cosine");
    const angle x = model_input(m), w = model_weight(m);
    model_rotate(m, "ry", op <= QS_POWER ? model_binary(m, op, x, w) : model_unary(m, op, x), 0);
    model_output(m, 1, "Z0");
    return m;
}

/* One row of one output, with the tangents after `x` all 1. */
static double derivative_at(qs_simulator *simulator, unsigned order, double x, double w) {
    double inputs[] = {x, 1, 1, 1, 1, 1, 1, 1, 1}, y = NAN;
    const qs_batch batch = {
        .inputs = {inputs, 1, 1 + order}, .weights = {&w, 1, 1}, .outputs = {&y, 1, 1}};
    expect_ok(qs_simulator_run(simulator, &batch, err));
    qs_simulator_destroy(simulator);
    return y;
}

TEST(the_hessian_of_a_loss) {
    model *m = model_new(2, "RY and CRX");
    model_rotate(m, "ry", model_weight(m), 0);
    model_step(m, (step){.gate = "crx", .wires = {0, 1}, .angles = {model_weight(m)}});
    model_output(m, 1, "Z0");
    model_output(m, 1, "Z1");
    const qs_tangent both = {.weights = (size_t[]){0, 1}, .n_weights = 2, .with_outputs = true};
    qs_simulator *simulator = tangent_of(m, &both, 1);
    static const double hessian[2][2] = {{-1.466780, -0.529485}, {-0.529485, 0.015307}};
    for (int i = 0; i < 2; i++) {
        /* The loss is 2 Z0 + Z1^2, so its tangent is 2 dZ0 + 2 Z1 dZ1. */
        double w[] = {0.9, 1.4, i == 0, i == 1}, y[4], gradient[4];
        qs_batch batch = {.weights = {w, 1, 4}, .outputs = {y, 1, 4}};
        expect_ok(qs_simulator_run(simulator, &batch, err));
        batch.cotangents = (qs_const_matrix){(double[]){0, 2 * y[3], 2, 2 * y[1]}, 1, 4};
        batch.weight_grads = (qs_matrix){gradient, 1, 4};
        expect_ok(qs_simulator_run(simulator, &batch, err));
        expect_near(gradient[0], hessian[i][0], 1e-6);
        expect_near(gradient[1], hessian[i][1], 1e-6);
    }
    qs_simulator_destroy(simulator);
}

TEST(the_gradient_of_second_derivatives) {
    model *m = model_new(1, "H and RZ");
    model_fixed(m, "h", 0);
    model_rotate(m, "rz", model_input(m), 0);
    model_rotate(m, "rz", model_weight(m), 0);
    model_output(m, 1, "X0");
    qs_simulator *simulator = tangent_of(m, &BY_FIRST_INPUT, 2);
    const double x[] = {0.3, 1, 1, 1.1, 1, 1, 2.6, 1, 1}, w = 0.7;
    const double expected[] = {-0.540302, 0.227202, 0.987480};
    double y[3], gradient = 0;
    const qs_batch batch = {.inputs = {x, 3, 3},
                            .weights = {&w, 1, 1},
                            .outputs = {y, 3, 1},
                            .cotangents = {expected, 3, 1},
                            .weight_grads = {&gradient, 1, 1}};
    expect_ok(qs_simulator_run(simulator, &batch, err));
    for (int row = 0; row < 3; row++)
        expect_near(y[row], expected[row], 1e-6);
    expect_near(2 * gradient, -0.778318, 3e-6);
    qs_simulator_destroy(simulator);
}

TEST(the_highest_orders) {
    expect_near(derivative_at(tangent_of(cosine_of(QS_MULTIPLY), &BY_FIRST_INPUT, 8), 8, 0.3, 2),
                256 * cos(0.6), 1e-10);
    qs_simulator *simulator = tangent_of(cosine_of(QS_ADD), &BY_FIRST_INPUT, 8), *next = NULL;
    expect_error(QS_ERR_LIMIT, qs_simulator_tangent(simulator, &BY_FIRST_INPUT, &next, err),
                 "order 9", "range");
    qs_simulator_destroy(simulator);

    simulator = tangent_of(cosine_of(QS_ADD), &BY_FIRST_INPUT, 5);
    const qs_batch batch = {QS_FLOAT32, .inputs = {(float[6]){0}, 1, 6},
                            .weights = {&(float){0}, 1, 1}, .outputs = {&(float){0}, 1, 1}};
    expect_error(QS_ERR_LIMIT, qs_simulator_run(simulator, &batch, err), "order 5", "range",
                 "float64");
    qs_simulator_destroy(simulator);
}

TEST(slopes_at_their_delicate_points) {
    /* cos(x^2) = 1 - x^4 / 2 + ... */
    for (unsigned order = 1; order <= 4; order++)
        expect_near(
            derivative_at(tangent_of(cosine_of(QS_POWER), &BY_FIRST_INPUT, order), order, 0, 2),
            order == 4 ? -12 : 0, 1e-12);
    const double saturated = -sin(1) / (cosh(30) * cosh(30));
    expect_near(derivative_at(tangent_of(cosine_of(QS_TANH), &BY_FIRST_INPUT, 1), 1, 30, 0),
                saturated, 1e-12 * -saturated);
    expect_near(derivative_at(tangent_of(cosine_of(QS_TANH), &BY_FIRST_INPUT, 2), 2, 0, 0), -1,
                1e-12);

    /* 0^w does not change with w. */
    qs_simulator *simulator =
        tangent_of(cosine_of(QS_POWER), &(qs_tangent){.weights = (size_t[]){0}, .n_weights = 1}, 1);
    double y = NAN;
    const qs_batch batch = {.inputs = {&(double){0}, 1, 1},
                            .weights = {(double[]){1.5, 1}, 1, 2},
                            .outputs = {&y, 1, 1}};
    expect_ok(qs_simulator_run(simulator, &batch, err));
    expect_near(y, 0, 0);
    qs_simulator_destroy(simulator);
}

/* At x = 1/2 the tangent of sin(pi x) is 0 but for rounding, which differs between the precisions.
 * The rows' tangents are also of any size, and one is 0. */
TEST(a_vanishing_tangent_has_the_right_derivatives) {
    model *m = model_new(1, "a flat angle");
    const angle turned = model_binary(m, QS_MULTIPLY, model_input(m), model_constant(m, M_PI));
    model_rotate(m, "ry", model_unary(m, QS_SIN, turned), 0);
    model_output(m, 1, "Z0");
    qs_simulator *simulator = tangent_of(m, &BY_FIRST_INPUT, 2);
    const float x[][3] = {{0.5F, 1, 1}, {0.5F, 1e20F, 1e-10F}, {0.5F, 1e-20F, 1}, {0.5F, 0, 2}};
    float y[4], dx[4][3];
    const qs_batch batch = {QS_FLOAT32, .inputs = {x, 4, 3}, .outputs = {y, 4, 1},
                            .cotangents = {(float[]){1, 1, 1, 1}, 4, 1}, .input_grads = {dx, 4, 3}};
    expect_ok(qs_simulator_run(simulator, &batch, err));
    for (int row = 0; row < 4; row++) {
        const double by_first = sin(1) * M_PI * M_PI * x[row][2];
        expect_near(y[row], by_first * x[row][1], 1e-5 * by_first * x[row][1]);
        expect_near(dx[row][1], by_first, 1e-5 * by_first);
    }
    qs_simulator_destroy(simulator);
}

/* Runs one row in a precision, with cotangents of 1. The last output and the gradient by the inputs
 * must each have nearly all the digits of `expected`. A NaN there stands for any number. */
static void expect_digits(qs_simulator *simulator, const double *inputs, size_t n_inputs,
                          size_t n_outputs, const double *expected) {
    for (qs_precision precision = QS_FLOAT64; precision <= QS_FLOAT32; precision++) {
        double x[8], y[2], ones[2], dx[8], w = 0;
        for (size_t i = 0; i < n_inputs; i++)
            qs_real_set(x, i, precision, inputs[i]);
        for (size_t o = 0; o < n_outputs; o++)
            qs_real_set(ones, o, precision, 1);
        const qs_batch batch = {precision,
                                .inputs = {x, 1, n_inputs},
                                .weights = {&w, 1, 1},
                                .outputs = {y, 1, n_outputs},
                                .cotangents = {ones, 1, n_outputs},
                                .input_grads = {dx, 1, n_inputs}};
        expect_ok(qs_simulator_run(simulator, &batch, err));
        for (size_t i = 0; i <= n_inputs; i++) {
            const double found =
                i ? qs_real_at(dx, i - 1, precision) : qs_real_at(y, n_outputs - 1, precision);
            if (!isnan(expected[i]))
                expect_near(found, expected[i],
                            (precision == QS_FLOAT32 ? 1e-5 : 1e-12) * fabs(expected[i]));
        }
    }
}

/* The tangent of a tangent may be out of all proportion to the tangents themselves. The derivatives
 * by a small tangent are then as large as ever, and must not suffer from its step size. */
TEST(tangents_need_not_be_in_proportion) {
    const qs_tangent by_both = {.inputs = (size_t[]){0, 1}, .n_inputs = 2};
    qs_tangent with_outputs = BY_FIRST_INPUT;
    with_outputs.with_outputs = true;
    qs_simulator *first = tangent_of(cosine_of(QS_ADD), &BY_FIRST_INPUT, 1), *second = NULL,
                 *third = NULL;
    qs_simulator *both = tangent_of(cosine_of(QS_ADD), &with_outputs, 1);
    expect_ok(qs_simulator_tangent(first, &by_both, &second, err));
    expect_ok(qs_simulator_tangent(second, &by_both, &third, err));
    const double x = 0.75, c = cos(x), s = sin(x);
    static const double sizes[][3] = {{1e-4, 1, 1}, {1e-9, 1, 1},    {1, 1e-9, 1},
                                      {1, 1, 1e9},  {1e-6, 1e-6, 1}, {1e-13, 1, 1},
                                      {0, 1, 1},    {1e20, 1, 1e-20}};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        const double u = sizes[i][0], v = sizes[i][1], uv = sizes[i][2];
        expect_digits(both, (double[]){x, u}, 2, 2, (double[]){-s * u, -s - c * u, -s});
        expect_digits(
            second, (double[]){x, u, v, uv}, 4, 1,
            (double[]){-c * u * v - s * uv, s * u * v - c * uv, -c * v, u ? -c * u : NAN, -s});
        /* The third level repeats the second. */
        expect_digits(third, (double[]){x, u, v, uv, v, uv}, 6, 1,
                      (double[]){s * u * v * v - 2 * c * v * uv, c * u * v * v + 2 * s * v * uv,
                                 s * v * v, s * u * v - c * uv, -c * v, s * u * v - c * uv,
                                 -c * v});
    }
    qs_simulator *made[] = {first, second, third, both};
    for (size_t i = 0; i < COUNT(made); i++)
        qs_simulator_destroy(made[i]);
}

static void expect_refusal(model *m, qs_status status, qs_tangent choice, const char *word) {
    qs_simulator *simulator = tangent_of(m, NULL, 0), *made = simulator;
    expect_error(status, qs_simulator_tangent(simulator, &choice, &made, err), word);
    assert_null(made);
    qs_simulator_destroy(simulator);
}

/* An output on each of the first `n_used` wires, of which the first two have gates. */
static model *on_wires(unsigned n_used) {
    model *m = model_new(QS_MAX_WIRES, "many wires");
    const angle x = model_input(m);
    model_rotate(m, "ry", model_weight(m), 0);
    model_rotate(m, "ry", x, 1);
    model_output(m, 1, "Z1");
    for (unsigned wire = 2; wire < n_used; wire++)
        model_rotate(m, "rx", x, wire);
    return m;
}

/* Were the wires outside the light cone simulated, the state would take 64 GiB. */
TEST(only_the_light_cone_gets_twins) {
    expect_near(
        derivative_at(tangent_of(on_wires(QS_MAX_WIRES - 2), &BY_FIRST_INPUT, 2), 2, 0.4, 1),
        -cos(0.4), 1e-12);
}

TEST(what_cannot_be_differentiated_is_refused) {
    expect_refusal(on_wires(QS_MAX_WIRES), QS_ERR_LIMIT, BY_FIRST_INPUT, "32 wires");
    expect_refusal(stock_generic(2, "no outputs"), QS_ERR_ARGUMENT, BY_FIRST_INPUT, "no outputs");
    expect_refusal(cosine_of(QS_ADD), QS_ERR_ARGUMENT, (qs_tangent){.n_inputs = 1}, "NULL");
    expect_refusal(cosine_of(QS_ADD), QS_ERR_ARGUMENT, (qs_tangent){.reserved = {1}}, "reserved");
    expect_refusal(cosine_of(QS_ADD), QS_ERR_ARGUMENT,
                   (qs_tangent){.weights = (size_t[]){1}, .n_weights = 1}, "column 1");
    expect_refusal(cosine_of(QS_ADD), QS_ERR_ARGUMENT,
                   (qs_tangent){.inputs = (size_t[]){0, 0}, .n_inputs = 2}, "twice");

    model *m = cosine_of(QS_ADD);
    model_noise(m, "bit_flip", 0, 0);
    expect_refusal(m, QS_ERR_LIMIT, BY_FIRST_INPUT, "bit_flip");

    m = model_new(QS_MAX_UNITARY_WIRES, "the largest matrix");
    (void)model_input(m); /* every entry is this first node */
    (void)model_matrix(m, QS_MAX_UNITARY_WIRES, false,
                       (step){.wires = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}});
    model_output(m, 1, "Z0");
    expect_refusal(m, QS_ERR_LIMIT, BY_FIRST_INPUT, "11 wires");
}

TEST(a_tangent_has_its_own_shapes_and_the_cap_of_its_simulator) {
    model *m = stock_classifier(NARROW_WIRES + 4, 1);
    sample *s = sample_unanswered(m, (shape){.rows = 1}, QS_FLOAT64);
    call *c = call_new(s, NO_GRADS);
    qs_simulator *plain = simulator_with(&(qs_options){.devices = "cpu", .max_memory = 3 << 19}, m);
    qs_simulator *simulator = NULL;
    call_run(c, plain, "the cpu");
    expect_ok(qs_simulator_tangent(plain, &BY_FIRST_INPUT, &simulator, err));
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, &c->batch, err), "inputs", "17");
    qs_batch batch = c->batch;
    batch.inputs = (qs_const_matrix){(double[NARROW_WIRES + 5]){0}, 1, NARROW_WIRES + 5};
    expect_error(QS_ERR_MEMORY, qs_simulator_run(simulator, &batch, err), "max_memory");
    expect_error(QS_ERR_ARGUMENT, qs_simulator_jacobian(simulator, &batch, err), "Jacobian");
    batch.shots = &(qs_shots){0};
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, &batch, err), "shots");
    qs_simulator_destroy(simulator);
    qs_simulator_destroy(plain);
    call_free(c);
    sample_free(s);
    model_free(m);
}

TEST(a_bad_row_is_named_unless_gradients_may_be_infinite) {
    qs_simulator *simulator = tangent_of(cosine_of(QS_SQRT), &BY_FIRST_INPUT, 2);
    float x[][3] = {{1, 1, 1}, {0, 1, 1}}, y[2], dx[2][3];
    qs_failure failure;
    qs_batch batch = {QS_FLOAT32, .inputs = {x, 2, 3}, .weights = {&(float){0}, 1, 1},
                      .outputs = {y, 2, 1}, .failure = &failure};
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, &batch, err), "row 1", "not finite");
    assert_true(failure.has_row && failure.row == 1);
    memcpy(x[1], (float[]){1, 1e38F, 1e-30F}, sizeof x[1]);
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, &batch, err), "row 1", "range");
    memcpy(x[1], (float[]){1, 1e25F, 1e25F}, sizeof x[1]);
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, &batch, err), "row 1", "range");
    x[1][2] = INFINITY;
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, &batch, err), "row 1", "column 2");

    batch.flags = QS_ALLOW_NONFINITE_GRADS;
    batch.cotangents = (qs_const_matrix){(float[]){1, 1}, 2, 1};
    batch.input_grads = (qs_matrix){dx, 2, 3};
    expect_ok(qs_simulator_run(simulator, &batch, err));
    expect_near(y[0], (sin(1) - cos(1)) / 4, 1e-6);
    expect_near(dx[0][1], y[0], 1e-6);
    assert_true(isnan(y[1]) && isnan(dx[1][0]));
    x[1][0] = NAN;
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, &batch, err), "row 1", "column 0");
    qs_simulator_destroy(simulator);
}

/* Enough rows for several threads to scale them, and none at all. */
TEST(any_number_of_rows_on_several_devices) {
    model *m = stock_medley(2, THE_STATE);
    derivative *d = derivative_new(m, (recipe){.order = 2}, (shape){.rows = 3001, .period = 3});
    qs_simulator *simulator =
        derivative_simulator(d, simulator_with(&(qs_options){.devices = "cpu=1,cpu=2"}, m));
    check_call(simulator, d->samples[QS_FLOAT32], BOTH_GRADS, "two shares");
    call *c = call_new(d->samples[QS_FLOAT64], WEIGHT_GRADS);
    c->batch.inputs.rows = c->batch.outputs.rows = c->batch.cotangents.rows = 0;
    call_run(c, simulator, "no rows");
    for (size_t w = 0; w < c->batch.weight_grads.columns; w++)
        expect_near(call_get(c, c->batch.weight_grads.data, w), 0, 0);
    call_free(c);
    qs_simulator_destroy(simulator);
    derivative_free(d);
    model_free(m);
}

TEST(each_allocation_may_fail) {
    model *m = stock_medley(4, MIXED_OUTPUTS);
    model_drawn_matrix(m, 1, WEIGHT, (step){.wires = {1}});
    derivative *d = derivative_new(m, (recipe){.order = 2}, (shape){.rows = 1});
    qs_simulator *plain = simulator_with(&(qs_options){.devices = "cpu"}, m);
    call *c = call_new(d->samples[QS_FLOAT64], BOTH_GRADS);
    for (size_t failing = 0, count = 1; failing <= count; failing++) {
        qs_simulator *first = NULL, *second = NULL;
        qs_error err = {""};
        heap_watch(failing);
        qs_status status = qs_simulator_tangent(plain, &d->choices[0], &first, &err);
        if (status == QS_OK)
            status = qs_simulator_tangent(first, &d->choices[1], &second, &err);
        if (status == QS_OK)
            status = call_try(c, second, &err);
        qs_simulator_destroy(first);
        qs_simulator_destroy(second);
        const heap_report heap = heap_stop();
        count = heap.allocations;
        expect(heap.live_blocks == 0, "allocation %zu fails, and memory leaks", failing);
        if (status == QS_OK)
            call_check(c, "the cpu");
        else
            expect(status == QS_ERR_MEMORY && mentions(err.message, "memory"), "allocation %zu: %s",
                   failing, err.message);
    }
    call_free(c);
    qs_simulator_destroy(plain);
    derivative_free(d);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hessian_of_a_loss),
        cmocka_unit_test(the_gradient_of_second_derivatives),
        cmocka_unit_test(the_highest_orders),
        cmocka_unit_test(slopes_at_their_delicate_points),
        cmocka_unit_test(a_vanishing_tangent_has_the_right_derivatives),
        cmocka_unit_test(tangents_need_not_be_in_proportion),
        cmocka_unit_test(only_the_light_cone_gets_twins),
        cmocka_unit_test(what_cannot_be_differentiated_is_refused),
        cmocka_unit_test(a_tangent_has_its_own_shapes_and_the_cap_of_its_simulator),
        cmocka_unit_test(a_bad_row_is_named_unless_gradients_may_be_infinite),
        cmocka_unit_test(any_number_of_rows_on_several_devices),
        cmocka_unit_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
