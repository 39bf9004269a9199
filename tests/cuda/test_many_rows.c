/* The shortcuts for many rows, and mixed programs, in a GPU's memory, on the stand-in or on real
 * GPUs. */
#include "cuda/support/capture.h"
#include "support/stock.h"
#include "support/target.h"

#include <stdlib.h>

enum { ROWS = 3001 };

/* The library takes the linear form of the first, and interpolates the second, which has none. */
static model *model_number(int number) {
    if (!number)
        return stock_classifier(4, 2);
    model *m = model_new(11, "two inputs on many wires");
    for (unsigned wire = 0; wire < m->n_wires; wire++) {
        model_rotate(m, "ry", wire % 6 ? model_weight(m) : model_input(m), wire);
        model_couple(m, "cx", wire, (wire + 1) % m->n_wires);
    }
    model_output(m, 1, "Z0");
    model_output(m, 1, "X3 Z7");
    return m;
}

static size_t best_scratch(qs_simulator *simulator, const gpu_call *c) {
    size_t bytes = 0;
    expect_ok(qs_simulator_scratch_bytes(simulator, &c->batch, 0, &bytes, err));
    return bytes;
}

static void check_capture(qs_simulator *simulator, gpu_call *c, const sample *other,
                          const char *where) {
    const sample *own = c->host->sample;
    gpu_call_run(c, simulator, where);
    gpu_call_check(c, where);
    CUgraphExec exec = capture(c, simulator, 1, where);
    check_replay(exec, c, other, where);
    check_replay(exec, c, own, where);
    on(0, cuGraphExecDestroy, exec);
}

static void check_in_lent_scratch(qs_simulator *simulator, gpu_call *c, const sample *other,
                                  const char *where) {
    for (size_t quarters = 4; quarters >= 3; quarters--) {
        gpu_call_lend(c, best_scratch(simulator, c) * quarters / 4, 0);
        gpu_call_send(c);
        check_capture(simulator, c, other, where);
        assert_true(gpu_call_take_back(c, where));
    }
}

/* The scratch is the library's, the caller's, or so little of the caller's that the rows take
 * several chunks. */
TEST(a_graph_of_either_shortcut_replays_in_any_scratch) {
    static const char *const choices[] = {"cuda:0", "cuda:0=1,cuda:0=2"};
    assert_int_equal(setenv("QSHARD_LINEAR", "1", 1), 0);
    CUstream stream = stream_new(0);
    for (int i = 0; i < 4; i++) {
        model *m = model_number(i % 2);
        sample *first = sample_new(m, (shape){.rows = ROWS, .period = 5}, QS_FLOAT32);
        sample *second = sample_new(m, (shape){.rows = ROWS, .period = 3}, QS_FLOAT32);
        qs_simulator *simulator = simulator_with(&(qs_options){.devices = choices[i / 2]}, m);
        gpu_call *c = gpu_call_new(first, BOTH_GRADS, 0, stream);
        if (stand_in)
            stand_in->recount();
        check_capture(simulator, c, second, choices[i / 2]);
        /* Only a linear form has sweeps of the call's own rows. */
        if (stand_in)
            assert_int_equal(total_counts().rows < ROWS, i % 2);
        check_in_lent_scratch(simulator, c, second, choices[i / 2]);
        gpu_call_free(c);
        qs_simulator_destroy(simulator);
        sample_free(first);
        sample_free(second);
        model_free(m);
    }
    on(0, cuStreamDestroy, stream);
}

/* In less than the best scratch, the rows take several chunks, or fewer checkpoints. */
TEST(a_graph_of_a_mixed_program_replays_in_any_scratch) {
    static const char *const choices[] = {"cuda:0", "cuda:0=1,cuda:0=2"};
    CUstream stream = stream_new(0);
    model *m = stock_noisy_layers(3, 40, WEIGHT, 0.02);
    sample *first = sample_new(m, (shape){.rows = 701, .period = 2}, QS_FLOAT32);
    sample *second = sample_new(m, (shape){.rows = 701, .period = 1}, QS_FLOAT32);
    for (int i = 0; i < 4; i++) {
        assert_int_equal(setenv("QSHARD_LINEAR", i % 2 ? "1" : "0", 1), 0);
        qs_simulator *simulator = simulator_with(&(qs_options){.devices = choices[i / 2]}, m);
        gpu_call *c = gpu_call_new(first, BOTH_GRADS, 0, stream);
        check_capture(simulator, c, second, choices[i / 2]);
        check_in_lent_scratch(simulator, c, second, choices[i / 2]);
        gpu_call_free(c);
        qs_simulator_destroy(simulator);
    }
    sample_free(first);
    sample_free(second);
    model_free(m);
    on(0, cuStreamDestroy, stream);
}

int main(int argc, char **argv) {
    use_driver(argc, argv);
    const struct CMUnitTest tests[] = {
        clean_test(a_graph_of_either_shortcut_replays_in_any_scratch),
        clean_test(a_graph_of_a_mixed_program_replays_in_any_scratch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
