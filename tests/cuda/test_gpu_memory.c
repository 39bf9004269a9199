/* How much of a GPU's memory the library takes, on the stand-in. */
#include "cuda/support/gpu_call.h"
#include "cuda/support/outcome.h"
#include "support/check.h"
#include "support/stock.h"
#include "support/target.h"

enum { ROWS = 3000, CAP = 96 << 10 }; /* the rows' own arrays are larger */

static model *classifier;
static sample *large;

static qs_simulator *simulator_for(const char *devices, size_t max_memory) {
    return simulator_with(&(qs_options){.devices = devices, .max_memory = max_memory}, classifier);
}

static size_t peak_on(int gpu) {
    return stand_in->counts().gpus[gpu].peak_bytes;
}

TEST(a_gpu_with_little_memory_takes_smaller_chunks) {
    static const char *const lists[] = {"cuda:1", "cuda:0,cuda:1", "cuda:0=1,cuda:1=3"};
    stand_in->limit_memory(1, CAP / 4);
    for (size_t i = 0; i < COUNT(lists); i++) {
        qs_simulator *simulator = simulator_for(lists[i], 0);
        stand_in->recount();
        for (int repeat = 0; repeat < 2; repeat++) {
            check_call(simulator, large, BOTH_GRADS, lists[i]);
            expect_whole_report(simulator, ROWS, lists[i]);
            assert_false(reports_failure(simulator, "cuda:1", "memory"));
            assert_int_not_equal(rows_on(simulator, "cuda:1"), 0);
        }
        assert_int_not_equal(total_counts().refused_allocations, 0);
        qs_simulator_destroy(simulator);
    }
}

TEST(a_full_gpu_leaves_its_rows_to_the_others) {
    stand_in->limit_memory(1, 1);
    qs_simulator *simulator = simulator_for("cuda:0,cuda:1", 0);
    check_call(simulator, large, BOTH_GRADS, "a full GPU");
    assert_int_equal(rows_on(simulator, "cuda:0"), ROWS);
    assert_true(reports_failure(simulator, "cuda:1", "memory"));
    qs_simulator_destroy(simulator);
}

TEST(a_full_gpu_alone_fails_until_there_is_room) {
    qs_simulator *simulator = simulator_for("cuda:1", 0);
    call *c = call_new(large, BOTH_GRADS);
    stand_in->limit_memory(1, 1);
    expect_error(QS_ERR_MEMORY, qs_simulator_run(simulator, &c->batch, err), "cuda:1", "memory");
    stand_in->limit_memory(1, 0);
    call_run(c, simulator, "once there is room");
    call_check(c, "once there is room");
    call_free(c);
    qs_simulator_destroy(simulator);
}

TEST(max_memory_is_kept_over_all_modes) {
    static const char *const lists[] = {"cuda:0", "cuda", "cuda:2,cuda:2", "cuda:1=1,cuda:1=2"};
    sample *per_row = sample_new(
        classifier, (shape){.rows = ROWS / 3, .period = 13, .per_row_weights = true}, QS_FLOAT64);
    for (size_t i = 0; i < COUNT(lists); i++) {
        qs_simulator *simulator = simulator_for(lists[i], CAP);
        stand_in->recount();
        for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted++) {
            check_call(simulator, large, wanted, lists[i]);
            check_call(simulator, per_row, wanted, lists[i]);
        }
        for (int gpu = 0; gpu < N_GPUS; gpu++)
            expect(peak_on(gpu) <= CAP, "%s: GPU %d held %zu bytes", lists[i], gpu, peak_on(gpu));
        qs_simulator_destroy(simulator);
    }
    sample_free(per_row);
}

TEST(max_memory_is_kept_between_host_data_and_gpu_data) {
    static const char *const lists[] = {"cuda:0", "cuda:0,cuda:0", "cuda:0,cuda:1", "cuda:0,cpu"};
    gpu_call *c = gpu_call_new(large, BOTH_GRADS, 0, NULL);
    for (size_t i = 0; i < COUNT(lists); i++) {
        qs_simulator *simulator = simulator_for(lists[i], CAP);
        stand_in->recount();
        for (int turn = 0; turn < 2; turn++) {
            gpu_call_send(c);
            gpu_call_run(c, simulator, lists[i]);
            check_call(simulator, large, BOTH_GRADS, lists[i]);
            gpu_call_check(c, lists[i]);
        }
        expect(peak_on(0) - c->bytes <= CAP && peak_on(1) <= CAP, "%s: %zu and %zu bytes", lists[i],
               peak_on(0) - c->bytes, peak_on(1));
        qs_simulator_destroy(simulator);
    }
    gpu_call_free(c);
}

static qs_status run_either(qs_simulator *simulator, const gpu_call *c, bool on_gpu,
                            qs_error *err) {
    return on_gpu ? qs_simulator_run_cuda(simulator, &c->batch, &c->place, err)
                  : qs_simulator_run(simulator, &c->host->batch, err);
}

static void check_smallest_cap(const sample *s, const char *devices, bool on_gpu) {
    gpu_call *c = gpu_call_new(s, BOTH_GRADS, 0, NULL);
    qs_simulator *simulator = simulator_for(devices, 16);
    qs_error refusal = {""};
    assert_int_equal(run_either(simulator, c, on_gpu, &refusal), QS_ERR_MEMORY);
    expect(mentions(refusal.message, "max_memory"), "%s: %s", devices, refusal.message);
    qs_simulator_destroy(simulator);

    const size_t needed = size_needed(&refusal);
    simulator = simulator_for(devices, needed);
    stand_in->recount();
    expect_ok(run_either(simulator, c, on_gpu, err));
    if (on_gpu)
        gpu_call_fetch(c, devices);
    call_check(c->host, devices);
    expect_whole_report(simulator, s->outputs.rows, devices);
    assert_in_range(peak_on(0) - c->bytes, 1, needed);
    assert_in_range(peak_on(1), 0, needed);
    qs_simulator_destroy(simulator);
    gpu_call_free(c);
}

TEST(a_cap_too_small_for_a_row_is_refused_with_a_size_that_works) {
    static const char *const lists[] = {"cuda:0", "cuda:0=1,cuda:0=1", "cuda:0,cuda:1"};
    sample *s = sample_new(classifier, (shape){.rows = 9}, QS_FLOAT64);
    for (size_t i = 0; i < COUNT(lists); i++) {
        check_smallest_cap(s, lists[i], false);
        check_smallest_cap(s, lists[i], true);
    }
    sample_free(s);
}

static size_t memory_for(size_t rows) {
    sample *s = sample_new(classifier, (shape){.rows = rows, .period = 1}, QS_FLOAT64);
    call *c = call_new(s, BOTH_GRADS);
    qs_simulator *simulator = simulator_for("cuda:0", 0);
    stand_in->recount();
    call_run(c, simulator, "cuda:0");
    const size_t bytes = peak_on(0) + stand_in->counts().pinned_bytes;
    qs_simulator_destroy(simulator);
    call_free(c);
    sample_free(s);
    return bytes;
}

TEST(more_rows_take_no_more_memory) {
    stand_in->skip_kernels();
    const size_t bytes = memory_for(300000);
    assert_in_range(memory_for(1200000), 1, bytes);
}

/* Host data and GPU data, in batches whose sizes keep changing. Each size comes twice
 * in the warm-up. */
TEST(memory_levels_off_over_many_calls) {
    enum { CALLS = 30000, WARM_UP = 2000, MOST_ROWS = 97 };
    stand_in->skip_kernels();
    sample *s = sample_new(classifier, (shape){.rows = MOST_ROWS, .period = 1}, QS_FLOAT32);
    gpu_call *c = gpu_call_new(s, BOTH_GRADS, 0, NULL);
    qs_simulator *simulator = simulator_for("cuda:0=1,cuda:1=1", 0);
    stand_in_counts most = {0};
    for (size_t i = 0; i < CALLS; i++) {
        const bool on_gpu = i % 8 >= 4;
        qs_batch *b = on_gpu ? &c->batch : &c->host->batch;
        b->inputs.rows = b->outputs.rows = b->cotangents.rows = b->input_grads.rows =
            1 + i / 8 % MOST_ROWS;
        expect_ok(run_either(simulator, c, on_gpu, err));
        on(0, cuStreamSynchronize, NULL);

        const stand_in_counts now = stand_in->counts();
        if (i == WARM_UP)
            stand_in->recount();
        if (i <= WARM_UP && now.objects > most.objects)
            most = now;
        expect(now.objects <= most.objects, "call %zu leaves %zu objects, and none before over %zu",
               i, now.objects, most.objects);
    }
    assert_int_equal(total_counts().allocations, 0);
    qs_simulator_destroy(simulator);
    gpu_call_free(c);
    sample_free(s);
}

TEST(many_simulators_leave_nothing_behind) {
    stand_in->skip_kernels();
    sample *s = sample_new(classifier, (shape){.rows = 2}, QS_FLOAT32);
    call *c = call_new(s, BOTH_GRADS);
    for (int i = 0; i < 30000; i++) {
        qs_simulator *simulator = simulator_for(i % 100 ? "cuda:0" : "cuda:0,cuda:1", 0);
        for (int repeat = 0; repeat <= i % 3; repeat++)
            call_run(c, simulator, "one of many");
        qs_simulator_destroy(simulator);
        expect_clean("one of many");
    }
    call_free(c);
    sample_free(s);
}

int main(void) {
    use_stand_in();
    const struct CMUnitTest tests[] = {
        clean_test(a_gpu_with_little_memory_takes_smaller_chunks),
        clean_test(a_full_gpu_leaves_its_rows_to_the_others),
        clean_test(a_full_gpu_alone_fails_until_there_is_room),
        clean_test(max_memory_is_kept_over_all_modes),
        clean_test(max_memory_is_kept_between_host_data_and_gpu_data),
        clean_test(a_cap_too_small_for_a_row_is_refused_with_a_size_that_works),
        clean_test(more_rows_take_no_more_memory),
        clean_test(memory_levels_off_over_many_calls),
        clean_test(many_simulators_leave_nothing_behind),
    };
    classifier = stock_classifier(2, 2);
    large = sample_new(classifier, (shape){.rows = ROWS, .period = 13}, QS_FLOAT64);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sample_free(large);
    model_free(classifier);
    return failures;
}
