/* Tangents on arrays in a GPU's memory, on the stand-in or on real GPUs. */
#include "cuda/support/capture.h"
#include "support/derivative.h"
#include "support/stock.h"

#include <math.h>

static const shape ROWS = {.rows = 301, .period = 2};

static void check_on(const char *devices, const derivative *d, qs_precision precision,
                     CUstream stream) {
    const sample *s = d->samples[precision];
    qs_simulator *simulator =
        derivative_simulator(d, simulator_with(&(qs_options){.devices = devices}, s->model));
    for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted++) {
        gpu_call *c = gpu_call_new(s, wanted, 0, stream);
        gpu_call_run(c, simulator, devices);
        gpu_call_check(c, devices);
        gpu_call_free(c);
    }
    qs_simulator_destroy(simulator);
}

/* The calls are queued, shared with a second part, or staged through the host. Their cotangents are
 * too large or too small to be scaled row by row. */
TEST(every_kind_of_call_scales_its_arrays) {
    static const char *const choices[] = {"cuda:0", "cuda:0=1,cuda:0=2", "cuda:0=1,cpu=1"};
    CUstream stream = stream_new(0);
    for (unsigned i = 0; i < COUNT(choices); i++) {
        model *m = stock_medley(4, i % 2 ? MIXED_OUTPUTS : THE_STATE);
        const recipe how = {3,
                            {{.size = i ? 1e-10 : 1e20, .with_outputs = true},
                             {.columns = THE_WEIGHTS, .weights_by_row = i == 1},
                             {.size = i ? 1e-5 : 1e-3}},
                            i ? 1e-10 : 1e10};
        shape size = ROWS;
        size.per_row_weights = i == 2;
        derivative *d = derivative_new(m, how, size);
        check_on(choices[i], d, QS_FLOAT32, stream);
        if (i == 0)
            check_on(choices[i], d, QS_FLOAT64, stream);
        derivative_free(d);
        model_free(m);
    }
    on(0, cuStreamDestroy, stream);
}

/* The tangents are of the weights alone, so all rows share the steps. */
TEST(a_graph_replays_with_other_steps_in_any_scratch) {
    CUstream stream = stream_new(0);
    model *m = stock_classifier(3, 2);
    const level small = {.columns = THE_WEIGHTS, .size = 1e-8},
                large = {.columns = THE_WEIGHTS, .size = 1e12};
    derivative *first = derivative_new(m, (recipe){2, {small, small}, 1}, ROWS);
    derivative *second = derivative_new(m, (recipe){2, {large, small}, 1}, ROWS);
    qs_simulator *simulator =
        derivative_simulator(first, simulator_with(&(qs_options){.devices = "cuda:0"}, m));
    gpu_call *c = gpu_call_new(first->samples[QS_FLOAT32], BOTH_GRADS, 0, stream);
    for (int lent = 0; lent < 2; lent++) {
        size_t bytes = 0;
        expect_ok(qs_simulator_scratch_bytes(simulator, &c->batch, 0, &bytes, err));
        if (lent)
            gpu_call_lend(c, bytes, 4);
        gpu_call_send(c);
        gpu_call_run(c, simulator, "cuda:0");
        gpu_call_check(c, "cuda:0");
        CUgraphExec exec = capture(c, simulator, 1, "cuda:0");
        check_replay(exec, c, second->samples[QS_FLOAT32], "cuda:0");
        check_replay(exec, c, first->samples[QS_FLOAT32], "cuda:0");
        on(0, cuGraphExecDestroy, exec);
    }
    assert_true(gpu_call_take_back(c, "cuda:0"));

    c->batch.inputs.rows = c->batch.outputs.rows = c->batch.cotangents.rows = 0;
    c->batch.input_grads.rows = 0;
    gpu_call_run(c, simulator, "no rows");
    gpu_call_fetch(c, "no rows");
    for (size_t w = 0; w < c->batch.weight_grads.columns; w++)
        expect_near(call_get(c->host, c->host->batch.weight_grads.data, w), 0, 0);
    gpu_call_free(c);
    qs_simulator_destroy(simulator);
    derivative_free(first);
    derivative_free(second);
    model_free(m);
    on(0, cuStreamDestroy, stream);
}

TEST(a_tangent_that_is_not_finite_spoils_only_its_row) {
    CUstream stream = stream_new(0);
    model *m = stock_classifier(3, 2);
    derivative *d = derivative_new(m, (recipe){1, {{.columns = THE_INPUTS}}, 1}, ROWS);
    const sample *s = d->samples[QS_FLOAT32];
    qs_simulator *simulator =
        derivative_simulator(d, simulator_with(&(qs_options){.devices = "cuda:0"}, m));
    s->inputs.at[s->inputs.columns - 1] = INFINITY;
    gpu_call *c = gpu_call_new(s, NO_GRADS, 0, stream);
    gpu_call_run(c, simulator, "cuda:0");
    gpu_call_fetch(c, "cuda:0");
    const size_t next = s->outputs.columns;
    assert_true(isnan(call_get(c->host, c->host->batch.outputs.data, 0)));
    expect_near(call_get(c->host, c->host->batch.outputs.data, next), s->outputs.at[next],
                s->outputs.tolerance[next]);
    gpu_call_free(c);
    qs_simulator_destroy(simulator);
    derivative_free(d);
    model_free(m);
    on(0, cuStreamDestroy, stream);
}

int main(int argc, char **argv) {
    use_driver(argc, argv);
    const struct CMUnitTest tests[] = {
        clean_test(every_kind_of_call_scales_its_arrays),
        clean_test(a_graph_replays_with_other_steps_in_any_scratch),
        clean_test(a_tangent_that_is_not_finite_spoils_only_its_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
