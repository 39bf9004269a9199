/* Kept states in a GPU's memory, on the stand-in or on real GPUs. */
#include "cuda/support/capture.h"
#include "support/kept.h"
#include "support/target.h"

#include <stdlib.h>
#include <string.h>

enum { WIDE = NARROW_WIRES + 1, GUARD = 16, STALE = 0x5b };

/* A sample with memory for its states, which lies between guards. */
typedef struct fixture {
    model *model;
    sample *sample;
    CUstream stream;
    CUdeviceptr buffer;
    size_t bytes;
    qs_kept_states written, filled;
} fixture;

static void fill(const fixture *f, size_t first, size_t bytes, int value) {
    void *filling = memset(allocate(bytes, 1), value, bytes);
    on(0, cuMemcpyHtoDAsync, f->buffer + first, filling, bytes, f->stream);
    on(0, cuStreamSynchronize, f->stream);
    free(filling);
}

static unsigned char *download(const fixture *f) {
    unsigned char *image = allocate(f->bytes, 1);
    on(0, cuMemcpyDtoHAsync, image, f->buffer, f->bytes, f->stream);
    on(0, cuStreamSynchronize, f->stream);
    return image;
}

static fixture fixture_new(model *m, size_t rows, qs_precision precision) {
    fixture f = {m, sample_new(m, (shape){.rows = rows, .period = 2}, precision),
                 .stream = stream_new(0)};
    const size_t row_bytes = kept_row_bytes(f.sample);
    f.bytes = GUARD + rows * row_bytes + GUARD;
    on(0, cuMemAlloc, &f.buffer, f.bytes);
    fill(&f, 0, f.bytes, STALE);
    f.written = f.filled =
        (qs_kept_states){.data = as_pointer(f.buffer + GUARD), .row_bytes = row_bytes};
    f.filled.filled = true;
    return f;
}

static void fixture_free(const fixture *f) {
    unsigned char *image = download(f);
    for (size_t i = 0; i < GUARD; i++)
        expect(image[i] == STALE && image[f->bytes - 1 - i] == STALE, "a guard was written");
    free(image);
    on(0, cuMemFree, f->buffer);
    on(0, cuStreamDestroy, f->stream);
    sample_free(f->sample);
    model_free(f->model);
}

static gpu_call *call_of(const fixture *f, gradients wanted) {
    gpu_call *c = gpu_call_new(f->sample, wanted, 0, f->stream);
    c->batch.kept = wanted == NO_GRADS ? &f->written : &f->filled;
    return c;
}

/* With `in_chunks`, the call gets less than the best scratch. */
static void check(const fixture *f, qs_simulator *simulator, gradients wanted, bool in_chunks) {
    gpu_call *c = call_of(f, wanted);
    size_t bytes = 0;
    expect_ok(qs_simulator_scratch_bytes(simulator, &c->batch, 0, &bytes, err));
    if (in_chunks)
        gpu_call_lend(c, bytes / 4 * 3, 0);
    gpu_call_run(c, simulator, f->model->name);
    gpu_call_check(c, f->model->name);
    if (in_chunks)
        (void)gpu_call_take_back(c, f->model->name);
    gpu_call_free(c);
}

static size_t count_resumed(const fixture *f, qs_simulator *simulator, gradients wanted) {
    gpu_call *c = call_of(f, wanted);
    kept_change_inputs(c->host);
    gpu_call_send(c);
    gpu_call_run(c, simulator, "changed inputs");
    gpu_call_fetch(c, "changed inputs");
    const size_t count = kept_count_resumed(c->host);
    gpu_call_free(c);
    return count;
}

static void check_resuming(fixture f) {
    const size_t rows = f.sample->outputs.rows;
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cuda:0"}, f.model);
    check(&f, simulator, NO_GRADS, true);
    unsigned char *before = download(&f);
    for (gradients wanted = INPUT_GRADS; wanted <= BOTH_GRADS; wanted++) {
        check(&f, simulator, wanted, wanted == BOTH_GRADS);
        assert_int_equal(count_resumed(&f, simulator, wanted), rows);
    }
    unsigned char *after = download(&f);
    assert_memory_equal(before, after, f.bytes);

    /* The rows that share a work-group with a missing one are simulated again too. */
    fill(&f, GUARD + (rows - 1) * f.filled.row_bytes, f.filled.row_bytes, 0);
    check(&f, simulator, BOTH_GRADS, false);
    assert_in_range(count_resumed(&f, simulator, BOTH_GRADS), rows / 2, rows - 1);
    free(before);
    free(after);
    qs_simulator_destroy(simulator);
    fixture_free(&f);
}

TEST(narrow_states_save_the_forward_sweep) {
    check_resuming(fixture_new(kept_model(6, 3, STRINGS), 171, QS_FLOAT32));
    check_resuming(fixture_new(kept_model(10, 2, Z_ON_EACH), 19, QS_FLOAT64));
    check_resuming(fixture_new(kept_model(8, 3, READOUT), 43, QS_FLOAT32));
    check_resuming(fixture_new(stock_classifier(7, 2), 63, QS_FLOAT32));
}

/* A real state fills half of its row. */
TEST(real_states_save_the_forward_sweep) {
    for (unsigned n_wires = 7; n_wires <= WIDE; n_wires += WIDE - 7) {
        model *m = model_new(n_wires, "a real circuit");
        const angle x = model_input(m), w = model_weight(m);
        for (unsigned i = 0; i < 2 * n_wires; i++) {
            model_rotate(m, "ry", i % 3 ? x : w, i % n_wires);
            model_couple(m, "cx", i % n_wires, (i + 1) % n_wires);
        }
        for (unsigned wire = 0; wire < n_wires; wire++) {
            pauli_string string = {""};
            pauli_append(&string, 'Z', wire);
            model_output(m, 1, string.text);
        }
        check_resuming(fixture_new(m, n_wires < WIDE ? 63 : 5, QS_FLOAT32));
    }
}

TEST(wide_states_save_the_forward_sweep) {
    for (kept_ending end = Z_ON_EACH; end <= WHOLE_STATE; end++)
        check_resuming(
            fixture_new(kept_model(WIDE, 3, end), 5, end == READOUT ? QS_FLOAT64 : QS_FLOAT32));
}

/* These circuits have embeddings and untiled passes, which run even for a row that has a state. */
TEST(starts_and_dense_ops_give_the_same_answers) {
    model *models[] = {stock_medley(9, MIXED_OUTPUTS), stock_medley(WIDE, THE_STATE),
                       stock_matrices(6, 3)};
    for (size_t i = 0; i < COUNT(models); i++) {
        const fixture f = fixture_new(models[i], 3, QS_FLOAT32);
        qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cuda:0"}, f.model);
        for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted++)
            check(&f, simulator, wanted, false);
        qs_simulator_destroy(simulator);
        fixture_free(&f);
    }
}

/* Only the first worker of a list works in the caller's memory. Two simulators stand for shares
 * that change between the calls, and the memory begins with states that would pass for good. */
TEST(rows_of_another_worker_are_simulated_again) {
    const fixture f = fixture_new(kept_model(WIDE, 2, Z_ON_EACH), 6, QS_FLOAT32);
    qs_simulator *alone = simulator_with(&(qs_options){.devices = "cuda:0"}, f.model);
    qs_simulator *shared = simulator_with(&(qs_options){.devices = "cuda:0=1,cuda:0=2"}, f.model);
    check(&f, alone, NO_GRADS, false);
    check(&f, shared, BOTH_GRADS, false);
    assert_int_equal(count_resumed(&f, shared, BOTH_GRADS), 2);
    check(&f, shared, NO_GRADS, false);
    check(&f, alone, BOTH_GRADS, false);
    assert_int_equal(count_resumed(&f, alone, BOTH_GRADS), 2);
    qs_simulator_destroy(alone);
    qs_simulator_destroy(shared);
    fixture_free(&f);
}

/* The forward call takes a shortcut, so the states that were there before must not count. */
TEST(a_call_by_linearity_keeps_nothing) {
    const fixture f = fixture_new(stock_classifier(6, 2), 20, QS_FLOAT32);
    qs_simulator *plain = simulator_with(&(qs_options){.devices = "cuda:0"}, f.model);
    setenv("QSHARD_LINEAR", "1", true);
    qs_simulator *linear = simulator_with(&(qs_options){.devices = "cuda:0"}, f.model);
    unsetenv("QSHARD_LINEAR");
    check(&f, plain, NO_GRADS, false);
    check(&f, linear, BOTH_GRADS, false);
    check(&f, linear, NO_GRADS, false);
    check(&f, plain, BOTH_GRADS, false);
    assert_int_equal(count_resumed(&f, plain, BOTH_GRADS), 0);
    qs_simulator_destroy(plain);
    qs_simulator_destroy(linear);
    fixture_free(&f);
}

TEST(a_staged_call_ignores_the_states) {
    const fixture f = fixture_new(kept_model(WIDE, 2, Z_ON_EACH), 3, QS_FLOAT32);
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cpu"}, f.model);
    check(&f, simulator, NO_GRADS, false);
    check(&f, simulator, BOTH_GRADS, false);
    assert_int_equal(count_resumed(&f, simulator, BOTH_GRADS), 0);
    qs_simulator_destroy(simulator);
    fixture_free(&f);
}

TEST(graphs_of_both_calls_replay_on_new_data) {
    const fixture f = fixture_new(kept_model(6, 3, Z_ON_EACH), 70, QS_FLOAT32);
    sample *other = sample_new(f.model, (shape){.rows = 70, .period = 1}, QS_FLOAT32);
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cuda:0"}, f.model);
    gpu_call *calls[] = {call_of(&f, NO_GRADS), call_of(&f, BOTH_GRADS)};
    CUgraphExec graphs[COUNT(calls)];
    for (size_t i = 0; i < COUNT(calls); i++)
        gpu_call_run(calls[i], simulator, "warming up");
    for (size_t i = 0; i < COUNT(calls); i++)
        graphs[i] = capture(calls[i], simulator, 1, "capturing");
    for (size_t i = 0; i < 2 * COUNT(calls); i++)
        check_replay(graphs[i % 2], calls[i % 2], i < 2 ? other : f.sample, "replaying");
    assert_int_equal(count_resumed(&f, simulator, BOTH_GRADS), 70);
    for (size_t i = 0; i < COUNT(calls); i++) {
        on(0, cuGraphExecDestroy, graphs[i]);
        gpu_call_free(calls[i]);
    }
    qs_simulator_destroy(simulator);
    sample_free(other);
    fixture_free(&f);
}

TEST(states_in_host_memory_are_refused) {
    fixture f = fixture_new(kept_model(6, 2, Z_ON_EACH), 1, QS_FLOAT32);
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cuda:0"}, f.model);
    gpu_call *c = call_of(&f, NO_GRADS);
    f.written.data = allocate(f.bytes, 1);
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run_cuda(simulator, &c->batch, &c->place, err),
                 "kept", "not in a GPU's memory");
    free(f.written.data);
    gpu_call_free(c);
    qs_simulator_destroy(simulator);
    fixture_free(&f);
}

int main(int argc, char **argv) {
    use_driver(argc, argv);
    const struct CMUnitTest tests[] = {
        clean_test(narrow_states_save_the_forward_sweep),
        clean_test(real_states_save_the_forward_sweep),
        clean_test(wide_states_save_the_forward_sweep),
        clean_test(starts_and_dense_ops_give_the_same_answers),
        clean_test(rows_of_another_worker_are_simulated_again),
        clean_test(a_call_by_linearity_keeps_nothing),
        clean_test(a_staged_call_ignores_the_states),
        clean_test(graphs_of_both_calls_replay_on_new_data),
        clean_test(states_in_host_memory_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
