/* Kept states in host memory: their size, their checks, and the forward sweeps that they save. */
#include "support/expect.h"
#include "support/kept.h"
#include "support/target.h"

#include <stdlib.h>
#include <string.h>

enum { WIDE = NARROW_WIRES + 1, ROWS = 5, STALE = 0x5b };

/* The memory is aligned no better than it must be. */
static qs_kept_states states_new(const sample *s) {
    const size_t row_bytes = kept_row_bytes(s), bytes = s->outputs.rows * row_bytes;
    return (qs_kept_states){memset(allocate(bytes, 1), STALE, bytes), row_bytes, .filled = false};
}

static void run_with(qs_simulator *simulator, const sample *s, gradients wanted,
                     qs_kept_states kept, const char *where) {
    call *c = call_new(s, wanted);
    kept.filled = wanted != NO_GRADS;
    c->batch.kept = &kept;
    call_run(c, simulator, where);
    call_check(c, where);
    call_free(c);
}

static size_t count_resumed(qs_simulator *simulator, const sample *s, qs_kept_states kept) {
    call *c = call_new(s, BOTH_GRADS);
    kept.filled = true;
    c->batch.kept = &kept;
    kept_change_inputs(c);
    call_run(c, simulator, "changed inputs");
    const size_t count = kept_count_resumed(c);
    call_free(c);
    return count;
}

TEST(backward_calls_start_from_the_kept_states_and_leave_them_alone) {
    for (kept_ending end = Z_ON_EACH; end <= WHOLE_STATE; end++) {
        model *m = kept_model(WIDE, 2, end);
        const shape size = {.rows = end == STRINGS ? 1 : ROWS, .period = 2, end == READOUT};
        sample *s = sample_new(m, size, end % 2 ? QS_FLOAT64 : QS_FLOAT32);
        qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cpu"}, m);
        const qs_kept_states kept = states_new(s);
        const size_t bytes = size.rows * kept.row_bytes;
        run_with(simulator, s, NO_GRADS, kept, m->name);
        void *copy = memcpy(allocate(bytes, 1), kept.data, bytes);
        for (gradients wanted = INPUT_GRADS; wanted <= BOTH_GRADS; wanted++)
            run_with(simulator, s, wanted, kept, m->name);
        assert_int_equal(count_resumed(simulator, s, kept), size.rows);
        assert_memory_equal(copy, kept.data, bytes);

        memset(kept.data, 0, kept.row_bytes);
        run_with(simulator, s, BOTH_GRADS, kept, "a row of zeros");
        assert_int_equal(count_resumed(simulator, s, kept), size.rows - 1);
        free(copy);
        free(kept.data);
        qs_simulator_destroy(simulator);
        sample_free(s);
        model_free(m);
    }
}

/* The gradient of an embedding needs more of the forward call's work than the final ket. */
TEST(embeddings_give_the_same_answers) {
    model *models[] = {stock_medley(WIDE, MIXED_OUTPUTS), stock_medley(WIDE, THE_STATE)};
    for (size_t i = 0; i < COUNT(models); i++) {
        sample *s = sample_new(models[i], (shape){.rows = 3, .period = 2}, QS_FLOAT32);
        const qs_kept_states kept = states_new(s);
        for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted++) {
            /* A new simulator has nothing left in its memory from the forward call. */
            qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cpu"}, models[i]);
            run_with(simulator, s, wanted, kept, models[i]->name);
            qs_simulator_destroy(simulator);
        }
        free(kept.data);
        sample_free(s);
        model_free(models[i]);
    }
}

/* Each target writes over the states of the one before it, and the cpu then reads. Only the cpu
 * keeps states in host memory, and each of its instruction sets has its own order. */
TEST(states_of_another_device_are_computed_again) {
    model *m = kept_model(WIDE, 2, Z_ON_EACH);
    sample *s = sample_new(m, (shape){.rows = ROWS, .period = 2}, QS_FLOAT32);
    const qs_kept_states kept = states_new(s);
    qs_simulator *reader = simulator_on(target_first(), m);
    FOR_EACH_TARGET(t) {
        run_with(reader, s, NO_GRADS, kept, "the reader");
        run_with(reader, s, BOTH_GRADS, kept, "the reader");
        qs_simulator *writer = simulator_on(t, m);
        run_with(writer, s, NO_GRADS, kept, t->name);
        run_with(reader, s, BOTH_GRADS, kept, t->name);
        assert_int_equal(count_resumed(reader, s, kept), t == target_first() ? ROWS : 0);
        assert_int_equal(count_resumed(writer, s, kept), t->isa ? ROWS : 0);
        qs_simulator_destroy(writer);
    }
    qs_simulator_destroy(reader);
    free(kept.data);
    sample_free(s);
    model_free(m);
}

TEST(a_narrow_circuit_does_not_touch_host_memory) {
    model *m = kept_model(8, 2, Z_ON_EACH);
    sample *s = sample_new(m, (shape){.rows = ROWS}, QS_FLOAT32);
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cpu"}, m);
    const qs_kept_states kept = states_new(s), untouched = states_new(s);
    run_with(simulator, s, NO_GRADS, kept, "forward");
    run_with(simulator, s, BOTH_GRADS, kept, "backward");
    assert_memory_equal(kept.data, untouched.data, ROWS * kept.row_bytes);
    free(kept.data);
    free(untouched.data);
    qs_simulator_destroy(simulator);
    sample_free(s);
    model_free(m);
}

/* In float32. Frees the model. */
static size_t ask(model *m, size_t rows, bool on_gpu, qs_options options) {
    const qs_batch batch = {.precision = QS_FLOAT32,
                            .inputs = {NULL, rows, m->n_inputs},
                            .weights = {NULL, 1, m->n_weights},
                            .outputs = {NULL, rows, m->n_outputs}};
    options.devices = options.devices ? options.devices : "auto";
    qs_simulator *simulator = simulator_with(&options, m);
    size_t bytes = 1;
    expect_ok(qs_simulator_kept_bytes(simulator, &batch, on_gpu, &bytes, err));
    qs_simulator_destroy(simulator);
    model_free(m);
    return bytes;
}

TEST(states_are_asked_for_only_where_they_save_time) {
    const qs_options usual = {0};
    assert_int_equal(ask(kept_model(8, 5, Z_ON_EACH), 65536, true, usual), 128 + 2048);
    assert_int_equal(ask(kept_model(8, 5, Z_ON_EACH), 65536, false, usual), 0);
    assert_int_equal(ask(kept_model(8, 5, Z_ON_EACH), 65536, true, (qs_options){.devices = "cpu"}),
                     0);
    assert_int_equal(ask(kept_model(8, 5, Z_ON_EACH), 32, true, usual), 128 + 2048);
    assert_int_equal(ask(kept_model(8, 2, Z_ON_EACH), 65536, true, usual), 0);
    assert_int_equal(ask(stock_classifier(12, 10), 4096, true, usual), 128 + (8 << 12));
    assert_int_equal(ask(stock_classifier(6, 10), 1 << 20, true, usual), 0);
    assert_int_equal(ask(kept_model(3, 50, Z_ON_EACH), 1 << 20, true, usual), 0);
    assert_int_equal(ask(kept_model(16, 10, Z_ON_EACH), 1, false, usual), 128 + (8 << 16));
    assert_int_equal(ask(kept_model(16, 10, Z_ON_EACH), 0, false, usual), 0);
}

TEST(all_rows_together_stay_within_the_bound) {
    enum { ROW = 128 + (8 << 16), MOST = (1 << 30) / ROW };
    const qs_options bounds[] = {{0},
                                 {.max_kept = (size_t)7 * ROW},
                                 {.max_memory = (size_t)9 * ROW},
                                 {.max_kept = SIZE_MAX, .max_memory = (size_t)5000 * ROW}};
    const size_t most[] = {MOST, 7, 9, 5000};
    for (size_t i = 0; i < COUNT(bounds); i++) {
        assert_int_equal(ask(kept_model(16, 10, Z_ON_EACH), most[i], false, bounds[i]), ROW);
        assert_int_equal(ask(kept_model(16, 10, Z_ON_EACH), most[i] + 1, false, bounds[i]), 0);
    }
}

TEST(bad_states_are_refused) {
    model *m = kept_model(6, 2, Z_ON_EACH);
    sample *s = sample_unanswered(m, (shape){.rows = ROWS}, QS_FLOAT64);
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cpu"}, m);
    const qs_kept_states good = states_new(s);
    qs_kept_states kept = good;
    call *c = call_new(s, NO_GRADS), *backward = call_new(s, BOTH_GRADS);
    c->batch.kept = backward->batch.kept = &kept;
    expect_error(QS_ERR_ARGUMENT, call_try(backward, simulator, err), "filled");
    expect_error(QS_ERR_ARGUMENT, qs_simulator_jacobian(simulator, &c->batch, err), "Jacobian");
    c->batch.shots = &(qs_shots){0};
    expect_error(QS_ERR_ARGUMENT, call_try(c, simulator, err), "shots");
    c->batch.shots = NULL;
    kept.row_bytes -= 16;
    expect_error(QS_ERR_ARGUMENT, call_try(c, simulator, err), "row_bytes", "1152");
    kept = (qs_kept_states){.row_bytes = good.row_bytes};
    expect_error(QS_ERR_ARGUMENT, call_try(c, simulator, err), "kept->data", "NULL");
    kept.data = (char *)good.data + 8;
    expect_error(QS_ERR_ARGUMENT, call_try(c, simulator, err), "multiple of 16");
    kept = good;
    kept.reserved[COUNT(kept.reserved) - 1] = 1;
    expect_error(QS_ERR_ARGUMENT, call_try(c, simulator, err), "reserved");
    kept = good;
    qs_batch overlapping = c->batch;
    overlapping.inputs.data = (char *)good.data + (ROWS - 1) * good.row_bytes;
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, &overlapping, err),
                 "overlaps inputs");
    kept = (qs_kept_states){0};
    expect_ok(call_try(backward, simulator, err));
    call_free(c);
    call_free(backward);
    free(good.data);
    qs_simulator_destroy(simulator);
    sample_free(s);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(backward_calls_start_from_the_kept_states_and_leave_them_alone),
        cmocka_unit_test(embeddings_give_the_same_answers),
        cmocka_unit_test(states_of_another_device_are_computed_again),
        cmocka_unit_test(a_narrow_circuit_does_not_touch_host_memory),
        cmocka_unit_test(states_are_asked_for_only_where_they_save_time),
        cmocka_unit_test(all_rows_together_stay_within_the_bound),
        cmocka_unit_test(bad_states_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
