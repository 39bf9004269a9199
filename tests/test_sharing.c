/* What simulators share, and what they must not: callers, devices and the caller's memory. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

#include <pthread.h>
#include <string.h>

enum { THREADS = 4, CALLS = 12 };

/* A thread only makes calls. They are checked once it has ended, as cmocka needs. */
typedef struct caller {
    pthread_t thread;
    qs_simulator *simulator; /* NULL if it is to make its own for each call */
    const qs_circuit *circuit;
    const char *devices;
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
            c->status = qs_simulator_create(c->circuit, &(qs_options){.devices = c->devices}, &own,
                                            &c->err);
        if (c->status == QS_OK)
            c->status = qs_simulator_run(own ? own : c->simulator, &c->calls[i]->batch, &c->err);
        qs_simulator_destroy(own);
    }
    return NULL;
}

/* Each thread has its own rows and weights, and the threads differ in precision and gradients. */
static void check_callers(const char *devices, bool float64, bool one_simulator) {
    model *m = stock_classifier(4, 2);
    qs_circuit *circuit = model_circuit(m);
    qs_simulator *shared =
        one_simulator ? simulator_with(&(qs_options){.devices = devices}, m) : NULL;
    caller callers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        const shape size = {.rows = 50 + 211 * i, .period = 7, .per_row_weights = i == 2};
        caller *c = &callers[i];
        *c = (caller){.simulator = shared, .circuit = circuit, .devices = devices};
        c->data = sample_new(m, size, i % 2 && float64 ? QS_FLOAT64 : QS_FLOAT32);
        for (size_t k = 0; k < CALLS; k++)
            c->calls[k] = call_new(c->data, (gradients)((i + k) % 4));
    }
    for (caller *c = callers; c < callers + THREADS; c++)
        assert_int_equal(pthread_create(&c->thread, NULL, make_calls, c), 0);
    for (caller *c = callers; c < callers + THREADS; c++)
        assert_int_equal(pthread_join(c->thread, NULL), 0);

    for (caller *c = callers; c < callers + THREADS; c++) {
        expect(c->status == QS_OK, "%s: status %d: %s", devices, c->status, c->err.message);
        for (size_t k = 0; k < CALLS; k++) {
            call_check(c->calls[k], devices);
            call_free(c->calls[k]);
        }
        sample_free(c->data);
    }
    qs_simulator_destroy(shared);
    qs_circuit_destroy(circuit);
    model_free(m);
}

static void check_callers_everywhere(bool one_simulator) {
    check_callers("cpu", true, one_simulator);
    check_callers("cpu,cpu,cpu", true, one_simulator);
    FOR_EACH_TARGET(t) {
        if (!t->isa)
            check_callers(t->device.name, t->device.float64, one_simulator);
    }
}

/* This runs first, so that the threads also race to open each device. */
TEST(threads_make_simulators_of_one_circuit) {
    check_callers_everywhere(false);
}

TEST(threads_call_one_simulator) {
    check_callers_everywhere(true);
}

TEST(two_simulators_take_turns_on_one_device) {
    model *models[] = {stock_classifier(2, 3), stock_classifier(6, 1)};
    sample *samples[] = {sample_new(models[0], (shape){.rows = 40}, QS_FLOAT32),
                         sample_new(models[1], (shape){.rows = 9}, QS_FLOAT32)};
    FOR_EACH_TARGET(t) {
        qs_simulator *simulators[] = {simulator_on(t, models[0]), simulator_on(t, models[1])};
        for (size_t i = 0; i < 4; i++)
            check_call(simulators[i % 2], samples[i % 2], BOTH_GRADS, t->name);
        qs_simulator_destroy(simulators[0]);
        check_call(simulators[1], samples[1], BOTH_GRADS, t->name);
        qs_simulator_destroy(simulators[1]);
    }
    for (size_t i = 0; i < 2; i++) {
        sample_free(samples[i]);
        model_free(models[i]);
    }
}

TEST(a_simulator_copies_its_circuit_and_its_options) {
    model *m = stock_classifier(2, 1);
    qs_circuit *circuit = model_circuit(m);
    char devices[] = "cpu";
    qs_simulator *simulator = NULL;
    expect_ok(qs_simulator_create(circuit, &(qs_options){.devices = devices}, &simulator, err));

    qs_angle extra;
    memcpy(devices, "tpu", sizeof devices);
    expect_ok(qs_circuit_inputs(circuit, 1, &extra, err));
    expect_ok(qs_circuit_gate(circuit, "rx", &extra, 1, (unsigned[]){0}, 1, NULL, err));
    expect_ok(qs_circuit_expval(circuit, "X0", err));

    /* A second mode is compiled anew, and by then the circuit is gone. */
    sample *s = sample_new(m, (shape){.rows = 5}, QS_FLOAT64);
    check_call(simulator, s, NO_GRADS, "cpu, after the circuit changed");
    qs_circuit_destroy(circuit);
    check_call(simulator, s, BOTH_GRADS, "cpu, after the circuit was destroyed");
    sample_free(s);
    qs_simulator_destroy(simulator);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_make_simulators_of_one_circuit),
        cmocka_unit_test(threads_call_one_simulator),
        cmocka_unit_test(two_simulators_take_turns_on_one_device),
        cmocka_unit_test(a_simulator_copies_its_circuit_and_its_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
