/* Calls on host memory, split over the four GPUs of the stand-in. */
#include "cuda/support/driver.h"
#include "cuda/support/outcome.h"
#include "support/check.h"
#include "support/stock.h"
#include "support/target.h"

static const char *const names[] = {"cuda:0", "cuda:1", "cuda:2", "cuda:3", "cpu"};
static model *classifier;

static qs_simulator *simulator_for(const char *devices) {
    return simulator_with(&(qs_options){.devices = devices}, classifier);
}

/* The answers are right, and each GPU has run the rows that the report gives it. */
static void check_split(qs_simulator *simulator, const sample *s, gradients wanted,
                        const char *devices) {
    stand_in->recount();
    check_call(simulator, s, wanted, devices);
    expect_whole_report(simulator, s->outputs.rows, devices);
    const stand_in_counts counts = stand_in->counts();
    assert_int_equal(counts.queued, 0);
    for (int gpu = 0; gpu < N_GPUS; gpu++)
        expect(counts.gpus[gpu].rows == rows_on(simulator, names[gpu]),
               "%s: GPU %d ran %zu rows, and the report says %zu", devices, gpu,
               counts.gpus[gpu].rows, rows_on(simulator, names[gpu]));
}

TEST(every_device_of_a_list_gets_rows) {
    static const struct {
        const char *devices;
        unsigned members; /* a bit for each of `names` */
    } lists[] = {{"cuda", 0xf}, {"all", 0x1f}, {"cuda:3,cuda:1", 0xa}, {"cuda:2,cpu,cuda:0", 0x15}};
    static const size_t sizes[] = {0, 1, 2, 3, 4, 5, 67, 1500};
    for (size_t i = 0; i < COUNT(lists); i++) {
        qs_simulator *simulator = simulator_for(lists[i].devices);
        for (size_t k = 0; k < COUNT(sizes); k++) {
            const shape size = {.rows = sizes[k], .period = 13, .per_row_weights = k % 3 == 2};
            sample *s = sample_new(classifier, size, (i + k) % 2 ? QS_FLOAT32 : QS_FLOAT64);
            check_split(simulator, s, BOTH_GRADS, lists[i].devices);
            unsigned busy = 0;
            for (unsigned d = 0; d < COUNT(names); d++)
                busy |= (unsigned)(rows_on(simulator, names[d]) > 0) << d;
            assert_int_equal(busy & ~lists[i].members, 0);
            if (size.rows >= (size_t)__builtin_popcount(lists[i].members))
                assert_int_equal(busy, lists[i].members);
            sample_free(s);
        }
        qs_simulator_destroy(simulator);
    }
}

TEST(every_mode_is_right_for_a_wide_circuit) {
    model *wide = stock_classifier(9, 1);
    sample *s = sample_new(wide, (shape){.rows = 11, .period = 3}, QS_FLOAT32);
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cuda"}, wide);
    for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted++)
        check_split(simulator, s, wanted, "cuda");
    qs_simulator_destroy(simulator);
    sample_free(s);
    model_free(wide);
}

TEST(fixed_shares_are_kept_and_repeat_bit_for_bit) {
    const char *const devices = "cuda:0=1,cuda:1=2,cuda:2=3,cuda:3=4";
    qs_simulator *simulator = simulator_for(devices);
    for (size_t rows = 1; rows <= 3; rows++) {
        sample *few = sample_new(classifier, (shape){.rows = rows}, QS_FLOAT32);
        check_split(simulator, few, BOTH_GRADS, devices);
        sample_free(few);
    }

    sample *s = sample_new(classifier, (shape){.rows = 1000, .period = 13}, QS_FLOAT32);
    call *first = call_new(s, BOTH_GRADS);
    call_run(first, simulator, devices);
    call_check(first, devices);
    for (int slow = 0; slow < N_GPUS; slow++) {
        call *again = call_new(s, BOTH_GRADS);
        stand_in->slow_down(slow, 5e-5);
        call_run(again, simulator, devices);
        stand_in->slow_down(slow, 0);
        assert_true(calls_match(first, again));
        for (int gpu = 0; gpu < N_GPUS; gpu++)
            assert_int_equal(rows_on(simulator, names[gpu]), 100 * (gpu + 1));
        call_free(again);
    }
    call_free(first);
    sample_free(s);
    qs_simulator_destroy(simulator);
}

/* An even share would keep the slow GPU busy for half a second, while PoCL runs all rows in
 * milliseconds. */
TEST(a_slow_gpu_gets_fewer_rows_once_warm) {
    enum { ROWS = 2000, SLOW = 2, WARM_UP = 4 };
    sample *s = sample_new(classifier, (shape){.rows = ROWS, .period = 13}, QS_FLOAT32);
    qs_simulator *simulator = simulator_for("cuda");
    stand_in->slow_down(SLOW, 1e-3);
    for (int i = 0; i <= WARM_UP; i++)
        check_split(simulator, s, BOTH_GRADS, "cuda");
    assert_in_range(rows_on(simulator, names[SLOW]), 1, ROWS / N_GPUS / 2);
    qs_simulator_destroy(simulator);
    sample_free(s);
}

TEST(a_large_call_keeps_several_streams_busy) {
    sample *s = sample_new(classifier, (shape){.rows = 300000, .period = 13}, QS_FLOAT32);
    qs_simulator *simulator = simulator_for("cuda:1");
    for (int i = 0; i < 2; i++) {
        check_split(simulator, s, BOTH_GRADS, "cuda:1");
        assert_in_range(stand_in->counts().gpus[1].busy_streams, 2, SIZE_MAX);
    }
    qs_simulator_destroy(simulator);
    sample_free(s);
}

static void check_replays(const char *devices, int n_gpus) {
    static const size_t periods[] = {5, 7, 11, 13, 17}; /* so that each step has new data */
    qs_simulator *simulator = simulator_for(devices);
    for (size_t turn = 0; turn < COUNT(periods); turn++) {
        sample *s =
            sample_new(classifier, (shape){.rows = 200, .period = periods[turn]}, QS_FLOAT32);
        check_split(simulator, s, BOTH_GRADS, devices);
        sample_free(s);
        if (turn < 2)
            continue;
        for (int gpu = 0; gpu < n_gpus; gpu++)
            assert_int_equal(stand_in->counts().gpus[gpu].graph_launches, 1);
        assert_int_equal(total_counts().kernel_launches, 0);
        assert_int_equal(total_counts().allocations, 0);
    }
    qs_simulator_destroy(simulator);
}

TEST(a_repeated_step_is_one_graph_on_each_gpu) {
    check_replays("cuda:0", 1);
    check_replays("cuda:0=1,cuda:1=1,cuda:2=2,cuda:3=1", N_GPUS);
}

TEST(steps_of_several_shapes_take_turns) {
    static const size_t sizes[] = {20, 200, 21, 5000};
    qs_simulator *simulator = simulator_for("cuda:3");
    for (size_t turn = 0; turn < 6 * COUNT(sizes); turn++) {
        /* The largest batch comes only once the others have graphs, whose buffers it outgrows. */
        const size_t rows = sizes[turn % (turn < 9 ? 3 : 4)];
        sample *s = sample_new(classifier, (shape){.rows = rows, .period = 2 + turn}, QS_FLOAT32);
        check_split(simulator, s, rows == 200 ? NO_GRADS : BOTH_GRADS, "cuda:3");
        sample_free(s);
    }
    qs_simulator_destroy(simulator);
}

TEST(the_callers_context_stays_current) {
    sample *s = sample_new(classifier, (shape){.rows = 9}, QS_FLOAT32);
    CUcontext popped = NULL;
    push_gpu(3);
    qs_simulator *simulator = simulator_for("cuda:0,cuda:1");
    check_split(simulator, s, BOTH_GRADS, "cuda:0,cuda:1");
    qs_simulator_destroy(simulator);
    assert_int_equal(cu.cuCtxPopCurrent(&popped), CUDA_SUCCESS);
    assert_ptr_equal(popped, context_of(3));
    sample_free(s);
}

int main(void) {
    use_stand_in();
    const struct CMUnitTest tests[] = {
        clean_test(every_device_of_a_list_gets_rows),
        clean_test(every_mode_is_right_for_a_wide_circuit),
        clean_test(fixed_shares_are_kept_and_repeat_bit_for_bit),
        clean_test(a_slow_gpu_gets_fewer_rows_once_warm),
        clean_test(a_large_call_keeps_several_streams_busy),
        clean_test(a_repeated_step_is_one_graph_on_each_gpu),
        clean_test(steps_of_several_shapes_take_turns),
        clean_test(the_callers_context_stays_current),
    };
    classifier = stock_classifier(2, 2);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    model_free(classifier);
    return failures;
}
