/* Circuits too wide to stay on chip, with tiles of their natural size. The other suites also run
 * with tiles forced small. */
#include "support/check.h"
#include "support/device_list.h"
#include "support/expect.h"
#include "support/oracle_shots.h"
#include "support/shots.h"
#include "support/stock.h"
#include "support/target.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Few parameters, since the oracle runs six times for each. */
static model *tangle(unsigned n_wires) {
    static const char *const gates[] = {"ry", "rx", "cx", "cx", "crx", "cp", "rzz", "ryy", "ccx"};
    rng r = {n_wires};
    model *m = model_new(n_wires, "a wide tangle");
    const angle angles[] = {model_input(m), model_weight(m), model_weight(m)};
    for (unsigned wire = 0; wire < n_wires; wire++)
        model_rotate(m, "ry", model_constant(m, rng_between(&r, 0.1, 0.5)), wire);
    for (int i = 0; i < 45; i++) {
        unsigned wires[QS_MAX_WIRES];
        rng_permutation(&r, wires, n_wires);
        const angle small = model_binary(m, QS_MULTIPLY, angles[i % 3], model_constant(m, 0.25));
        model_step(m, (step){.gate = gates[rng_below(&r, COUNT(gates))],
                             .wires = {wires[0], wires[1], wires[2]},
                             .angles = {small}});
    }
    for (unsigned wire = 0; wire < n_wires; wire++) {
        pauli_string paulis = {""};
        pauli_append(&paulis, "ZXY"[wire % 3], wire);
        (wire % 5 ? model_plus : model_output)(m, 0.5, paulis.text);
    }
    return m;
}

TEST(values_and_gradients_are_the_oracles) {
    check_every_mode(tangle(13), (shape){.rows = 5, .period = 2, .per_row_weights = true});
    check_every_mode(tangle(14), (shape){.rows = 9, .period = 2});
    check_everywhere(tangle(17), (shape){.rows = 1});
}

typedef enum amplitudes { COMPLEX, REAL } amplitudes;

/* RY(x) on each wire, a chain of CNOTs, and RY(w) on each wire. An S on |0> changes nothing, but
 * makes the program complex. */
static model *bare_chain(unsigned n_wires, amplitudes kind) {
    model *m = model_new(n_wires, "a chain");
    const angle x = model_input(m), w = model_weight(m);
    if (kind == COMPLEX)
        model_fixed(m, "s", 0);
    for (unsigned wire = 0; wire < n_wires; wire++)
        model_rotate(m, "ry", x, wire);
    for (unsigned wire = 1; wire < n_wires; wire++)
        model_couple(m, "cx", wire - 1, wire);
    for (unsigned wire = 0; wire < n_wires; wire++)
        model_rotate(m, "ry", w, wire);
    return m;
}

/* With Z on each wire as its outputs. */
static model *chain(unsigned n_wires, amplitudes kind) {
    model *m = bare_chain(n_wires, kind);
    for (unsigned wire = 0; wire < n_wires; wire++) {
        pauli_string paulis = {""};
        pauli_append(&paulis, 'Z', wire);
        model_output(m, 1, paulis.text);
    }
    return m;
}

/* Back through the CNOTs, Z on wire q is Z on all wires up to q, and X is X on q and the next. */
static double chain_output(unsigned n_wires, unsigned q, double x, double w) {
    return cos(w) * pow(cos(x), q + 1) - sin(w) * pow(sin(x), q + 1 < n_wires ? 2 : 1);
}

typedef struct chain_call {
    float x, w, outputs[QS_MAX_WIRES], cotangents[QS_MAX_WIRES], x_grad, w_grad;
    qs_error err;
} chain_call;

static qs_status run_chain(qs_simulator *simulator, unsigned n_wires, bool gradient,
                           chain_call *c) {
    for (unsigned q = 0; q < n_wires; q++)
        c->cotangents[q] = 1.0F / (float)(q + 1);
    qs_batch batch = {.precision = QS_FLOAT32,
                      .inputs = {&c->x, 1, 1},
                      .weights = {&c->w, 1, 1},
                      .outputs = {c->outputs, 1, n_wires}};
    if (gradient) {
        batch.cotangents = (qs_const_matrix){c->cotangents, 1, n_wires};
        batch.input_grads = (qs_matrix){&c->x_grad, 1, 1};
        batch.weight_grads = (qs_matrix){&c->w_grad, 1, 1};
    }
    const qs_status status = qs_simulator_run(simulator, &batch, &c->err);
    qs_simulator_destroy(simulator);
    return status;
}

static void check_chain(const target *t, unsigned n_wires, bool gradient, amplitudes kind) {
    const double h = 1e-6;
    model *m = chain(n_wires, kind);
    chain_call c = {.x = 0.375F, .w = 0.75F};
    const qs_status status = run_chain(simulator_on(t, m), n_wires, gradient, &c);
    expect(status == QS_OK, "%s, %u wires: %s", t->name, n_wires, c.err.message);
    double by_x = 0, by_w = 0;
    for (unsigned q = 0; q < n_wires; q++) {
        expect_near(c.outputs[q], chain_output(n_wires, q, c.x, c.w), 2e-5);
        by_x += c.cotangents[q] *
                (chain_output(n_wires, q, c.x + h, c.w) - chain_output(n_wires, q, c.x - h, c.w));
        by_w += c.cotangents[q] *
                (chain_output(n_wires, q, c.x, c.w + h) - chain_output(n_wires, q, c.x, c.w - h));
    }
    if (gradient) {
        expect_near(c.x_grad, by_x / (2 * h), 5e-5 * fmax(1, fabsf(c.x_grad)));
        expect_near(c.w_grad, by_w / (2 * h), 5e-5 * fmax(1, fabsf(c.w_grad)));
    }
    print_message("[  WIRES   ] %s: %u%s\n", t->name, n_wires, gradient ? ", with gradients" : "");
    model_free(m);
}

static bool on_host(const target *t) {
    return t->isa || device_is_pocl(&t->device);
}

/* The most wires, up to a limit, whose states take no more than a share of a device's memory. */
static unsigned widest(const target *t, unsigned limit, unsigned n_states) {
    /* OpenCL promises no allocation above a quarter of the memory. */
    const unsigned share = strncmp(t->name, "cuda", 4) == 0 ? 2 : 5;
    while ((2 * sizeof(float) * n_states << limit) > t->device.memory / share)
        limit--;
    return limit;
}

TEST(the_widest_circuits_have_their_known_answers) {
    FOR_EACH_TARGET(t) {
        check_chain(t, widest(t, on_host(t) ? 20 : 30, 2), true, COMPLEX);
        check_chain(t, widest(t, on_host(t) ? 20 : 30, 2), true, REAL);
        check_chain(t, widest(t, on_host(t) ? 21 : 32, 1), false, COMPLEX);
    }
}

/* The probabilities sum to 1, and give the known Z of the first and of the last of the wires. */
static void check_chain_probabilities(const target *t, unsigned n_wires, wire_list wires) {
    const float x = 0.375F, w = 0.75F;
    const size_t count = (size_t)1 << wires.count;
    float *p = allocate(count, sizeof *p);
    const qs_batch batch = {.precision = QS_FLOAT32,
                            .inputs = {&x, 1, 1},
                            .weights = {&w, 1, 1},
                            .outputs = {p, 1, count}};
    model *m = bare_chain(n_wires, COMPLEX);
    model_probs(m, wires);
    qs_simulator *simulator = simulator_on(t, m);
    expect_ok(qs_simulator_run(simulator, &batch, err));
    qs_simulator_destroy(simulator);
    double sum = 0, first = 0, last = 0;
    for (size_t i = 0; i < count; i++) {
        expect(p[i] >= 0, "%s: probability %zu is %g", t->name, i, p[i]);
        sum += p[i];
        first += i < count / 2 ? p[i] : -p[i];
        last += i % 2 ? -p[i] : p[i];
    }
    expect_near(sum, 1, 1e-5);
    expect_near(first, chain_output(n_wires, wires.at[0], x, w), 2e-5);
    expect_near(last, chain_output(n_wires, wires.at[wires.count - 1], x, w), 2e-5);
    print_message("[  WIRES   ] %s: probabilities of %u of %u\n", t->name, wires.count, n_wires);
    model_free(m);
    free(p);
}

TEST(the_widest_float32_probabilities_sum_to_one) {
    FOR_EACH_TARGET(t) {
        const unsigned n_wires = widest(t, on_host(t) ? 20 : 28, 2);
        check_chain_probabilities(t, n_wires, wire_range(0, n_wires));
        check_chain_probabilities(t, n_wires, (wire_list){{n_wires - 2, 1}, 2});
    }
}

/* With w = 0 each bit repeats the one before it with probability cos^2(x / 2). */
static uint64_t chain_outcome(unsigned n_wires, double x, uint64_t seed, uint32_t shot) {
    uint64_t outcome = 0;
    for (unsigned q = 0; q < n_wires; q++) {
        uint32_t words[] = {shot, q / 4, 0, 0};
        oracle_philox(words, seed);
        const double of_zero = pow(outcome & 1 ? sin(x / 2) : cos(x / 2), 2);
        outcome = 2 * outcome + ((words[q % 4] + 0.5) * 0x1p-32 >= of_zero);
    }
    return outcome;
}

TEST(the_widest_shots_have_their_known_outcomes) {
    enum { SHOTS = 2000, SEED = 5 };
    FOR_EACH_TARGET(t) {
        model *m = bare_chain(widest(t, on_host(t) ? 20 : 28, 2), COMPLEX);
        sample *s = sample_unanswered(m, (shape){.rows = 1}, QS_FLOAT32);
        s->inputs.at[0] = 1.125;
        s->weights.at[0] = 0;
        uint64_t expected[SHOTS];
        for (uint32_t shot = 0; shot < SHOTS; shot++)
            expected[shot] = chain_outcome(m->n_wires, s->inputs.at[0], SEED, shot);
        qs_simulator *simulator = simulator_on(t, m);
        uint64_t *actual = shots_take(simulator, s, seeded(SEED), SHOTS, t->name);
        shots_compare(s, actual, expected, SHOTS, t->name);
        print_message("[  WIRES   ] %s: shots of %u\n", t->name, m->n_wires);
        free(actual);
        qs_simulator_destroy(simulator);
        sample_free(s);
        model_free(m);
    }
}

/* The size that a gradient is refused with under a tiny cap, or shots if the model has no outputs.
 * The message must give the cap as well, or for the widest a limit of the device. Frees the model.
 */
static size_t size_needed(const target *t, model *m) {
    sample *s = sample_unanswered(m, (shape){.rows = 1}, QS_FLOAT32);
    call *c = call_new(s, m->n_outputs ? BOTH_GRADS : NO_GRADS);
    qs_batch batch = c->batch;
    uint64_t outcomes[100];
    const qs_shots shots = seeded(1);
    if (!m->n_outputs) {
        batch.outputs = (qs_matrix){outcomes, 1, COUNT(outcomes)};
        batch.shots = &shots;
    }
    const qs_options options = {.devices = t->device.name, .max_memory = 777};
    qs_simulator *simulator = simulator_with(&options, m);
    qs_error err = {""};
    const qs_status status = qs_simulator_run(simulator, &batch, &err);
    const char *size = strstr(err.message, "needs ");
    const char *limit = m->n_wires < QS_MAX_WIRES ? "777" : " is ";
    expect(status == QS_ERR_MEMORY && size && mentions(err.message, limit), "%s: status %d: \"%s\"",
           t->name, status, err.message);
    qs_simulator_destroy(simulator);
    call_free(c);
    sample_free(s);
    model_free(m);
    return strtoull(size + strlen("needs "), NULL, 10);
}

TEST(a_row_needs_two_states_and_a_scratch_that_does_not_follow_them) {
    FOR_EACH_TARGET(t) {
        for (unsigned n_wires = 16; n_wires <= QS_MAX_WIRES; n_wires += 8) {
            const size_t states = 4 * sizeof(float) << n_wires;
            const size_t most = states + (4 << 20);
            assert_in_range(size_needed(t, chain(n_wires, COMPLEX)), states, most);
            assert_in_range(size_needed(t, chain(n_wires, REAL)), states / 2, most - states / 2);
            assert_in_range(size_needed(t, stock_medley(n_wires, MIXED_OUTPUTS)), states, most);
            assert_in_range(size_needed(t, stock_medley(n_wires, NO_OUTPUTS)), states / 2, most);
        }
    }
}

TEST(a_state_that_cannot_fit_is_refused_with_both_sizes) {
    model *m = chain(QS_MAX_WIRES, COMPLEX);
    FOR_EACH_TARGET(t) {
        chain_call c = {.x = 1};
        if (t->device.memory >= 4 * sizeof(float) << QS_MAX_WIRES)
            continue;
        assert_int_equal(run_chain(simulator_on(t, m), QS_MAX_WIRES, true, &c), QS_ERR_MEMORY);
        expect(strstr(c.err.message, "one row needs 687") && strstr(c.err.message, " is "),
               "%s: the message is \"%s\"", t->name, c.err.message);
    }
    model_free(m);
}

TEST(a_row_that_is_not_finite_is_named) {
    model *m = chain(13, COMPLEX);
    sample *s = sample_new(m, (shape){.rows = 6, .period = 1}, QS_FLOAT32);
    FOR_EACH_TARGET(t) {
        qs_simulator *simulator = simulator_on(t, m);
        call *c = call_new(s, BOTH_GRADS);
        call_set(c, c->batch.inputs.data, 4, NAN);
        expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, &c->batch, err), "row 4",
                     "inputs");
        check_call(simulator, s, BOTH_GRADS, t->name);
        call_free(c);
        qs_simulator_destroy(simulator);
    }
    sample_free(s);
    model_free(m);
}

TEST(devices_share_wide_rows) {
    const device_list machine = device_list_of_machine();
    model *m = tangle(13);
    sample *s = sample_new(m, (shape){.rows = 23, .period = 3}, QS_FLOAT32);
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = machine.list}, m);
    for (int i = 0; i < 3; i++)
        check_call(simulator, s, BOTH_GRADS, machine.list);
    qs_simulator_destroy(simulator);
    sample_free(s);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_and_gradients_are_the_oracles),
        cmocka_unit_test(the_widest_circuits_have_their_known_answers),
        cmocka_unit_test(the_widest_float32_probabilities_sum_to_one),
        cmocka_unit_test(the_widest_shots_have_their_known_outcomes),
        cmocka_unit_test(a_row_needs_two_states_and_a_scratch_that_does_not_follow_them),
        cmocka_unit_test(a_state_that_cannot_fit_is_refused_with_both_sizes),
        cmocka_unit_test(a_row_that_is_not_finite_is_named),
        cmocka_unit_test(devices_share_wide_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
