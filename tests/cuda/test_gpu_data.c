/* Calls on a GPU's memory and the caller's stream, on the stand-in or on real GPUs. */
#include "cuda/support/gpu_call.h"
#include "cuda/support/outcome.h"
#include "support/check.h"
#include "support/stock.h"
#include "support/target.h"

#include <math.h>
#include <pthread.h>

static model *classifier;
static sample *usual;

/* Lists of devices whose calls only queue their work. The last needs a second GPU. */
static const char *const choices[] = {"auto", "cuda:0", "cuda:0,cuda:0", "cuda:0=1,cuda:0=2",
                                      "cuda:1,cuda:0"};

#define FOR_EACH_CHOICE(devices)                                                                   \
    for (const char *const *(devices) = choices;                                                   \
         (devices) < choices + COUNT(choices) - (count_gpus() < 2); (devices)++)

static qs_simulator *simulator_for(const char *devices) {
    return simulator_with(&(qs_options){.devices = devices}, classifier);
}

static void run_and_check(const gpu_call *c, qs_simulator *simulator, const char *where) {
    gpu_call_send(c);
    gpu_call_run(c, simulator, where);
    gpu_call_check(c, where);
    expect_whole_report(simulator, c->batch.outputs.rows, where);
}

static void check_on_gpu(qs_simulator *simulator, const sample *s, gradients wanted, int gpu,
                         CUstream stream, const char *where) {
    gpu_call *c = gpu_call_new(s, wanted, gpu, stream);
    run_and_check(c, simulator, where);
    gpu_call_free(c);
}

static void check_modes(const model *m, shape size, qs_precision precision, CUstream stream) {
    sample *s = sample_new(m, size, precision);
    FOR_EACH_CHOICE(devices) {
        qs_simulator *simulator = simulator_with(&(qs_options){.devices = *devices}, m);
        for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted++)
            check_on_gpu(simulator, s, wanted, 0, stream, *devices);
        qs_simulator_destroy(simulator);
    }
    sample_free(s);
}

TEST(every_mode_and_size_is_right) {
    static const size_t sizes[] = {0, 1, 2, 301};
    CUstream streams[] = {NULL, stream_new(0)};
    for (size_t i = 0; i < 4 * COUNT(sizes); i++) {
        const shape size = {.rows = sizes[i / 4], .period = 13, .per_row_weights = i & 1};
        check_modes(classifier, size, i & 2 ? QS_FLOAT32 : QS_FLOAT64, streams[i % 3 > 0]);
    }
    on(0, cuStreamDestroy, streams[1]);
}

TEST(a_wide_circuit_is_right) {
    for (unsigned n_wires = 9; n_wires <= NARROW_WIRES + 1; n_wires += 4) {
        model *wide = stock_classifier(n_wires, 1);
        check_modes(wide, (shape){.rows = 7, .period = 2}, QS_FLOAT32, NULL);
        model_free(wide);
    }
}

TEST(a_circuit_may_lack_inputs_or_weights) {
    for (int with_inputs = 0; with_inputs < 2; with_inputs++) {
        model *m = model_new(2, "one rotation");
        model_rotate(m, "ry", with_inputs ? model_input(m) : model_weight(m), 0);
        model_output(m, 1, "Z0");
        check_modes(m, (shape){.rows = 5}, QS_FLOAT64, NULL);
        model_free(m);
    }
}

TEST(repeated_calls_follow_their_data) {
    CUstream stream = stream_new(0);
    FOR_EACH_CHOICE(devices) {
        qs_simulator *simulator = simulator_for(*devices);
        gpu_call *calls[] = {gpu_call_new(usual, BOTH_GRADS, 0, stream),
                             gpu_call_new(usual, BOTH_GRADS, 0, stream)};
        for (size_t turn = 0; turn < 8; turn++) {
            const shape size = {.rows = usual->outputs.rows, .period = 2 + turn};
            sample *s = sample_new(classifier, size, usual->precision);
            gpu_call *c = calls[turn % 4 == 3];
            gpu_call_change(c, s);
            run_and_check(c, simulator, *devices);
            gpu_call_change(c, usual);
            on(0, cuStreamSynchronize, stream);
            sample_free(s);
        }
        gpu_call_free(calls[0]);
        gpu_call_free(calls[1]);
        qs_simulator_destroy(simulator);
    }
    on(0, cuStreamDestroy, stream);
}

static size_t best_scratch(qs_simulator *simulator, qs_batch batch) {
    size_t bytes = 0;
    batch.inputs.data = batch.weights.data = batch.cotangents.data = NULL;
    batch.outputs.data = batch.input_grads.data = batch.weight_grads.data = NULL;
    expect_ok(qs_simulator_scratch_bytes(simulator, &batch, 0, &bytes, err));
    return bytes;
}

static void check_with_scratch(gpu_call *c, qs_simulator *simulator, size_t bytes,
                               const char *where) {
    gpu_call_lend(c, bytes, 0);
    for (int repeat = 0; repeat < 3; repeat++)
        run_and_check(c, simulator, where);
    expect(gpu_call_take_back(c, where), "%s: the scratch was not used", where);
}

TEST(the_callers_scratch_is_used_and_less_of_it_will_do) {
    FOR_EACH_CHOICE(devices) {
        qs_simulator *simulator = simulator_for(*devices);
        for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted += BOTH_GRADS) {
            gpu_call *c = gpu_call_new(usual, wanted, 0, NULL);
            const size_t best = best_scratch(simulator, c->batch);
            check_with_scratch(c, simulator, best, *devices);
            check_with_scratch(c, simulator, best / 7, *devices);
            run_and_check(c, simulator, *devices);
            gpu_call_free(c);
        }
        qs_simulator_destroy(simulator);
    }
}

TEST(too_little_scratch_is_refused_with_a_size_that_works) {
    sample *s = sample_new(classifier, (shape){.rows = 9}, QS_FLOAT64);
    gpu_call *c = gpu_call_new(s, BOTH_GRADS, 0, NULL);
    FOR_EACH_CHOICE(devices) {
        qs_simulator *simulator = simulator_for(*devices);
        qs_error refusal = {""};
        gpu_call_lend(c, 16, 0);
        assert_int_not_equal(qs_simulator_run_cuda(simulator, &c->batch, &c->place, &refusal),
                             QS_OK);
        expect(mentions(refusal.message, "scratch"), "%s: %s", *devices, refusal.message);
        assert_false(gpu_call_take_back(c, *devices));
        check_with_scratch(c, simulator, size_needed(&refusal), *devices);
        qs_simulator_destroy(simulator);
    }
    gpu_call_free(c);
    sample_free(s);
}

TEST(scratch_need_not_be_aligned) {
    qs_simulator *simulator = simulator_for("cuda:0");
    gpu_call *c = gpu_call_new(usual, BOTH_GRADS, 0, NULL);
    gpu_call_lend(c, best_scratch(simulator, c->batch), 3);
    run_and_check(c, simulator, "skewed scratch");
    assert_true(gpu_call_take_back(c, "skewed scratch"));
    gpu_call_free(c);
    qs_simulator_destroy(simulator);
}

enum { N_CALLERS = 4 };

/* A caller has its own stream and data. */
typedef struct caller {
    sample *sample;
    gpu_call *call;
    qs_simulator *simulator;
    qs_status status;
    qs_error err;
} caller;

static void callers_start(caller *callers, qs_simulator *simulator) {
    for (size_t i = 0; i < N_CALLERS; i++) {
        sample *s = sample_new(classifier, (shape){.rows = 300 + 90 * i, .period = 7}, QS_FLOAT32);
        callers[i] = (caller){.sample = s,
                              .call = gpu_call_new(s, BOTH_GRADS, 0, i ? stream_new(0) : NULL),
                              .simulator = simulator};
    }
}

/* Waits for the last caller first, so that the stand-in runs the others' work as late as it may. */
static void callers_finish(const caller *callers, const char *where) {
    for (const caller *c = callers + N_CALLERS; c-- > callers;) {
        CUstream stream = c->call->place.stream;
        expect(c->status == QS_OK, "%s: %s", where, c->err.message);
        gpu_call_check(c->call, where);
        gpu_call_free(c->call);
        sample_free(c->sample);
        if (stream)
            on(0, cuStreamDestroy, stream);
    }
}

TEST(streams_take_turns_without_waiting) {
    FOR_EACH_CHOICE(devices) {
        qs_simulator *simulator = simulator_for(*devices);
        caller callers[N_CALLERS];
        callers_start(callers, simulator);
        for (size_t turn = 0; turn < 3 * N_CALLERS; turn++)
            gpu_call_run(callers[turn % N_CALLERS].call, simulator, *devices);
        callers_finish(callers, *devices);
        qs_simulator_destroy(simulator);
    }
}

static void *call_repeatedly(void *argument) {
    caller *c = argument;
    for (int i = 0; i < 8 && c->status == QS_OK; i++)
        c->status = qs_simulator_run_cuda(c->simulator, &c->call->batch, &c->call->place, &c->err);
    return NULL;
}

TEST(threads_share_a_simulator) {
    FOR_EACH_CHOICE(devices) {
        qs_simulator *simulator = simulator_for(*devices);
        caller callers[N_CALLERS];
        pthread_t threads[N_CALLERS];
        callers_start(callers, simulator);
        for (size_t i = 0; i < N_CALLERS; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, call_repeatedly, &callers[i]), 0);
        for (size_t i = 0; i < N_CALLERS; i++)
            assert_int_equal(pthread_join(threads[i], NULL), 0);
        callers_finish(callers, *devices);
        qs_simulator_destroy(simulator);
    }
}

TEST(a_simulator_may_be_destroyed_while_its_work_is_queued) {
    CUstream stream = stream_new(0);
    FOR_EACH_CHOICE(devices) {
        qs_simulator *simulator = simulator_for(*devices);
        gpu_call *c = gpu_call_new(usual, BOTH_GRADS, 0, stream);
        gpu_call_run(c, simulator, *devices);
        qs_simulator_destroy(simulator);
        gpu_call_check(c, *devices);
        gpu_call_free(c);
    }
    on(0, cuStreamDestroy, stream);
}

static void need_gpus(int count) {
    if (count_gpus() < count)
        skip();
}

TEST(data_on_one_gpu_is_split_over_the_others) {
    need_gpus(2);
    static const char *const lists[] = {"cuda", "cuda:0", "cuda:0,cuda:0", "all"};
    CUstream stream = stream_new(1);
    for (size_t i = 0; i < COUNT(lists); i++) {
        const bool has_home = i == 0 || i == 3;
        qs_simulator *simulator = simulator_for(lists[i]);
        for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted++) {
            check_on_gpu(simulator, usual, wanted, 1, wanted % 2 ? stream : NULL, lists[i]);
            assert_int_not_equal(rows_on(simulator, "cuda:0"), 0);
            assert_int_equal(rows_on(simulator, "cuda:1") > 0, has_home);
        }
        qs_simulator_destroy(simulator);
    }
    on(1, cuStreamDestroy, stream);
}

TEST(auto_stays_on_the_gpu_of_the_data) {
    need_gpus(2);
    qs_simulator *simulator = simulator_for("auto");
    for (int turn = 0; turn < 4; turn++) {
        const int gpu = 1 - turn % 2;
        if (stand_in)
            stand_in->recount();
        check_on_gpu(simulator, usual, BOTH_GRADS, gpu, NULL, "auto");
        assert_int_equal(rows_on(simulator, gpu ? "cuda:1" : "cuda:0"), usual->outputs.rows);
        if (stand_in)
            assert_int_equal(stand_in->counts().gpus[gpu].calls, total_counts().calls);
    }
    qs_simulator_destroy(simulator);
}

static bool cancel(void *context, size_t rows_done, size_t rows) {
    (void)context, (void)rows_done, (void)rows;
    return false;
}

static void expect_only_queued(const gpu_call *c, qs_simulator *simulator, const char *where) {
    for (int repeat = 0; repeat < 5; repeat++) {
        gpu_call_send(c);
        stand_in->recount();
        gpu_call_run(c, simulator, where);
        const gpu_counts counts = total_counts();
        /* The first call may allocate and wait. */
        expect(repeat == 0 || (counts.waits == 0 && counts.host_copies == 0 && counts.rows == 0 &&
                               counts.allocations == 0),
               "%s, call %d: %zu waits, %zu host copies, %zu rows run and %zu allocations", where,
               repeat, counts.waits, counts.host_copies, counts.rows, counts.allocations);
        gpu_call_check(c, where);
    }
}

TEST(a_call_neither_waits_nor_touches_the_host) {
    if (!stand_in)
        skip();
    FOR_EACH_CHOICE(devices) {
        qs_simulator *simulator = simulator_for(*devices);
        gpu_call *c = gpu_call_new(usual, BOTH_GRADS, 0, NULL);
        c->batch.progress = cancel;
        gpu_call_lend(c, best_scratch(simulator, c->batch) / 3, 0);
        expect_only_queued(c, simulator, *devices);
        assert_true(gpu_call_take_back(c, *devices));
        expect_only_queued(c, simulator, *devices);
        gpu_call_free(c);
        qs_simulator_destroy(simulator);
    }
}

TEST(a_slow_gpu_gets_less_of_the_data) {
    if (!stand_in)
        skip();
    qs_simulator *simulator = simulator_for("cuda:0,cuda:1");
    gpu_call *c = gpu_call_new(usual, BOTH_GRADS, 0, NULL);
    stand_in->slow_down(1, 1e-4);
    for (int i = 0; i < 8; i++)
        run_and_check(c, simulator, "a slow GPU");
    assert_in_range(rows_on(simulator, "cuda:1"), 1, usual->outputs.rows / 4);
    gpu_call_free(c);
    qs_simulator_destroy(simulator);
}

static void check_mixed(const char *devices, const char *const *members, size_t n_members) {
    CUstream stream = stream_new(0);
    qs_simulator *simulator = simulator_for(devices);
    for (unsigned i = 0; i < 8; i++) {
        const gradients wanted = i / 2;
        if (i % 2)
            check_on_gpu(simulator, usual, wanted, 0, stream, devices);
        else
            check_call(simulator, usual, wanted, devices);
        expect_whole_report(simulator, usual->outputs.rows, devices);
        for (size_t k = 0; k < n_members; k++)
            expect(rows_on(simulator, members[k]) > 0, "%s: %s got no rows", devices, members[k]);
    }
    qs_simulator_destroy(simulator);
    on(0, cuStreamDestroy, stream);
}

TEST(the_cpu_may_take_part) {
    static const char *const members[] = {"cpu", "cuda:0"};
    check_mixed("cpu", members, 1);
    check_mixed("cuda:0,cpu", members, 2);
    check_mixed("cuda:0=3,cpu=1", members, 2);
}

TEST(opencl_may_take_part) {
    static const char *const members[] = {"opencl:0", "cpu", "cuda:0"};
    need_opencl();
    check_mixed("opencl:0", members, 1);
    check_mixed("cuda:0,cuda:0,opencl:0,cpu", members, 3);
}

/* Checks that the row is all NaN, and then repairs it so that the other rows can be checked. */
static void expect_nan_row(const call *c, const void *data, const table *t, size_t row) {
    for (size_t i = row * t->columns; i < (row + 1) * t->columns; i++) {
        assert_true(isnan(((const double *)data)[i]));
        call_set(c, data, i, t->at[i]);
    }
}

TEST(a_bad_row_gives_nan_in_that_row_alone) {
    static const size_t bad_rows[] = {0, 33, 69};
    const shape size = {.rows = 70, .period = 13, .per_row_weights = true};
    sample *s = sample_new(classifier, size, QS_FLOAT64);
    FOR_EACH_CHOICE(devices) {
        qs_simulator *simulator = simulator_for(*devices);
        gpu_call *c = gpu_call_new(s, BOTH_GRADS, 0, NULL);
        const qs_batch *host = &c->host->batch;
        for (size_t i = 0; i < COUNT(bad_rows); i++) {
            const size_t row = bad_rows[i], input = row * s->inputs.columns;
            call_set(c->host, host->inputs.data, input, i % 2 ? INFINITY : NAN);
            gpu_call_send(c);
            gpu_call_run(c, simulator, *devices);
            gpu_call_fetch(c, *devices);
            expect_nan_row(c->host, host->outputs.data, &s->outputs, row);
            expect_nan_row(c->host, host->input_grads.data, &s->input_grads, row);
            expect_nan_row(c->host, host->weight_grads.data, &s->weight_grads, row);
            call_set(c->host, host->inputs.data, input, s->inputs.at[input]);
            call_check(c->host, *devices);
        }
        gpu_call_free(c);
        qs_simulator_destroy(simulator);
    }
    sample_free(s);
}

/* Substitutes each array of `wrong` in turn into a valid call, and then its outputs for the
 * scratch. Each of those calls must be refused. */
static void expect_pointers_refused(const qs_batch *wrong) {
    static const char *const lists[] = {"auto", "cuda:0,cuda:0", "cuda:0,cpu"};
    gpu_call *c = gpu_call_new(usual, BOTH_GRADS, 0, NULL);
    for (size_t i = 0; i < COUNT(lists); i++) {
        qs_simulator *simulator = simulator_for(lists[i]);
#define EXPECT_REFUSED(array)                                                                      \
    do {                                                                                           \
        qs_batch mixed = c->batch;                                                                 \
        mixed.array = wrong->array;                                                                \
        expect_error(QS_ERR_ARGUMENT, qs_simulator_run_cuda(simulator, &mixed, &c->place, err),    \
                     #array, "cuda:0");                                                            \
    } while (0)
        EXPECT_REFUSED(inputs);
        EXPECT_REFUSED(weights);
        EXPECT_REFUSED(cotangents);
        EXPECT_REFUSED(outputs);
        EXPECT_REFUSED(input_grads);
        EXPECT_REFUSED(weight_grads);
        const qs_cuda_place place = {.scratch = wrong->outputs.data, .scratch_bytes = 4000};
        expect_error(QS_ERR_ARGUMENT, qs_simulator_run_cuda(simulator, &c->batch, &place, err),
                     "scratch", "cuda:0");
        run_and_check(c, simulator, lists[i]);
        qs_simulator_destroy(simulator);
    }
    gpu_call_free(c);
}

TEST(host_pointers_are_refused) {
    call *on_host = call_new(usual, BOTH_GRADS);
    expect_pointers_refused(&on_host->batch);
    call_free(on_host);
}

TEST(pointers_of_another_gpu_are_refused) {
    need_gpus(2);
    gpu_call *elsewhere = gpu_call_new(usual, BOTH_GRADS, 1, NULL);
    expect_pointers_refused(&elsewhere->batch);
    gpu_call_free(elsewhere);
}

TEST(a_gpu_that_is_not_there_is_refused) {
    qs_simulator *simulator = simulator_for("auto");
    gpu_call *c = gpu_call_new(usual, BOTH_GRADS, 0, NULL);
    const qs_cuda_place place = {.card = 977};
    size_t bytes = 0;
    expect_error(QS_ERR_DEVICE, qs_simulator_run_cuda(simulator, &c->batch, &place, err), "977");
    expect_error(QS_ERR_DEVICE, qs_simulator_scratch_bytes(simulator, &c->batch, 977, &bytes, err),
                 "977");
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run_cuda(simulator, &c->batch, NULL, err), "place");
    gpu_call_free(c);
    qs_simulator_destroy(simulator);
}

int main(int argc, char **argv) {
    use_driver(argc, argv);
    const struct CMUnitTest tests[] = {
        clean_test(every_mode_and_size_is_right),
        clean_test(a_wide_circuit_is_right),
        clean_test(a_circuit_may_lack_inputs_or_weights),
        clean_test(repeated_calls_follow_their_data),
        clean_test(the_callers_scratch_is_used_and_less_of_it_will_do),
        clean_test(too_little_scratch_is_refused_with_a_size_that_works),
        clean_test(scratch_need_not_be_aligned),
        clean_test(streams_take_turns_without_waiting),
        clean_test(threads_share_a_simulator),
        clean_test(a_simulator_may_be_destroyed_while_its_work_is_queued),
        clean_test(data_on_one_gpu_is_split_over_the_others),
        clean_test(auto_stays_on_the_gpu_of_the_data),
        clean_test(a_call_neither_waits_nor_touches_the_host),
        clean_test(a_slow_gpu_gets_less_of_the_data),
        clean_test(the_cpu_may_take_part),
        clean_test(opencl_may_take_part),
        clean_test(a_bad_row_gives_nan_in_that_row_alone),
        clean_test(host_pointers_are_refused),
        clean_test(pointers_of_another_gpu_are_refused),
        clean_test(a_gpu_that_is_not_there_is_refused),
    };
    classifier = stock_classifier(2, 2);
    usual = sample_new(classifier, (shape){.rows = 1001, .period = 13}, QS_FLOAT32);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sample_free(usual);
    model_free(classifier);
    return failures;
}
