/* Shots: which outcomes a seed gives, and what they may and may not depend on. */
#include "support/check.h"
#include "support/expect.h"
#include "support/shots.h"
#include "support/stock.h"
#include "support/target.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef void shot_check(qs_simulator *simulator, const sample *s, const char *where);

/* On every target and in both precisions. Frees the model. */
static void everywhere(model *m, shape size, shot_check *check) {
    for (qs_precision precision = QS_FLOAT64; precision <= QS_FLOAT32; precision++) {
        sample *s = (m->n_outputs ? sample_new : sample_unanswered)(m, size, precision);
        FOR_EACH_TARGET(t) {
            if (!target_takes(t, precision))
                continue;
            qs_simulator *simulator = simulator_on(t, m);
            check(simulator, s, t->name);
            qs_simulator_destroy(simulator);
        }
        sample_free(s);
    }
    model_free(m);
}

static bool same(const uint64_t *a, const uint64_t *b, size_t count) {
    return memcmp(a, b, count * sizeof *a) == 0;
}

/* The seed and the rows have both halves in use, and the rows carry from one into the other. */
static void check_definition(qs_simulator *simulator, const sample *s, const char *where) {
    const qs_shots shots = {.seeded = true, .seed = 0xfedcba9876543210, .first_row = 0x2fffffffe};
    shots_check(simulator, s, shots, 301, where);
}

TEST(outcomes_follow_their_definition_at_every_width) {
    for (size_t i = 0; i <= N_WIDTHS; i++) {
        model *m = stock_medley(i < N_WIDTHS ? stock_widths[i] : 14, NO_OUTPUTS);
        everywhere(m, (shape){.rows = m->n_wires > 8 ? 3 : 19, .per_row_weights = i % 2},
                   check_definition);
    }
}

TEST(outcomes_see_through_gates_that_relabel_amplitudes) {
    for (size_t i = 0; i < N_WIDTHS; i++)
        everywhere(stock_generic(stock_widths[i], "relabelled"), (shape){.rows = 3},
                   check_definition);
}

/* The idle wires are the first, the last and some between, and have no bits in the state. */
TEST(wires_without_gates_give_zeros_and_use_up_their_random_numbers) {
    for (unsigned n_wires = 4; n_wires <= 12; n_wires += 4) {
        model *m = model_new(n_wires, "idle wires");
        for (unsigned wire = 1; wire + 1 < n_wires; wire += 1 + wire % 3 / 2) {
            model_rotate(m, n_wires == 8 ? "rx" : "ry", model_input(m), wire);
            if (wire > 1)
                model_couple(m, "cx", wire, 1);
        }
        everywhere(m, (shape){.rows = 3}, check_definition);
    }
}

TEST(a_circuit_may_have_no_gates_and_a_batch_no_rows) {
    everywhere(model_new(3, "nothing at all"), (shape){.rows = 2}, check_definition);
    everywhere(stock_medley(3, NO_OUTPUTS), (shape){.rows = 0}, check_definition);
}

/* Each run is the oracle's, so a short one is the start of a long one. */
static void check_changes(qs_simulator *simulator, const sample *s, const char *where) {
    static const struct {
        uint64_t seed, first_row;
        size_t n_shots;
    } calls[] = {{5, 0, 64}, {5, 0, 64},   {5, 0, 64}, {6, 0, 64}, {5, 9, 64},
                 {5, 0, 1},  {5, 0, 1025}, {0, 0, 7},  {5, 0, 64}};
    for (size_t i = 0; i < COUNT(calls); i++) {
        const qs_shots shots = {
            .seeded = true, .seed = calls[i].seed, .first_row = calls[i].first_row};
        shots_check(simulator, s, shots, calls[i].n_shots, where);
        if (i % 3 == 2)
            check_call(simulator, s, i % 2 ? NO_GRADS : BOTH_GRADS, where);
    }
}

TEST(each_call_has_its_own_seed_and_count_and_leaves_the_outputs_usable) {
    everywhere(stock_medley(3, MIXED_OUTPUTS), (shape){.rows = 5}, check_changes);
    everywhere(stock_medley(8, THE_STATE), (shape){.rows = 5, .period = 2}, check_changes);
}

/* Bit for bit, in float32 too. */
static void check_pieces(qs_simulator *simulator, const sample *s, const char *where) {
    enum { SHOTS = 500, FEWER = 33, FIRST = 7 };
    uint64_t *whole = shots_take(simulator, s, seeded(5), SHOTS, where);
    uint64_t *fewer = shots_take(simulator, s, seeded(5), FEWER, where);
    for (size_t row = 0; row < s->outputs.rows; row++)
        expect(same(fewer + row * FEWER, whole + row * SHOTS, FEWER),
               "%s: row %zu of a short run is not the start of a long one", where, row);

    sample head = *s, tail = *s;
    head.inputs.rows = head.outputs.rows = FIRST;
    tail.inputs.rows = tail.outputs.rows = s->outputs.rows - FIRST;
    tail.inputs.at += FIRST * s->inputs.columns;
    uint64_t *first = shots_take(simulator, &head, seeded(5), SHOTS, where);
    uint64_t *second = shots_take(
        simulator, &tail, (qs_shots){.seeded = true, .seed = 5, .first_row = FIRST}, SHOTS, where);
    expect(same(first, whole, FIRST * SHOTS) &&
               same(second, whole + FIRST * SHOTS, tail.outputs.rows * SHOTS),
           "%s: two pieces differ from the whole", where);
    free(second);
    free(first);
    free(fewer);
    free(whole);
}

TEST(fewer_shots_or_fewer_rows_are_a_part_of_the_whole) {
    everywhere(stock_medley(4, NO_OUTPUTS), (shape){.rows = 21}, check_pieces);
    everywhere(stock_medley(9, NO_OUTPUTS), (shape){.rows = 10}, check_pieces);
}

/* Six standard deviations, and room for the heavier tail of a rare outcome. */
static bool is_likely(size_t count, size_t n_shots, double p) {
    const double mean = (double)n_shots * p;
    return p == 0 ? count == 0 : fabs((double)count - mean) <= 6 * sqrt(fabs(mean * (1 - p))) + 4;
}

/* The model's outputs are the probabilities of all wires. */
static void check_frequencies(qs_simulator *simulator, const sample *s, const char *where) {
    enum { SHOTS = 50000 };
    const table *p = &s->outputs;
    uint64_t *outcomes = shots_take(simulator, s, seeded(1), SHOTS, where);
    size_t *counts = allocate(p->rows * p->columns, sizeof *counts);
    for (size_t i = 0; i < p->rows * SHOTS; i++) {
        assert_in_range(outcomes[i], 0, p->columns - 1);
        counts[i / SHOTS * p->columns + outcomes[i]]++;
    }
    for (size_t i = 0; i < p->rows * p->columns; i++)
        expect(is_likely(counts[i], SHOTS, p->at[i]),
               "%s, %s: outcome %zu of row %zu came %zu times in %d, with probability %g", where,
               s->model->name, i % p->columns, i / p->columns, counts[i], SHOTS, p->at[i]);
    free(counts);
    free(outcomes);
}

TEST(frequencies_match_the_probabilities) {
    for (unsigned n_wires = 1; n_wires <= 9; n_wires += 4) {
        model *m = stock_medley(n_wires, NO_OUTPUTS);
        model_probs(m, wire_range(0, n_wires));
        everywhere(m, (shape){.rows = 2}, check_frequencies);
    }
}

TEST(impossible_outcomes_never_appear) {
    for (size_t i = 2; i < N_WIDTHS; i += 2) {
        model *m = model_new(stock_widths[i] + (i == N_WIDTHS - 2), "two outcomes alone");
        model_rotate(m, "ry", model_input(m), 1);
        model_fixed(m, "x", 0);
        for (unsigned wire = 2; wire < m->n_wires; wire += 2)
            model_couple(m, "cx", 1, wire);
        model_probs(m, wire_range(0, m->n_wires));
        everywhere(m, (shape){.rows = 2}, check_frequencies);
    }
}

static size_t count_ones(const uint64_t *outcomes, size_t n_shots) {
    size_t ones = 0;
    for (size_t i = 0; i < n_shots; i++) {
        assert_in_range(outcomes[i], 0, 1);
        ones += outcomes[i];
    }
    return ones;
}

/* Rounding leaves the norm off 1, which a sampler must not take for an error. */
TEST(float32_rows_are_sampled_after_many_gates) {
    enum { ROWS = 2000, SHOTS = 200 };
    model *m = model_new(1, "ry(x / 50) fifty times");
    const angle part = model_binary(m, QS_DIVIDE, model_input(m), model_constant(m, 50));
    for (int i = 0; i < 50; i++)
        model_rotate(m, "ry", part, 0);
    sample *s = sample_unanswered(m, (shape){.rows = ROWS}, QS_FLOAT32);
    for (size_t row = 0; row < ROWS; row++)
        s->inputs.at[row] = (float)(M_PI * (double)row / (ROWS - 1));
    FOR_EACH_TARGET(t) {
        qs_simulator *simulator = simulator_on(t, m);
        uint64_t *outcomes = shots_take(simulator, s, seeded(1), SHOTS, t->name);
        for (size_t row = 0; row < ROWS; row++) {
            const size_t ones = count_ones(outcomes + row * SHOTS, SHOTS);
            expect(is_likely(ones, SHOTS, pow(sin(s->inputs.at[row] / 2), 2)),
                   "%s: row %zu has %zu ones", t->name, row, ones);
        }
        free(outcomes);
        qs_simulator_destroy(simulator);
    }
    sample_free(s);
    model_free(m);
}

enum { COINS = 32, TOSSES = 400 };

/* The bounds are so wide that a run without a seed misses them less than once in 10^9 times. */
static void expect_fair_and_independent(const uint64_t *outcomes, const char *where) {
    double sum = 0, squares = 0;
    for (size_t row = 0; row < COINS; row++) {
        const uint64_t *own = outcomes + row * TOSSES;
        const double excess = (double)count_ones(own, TOSSES) - TOSSES / 2.0;
        sum += excess;
        squares += excess * excess;
        for (const uint64_t *other = outcomes; other < own; other += TOSSES)
            expect(!same(own, other, TOSSES), "%s: row %zu repeats an earlier one", where, row);
    }
    expect_near(sum / COINS, 0, 12);
    expect_near(sqrt(squares / COINS), 11, 8);
}

static void check_seeds(qs_simulator *simulator, const sample *s, const char *where) {
    const qs_shots calls[] = {seeded(5), seeded(6), {0}, {0}};
    uint64_t *runs[COUNT(calls)];
    for (size_t i = 0; i < COUNT(calls); i++) {
        runs[i] = shots_take(simulator, s, calls[i], TOSSES, where);
        expect_fair_and_independent(runs[i], where);
        for (size_t k = 0; k < i; k++)
            expect(!same(runs[i], runs[k], COINS * TOSSES), "%s: calls %zu and %zu match", where, k,
                   i);
    }
    qs_simulator *fresh = simulator_with(&(qs_options){.devices = "cpu,cpu"}, s->model);
    uint64_t *again = shots_take(fresh, s, seeded(5), TOSSES, where);
    shots_compare(s, again, runs[0], TOSSES, where);
    free(again);
    qs_simulator_destroy(fresh);
    for (size_t i = 0; i < COUNT(calls); i++)
        free(runs[i]);
}

TEST(equal_rows_differ_and_only_a_seed_repeats_them) {
    model *m = model_new(1, "a fair coin");
    model_rotate(m, "ry", model_parameter(m, INPUT, M_PI_2, M_PI_2), 0);
    everywhere(m, (shape){.rows = COINS}, check_seeds);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outcomes_follow_their_definition_at_every_width),
        cmocka_unit_test(outcomes_see_through_gates_that_relabel_amplitudes),
        cmocka_unit_test(wires_without_gates_give_zeros_and_use_up_their_random_numbers),
        cmocka_unit_test(a_circuit_may_have_no_gates_and_a_batch_no_rows),
        cmocka_unit_test(each_call_has_its_own_seed_and_count_and_leaves_the_outputs_usable),
        cmocka_unit_test(fewer_shots_or_fewer_rows_are_a_part_of_the_whole),
        cmocka_unit_test(frequencies_match_the_probabilities),
        cmocka_unit_test(impossible_outcomes_never_appear),
        cmocka_unit_test(float32_rows_are_sampled_after_many_gates),
        cmocka_unit_test(equal_rows_differ_and_only_a_seed_repeats_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
