/* Seeded noisy circuits against the density-matrix oracle, in values, gradients and shots. */
#include "support/channel.h"
#include "support/check.h"
#include "support/expect.h"
#include "support/random_model.h"
#include "support/shots.h"
#include "support/stock.h"
#include "support/target.h"

#include <stdlib.h>

static const flavour flavours[] = {
    {.name = "noise on one wire and CNOTs",
     .gates = WORDS("rx", "ry", "rz", "u3", "h", "x", "s", "cx", "cx", "cx", "cz", "swap"),
     .n_gates = 36,
     .channel_percent = 35,
     .repeat_percent = 50},
    {.name = "noise and all gates",
     .n_gates = 20,
     .channel_percent = 25,
     .rare_percent = 15,
     .unitary_percent = 15,
     .control_percent = 30,
     .max_controls = 3,
     .repeat_percent = 20},
    {.name = "noise and Pauli rotations",
     .gates = WORDS("[XYZ]", "[IXYZ]", "rxx", "ryy", "rzz"),
     .n_gates = 12,
     .channel_percent = 30,
     .control_percent = 25,
     .max_controls = 2},
    {.name = "noise on the same two wires",
     .gates = WORDS("cx", "cx", "cz", "swap", "z", "x", "ry"),
     .n_gates = 24,
     .channel_percent = 45,
     .unitary_percent = 15,
     .repeat_percent = 75},
    {.name = "noisy starts into probabilities",
     .n_gates = 10,
     .channel_percent = 25,
     .outputs = LISTS_AND_STRINGS,
     .starts = true,
     .from_zero = true},
    {.name = "noise into a density matrix",
     .n_gates = 16,
     .channel_percent = 30,
     .outputs = A_DENSITY_MATRIX,
     .from_zero = true},
    {.name = "a pure state into a density matrix",
     .n_gates = 10,
     .outputs = A_DENSITY_MATRIX,
     .starts = true,
     .from_zero = true},
    {.name = "noise and idle wires",
     .n_gates = 12,
     .channel_percent = 30,
     .outputs = LISTS_AND_STRINGS,
     .from_zero = true,
     .idle_wires = true},
};

/* The environment variable QSHARD_TEST_SEEDS multiplies the number of circuits, for a longer hunt.
 */
static unsigned seeds_for(unsigned n_wires) {
    const char *times = getenv("QSHARD_TEST_SEEDS");
    return (n_wires <= 3   ? 3
            : n_wires == 4 ? 2
                           : 1) *
           (times ? (unsigned)strtoul(times, NULL, 10) : 1);
}

/* The state is the flavour. */
static void every_width(void **state) {
    const flavour *f = *state;
    for (unsigned n_wires = 1; n_wires <= 5; n_wires++) {
        for (unsigned seed = 0; seed < seeds_for(n_wires); seed++) {
            const shape size = {.rows = (seed + n_wires) % 3 ? 19 : 2,
                                .period = 2,
                                .per_row_weights = (n_wires + seed + f->n_gates / 4) % 3 == 0};
            check_every_mode(random_model(f, (size_t)(f - flavours), n_wires, seed), size);
        }
    }
}

/* Undoing these layers would magnify rounding errors past all use. */
TEST(sixty_layers_at_any_strength) {
    static const double strengths[] = {0.01, 0.05, 0.2};
    for (size_t i = 0; i < COUNT(strengths); i++)
        for (node_kind kind = CONSTANT; kind <= WEIGHT; kind++)
            check_everywhere(stock_noisy_layers(3, 60, kind, strengths[i]),
                             (shape){.rows = 5, .period = 1});
}

TEST(strengths_of_zero_have_gradients) {
    check_every_mode(stock_noisy_layers(3, 3, WEIGHT, 0), (shape){.rows = 3, .period = 2});
    check_every_mode(stock_noisy_layers(2, 3, INPUT, 0), (shape){.rows = 3, .period = 2});
}

/* At 3/4 a depolarising channel has no inverse, and at 1/2 a flip has none. */
TEST(channels_without_an_inverse) {
    static const char *const names[] = {"depolarizing", "depolarizing", "bit_flip", "phase_flip"};
    static const double strengths[] = {0.75, 1, 0.5, 1};
    for (size_t i = 0; i < COUNT(names); i++) {
        for (node_kind kind = CONSTANT; kind <= WEIGHT; kind++) {
            model *m = stock_generic(3, names[i]);
            rng r = {i};
            model_noise(m, names[i], model_parameter(m, kind, strengths[i], strengths[i]), 1);
            model_couple(m, "cx", 1, 2);
            model_rotate(m, "rx", model_weight(m), 1);
            stock_probe(m, &r);
            check_everywhere(m, (shape){.rows = 2});
        }
    }
}

/* So many rows go by linearity, unless QSHARD_LINEAR forbids it. */
TEST(many_rows) {
    check_every_mode(stock_noisy_layers(4, 4, CONSTANT, 0.02), (shape){.rows = 700, .period = 3});
    check_every_mode(stock_noisy_layers(3, 12, WEIGHT, 0.1), (shape){.rows = 300, .period = 3});
}

/* A state of 7 wires is tiled on every device. */
TEST(a_wide_state) {
    model *m = stock_noisy_layers(7, 1, CONSTANT, 0.1);
    model_step(m, (step){.gate = "rxx", .wires = {6, 0}, .angles = {2}});
    model_probs(m, wire_range(1, 6));
    sample *s = sample_new(m, (shape){.rows = 2, .period = 1}, QS_FLOAT32);
    check_sample(s);
    model_free(m);
}

TEST(matrices_have_the_gradient_of_the_plain_result) {
    for (unsigned n_wires = 1; n_wires <= 2; n_wires++) {
        model *m = stock_generic(3, "a drawn matrix");
        rng r = {n_wires};
        model_noise(m, "amplitude_damping", model_constant(m, 0.3), 2);
        model_drawn_matrix(m, n_wires, n_wires == 1 ? INPUT : WEIGHT,
                           (step){.wires = {2, 0}, .controls = {{1, 0}}, .n_controls = 1});
        stock_probe(m, &r);
        model_output(m, 1, "I");
        check_every_mode(m, (shape){.rows = 3, .period = 2});
    }
}

/* Each round measures wire 0 with a wire of its own, so all but two of those are dead. */
TEST(wires_that_have_died_lend_their_digits) {
    model *m = model_new(6, "a chain");
    const angle x = model_input(m), w = model_weight(m);
    for (unsigned q = 1; q < 6; q++) {
        model_rotate(m, "ry", q % 2 ? x : w, 0);
        model_couple(m, "cx", 0, q);
        if (q == 3)
            model_reset(m, 0);
        if (q > 1)
            model_step(m, (step){.gate = "crx", .wires = {q, 0}, .angles = {w}});
    }
    model_output(m, 1, "Y0");
    model_plus(m, 1, "Z0 Z5");
    check_every_mode(m, (shape){.rows = 2, .period = 1});
}

TEST(shots_follow_the_oracle) {
    for (size_t number = 0; number < COUNT(flavours); number++) {
        const unsigned n_wires = 2 + number % 5;
        model *m = random_model(&flavours[number], number, n_wires, 0);
        for (qs_precision precision = QS_FLOAT64; precision <= QS_FLOAT32; precision++) {
            sample *s = sample_unanswered(m, (shape){.rows = 3}, precision);
            FOR_EACH_TARGET(t) {
                qs_simulator *simulator = simulator_on(t, m);
                if (target_takes(t, precision))
                    shots_check(simulator, s, seeded(number), 500, t->name);
                qs_simulator_destroy(simulator);
            }
            sample_free(s);
        }
        model_free(m);
    }
}

TEST(jacobians) {
    model *m = stock_noisy_layers(3, 2, WEIGHT, 0.3);
    check_sample(sample_of_jacobians(m, (shape){.rows = 3}, QS_FLOAT64));
    model_free(m);
}

int main(void) {
    const struct CMUnitTest fixed[] = {
        cmocka_unit_test(sixty_layers_at_any_strength),
        cmocka_unit_test(strengths_of_zero_have_gradients),
        cmocka_unit_test(channels_without_an_inverse),
        cmocka_unit_test(many_rows),
        cmocka_unit_test(a_wide_state),
        cmocka_unit_test(matrices_have_the_gradient_of_the_plain_result),
        cmocka_unit_test(wires_that_have_died_lend_their_digits),
        cmocka_unit_test(shots_follow_the_oracle),
        cmocka_unit_test(jacobians)};
    struct CMUnitTest tests[COUNT(flavours) + COUNT(fixed)];
    for (size_t i = 0; i < COUNT(tests); i++)
        tests[i] = i < COUNT(fixed)
                       ? fixed[i]
                       : (struct CMUnitTest){.name = flavours[i - COUNT(fixed)].name,
                                             .test_func = every_width,
                                             .initial_state = (void *)&flavours[i - COUNT(fixed)]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
