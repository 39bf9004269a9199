/* Starts, dense ops, probabilities, states and shots in a GPU's memory, on the stand-in or on real
 * GPUs. */
#include "cuda/support/capture.h"
#include "cuda/support/outcome.h"
#include "support/oracle_shots.h"
#include "support/shots.h"
#include "support/stock.h"
#include "support/target.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Lists of devices. Calls on all but the last only queue their work. "cuda" is every GPU. */
static const char *const choices[] = {"auto", "cuda:0=1,cuda:0=2", "cuda", "cuda:0,cpu"};
enum { N_CHOICES = COUNT(choices), N_QUEUEING = N_CHOICES - 1 };

static const unsigned widths[] = {2, 5, 9, NARROW_WIRES + 1};

typedef void gpu_check(qs_simulator *simulator, const sample *s, CUstream stream,
                       const char *where);

/* On a medley of each width, with the precisions and the kinds of weights in turn. */
static void for_each_case(ending outputs, size_t n_choices, gpu_check *check) {
    CUstream stream = stream_new(0);
    for (size_t i = 0; i < COUNT(widths); i++) {
        model *m = stock_medley(widths[i], outputs);
        const shape size = {.rows = widths[i] > 8 ? 5 : 131, .period = 2, .per_row_weights = i / 2};
        const bool single = (i + (outputs == THE_STATE)) % 2;
        sample *s = (outputs == NO_OUTPUTS ? sample_unanswered
                                           : sample_new)(m, size, single ? QS_FLOAT32 : QS_FLOAT64);
        for (size_t k = 0; k < n_choices; k++) {
            qs_simulator *simulator = simulator_with(&(qs_options){.devices = choices[k]}, m);
            check(simulator, s, stream, choices[k]);
            qs_simulator_destroy(simulator);
        }
        sample_free(s);
        model_free(m);
    }
    on(0, cuStreamDestroy, stream);
}

/* Gives the call less than the best scratch, so that it takes several chunks. */
static void lend_less(gpu_call *c, qs_simulator *simulator) {
    size_t bytes = 0;
    expect_ok(qs_simulator_scratch_bytes(simulator, &c->batch, 0, &bytes, err));
    gpu_call_lend(c, bytes / 4 * 3, 0);
}

static void check_modes(qs_simulator *simulator, const sample *s, CUstream stream,
                        const char *where) {
    for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted++) {
        gpu_call *c = gpu_call_new(s, wanted, 0, stream);
        gpu_call_run(c, simulator, where);
        gpu_call_check(c, where);
        expect_whole_report(simulator, s->outputs.rows, where);
        gpu_call_free(c);
    }
}

TEST(probabilities_are_right) {
    for_each_case(MIXED_OUTPUTS, N_CHOICES, check_modes);
}

TEST(states_are_right) {
    for_each_case(THE_STATE, N_CHOICES, check_modes);
}

static void check_replays(qs_simulator *simulator, const sample *s, CUstream stream,
                          const char *where) {
    const shape size = {s->outputs.rows, 1, s->weights.rows > 1};
    sample *other = sample_new(s->model, size, s->precision);
    gpu_call *c = gpu_call_new(s, BOTH_GRADS, 0, stream);
    if (s->outputs.rows > 100)
        lend_less(c, simulator);
    gpu_call_run(c, simulator, where);
    gpu_call_check(c, where);
    CUgraphExec exec = capture(c, simulator, 1, where);
    check_replay(exec, c, other, where);
    check_replay(exec, c, s, where);
    on(0, cuGraphExecDestroy, exec);
    if (c->place.scratch)
        (void)gpu_call_take_back(c, where);
    gpu_call_free(c);
    sample_free(other);
}

TEST(a_graph_of_probabilities_replays_on_new_data) {
    for_each_case(MIXED_OUTPUTS, N_QUEUEING, check_replays);
}

TEST(a_graph_of_dense_ops_replays_in_several_chunks) {
    CUstream stream = stream_new(0);
    model *m = stock_matrices(6, 3);
    sample *s = sample_new(m, (shape){.rows = 131, .period = 2}, QS_FLOAT32);
    for (size_t k = 0; k < N_QUEUEING; k++) {
        qs_simulator *simulator = simulator_with(&(qs_options){.devices = choices[k]}, m);
        check_replays(simulator, s, stream, choices[k]);
        qs_simulator_destroy(simulator);
    }
    sample_free(s);
    model_free(m);
    on(0, cuStreamDestroy, stream);
}

enum { MOST_SHOTS = 300, GUARD = 33, GUARD_BYTE = 0xa5 };

/* GPU memory for the outcomes of shots, between guards. Its address is the same in every call. */
typedef struct shot_buffer {
    CUdeviceptr buffer;
    uint64_t *image;
    size_t count;
} shot_buffer;

static shot_buffer shot_buffer_new(const sample *s) {
    shot_buffer t = {.count = GUARD + s->outputs.rows * MOST_SHOTS + GUARD};
    t.image = allocate(t.count, sizeof *t.image);
    on(0, cuMemAlloc, &t.buffer, t.count * sizeof *t.image);
    return t;
}

static void shot_buffer_free(shot_buffer t) {
    on(0, cuMemFree, t.buffer);
    free(t.image);
}

/* Gives the outcomes, which belong to the shot_buffer. */
static uint64_t *take_shots(const gpu_call *c, qs_simulator *simulator, shot_buffer t,
                            qs_shots shots, size_t n_shots, const char *where) {
    const size_t rows = c->batch.inputs.rows, bytes = t.count * sizeof *t.image;
    memset(t.image, GUARD_BYTE, bytes);
    const uint64_t guard = t.image[0];
    on(0, cuMemcpyHtoDAsync, t.buffer, t.image, bytes, c->place.stream);
    gpu_call shooting = *c;
    shooting.batch.shots = &shots;
    shooting.batch.outputs =
        (qs_matrix){as_pointer(t.buffer + GUARD * sizeof guard), rows, n_shots};
    gpu_call_run(&shooting, simulator, where);
    on(0, cuMemcpyDtoHAsync, t.image, t.buffer, bytes, c->place.stream);
    on(0, cuStreamSynchronize, c->place.stream);
    for (size_t i = 0; i < t.count; i++)
        expect((i >= GUARD && i < GUARD + rows * n_shots) || t.image[i] == guard,
               "%s: memory next to the outcomes was written", where);
    return t.image + GUARD;
}

/* The first calls are alike, so that the library has made graphs of its own before a change. */
static void check_shots(qs_simulator *simulator, const sample *s, CUstream stream,
                        const char *where) {
    static const struct {
        uint64_t seed, first_row;
        size_t count;
    } calls[] = {{5, 0, 40},          {5, 0, 40},         {5, 0, 40}, {6, 0, 40},
                 {6, 0xfffffffe, 40}, {5, 0, MOST_SHOTS}, {5, 0, 1}};
    gpu_call *c = gpu_call_new(s, NO_GRADS, 0, stream);
    const shot_buffer t = shot_buffer_new(s);
    for (size_t i = 0; i < COUNT(calls); i++) {
        const size_t count = calls[i].count;
        const qs_shots shots = {
            .seeded = true, .seed = calls[i].seed, .first_row = calls[i].first_row};
        uint64_t *expected = oracle_shots(s, shots, count);
        shots_compare(s, take_shots(c, simulator, t, shots, count, where), expected, count, where);
        free(expected);
    }
    shot_buffer_free(t);
    gpu_call_free(c);
}

/* The refusal leaves the capture valid, so that seeded shots can follow in it. */
static void check_captured_shots(qs_simulator *simulator, const sample *s, CUstream stream,
                                 const char *where) {
    enum { SHOTS = 40 };
    const size_t rows = s->outputs.rows;
    const qs_shots unseeded = {0}, repeating = seeded(7);
    gpu_call *c = gpu_call_new(s, NO_GRADS, 0, stream);
    const shot_buffer t = shot_buffer_new(s);
    (void)take_shots(c, simulator, t, unseeded, SHOTS, where);
    qs_batch batch = c->batch;
    batch.outputs = (qs_matrix){as_pointer(t.buffer), rows, SHOTS};

    qs_error err = {""};
    begin_capture(stream);
    batch.shots = &unseeded;
    const qs_status refused = qs_simulator_run_cuda(simulator, &batch, &c->place, &err);
    batch.shots = &repeating;
    const qs_status accepted = qs_simulator_run_cuda(simulator, &batch, &c->place, NULL);
    CUgraphExec exec = end_capture(stream);
    expect(refused == QS_ERR_ARGUMENT && mentions(err.message, "seed") && accepted == QS_OK,
           "%s: statuses %d and %d: %s", where, refused, accepted, err.message);

    on(0, cuGraphLaunch, exec, stream);
    on(0, cuMemcpyDtoHAsync, t.image, t.buffer, rows * SHOTS * sizeof *t.image, stream);
    on(0, cuStreamSynchronize, stream);
    uint64_t *expected = oracle_shots(s, repeating, SHOTS);
    shots_compare(s, t.image, expected, SHOTS, where);
    free(expected);
    on(0, cuGraphExecDestroy, exec);
    shot_buffer_free(t);
    gpu_call_free(c);
}

TEST(only_seeded_shots_can_be_captured) {
    for_each_case(NO_OUTPUTS, N_QUEUEING, check_captured_shots);
}

TEST(shots_are_the_oracles_and_follow_each_calls_seed) {
    for_each_case(NO_OUTPUTS, N_CHOICES, check_shots);
}

static void check_unseeded(qs_simulator *simulator, const sample *s, CUstream stream,
                           const char *where) {
    const size_t bytes = s->outputs.rows * MOST_SHOTS * sizeof(uint64_t);
    gpu_call *c = gpu_call_new(s, NO_GRADS, 0, stream);
    const shot_buffer t = shot_buffer_new(s);
    uint64_t *before = allocate(bytes, 1);
    for (int turn = 0; turn < 4; turn++) {
        const uint64_t *outcomes = take_shots(c, simulator, t, (qs_shots){0}, MOST_SHOTS, where);
        expect(memcmp(outcomes, before, bytes) != 0, "%s: call %d repeats the last", where, turn);
        memcpy(before, outcomes, bytes);
    }
    free(before);
    shot_buffer_free(t);
    gpu_call_free(c);
}

TEST(calls_without_a_seed_differ) {
    for_each_case(NO_OUTPUTS, 1, check_unseeded);
}

/* Rows 0, 2 and 4 get no amplitude, a bit of a half, and NaN. */
static bool is_spoilt(size_t row) {
    return row < 5 && row % 2 == 0;
}

static gpu_call *spoilt_call(const sample *s, CUstream stream) {
    gpu_call *c = gpu_call_new(s, NO_GRADS, 0, stream);
    const void *inputs = c->host->batch.inputs.data;
    call_set(c->host, inputs, 0, 0);
    call_set(c->host, inputs, 1, 0);
    call_set(c->host, inputs, 2 * s->inputs.columns + 2, 0.5);
    call_set(c->host, inputs, 4 * s->inputs.columns, NAN);
    on(0, cuStreamSynchronize, stream);
    gpu_call_send(c);
    return c;
}

static void check_nan(qs_simulator *simulator, const sample *s, CUstream stream,
                      const char *where) {
    const table *t = &s->outputs;
    gpu_call *c = spoilt_call(s, stream);
    gpu_call_run(c, simulator, where);
    gpu_call_fetch(c, where);
    for (size_t i = 0; i < t->rows * t->columns; i++) {
        const double actual = call_get(c->host, c->host->batch.outputs.data, i);
        expect(is_spoilt(i / t->columns) ? isnan(actual)
                                         : fabs(actual - t->at[i]) <= t->tolerance[i],
               "%s, %u wires: outputs[%zu][%zu] is %g", where, s->model->n_wires, i / t->columns,
               i % t->columns, actual);
    }
    gpu_call_free(c);
}

TEST(a_bad_start_gives_nan_in_that_row_alone) {
    for_each_case(MIXED_OUTPUTS, N_QUEUEING, check_nan);
    for_each_case(THE_STATE, 1, check_nan);
}

static void check_no_outcome(qs_simulator *simulator, const sample *s, CUstream stream,
                             const char *where) {
    enum { SHOTS = 40 };
    gpu_call *c = spoilt_call(s, stream);
    const shot_buffer t = shot_buffer_new(s);
    uint64_t *actual = take_shots(c, simulator, t, seeded(5), SHOTS, where);
    uint64_t *expected = oracle_shots(s, seeded(5), SHOTS);
    for (size_t i = 0; i < s->outputs.rows * SHOTS; i++) {
        if (is_spoilt(i / SHOTS)) {
            expect(actual[i] == QS_NO_OUTCOME, "%s, %u wires: row %zu has an outcome", where,
                   s->model->n_wires, i / SHOTS);
            expected[i] = QS_NO_OUTCOME;
        }
    }
    shots_compare(s, actual, expected, SHOTS, where);
    free(expected);
    shot_buffer_free(t);
    gpu_call_free(c);
}

TEST(a_bad_row_gives_no_outcome) {
    for_each_case(NO_OUTPUTS, N_QUEUEING, check_no_outcome);
}

int main(int argc, char **argv) {
    use_driver(argc, argv);
    const struct CMUnitTest tests[] = {
        clean_test(probabilities_are_right),
        clean_test(states_are_right),
        clean_test(a_graph_of_probabilities_replays_on_new_data),
        clean_test(a_graph_of_dense_ops_replays_in_several_chunks),
        clean_test(only_seeded_shots_can_be_captured),
        clean_test(shots_are_the_oracles_and_follow_each_calls_seed),
        clean_test(calls_without_a_seed_differ),
        clean_test(a_bad_start_gives_nan_in_that_row_alone),
        clean_test(a_bad_row_gives_no_outcome),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
