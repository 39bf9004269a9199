#include "support/threaded.h"

#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

#include <stdlib.h>
#include <time.h>

enum { CALLS = 12 };

typedef struct caller {
    pthread_t thread;
    qs_simulator *simulator; /* NULL if it is to make its own for each call */
    const qs_circuit *circuit;
    const qs_options *options;
    sample *data;
    call *calls[CALLS];
    qs_status status;
    qs_error err;
} caller;

static void *make_calls(void *argument) {
    caller *c = argument;
    for (size_t i = 0; i < CALLS && c->status == QS_OK; i++) {
        qs_simulator *own = NULL;
        if (!c->simulator)
            c->status = qs_simulator_create(c->circuit, c->options, &own, &c->err);
        qs_simulator *simulator = own ? own : c->simulator;
        if (c->status == QS_OK)
            c->status = qs_simulator_run(simulator, &c->calls[i]->batch, &c->err);
        qs_shard first = {.rows = 0};
        if (c->status == QS_OK && (!qs_simulator_report(simulator, &first, 1) || !first.rows)) {
            c->status = QS_ERR_ARGUMENT;
            c->err = (qs_error){"the report is empty after a call that succeeded"};
        }
        qs_simulator_destroy(own);
    }
    return NULL;
}

void threaded_check(threaded_setup config) {
    const char *where = config.options.devices;
    model *m = stock_classifier(4, 2);
    qs_circuit *circuit = model_circuit(m);
    qs_simulator *shared = config.own_simulators ? NULL : simulator_with(&config.options, m);
    caller *callers = allocate(config.threads, sizeof *callers), *end = callers + config.threads;
    for (size_t i = 0; i < config.threads; i++) {
        const shape size = {.rows = 50 + 211 * i, .period = 7, .per_row_weights = i == 2};
        caller *c = &callers[i];
        *c = (caller){.simulator = shared, .circuit = circuit, .options = &config.options};
        c->data = sample_new(m, size, i % 2 && config.float64 ? QS_FLOAT64 : QS_FLOAT32);
        for (size_t k = 0; k < CALLS; k++)
            c->calls[k] = call_new(c->data, (gradients)((i + k) % 4));
    }
    for (caller *c = callers; c < end; c++)
        assert_int_equal(pthread_create(&c->thread, NULL, make_calls, c), 0);
    for (caller *c = callers; c < end; c++)
        assert_int_equal(pthread_join(c->thread, NULL), 0);

    for (caller *c = callers; c < end; c++) {
        expect(c->status == QS_OK, "%s: status %d: %s", where, c->status, c->err.message);
        for (size_t k = 0; k < CALLS; k++) {
            call_check(c->calls[k], where);
            call_free(c->calls[k]);
        }
        sample_free(c->data);
    }
    free(callers);
    qs_simulator_destroy(shared);
    qs_circuit_destroy(circuit);
    model_free(m);
}

static void *run_errand(void *argument) {
    background_call *e = argument;
    e->status = qs_simulator_run(e->simulator, &e->call->batch, &e->err);
    return NULL;
}

void background_call_start(background_call *e) {
    assert_int_equal(pthread_create(&e->thread, NULL, run_errand, e), 0);
}

void background_calls_finish(background_call *background_calls, size_t count, const char *where) {
    for (background_call *e = background_calls; e < background_calls + count; e++)
        assert_int_equal(pthread_join(e->thread, NULL), 0);
    for (background_call *e = background_calls; e < background_calls + count; e++) {
        expect(e->status == QS_OK, "%s: status %d: %s", where, e->status, e->err.message);
        call_check(e->call, where);
        call_free(e->call);
    }
}

/* The caller holds the lock. */
static void wait_for(rendezvous *m, size_t count) {
    const struct timespec deadline = {.tv_sec = time(NULL) + PATIENCE_SECONDS};
    while (m->arrived < count && !m->abandoned)
        m->abandoned |= pthread_cond_timedwait(&m->changed, &m->lock, &deadline) != 0;
}

bool rendezvous_attend(void *context, size_t rows_done, size_t rows) {
    rendezvous *m = context;
    pthread_mutex_lock(&m->lock);
    if (m->arrived < m->expected && !m->abandoned) {
        m->arrived++;
        m->under_way += rows_done < rows;
        pthread_cond_broadcast(&m->changed);
        wait_for(m, m->expected);
    }
    pthread_mutex_unlock(&m->lock);
    return true;
}

void rendezvous_await(rendezvous *m, size_t count) {
    pthread_mutex_lock(&m->lock);
    wait_for(m, count);
    pthread_mutex_unlock(&m->lock);
}

/* Gives how many of the calls came to the rendezvous before their last rows were done. */
static size_t meet(qs_simulator *simulator, const sample *s, size_t threads, const char *where) {
    rendezvous m = RENDEZVOUS_OF(threads);
    background_call *background_calls = allocate(threads, sizeof *background_calls);
    for (background_call *e = background_calls; e < background_calls + threads; e++) {
        *e = (background_call){.simulator = simulator, .call = call_new(s, BOTH_GRADS)};
        e->call->batch.progress = rendezvous_attend;
        e->call->batch.progress_context = &m;
        background_call_start(e);
    }
    background_calls_finish(background_calls, threads, where);
    free(background_calls);
    expect(!m.abandoned, "%s: only %zu of %zu calls ran at once", where, m.arrived, threads);
    return m.under_way;
}

/* Calls that take turns could still meet in their last reports, so the batch grows until it lasts
 * long enough for an earlier one. */
void threaded_check_overlap(const qs_options *options, size_t threads) {
    model *m = stock_laborious();
    qs_simulator *simulator = simulator_with(options, m);
    size_t under_way = 0;
    for (size_t rows = 16; under_way < threads; rows *= 4) {
        expect(rows <= LABORIOUS_MAX_ROWS, "%s: no report comes before the last", options->devices);
        sample *s = sample_new(m, (shape){.rows = rows, .period = 3}, QS_FLOAT32);
        under_way = meet(simulator, s, threads, options->devices);
        sample_free(s);
    }
    qs_simulator_destroy(simulator);
    model_free(m);
}
