/* Fails each allocation in turn, from the making of a circuit to its results. The call that meets
 * the failure must recover, or else say so and succeed when repeated. Nothing may leak or change.
 */
#include "support/expect.h"
#include "support/heap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIRES = 5, LAYERS = 12, WEIGHTS = WIRES * LAYERS, SUMS = 20, OUTPUTS = SUMS + 6, ROWS = 7 };
enum { SHOTS = 9, JACOBIAN_ROWS = 2 };

typedef struct attempt {
    size_t failing; /* the number of the allocation that fails */
    unsigned refusals;
    bool used_gpu, linear;
    qs_error err;
    uint64_t outcomes[ROWS][SHOTS];
    struct results {
        double state[4], jacobian_values[JACOBIAN_ROWS][OUTPUTS];
        double jacobians[JACOBIAN_ROWS][OUTPUTS * WIRES];
        double values[ROWS][OUTPUTS], outputs[ROWS][OUTPUTS];
        double input_grads[ROWS][WIRES], weight_grads[WEIGHTS];
    } results;
} attempt;

static bool succeeded(attempt *a, qs_status status) {
    if (status == QS_OK)
        return true;
    expect(status == QS_ERR_MEMORY && mentions(a->err.message, "memory") && a->refusals == 0,
           "allocation %zu fails: after %u refusals the status is %d: \"%s\"", a->failing,
           a->refusals, status, a->err.message);
    a->refusals++;
    return false;
}

/* Makes the call, and once more if it is refused for want of memory. */
#define PERSIST(a, call) ((void)(succeeded(a, call) || succeeded(a, call)))

static void add_layer(attempt *a, qs_circuit *circuit, const qs_angle *x) {
    qs_error *err = &a->err;
    qs_angle w[WIRES], scale, angles[3];
    PERSIST(a, qs_circuit_weights(circuit, WIRES, w, err));
    PERSIST(a, qs_angle_constant(circuit, 0.7, &scale, err));
    for (unsigned wire = 0; wire < WIRES; wire++) {
        const unsigned pair[] = {wire, (wire + 1) % WIRES};
        angles[0] = w[wire];
        PERSIST(a, qs_angle_unary(circuit, QS_SIN, x[wire], &angles[1], err));
        PERSIST(a, qs_angle_binary(circuit, QS_MULTIPLY, scale, w[wire], &angles[2], err));
        PERSIST(a, qs_circuit_gate(circuit, "u3", angles, 3, pair, 1, NULL, err));
        PERSIST(a, qs_circuit_gate(circuit, "cx", NULL, 0, pair, 2, NULL, err));
        PERSIST(a, qs_circuit_gate(circuit, "rzz", angles, 1, pair, 2, NULL, err));
    }
    const qs_modifiers under = {.controls = &(qs_control){4, 0}, .n_controls = 1};
    PERSIST(a, qs_circuit_pauli_rotation(circuit, w[0], "X0 Y2 Z3", &under, err));
    PERSIST(a, qs_circuit_gate(circuit, "swap", NULL, 0, (unsigned[]){0, 2}, 2, &under, err));
}

static void add_starts(attempt *a, qs_circuit *circuit, const qs_angle *x) {
    qs_error *err = &a->err;
    qs_angle one;
    PERSIST(a, qs_angle_constant(circuit, 1, &one, err));
    PERSIST(a, qs_circuit_amplitudes(circuit, x, x + 1, 3, (unsigned[]){3, 1}, 2, err));
    PERSIST(a, qs_circuit_basis_state(circuit, &one, (unsigned[]){0}, 1, err));
    PERSIST(a, qs_circuit_amplitudes(circuit, (qs_angle[]){one, x[4]}, NULL, 2, (unsigned[]){2}, 1,
                                     err));
}

static void add_unitaries(attempt *a, qs_circuit *circuit) {
    /* The Fourier transform on two wires. */
    static const double matrix[] = {0.5,  0,    0.5, 0, 0.5,  0,    0.5,  0,    0.5, 0,   0,
                                    0.5,  -0.5, 0,   0, -0.5, 0.5,  0,    -0.5, 0,   0.5, 0,
                                    -0.5, 0,    0.5, 0, 0,    -0.5, -0.5, 0,    0,   0.5};
    const qs_modifiers under = {.controls = &(qs_control){4, 0}, .n_controls = 1};
    for (unsigned wire = 0; wire < 3; wire++)
        PERSIST(a, qs_circuit_unitary(circuit, matrix, (unsigned[]){3, wire}, 2,
                                      wire ? &under : NULL, &a->err));
}

/* A reflection of parameters, and one of constants. */
static void add_matrices(attempt *a, qs_circuit *circuit, qs_angle x) {
    qs_error *err = &a->err;
    qs_angle entries[4], turns[] = {x, x};
    PERSIST(a, qs_angle_constant(circuit, 0.4, &turns[1], err));
    for (size_t i = 0; i < COUNT(turns); i++) {
        PERSIST(a, qs_angle_unary(circuit, QS_COS, turns[i], &entries[0], err));
        PERSIST(a, qs_angle_unary(circuit, QS_SIN, turns[i], &entries[1], err));
        entries[2] = entries[1];
        PERSIST(a, qs_angle_unary(circuit, QS_NEGATE, entries[0], &entries[3], err));
        PERSIST(a,
                qs_circuit_unitary_angles(circuit, entries, NULL, (unsigned[]){1}, 1, NULL, err));
    }
}

/* It is long enough for each of the library's arrays to grow several times. */
static qs_circuit *build(attempt *a) {
    static const qs_term terms[] = {{"Z0 Z1", 0.5}, {"X2", -0.25}, {"Y1 X4", 2}, {"I", 1}};
    qs_error *err = &a->err;
    qs_circuit *circuit = NULL;
    qs_angle x[WIRES];
    PERSIST(a, qs_circuit_create(WIRES, &circuit, err));
    PERSIST(a, qs_circuit_inputs(circuit, WIRES, x, err));
    add_starts(a, circuit, x);
    for (int layer = 0; layer < LAYERS; layer++)
        add_layer(a, circuit, x);
    add_unitaries(a, circuit);
    add_matrices(a, circuit, x[0]);
    PERSIST(a, qs_circuit_probs(circuit, (unsigned[]){4, 1}, 2, err));
    PERSIST(a, qs_circuit_probs(circuit, (unsigned[]){2}, 1, err));
    for (int i = 0; i < SUMS / 2; i++) {
        PERSIST(a, qs_circuit_expval(circuit, terms[i % 3].paulis, err));
        PERSIST(a, qs_circuit_expval_sum(circuit, terms, COUNT(terms), err));
    }
    return circuit;
}

static void note_devices(attempt *a, qs_simulator *simulator) {
    qs_shard shards[ROWS];
    const size_t count = qs_simulator_report(simulator, shards, ROWS);
    for (size_t i = 0; i < count && i < ROWS; i++)
        a->used_gpu |= strcmp(shards[i].device, "cpu") != 0;
}

static void run(attempt *a, qs_simulator *simulator) {
    double data[ROWS * WEIGHTS];
    for (size_t i = 0; i < COUNT(data); i++)
        data[i] = 0.01 * (double)i;
    qs_batch batch = {.inputs = {data, ROWS, WIRES},
                      .weights = {data, ROWS, WEIGHTS},
                      .outputs = {a->results.values, ROWS, OUTPUTS}};
    PERSIST(a, qs_simulator_run(simulator, &batch, &a->err));
    note_devices(a, simulator);

    batch.weights.rows = 1;
    batch.outputs.data = a->results.outputs;
    batch.cotangents = (qs_const_matrix){data, ROWS, OUTPUTS};
    batch.input_grads = (qs_matrix){a->results.input_grads, ROWS, WIRES};
    batch.weight_grads = (qs_matrix){a->results.weight_grads, 1, WEIGHTS};
    PERSIST(a, qs_simulator_run(simulator, &batch, &a->err));
    note_devices(a, simulator);

    batch = (qs_batch){.inputs = batch.inputs,
                       .weights = batch.weights,
                       .outputs = {a->outcomes, ROWS, SHOTS},
                       .shots = &(qs_shots){.seeded = true}};
    PERSIST(a, qs_simulator_run(simulator, &batch, &a->err));
    note_devices(a, simulator);

    batch = (qs_batch){.inputs = {data, JACOBIAN_ROWS, WIRES},
                       .weights = batch.weights,
                       .outputs = {a->results.jacobian_values, JACOBIAN_ROWS, OUTPUTS},
                       .input_grads = {a->results.jacobians, JACOBIAN_ROWS, OUTPUTS * WIRES}};
    PERSIST(a, qs_simulator_jacobian(simulator, &batch, &a->err));
    note_devices(a, simulator);
}

/* The state is the only output, so it needs a circuit of its own. */
static void take_state(attempt *a, const qs_options *options) {
    qs_error *err = &a->err;
    qs_circuit *circuit = NULL;
    qs_simulator *simulator = NULL;
    const qs_batch batch = {.outputs = {a->results.state, 1, COUNT(a->results.state)}};
    PERSIST(a, qs_circuit_create(1, &circuit, err));
    PERSIST(a, qs_circuit_gate(circuit, "sx", NULL, 0, (unsigned[]){0}, 1, NULL, err));
    PERSIST(a, qs_circuit_state(circuit, err));
    PERSIST(a, qs_simulator_create(circuit, options, &simulator, err));
    PERSIST(a, qs_simulator_run(simulator, &batch, err));
    note_devices(a, simulator);
    qs_simulator_destroy(simulator);
    qs_circuit_destroy(circuit);
}

static heap_report make_attempt(attempt *a, const char *devices) {
    heap_watch(a->failing);
    qs_circuit *circuit = build(a);
    qs_simulator *simulator = NULL;
    const qs_options options = {.devices = devices, .max_workers = 2};
    PERSIST(a, qs_simulator_create(circuit, &options, &simulator, &a->err));
    qs_circuit_destroy(circuit);
    run(a, simulator);
    qs_simulator_destroy(simulator);
    take_state(a, &options);
    return heap_stop();
}

static bool same_bits(const void *a, const void *b, size_t size) {
    return memcmp(a, b, size) == 0;
}

static bool are_close(const void *got, const void *expected, size_t size) {
    for (size_t i = 0; i < size / sizeof(double); i++)
        if (!(fabs(((const double *)got)[i] - ((const double *)expected)[i]) <= 1e-12))
            return false;
    return true;
}

/* Other chunks add up the weight gradients in another order, and a GPU that takes over rounds all
 * results in its own way, as do sweeps that take over from a linear form. Nothing else may change a
 * bit. */
static bool results_hold(const attempt *a, const attempt *reference, bool same_chunks) {
    const struct results *got = &a->results, *expected = &reference->results;
    const size_t exact = same_chunks ? sizeof *got : offsetof(struct results, weight_grads);
    return are_close(got, expected, sizeof *got) &&
           same_bits(a->outcomes, reference->outcomes, sizeof a->outcomes) &&
           (a->used_gpu || a->linear || same_bits(got, expected, exact));
}

static void fail_each_allocation(const char *devices, bool repeats) {
    /* The first attempt also finds the devices, which last as long as the process. */
    attempt reference = {.failing = HEAP_NEVER_FAIL};
    make_attempt(&reference, devices);
    const size_t count = make_attempt(&reference, devices).allocations;
    expect(count > 0, "the library's allocations are not seen");

    size_t refusals = 0;
    for (size_t failing = 0; failing < count; failing++) {
        attempt a = {.failing = failing, .linear = getenv("QSHARD_LINEAR")};
        const heap_report heap = make_attempt(&a, devices);
        const bool recovered = a.refusals == 0;
        const bool same = results_hold(&a, &reference, repeats && !recovered);
        expect(heap.live_blocks == 0 && same,
               "%s, allocation %zu of %zu fails: %u refusals, %zu bytes leak, the results %s: "
               "\"%s\"",
               devices, failing, count, a.refusals, heap.live_bytes, same ? "hold" : "change",
               a.err.message);
        refusals += a.refusals;
    }
    expect(refusals > 0, "%s: no allocation was made to fail", devices);
}

TEST(each_allocation_fails_on_one_device) {
    fail_each_allocation("cpu", true);
    fail_each_allocation("auto", false);
}

TEST(each_allocation_fails_in_a_split) {
    fail_each_allocation("cpu,cpu", false);
    fail_each_allocation("cpu,cpu,cpu", false);
    fail_each_allocation("cpu=1,cpu=2", true);
}

TEST(each_allocation_fails_with_a_linear_form) {
    assert_int_equal(setenv("QSHARD_LINEAR", "1", 1), 0);
    fail_each_allocation("cpu", true);
    assert_int_equal(unsetenv("QSHARD_LINEAR"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_fails_on_one_device),
        cmocka_unit_test(each_allocation_fails_in_a_split),
        cmocka_unit_test(each_allocation_fails_with_a_linear_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
