/* Fails each of a GPU's driver calls in turn, in each way that the stand-in knows. */
#include "cuda/support/gpu_call.h"
#include "cuda/support/outcome.h"
#include "support/stock.h"
#include "support/target.h"

#include <stdio.h>

/* A step that repeats is first launched directly, then recorded as a graph, and then replayed. */
enum { STEPS = 3 };

typedef struct scene {
    qs_options options;
    size_t rows;
    int victim;
    bool takes_over; /* whether the others must make up for the victim */
    bool on_gpu;     /* whether the data is on GPU 0 */
} scene;

typedef struct trial {
    const scene *scene;
    const sample *sample;
    fault_kind kind;
    size_t n;
    char victim[16], where[160];
    size_t setbacks; /* errors and reported failures, over all trials of the kind */
} trial;

static const char *const codes[] = {[FAULT_ONCE] = "CUDA_ERROR_UNKNOWN",
                                    [FAULT_NO_MEMORY] = "CUDA_ERROR_OUT_OF_MEMORY",
                                    [FAULT_STICKY] = "CUDA_ERROR_ILLEGAL_ADDRESS"};
static model *classifier;

static bool has_struck(void) {
    return stand_in->counts().faults > 0;
}

static void expect_clear_error(trial *t, qs_status status, const qs_error *err,
                               bool struck_before) {
    expect(!t->scene->takes_over && has_struck() && (!struck_before || t->kind == FAULT_STICKY),
           "%s: the call had no cause to fail: %s", t->where, err->message);
    const bool is_source = t->scene->on_gpu && t->scene->victim == 0; /* which the caller named */
    expect(status == (t->kind == FAULT_NO_MEMORY ? QS_ERR_MEMORY : QS_ERR_DEVICE) &&
               (is_source || mentions(err->message, t->victim)) &&
               mentions(err->message, codes[t->kind]),
           "%s: status %d: %s", t->where, status, err->message);
    t->setbacks++;
}

static void step_on_host(trial *t, qs_simulator *simulator) {
    const bool struck_before = has_struck();
    call *c = call_new(t->sample, BOTH_GRADS);
    qs_error err = {""};
    const qs_status status = qs_simulator_run(simulator, &c->batch, &err);
    if (status == QS_OK) {
        call_check(c, t->where);
        expect_whole_report(simulator, t->scene->rows, t->where);
        const bool failed = reports_failure(simulator, t->victim, codes[t->kind]);
        expect(failed ? has_struck() && t->scene->takes_over : rows_on(simulator, t->victim) > 0,
               "%s: the report does not tell what became of the GPU", t->where);
        t->setbacks += failed;
    } else {
        expect_clear_error(t, status, &err, struck_before);
    }
    expect(stand_in->counts().queued == 0, "%s: the call left work queued", t->where);
    call_free(c);
}

/* Only the library's calls may count towards the fault. */
static void step_on_gpu(trial *t, qs_simulator *simulator, const gpu_call *c, size_t *countdown) {
    const int victim = t->scene->victim;
    const bool struck_before = has_struck();
    const size_t calls_before = stand_in->counts().gpus[victim].calls;
    qs_error err = {""};
    stand_in->fail_call(victim, struck_before ? 0 : *countdown, t->kind);
    const qs_status status = qs_simulator_run_cuda(simulator, &c->batch, &c->place, &err);
    stand_in->fail_call(victim, 0, t->kind);
    *countdown -= stand_in->counts().gpus[victim].calls - calls_before;

    if (status != QS_OK)
        expect_clear_error(t, status, &err, struck_before);
    /* A GPU that dies once all is queued says so through the caller's stream. */
    if (try_on(0, cuStreamSynchronize, c->place.stream) != CUDA_SUCCESS) {
        expect(t->kind == FAULT_STICKY && has_struck(), "%s: the stream failed", t->where);
        return;
    }
    if (status == QS_OK) {
        gpu_call_check(c, t->where);
        t->setbacks += reports_failure(simulator, t->victim, codes[t->kind]);
    }
    expect(stand_in->counts().queued == 0, "%s: work outlasts the caller's stream", t->where);
    gpu_call_send(c);
}

/* Returns whether the trial reached the call that was to fail. */
static bool run_trial(trial *t) {
    const scene *s = t->scene;
    (void)snprintf(t->where, sizeof t->where, "%s with %s at call %zu of %s", s->options.devices,
                   codes[t->kind], t->n, t->victim);
    gpu_call *c = s->on_gpu ? gpu_call_new(t->sample, BOTH_GRADS, 0, NULL) : NULL;
    qs_simulator *simulator = simulator_with(&s->options, classifier);
    size_t countdown = t->n;
    stand_in->recount();
    stand_in->fail_call(s->victim, countdown, t->kind);
    for (int turn = 0; turn < STEPS; turn++) {
        if (c)
            step_on_gpu(t, simulator, c, &countdown);
        else
            step_on_host(t, simulator);
    }
    if (c && !has_struck())
        stand_in->fail_call(s->victim, countdown, t->kind);
    qs_simulator_destroy(simulator);

    const stand_in_counts counts = stand_in->counts();
    expect(counts.violations == 0, "%s: %s", t->where, counts.first_violation);
    stand_in->reset();
    if (c)
        gpu_call_free(c);
    expect_clean(t->where);
    return counts.faults > 0;
}

static void sweep(scene s) {
    sample *data = sample_new(classifier, (shape){.rows = s.rows, .period = 13}, QS_FLOAT32);
    for (fault_kind kind = FAULT_ONCE; kind <= FAULT_STICKY; kind++) {
        trial t = {.scene = &s, .sample = data, .kind = kind, .n = 1};
        (void)snprintf(t.victim, sizeof t.victim, "cuda:%d", s.victim);
        while (run_trial(&t))
            t.n++;
        expect(t.n > 20 && (t.setbacks > 0 || kind == FAULT_NO_MEMORY),
               "%s: only %zu setbacks came of it", t.where, t.setbacks);
    }
    sample_free(data);
}

TEST(one_gpu_fails_clearly) {
    sweep((scene){.options = {.devices = "cuda:0"}, .rows = 5, .victim = 0});
}

TEST(fixed_shares_fail_clearly) {
    sweep((scene){.options = {.devices = "cuda:0=1,cuda:1=2"}, .rows = 6, .victim = 1});
}

TEST(the_other_gpus_take_over) {
    sweep((scene){.options = {.devices = "cuda:0,cuda:1,cuda:2"},
                  .rows = 7,
                  .victim = 2,
                  .takes_over = true});
}

/* Under the cap the GPU needs several chunks, so a fault finds some of them done. */
TEST(the_cpu_takes_over_between_chunks) {
    sweep((scene){.options = {.devices = "cuda:3,cpu", .max_memory = 24 << 10},
                  .rows = 600,
                  .victim = 3,
                  .takes_over = true});
}

TEST(gpu_data_fails_clearly) {
    sweep((scene){.options = {.devices = "cuda:0"}, .rows = 5, .victim = 0, .on_gpu = true});
}

TEST(split_gpu_data_fails_clearly) {
    for (int victim = 0; victim < 2; victim++)
        sweep((scene){
            .options = {.devices = "cuda:0,cuda:1"}, .rows = 5, .victim = victim, .on_gpu = true});
}

/* The others can take a GPU's rows, but cannot stand in for the GPU that holds the data. */
TEST(gpu_data_that_goes_through_the_host_outlives_another_gpu) {
    for (int victim = 0; victim < 2; victim++)
        sweep((scene){.options = {.devices = "cuda:1,cpu"},
                      .rows = 5,
                      .victim = victim,
                      .takes_over = victim == 1,
                      .on_gpu = true});
}

TEST(with_no_gpu_left_the_call_fails) {
    sample *s = sample_new(classifier, (shape){.rows = 9}, QS_FLOAT32);
    call *c = call_new(s, BOTH_GRADS);
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cuda:0,cuda:1"}, classifier);
    stand_in->fail_call(0, 3, FAULT_STICKY);
    call_run(c, simulator, "with one GPU left");
    call_check(c, "with one GPU left");
    stand_in->fail_call(1, 1, FAULT_STICKY);
    expect_error(QS_ERR_DEVICE, qs_simulator_run(simulator, &c->batch, err), codes[FAULT_STICKY]);
    qs_simulator_destroy(simulator);
    call_free(c);
    sample_free(s);
}

int main(void) {
    use_stand_in();
    const struct CMUnitTest tests[] = {
        clean_test(one_gpu_fails_clearly),
        clean_test(fixed_shares_fail_clearly),
        clean_test(the_other_gpus_take_over),
        clean_test(the_cpu_takes_over_between_chunks),
        clean_test(gpu_data_fails_clearly),
        clean_test(split_gpu_data_fails_clearly),
        clean_test(gpu_data_that_goes_through_the_host_outlives_another_gpu),
        clean_test(with_no_gpu_left_the_call_fails),
    };
    classifier = stock_classifier(2, 1);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    model_free(classifier);
    return failures;
}
