/* The shapes of a batch: its numbers of rows, its kinds of weights and the arrays left out. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

static void check_both_weights(unsigned n_wires, size_t rows, size_t period) {
    for (int per_row = 0; per_row < 2; per_row++)
        check_every_mode(stock_classifier(n_wires, 1), (shape){rows, period, per_row});
}

TEST(zero_rows_give_zero_rows_and_zero_sums) {
    check_both_weights(2, 0, 0);
}

TEST(zero_rows_need_no_memory) {
    model *m = stock_classifier(2, 1);
    const double weights[4] = {1, 2, 3, 4};
    const qs_batch batch = {.inputs = {.columns = 2},
                            .weights = {weights, 1, 4},
                            .outputs = {.columns = 2},
                            .cotangents = {.columns = 2},
                            .input_grads = {.columns = 2}};
    FOR_EACH_TARGET(t) {
        qs_simulator *simulator = simulator_on(t, m);
        expect_ok(qs_simulator_run(simulator, &batch, err));
        qs_simulator_destroy(simulator);
    }
    model_free(m);
}

TEST(rows_around_the_sizes_of_vectors_and_groups) {
    static const size_t counts[] = {1,  2,  3,  7,   8,   9,   15,  16,   17,  31,
                                    33, 63, 65, 127, 255, 256, 257, 1025, 4099};
    for (size_t i = 0; i < COUNT(counts); i++) {
        check_both_weights(1, counts[i], 101);
        check_both_weights(3, counts[i], 101);
        check_both_weights(6, counts[i], 3);
    }
}

TEST(awkward_rows_of_wide_circuits) {
    check_both_weights(9, 1, 0);
    check_both_weights(9, 67, 3);
    check_everywhere(stock_classifier(NARROW_WIRES, 0), (shape){.rows = 1});
    check_everywhere(stock_classifier(NARROW_WIRES, 0), (shape){.rows = 37, .period = 3});
}

TEST(a_batch_of_many_chunks) {
    for (int per_row = 0; per_row < 2; per_row++)
        check_everywhere(stock_classifier(2, 1), (shape){400009, 1009, per_row});
}

static void check_one_kind(node_kind kind, const char *name) {
    for (int per_row = 0; per_row < 2; per_row++) {
        model *m = model_new(2, "%s", name);
        model_rotate(m, "ry", model_parameter(m, kind, 1, 3), 0);
        model_couple(m, "cx", 0, 1);
        model_rotate(m, "rx", model_parameter(m, kind, 1, 3), 1);
        stock_probe(m, &(rng){1});
        check_every_mode(m, (shape){.rows = 37, .per_row_weights = per_row});
    }
}

TEST(a_circuit_has_no_inputs) {
    check_one_kind(WEIGHT, "weights alone");
}

TEST(a_circuit_has_no_weights) {
    check_one_kind(INPUT, "inputs alone");
}

TEST(a_circuit_has_no_parameters) {
    check_one_kind(CONSTANT, "constants alone");
}

/* A row of zeros, added to fill a vector, would put NaN into the sums of the shared weights. */
TEST(padding_does_not_poison_gradients) {
    static const size_t counts[] = {1, 3, 17, 259};
    for (size_t i = 0; i < 2 * COUNT(counts); i++) {
        model *m = model_new(1, "ry(w / x); rx(log(x)); ry(log(w))");
        const angle x = model_parameter(m, INPUT, 0.7, 3), w = model_parameter(m, WEIGHT, 0.5, 2);
        model_rotate(m, "ry", model_binary(m, QS_DIVIDE, w, x), 0);
        model_rotate(m, "rx", model_unary(m, QS_LOG, x), 0);
        model_rotate(m, "ry", model_unary(m, QS_LOG, w), 0);
        model_output(m, 1, "Z0");
        check_every_mode(m, (shape){.rows = counts[i / 2], .per_row_weights = i % 2});
    }
}

/* Whatever a simulator keeps between calls must grow, shrink and take new weights. */
TEST(one_simulator_takes_changing_batches) {
    static const shape sizes[] = {{5, 0, false}, {3001, 7, true},  {1, 0, true},  {0, 0, false},
                                  {70, 7, true}, {9001, 7, false}, {70, 7, false}};
    model *m = stock_classifier(3, 2);
    FOR_EACH_TARGET(t) {
        qs_simulator *simulator = simulator_on(t, m);
        for (size_t i = 0; i < 3 * COUNT(sizes); i++) {
            const qs_precision precision = i % 3 && t->device.float64 ? QS_FLOAT64 : QS_FLOAT32;
            sample *s = sample_new(m, sizes[i % COUNT(sizes)], precision);
            check_call(simulator, s, (gradients)(i % 4), t->name);
            sample_free(s);
        }
        qs_simulator_destroy(simulator);
    }
    model_free(m);
}

static void check_repeats(const target *t, const sample *s) {
    call *first = call_new(s, BOTH_GRADS);
    for (int i = 0; i < 2; i++) {
        qs_simulator *simulator = simulator_on(t, s->model);
        if (i == 0)
            call_run(first, simulator, t->name);
        for (int k = 0; k < 2; k++) {
            call *again = call_new(s, BOTH_GRADS);
            call_run(again, simulator, t->name);
            expect(calls_match(first, again), "%s, %s, %u wires: equal calls differ", t->name,
                   precision_name(s->precision), s->model->n_wires);
            call_free(again);
        }
        qs_simulator_destroy(simulator);
    }
    call_check(first, t->name);
    call_free(first);
}

TEST(equal_calls_give_equal_bits) {
    static const struct {
        unsigned n_wires;
        size_t rows;
    } cases[] = {{2, 50021}, {5, 3001}, {9, 131}};
    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        model *m = stock_classifier(cases[i / 2].n_wires, 2);
        sample *s = sample_new(m, (shape){.rows = cases[i / 2].rows, .period = 3},
                               i % 2 ? QS_FLOAT32 : QS_FLOAT64);
        FOR_EACH_TARGET(t) {
            if (target_takes(t, s->precision))
                check_repeats(t, s);
        }
        sample_free(s);
        model_free(m);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zero_rows_give_zero_rows_and_zero_sums),
        cmocka_unit_test(zero_rows_need_no_memory),
        cmocka_unit_test(rows_around_the_sizes_of_vectors_and_groups),
        cmocka_unit_test(awkward_rows_of_wide_circuits),
        cmocka_unit_test(a_batch_of_many_chunks),
        cmocka_unit_test(a_circuit_has_no_inputs),
        cmocka_unit_test(a_circuit_has_no_weights),
        cmocka_unit_test(a_circuit_has_no_parameters),
        cmocka_unit_test(padding_does_not_poison_gradients),
        cmocka_unit_test(one_simulator_takes_changing_batches),
        cmocka_unit_test(equal_calls_give_equal_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
