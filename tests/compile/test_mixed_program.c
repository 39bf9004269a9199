/* What the compiler makes of noisy circuits, and the steps of their sweeps. No device runs them. */
#include "compile/compile.h"
#include "compile/mixed/steps.h"
#include "support/channel.h"
#include "support/expect.h"
#include "support/heap.h"
#include "support/random_model.h"
#include "support/stock.h"

#include <stdlib.h>

/* Frees the model. */
static qs_program *compiled(model *m, qs_mode mode) {
    qs_circuit *circuit = model_circuit(m);
    qs_program *program = NULL;
    expect_ok(qs_compile(circuit, mode, &program, err));
    qs_circuit_destroy(circuit);
    model_free(m);
    return program;
}

static const qs_mode training = {.weight_grads = true};

static size_t checkpoints_of(model *m, qs_mode mode) {
    qs_program *program = compiled(m, mode);
    const size_t count = qs_mixed_checkpoints(program->mixed, 0);
    qs_program_destroy(program);
    return count;
}

/* The last ring goes into the terms. */
TEST(noise_adds_no_op_to_a_layer) {
    model *m = stock_noisy_layers(4, 6, CONSTANT, 0.01);
    model_output(m, 1, "Z2");
    model_output(m, 1, "Z3");
    qs_program *program = compiled(m, training);
    const qs_mixed_program *mixed = program->mixed;
    size_t counts[QS_MIXED_CONTRACTIONS + 1] = {0};
    for (size_t i = 0; i < mixed->ops.count; i++)
        counts[mixed->ops.items[i].kind]++;
    assert_int_equal(counts[QS_MIXED_ONE_WIRE], 24);
    assert_int_equal(counts[QS_MIXED_PERMUTATION], 20);
    assert_int_equal(mixed->ops.count, 44);
    assert_int_equal(mixed->segments.count, 1);
    assert_int_equal(mixed->first_shared, 0);
    qs_program_destroy(program);
}

TEST(stronger_or_unknown_noise_takes_more_checkpoints) {
    const qs_mode weak = {.weight_grads = true, .weak_noise = 6};
    const size_t mild = checkpoints_of(stock_noisy_layers(3, 60, CONSTANT, 0.01), training);
    const size_t strong = checkpoints_of(stock_noisy_layers(3, 60, CONSTANT, 0.2), training);
    const size_t bounded = checkpoints_of(stock_noisy_layers(3, 60, WEIGHT, 0.005), weak);
    const size_t unknown = checkpoints_of(stock_noisy_layers(3, 60, WEIGHT, 0.005), training);
    assert_in_range(mild, 1, 2);
    assert_in_range(strong, 30, 60);
    assert_in_range(bounded, 1, 3);
    assert_in_range(unknown, 350, 360);
    assert_int_equal(checkpoints_of(stock_noisy_layers(3, 60, CONSTANT, 0.2), (qs_mode){0}), 0);
}

/* A row, of which only the positions of its kets and of its bra are followed. */
typedef struct row {
    const qs_mixed_program *mixed;
    size_t ket, bra, *slots, *runs;
} row;

enum { NOWHERE = 1 << 30 };

static void go_back(row *r, size_t s) {
    const qs_ket_use use = r->mixed->segments.items[s].ket;
    assert_int_equal(r->bra--, s + 1);
    if (use != QS_KET_UNUSED)
        assert_int_equal(r->ket, s + (use == QS_KET_UNDONE));
    r->ket = use == QS_KET_UNUSED ? NOWHERE : s;
}

/* Returns the most times that any segment runs forward. */
static size_t follow_steps(const qs_mixed_program *mixed, size_t n_slots) {
    const size_t count = mixed->segments.count;
    row r = {mixed, NOWHERE, NOWHERE, allocate(n_slots, sizeof(size_t)),
             allocate(count, sizeof(size_t))};
    qs_sweep_steps steps = {0};
    size_t most = 0;
    expect_ok(qs_mixed_steps(mixed, 0, n_slots, &steps, err));
    for (const qs_sweep_step *at = steps.items; at < steps.items + steps.count; at++) {
        if (at->kind == QS_SWEEP_SAVE || at->kind == QS_SWEEP_LOAD)
            assert_true(at->first < n_slots);
        r.ket = at->kind == QS_SWEEP_START  ? 0
                : at->kind == QS_SWEEP_LOAD ? r.slots[at->first]
                                            : r.ket;
        if (at->kind == QS_SWEEP_SAVE)
            r.slots[at->first] = r.ket;
        if (at->kind == QS_SWEEP_MEASURE)
            assert_int_equal(r.bra = r.ket, count);
        for (size_t s = at->first; at->kind == QS_SWEEP_FORWARD && s < at->end; s++) {
            assert_int_equal(r.ket++, s);
            most = qs_max(most, ++r.runs[s]);
        }
        for (size_t s = at->end; at->kind == QS_SWEEP_BACKWARD && s-- > at->first;)
            go_back(&r, s);
    }
    assert_int_equal(r.bra, mixed->first_visited);
    free(steps.items);
    free(r.slots);
    free(r.runs);
    return most;
}

TEST(any_number_of_slots_gives_each_segment_its_ket) {
    for (node_kind kind = CONSTANT; kind <= WEIGHT; kind++) {
        qs_program *program = compiled(stock_noisy_layers(3, 40, kind, 0.3), training);
        const qs_mixed_program *mixed = program->mixed;
        const size_t all = qs_mixed_checkpoints(mixed, 0), least = qs_mixed_least_slots(mixed, 0);
        for (size_t n_slots = 0; n_slots < all; n_slots += 1 + n_slots / 8)
            assert_in_range(follow_steps(mixed, n_slots), 2, n_slots < least ? all + 2 : 25);
        assert_int_equal(follow_steps(mixed, all), 1);
        assert_in_range(least, 1, 2);
        qs_program_destroy(program);
    }
}

static void fail_each_allocation(const qs_circuit *circuit, qs_mode mode) {
    qs_status status = QS_ERR_MEMORY;
    for (size_t failing = 0; status != QS_OK; failing++) {
        qs_program *program = NULL;
        qs_error err = {""};
        heap_watch(failing);
        status = qs_compile(circuit, mode, &program, &err);
        qs_program_destroy(program);
        const heap_report heap = heap_stop();
        expect(!heap.live_blocks && (status == QS_OK ? failing >= heap.allocations
                                                     : mentions(err.message, "memory")),
               "allocation %zu fails: status %d, %zu bytes leak: \"%s\"", failing, status,
               heap.live_bytes, err.message);
    }
}

TEST(each_allocation_of_the_compiler_may_fail) {
    flavour all = {.name = "everything",
                   .n_gates = 14,
                   .channel_percent = 40,
                   .rare_percent = 30,
                   .starts = true,
                   .from_zero = true};
    for (unsigned seed = 0; seed < 3; seed++) {
        all.outputs = seed ? LISTS_AND_STRINGS : A_DENSITY_MATRIX;
        model *m = random_model(&all, 0, 5, seed);
        qs_circuit *circuit = model_circuit(m);
        fail_each_allocation(circuit, (qs_mode){.shots = seed == 2, .input_grads = seed < 2});
        qs_circuit_destroy(circuit);
        model_free(m);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_adds_no_op_to_a_layer),
        cmocka_unit_test(each_allocation_of_the_compiler_may_fail),
        cmocka_unit_test(stronger_or_unknown_noise_takes_more_checkpoints),
        cmocka_unit_test(any_number_of_slots_gives_each_segment_its_ket)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
