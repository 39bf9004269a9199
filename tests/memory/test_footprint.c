/* The memory that a simulator takes on the cpu, as rows, gates and calls grow in number. */
#include "support/check.h"
#include "support/expect.h"
#include "support/heap.h"
#include "support/stock.h"
#include "support/target.h"

#include <complex.h>

/* The peak bytes that the library holds, from building the circuit through some calls with
 * gradients. */
static size_t peak_bytes_on(const char *devices, const model *m, shape size, unsigned n_calls) {
    sample *s = sample_new(m, size, QS_FLOAT64);
    call *c = call_new(s, BOTH_GRADS);
    heap_watch(HEAP_NEVER_FAIL);
    qs_simulator *simulator =
        simulator_with(&(qs_options){.devices = devices, .max_workers = 2}, m);
    for (unsigned i = 0; i < n_calls; i++)
        call_run(c, simulator, devices);
    qs_simulator_destroy(simulator);
    const heap_report heap = heap_stop();
    call_check(c, devices);
    call_free(c);
    sample_free(s);
    expect(heap.peak_bytes > 0, "the library's allocations are not seen");
    return heap.peak_bytes;
}

static size_t peak_bytes(const model *m, shape size, unsigned n_calls) {
    return peak_bytes_on("cpu", m, size, n_calls);
}

TEST(memory_does_not_grow_with_rows) {
    model *m = stock_classifier(3, 1);
    for (int per_row = 0; per_row < 2; per_row++) {
        const size_t few = peak_bytes(m, (shape){30000, 7, per_row}, 1);
        const size_t many = peak_bytes(m, (shape){300000, 7, per_row}, 1);
        expect(many <= few, "ten times the rows take %zu bytes, up from %zu", many, few);
    }
    model_free(m);
}

/* How many shards the report has is a matter of timing. A byte for each row would be far more. */
TEST(memory_does_not_grow_with_the_rows_of_a_split) {
    const size_t for_the_report = 64 * sizeof(qs_shard);
    model *m = stock_classifier(3, 1);
    for (int per_row = 0; per_row < 2; per_row++) {
        const size_t few = peak_bytes_on("cpu,cpu", m, (shape){30000, 7, per_row}, 2);
        const size_t many = peak_bytes_on("cpu,cpu", m, (shape){300000, 7, per_row}, 2);
        expect(many <= few + for_the_report, "ten times the rows take %zu bytes, up from %zu", many,
               few);
    }
    model_free(m);
}

TEST(memory_does_not_grow_with_calls) {
    model *m = stock_classifier(3, 1);
    const size_t few = peak_bytes(m, (shape){.rows = 12}, 2);
    const size_t many = peak_bytes(m, (shape){.rows = 12}, 1000);
    expect(many <= few, "1000 calls take %zu bytes, up from %zu", many, few);
    model_free(m);
}

/* A circuit whose gates are per row and trained, and of which no two can fuse. */
static model *ladder(unsigned n_rungs) {
    model *m = model_new(NARROW_WIRES, "a ladder of %u rungs", n_rungs);
    const angle x = model_parameter(m, INPUT, 0.1, 0.2);
    const angle slow = model_binary(m, QS_MULTIPLY, x, model_constant(m, 0x1p-6));
    for (unsigned i = 0; i < n_rungs; i++) {
        /* Equal angles would round alike in the oracle, and spoil its differences. */
        const angle own = model_binary(m, QS_ADD, slow, model_constant(m, 1.0 / (i + 3)));
        model_rotate(m, "ry", own, i % NARROW_WIRES);
        model_couple(m, "cx", i % NARROW_WIRES, (i + 1) % NARROW_WIRES);
    }
    model_output(m, 1, "Z0");
    return m;
}

TEST(a_gate_takes_far_less_memory_than_a_state) {
    model *shallow = ladder(100), *deep = ladder(1100);
    const shape size = {.rows = 64, .period = 1};
    const size_t before = peak_bytes(shallow, size, 1), after = peak_bytes(deep, size, 1);
    const size_t added_gates = deep->n_steps - shallow->n_steps;
    const size_t state_size = sizeof(double complex) << NARROW_WIRES;
    expect(after <= before + added_gates * state_size / 32,
           "%zu gates more take %zu bytes, up from %zu; a state has %zu", added_gates, after,
           before, state_size);
    model_free(shallow);
    model_free(deep);
}

static size_t peak_of_one_row(const model *m, bool shots) {
    enum { SHOTS = 100 };
    sample *s = sample_unanswered(m, (shape){.rows = 1}, QS_FLOAT32);
    call *c = call_new(s, shots ? NO_GRADS : BOTH_GRADS), made = *c;
    uint64_t outcomes[SHOTS];
    const qs_shots how = {.seeded = true};
    if (shots) {
        made.batch.outputs = (qs_matrix){outcomes, 1, SHOTS};
        made.batch.shots = &how;
    }
    heap_watch(HEAP_NEVER_FAIL);
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cpu", .max_workers = 2}, m);
    call_run(&made, simulator, "cpu");
    qs_simulator_destroy(simulator);
    const size_t peak = heap_stop().peak_bytes;
    call_free(c);
    sample_free(s);
    return peak;
}

TEST(a_wide_row_takes_two_states_and_a_scratch_that_does_not_follow_them) {
    const size_t scratch = 2 << 20;
    for (unsigned n_wires = 16; n_wires <= 20; n_wires += 4) {
        const size_t state_size = sizeof(float complex) << n_wires;
        for (ending outputs = NO_OUTPUTS; outputs <= THE_STATE; outputs++) {
            model *m = stock_medley(n_wires, outputs);
            if (outputs == MIXED_OUTPUTS)
                model_probs(m, wire_range(0, n_wires));
            assert_in_range(peak_of_one_row(m, outputs == NO_OUTPUTS), state_size,
                            2 * state_size + scratch);
            model_free(m);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_does_not_grow_with_rows),
        cmocka_unit_test(memory_does_not_grow_with_the_rows_of_a_split),
        cmocka_unit_test(memory_does_not_grow_with_calls),
        cmocka_unit_test(a_gate_takes_far_less_memory_than_a_state),
        cmocka_unit_test(a_wide_row_takes_two_states_and_a_scratch_that_does_not_follow_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
