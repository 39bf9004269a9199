/* Noisy circuits whose answers are known in closed form. Most have tripped up another simulator. */
#include "support/call.h"
#include "support/channel.h"
#include "support/check.h"
#include "support/expect.h"
#include "support/shots.h"
#include "support/target.h"

#include <math.h>
#include <stdlib.h>

/* Any numbers that are left out are 0. */
enum { MOST_NUMBERS = 8 };
#define NUMBERS(...) ((const double[MOST_NUMBERS]){__VA_ARGS__})

/* Checks one row everywhere, and frees the model. `derivatives` has those of the first
 * output by the weights, or is NULL. */
static void gives(model *m, const double *outputs, const double *derivatives) {
    expect(m->n_outputs <= MOST_NUMBERS && m->n_weights <= MOST_NUMBERS, "%s is too large",
           m->name);
    for (qs_precision precision = QS_FLOAT64; precision <= QS_FLOAT32; precision++) {
        sample *s = sample_unanswered(m, (shape){.rows = 1}, precision);
        const double tolerance = precision == QS_FLOAT32 ? 1e-5 : 1e-12;
        for (size_t o = 0; o < m->n_outputs; o++) {
            s->cotangents.at[o] = o == 0;
            s->outputs.at[o] = outputs[o];
            s->outputs.tolerance[o] = tolerance;
        }
        for (size_t w = 0; derivatives && w < m->n_weights; w++) {
            s->weight_grads.at[w] = derivatives[w];
            s->weight_grads.tolerance[w] = tolerance;
        }
        FOR_EACH_TARGET(t) {
            qs_simulator *simulator = simulator_on(t, m);
            if (target_takes(t, precision))
                check_call(simulator, s, derivatives ? WEIGHT_GRADS : NO_GRADS, t->name);
            qs_simulator_destroy(simulator);
        }
        sample_free(s);
    }
    model_free(m);
}

static angle weight_of(model *m, double value) {
    return model_parameter(m, WEIGHT, value, value);
}

/* A rotation by 0.75 and a channel, whose angle and strength are the two weights. */
static model *rotated(const char *gate, const char *name, double strength) {
    model *m = model_new(1, "%s of %g", name, strength);
    model_rotate(m, gate, weight_of(m, 0.75), 0);
    model_noise(m, name, weight_of(m, strength), 0);
    model_output(m, 1, "Z0");
    return m;
}

TEST(depolarising_passes_through_the_mixed_state) {
    const double c = cos(0.75), s = sin(0.75);
    gives(rotated("rx", "depolarizing", 0.75), NUMBERS(0), NUMBERS(0, -4 * c / 3));
    gives(rotated("rx", "depolarizing", 1), NUMBERS(-c / 3), NUMBERS(s / 3, -4 * c / 3));
}

TEST(a_strength_of_zero_has_a_derivative) {
    const double c = cos(0.75), s = sin(0.75);
    gives(rotated("ry", "depolarizing", 0), NUMBERS(c), NUMBERS(-s, -4 * c / 3));
    gives(rotated("ry", "amplitude_damping", 0), NUMBERS(c), NUMBERS(-s, 1 - c));
    gives(rotated("ry", "phase_flip", 0), NUMBERS(c), NUMBERS(-s, 0));
}

/* The coherence sqrt(1 - g) has no derivative there, but Z does not depend on it. */
TEST(full_damping_has_a_derivative_where_coherence_is_not_read) {
    const double c = cos(0.75), s = sin(0.75);
    gives(rotated("ry", "amplitude_damping", 1), NUMBERS(1), NUMBERS(0, 1 - c));
    gives(rotated("ry", "phase_damping", 1), NUMBERS(c), NUMBERS(-s, 0));
}

static model *entangled(const char *name, double angle_of_ry) {
    model *m = model_new(2, "%s", name);
    model_rotate(m, "ry", model_constant(m, angle_of_ry), 0);
    model_couple(m, "cx", 0, 1);
    return m;
}

static void add_constants(model *m, const char *name, unsigned wire, const double *strengths,
                          size_t count) {
    channel *c = model_channel(m, name, wire_range(wire, 1), count);
    for (size_t i = 0; i < count; i++)
        c->strengths[i] = model_constant(m, strengths[i]);
}

TEST(a_readout_error_comes_after_the_change_of_basis) {
    model *m = entangled("readout errors", 0.7);
    add_constants(m, "readout_error", 0, NUMBERS(0.1, 0.1), 2);
    add_constants(m, "readout_error", 1, NUMBERS(0.1, 0.1), 2);
    model_output(m, 1, "Z0");
    model_output(m, 1, "X0 X1");
    gives(m, NUMBERS(0.8 * cos(0.7), 0.64 * sin(0.7)), NULL);
}

TEST(a_kraus_channel_takes_its_wires_in_order) {
    model *m = model_new(3, "a flip of wire 2 and damping of wire 0");
    const double flips[2][2][2] = {{{sqrt(0.8), 0}, {0, sqrt(0.8)}},
                                   {{0, sqrt(0.2)}, {sqrt(0.2), 0}}};
    const double damps[2][2][2] = {{{1, 0}, {0, sqrt(0.7)}}, {{0, sqrt(0.3)}, {0, 0}}};
    model_fixed(m, "x", 0);
    channel *c = model_channel(m, "kraus", (wire_list){{2, 0}, 2}, 4);
    for (size_t e = 0; e < 64; e++) {
        const size_t k = e / 16, row = e / 4 % 4, column = e % 4;
        c->entries[e] = model_constant(m, flips[k / 2][row / 2][column / 2] *
                                              damps[k % 2][row % 2][column % 2]);
        c->entries[64 + e] = model_constant(m, 0);
    }
    model_probs(m, (wire_list){{0, 2}, 2});
    gives(m, NUMBERS(0.24, 0.06, 0.56, 0.14), NULL);
}

TEST(thermal_relaxation_on_either_side_of_t1) {
    for (unsigned t2 = 30; t2 <= 80; t2 += 50) {
        model *m = model_new(1, "t2 of %u", t2);
        model_rotate(m, "ry", model_constant(m, 2), 0);
        add_constants(m, "thermal_relaxation", 0, NUMBERS(0.1, 50, t2, 20), 4);
        model_output(m, 1, "X0");
        model_output(m, 1, "Z0");
        gives(m, NUMBERS(sin(2) * exp(-20.0 / t2), 0.8 + (cos(2) - 0.8) * exp(-0.4)), NULL);
    }
}

TEST(a_bit_flip_after_an_embedding) {
    gives(rotated("ry", "bit_flip", 0.125), NUMBERS(0.75 * cos(0.75)),
          NUMBERS(-0.75 * sin(0.75), -2 * cos(0.75)));
}

TEST(forty_rounds_of_measuring_and_resetting) {
    model *m = model_new(2, "forty rounds");
    const angle t = weight_of(m, 0.25);
    for (int round = 0; round < 40; round++) {
        model_rotate(m, "ry", t, 0);
        model_couple(m, "cx", 0, 1);
        model_reset(m, 1);
    }
    model_output(m, 1, "Z0");
    gives(m, NUMBERS(pow(cos(0.25), 40)), NUMBERS(-40 * pow(cos(0.25), 39) * sin(0.25)));
}

/* So many controls take another route through the compiler. All of them hold with probability 0.8.
 */
TEST(rotations_under_eight_controls) {
    model *m = model_new(9, "eight controls");
    step s = {.gate = "ry", .wires = {8}, .angles = {weight_of(m, 0.75)}, .n_controls = 8};
    for (unsigned q = 0; q < 8; q++) {
        s.controls[q] = (qs_control){q, q % 2};
        if (q % 2)
            model_fixed(m, "x", q);
    }
    model_noise(m, "bit_flip", model_constant(m, 0.2), 3);
    model_step(m, s);
    s.gate = "rz";
    s.angles[0] = weight_of(m, 0.5);
    model_step(m, s);
    model_output(m, 1, "Y8");
    gives(m, NUMBERS(0.8 * sin(0.75) * sin(0.5)),
          NUMBERS(0.8 * cos(0.75) * sin(0.5), 0.8 * sin(0.75) * cos(0.5)));
}

/* Thirty wires would be far too many, but only two are live at a time. */
TEST(a_long_chain_of_wires) {
    model *m = model_new(30, "a chain");
    model_rotate(m, "ry", weight_of(m, 0.75), 0);
    for (unsigned q = 0; q + 1 < 30; q++) {
        model_rotate(m, "ry", model_constant(m, 0.1), q + 1);
        model_couple(m, "cx", q, q + 1);
        model_noise(m, "bit_flip", model_constant(m, 0.01), q + 1);
    }
    model_output(m, 1, "Z29");
    const double kept = pow(0.98 * cos(0.1), 29);
    gives(m, NUMBERS(kept * cos(0.75)), NUMBERS(-kept * sin(0.75)));
}

/* Without a channel the state is pure, so it may have more wires than a density matrix. */
TEST(a_reduced_matrix_of_a_wide_pure_state) {
    model *m = model_new(16, "a star of CZs");
    model_rotate(m, "ry", weight_of(m, 0.75), 0);
    for (unsigned q = 1; q < 16; q++)
        model_fixed(m, "h", q);
    for (unsigned q = 1; q < 16; q++)
        model_couple(m, "cz", 0, q);
    model_density_matrix(m, wire_range(0, 1));
    const double c = cos(0.75);
    gives(m, NUMBERS((1 + c) / 2, [6] = (1 - c) / 2), NUMBERS(-sin(0.75) / 2));
}

/* Rounding leaves a probability of 0 a little above or below it. */
TEST(an_impossible_outcome_is_never_drawn) {
    enum { SHOTS = 20000 };
    model *m = entangled("two equal bits", 1.1);
    const angle x = model_input(m);
    model_noise(m, "phase_damping", model_constant(m, 0.3), 0);
    model_rotate(m, "rx", x, 1);
    model_couple(m, "swap", 0, 1);
    model_step(m, (step){.gate = "rx", .wires = {0}, .angles = {x}, .inverse = true});
    sample *s = sample_unanswered(m, (shape){.rows = 16}, QS_FLOAT32);
    FOR_EACH_TARGET(t) {
        qs_simulator *simulator = simulator_on(t, m);
        uint64_t *outcomes = shots_take(simulator, s, seeded(1), SHOTS, t->name);
        for (size_t i = 0; i < s->inputs.rows * SHOTS; i++)
            expect(outcomes[i] == 0 || outcomes[i] == 3, "%s draws %u", t->name,
                   (unsigned)outcomes[i]);
        free(outcomes);
        qs_simulator_destroy(simulator);
    }
    sample_free(s);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(depolarising_passes_through_the_mixed_state),
        cmocka_unit_test(a_strength_of_zero_has_a_derivative),
        cmocka_unit_test(full_damping_has_a_derivative_where_coherence_is_not_read),
        cmocka_unit_test(a_readout_error_comes_after_the_change_of_basis),
        cmocka_unit_test(a_kraus_channel_takes_its_wires_in_order),
        cmocka_unit_test(thermal_relaxation_on_either_side_of_t1),
        cmocka_unit_test(a_bit_flip_after_an_embedding),
        cmocka_unit_test(forty_rounds_of_measuring_and_resetting),
        cmocka_unit_test(rotations_under_eight_controls),
        cmocka_unit_test(a_long_chain_of_wires),
        cmocka_unit_test(a_reduced_matrix_of_a_wide_pure_state),
        cmocka_unit_test(an_impossible_outcome_is_never_drawn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
