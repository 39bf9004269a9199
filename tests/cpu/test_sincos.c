/* Checks each device's sine and cosine, far more tightly than a whole circuit can be checked. After
 * RY(x) on |0>, the expectation of Z is cos(x) and that of X is sin(x). */
#include "support/expect.h"
#include "support/rng.h"
#include "support/target.h"

#include <float.h>
#include <math.h>

enum { ROWS = 8000, ULPS = 6 };

/* Neighbouring rows differ widely in size, so that one vector takes every path. Every other angle
 * is next to a multiple of pi / 2. Its half, whose sine a rotation takes, is then next to a
 * multiple of pi / 4, and the odd multiples are where the range reduction moves to another
 * quadrant. */
static double angle_of(rng *r, size_t row) {
    const double any = ldexp(rng_between(r, -1, 1), (int)(row % 41) - 6);
    return row % 2 ? any : round(any / M_PI_2) * M_PI_2;
}

static void check(const target *t, qs_precision precision, const model *m) {
    static double doubles[ROWS], double_outputs[ROWS][2];
    static float floats[ROWS], float_outputs[ROWS][2];
    const bool single = precision == QS_FLOAT32;
    rng r = {1};
    for (size_t i = 0; i < ROWS; i++) {
        doubles[i] = angle_of(&r, i);
        floats[i] = (float)doubles[i];
    }
    const qs_batch batch = {.precision = precision,
                            .inputs = {single ? (void *)floats : doubles, ROWS, 1},
                            .outputs = {single ? (void *)float_outputs : double_outputs, ROWS, 2}};
    qs_simulator *simulator = simulator_on(t, m);
    expect_ok(qs_simulator_run(simulator, &batch, err));
    qs_simulator_destroy(simulator);

    const double tolerance = ULPS * (single ? FLT_EPSILON : DBL_EPSILON);
    for (size_t i = 0; i < ROWS; i++) {
        const double x = single ? floats[i] : doubles[i];
        const double c = single ? float_outputs[i][0] : double_outputs[i][0];
        const double s = single ? float_outputs[i][1] : double_outputs[i][1];
        expect(fabs(c - cos(x)) <= tolerance && fabs(s - sin(x)) <= tolerance,
               "%s, %s: at %a the cosine is off by %g and the sine by %g", t->name,
               precision_name(precision), x, c - cos(x), s - sin(x));
    }
}

TEST(sine_and_cosine_are_right_to_a_few_last_places_at_every_size) {
    model *m = model_new(1, "one rotation");
    model_rotate(m, "ry", model_input(m), 0);
    model_output(m, 1, "Z0");
    model_output(m, 1, "X0");
    FOR_EACH_TARGET(t) {
        check(t, QS_FLOAT32, m);
        if (target_takes(t, QS_FLOAT64))
            check(t, QS_FLOAT64, m);
    }
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sine_and_cosine_are_right_to_a_few_last_places_at_every_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
