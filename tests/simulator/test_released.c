/* The C interface as released, which programs have been compiled against. This file stops compiling
 * if the header breaks with it. A release adds lines here, and changes none. */
#include "support/expect.h"

#define HAS_TYPE(value, ...) __builtin_types_compatible_p(__typeof__(value), __VA_ARGS__)
#define FUNCTION(name, result, ...) _Static_assert(HAS_TYPE(name, result(__VA_ARGS__)), #name)
#define CONSTANT(name, value) _Static_assert((name) == (value), #name)

/* In bytes, where pointers have 64 bits. */
#define SIZE(type, bytes) _Static_assert(sizeof(type) == (bytes), #type)
#define FIELD(type, name, offset, ...)                                                             \
    _Static_assert(offsetof(type, name) == (offset) && HAS_TYPE((type){0}.name, __VA_ARGS__), #name)

/* 0.1 */
FUNCTION(qs_version, const char *, void);
FUNCTION(qs_circuit_create, qs_status, unsigned, qs_circuit **, qs_error *);
FUNCTION(qs_circuit_destroy, void, qs_circuit *);
FUNCTION(qs_circuit_n_wires, unsigned, const qs_circuit *);
FUNCTION(qs_circuit_n_inputs, size_t, const qs_circuit *);
FUNCTION(qs_circuit_n_weights, size_t, const qs_circuit *);
FUNCTION(qs_circuit_n_outputs, size_t, const qs_circuit *);
FUNCTION(qs_circuit_n_bits, unsigned, const qs_circuit *);
FUNCTION(qs_circuit_bit_wire, unsigned, const qs_circuit *, unsigned);
FUNCTION(qs_circuit_inputs, qs_status, qs_circuit *, size_t, qs_angle *, qs_error *);
FUNCTION(qs_circuit_weights, qs_status, qs_circuit *, size_t, qs_angle *, qs_error *);
FUNCTION(qs_angle_constant, qs_status, qs_circuit *, double, qs_angle *, qs_error *);
FUNCTION(qs_angle_unary, qs_status, qs_circuit *, qs_operator, qs_angle, qs_angle *, qs_error *);
FUNCTION(qs_angle_binary, qs_status, qs_circuit *, qs_operator, qs_angle, qs_angle, qs_angle *,
         qs_error *);
FUNCTION(qs_circuit_amplitudes, qs_status, qs_circuit *, const qs_angle *, const qs_angle *, size_t,
         const unsigned *, size_t, qs_error *);
FUNCTION(qs_circuit_basis_state, qs_status, qs_circuit *, const qs_angle *, const unsigned *,
         size_t, qs_error *);
FUNCTION(qs_circuit_gate, qs_status, qs_circuit *, const char *, const qs_angle *, size_t,
         const unsigned *, size_t, const qs_modifiers *, qs_error *);
FUNCTION(qs_circuit_unitary, qs_status, qs_circuit *, const double *, const unsigned *, size_t,
         const qs_modifiers *, qs_error *);
FUNCTION(qs_circuit_pauli_rotation, qs_status, qs_circuit *, qs_angle, const char *,
         const qs_modifiers *, qs_error *);
FUNCTION(qs_circuit_expval, qs_status, qs_circuit *, const char *, qs_error *);
FUNCTION(qs_circuit_expval_sum, qs_status, qs_circuit *, const qs_term *, size_t, qs_error *);
FUNCTION(qs_circuit_probs, qs_status, qs_circuit *, const unsigned *, size_t, qs_error *);
FUNCTION(qs_circuit_bit_probs, qs_status, qs_circuit *, qs_error *);
FUNCTION(qs_circuit_state, qs_status, qs_circuit *, qs_error *);
FUNCTION(qs_circuit_from_qasm, qs_status, const char *, size_t, const qs_qasm_options *,
         qs_circuit **, qs_error *);
FUNCTION(qs_circuit_to_qasm, qs_status, const qs_circuit *, char *, size_t, size_t *, qs_error *);
FUNCTION(qs_circuit_input_name, const char *, const qs_circuit *, size_t);
FUNCTION(qs_circuit_weight_name, const char *, const qs_circuit *, size_t);
FUNCTION(qs_backend_name, const char *, size_t);
FUNCTION(qs_backend_devices, qs_status, const char *, qs_device_info *, size_t, size_t *,
         qs_error *);
FUNCTION(qs_simulator_create, qs_status, const qs_circuit *, const qs_options *, qs_simulator **,
         qs_error *);
FUNCTION(qs_simulator_destroy, void, qs_simulator *);
FUNCTION(qs_simulator_run, qs_status, qs_simulator *, const qs_batch *, qs_error *);
FUNCTION(qs_simulator_jacobian, qs_status, qs_simulator *, const qs_batch *, qs_error *);
FUNCTION(qs_simulator_run_cuda, qs_status, qs_simulator *, const qs_batch *, const qs_cuda_place *,
         qs_error *);
FUNCTION(qs_simulator_scratch_bytes, qs_status, qs_simulator *, const qs_batch *, unsigned,
         size_t *, qs_error *);
FUNCTION(qs_simulator_report, size_t, qs_simulator *, qs_shard *, size_t);
FUNCTION(qs_simulator_time, qs_status, qs_simulator *, const qs_batch *, double *, qs_error *);
FUNCTION(qs_simulator_ceiling, qs_status, qs_simulator *, qs_precision, double *, qs_error *);

CONSTANT(QS_OK, 0);
CONSTANT(QS_ERR_ARGUMENT, 1);
CONSTANT(QS_ERR_LIMIT, 2);
CONSTANT(QS_ERR_MEMORY, 3);
CONSTANT(QS_ERR_DEVICE, 4);
CONSTANT(QS_ERR_CANCELLED, 5);
CONSTANT(QS_ADD, 0);
CONSTANT(QS_SUBTRACT, 1);
CONSTANT(QS_MULTIPLY, 2);
CONSTANT(QS_DIVIDE, 3);
CONSTANT(QS_POWER, 4);
CONSTANT(QS_NEGATE, 5);
CONSTANT(QS_SIN, 6);
CONSTANT(QS_COS, 7);
CONSTANT(QS_TAN, 8);
CONSTANT(QS_ASIN, 9);
CONSTANT(QS_ACOS, 10);
CONSTANT(QS_ATAN, 11);
CONSTANT(QS_EXP, 12);
CONSTANT(QS_LOG, 13);
CONSTANT(QS_SQRT, 14);
CONSTANT(QS_TANH, 15);
CONSTANT(QS_FLOAT64, 0);
CONSTANT(QS_FLOAT32, 1);
CONSTANT(QS_NO_OUTCOME, UINT64_MAX);
CONSTANT(QS_NO_WIRE, UINT32_MAX);
_Static_assert(QS_MAX_WIRES >= 32 && QS_MAX_UNITARY_WIRES >= 4 && QS_MAX_SHOTS >= 1073741824,
               "the limits");

SIZE(qs_error, 1024);
FIELD(qs_error, message, 0, char[1024]);

SIZE(qs_angle, 8);
FIELD(qs_angle, circuit, 0, uint32_t);
FIELD(qs_angle, node, 4, uint32_t);

SIZE(qs_control, 8);
FIELD(qs_control, wire, 0, unsigned);
FIELD(qs_control, value, 4, unsigned);

SIZE(qs_modifiers, 56);
FIELD(qs_modifiers, controls, 0, const qs_control *);
FIELD(qs_modifiers, n_controls, 8, size_t);
FIELD(qs_modifiers, inverse, 16, bool);

SIZE(qs_term, 16);
FIELD(qs_term, paulis, 0, const char *);
FIELD(qs_term, coefficient, 8, double);

SIZE(qs_qasm_options, 88);
FIELD(qs_qasm_options, file_name, 0, const char *);
FIELD(qs_qasm_options, inputs, 8, const char *const *);
FIELD(qs_qasm_options, n_inputs, 16, size_t);

SIZE(qs_device_info, 368);
FIELD(qs_device_info, name, 0, char[32]);
FIELD(qs_device_info, description, 32, char[256]);
FIELD(qs_device_info, memory, 288, uint64_t);
FIELD(qs_device_info, float64, 296, bool);
FIELD(qs_device_info, in_all, 297, bool);

SIZE(qs_options, 88);
FIELD(qs_options, devices, 0, const char *);
FIELD(qs_options, max_workers, 8, unsigned);
FIELD(qs_options, max_memory, 16, size_t);

SIZE(qs_const_matrix, 24);
FIELD(qs_const_matrix, data, 0, const void *);
FIELD(qs_const_matrix, rows, 8, size_t);
FIELD(qs_const_matrix, columns, 16, size_t);

SIZE(qs_matrix, 24);
FIELD(qs_matrix, data, 0, void *);
FIELD(qs_matrix, rows, 8, size_t);
FIELD(qs_matrix, columns, 16, size_t);

SIZE(qs_shots, 56);
FIELD(qs_shots, seeded, 0, bool);
FIELD(qs_shots, seed, 8, uint64_t);
FIELD(qs_shots, first_row, 16, uint64_t);

SIZE(qs_batch, 240);
FIELD(qs_batch, precision, 0, qs_precision);
FIELD(qs_batch, inputs, 8, qs_const_matrix);
FIELD(qs_batch, weights, 32, qs_const_matrix);
FIELD(qs_batch, outputs, 56, qs_matrix);
FIELD(qs_batch, cotangents, 80, qs_const_matrix);
FIELD(qs_batch, input_grads, 104, qs_matrix);
FIELD(qs_batch, weight_grads, 128, qs_matrix);
FIELD(qs_batch, progress, 152, bool (*)(void *, size_t, size_t));
FIELD(qs_batch, progress_context, 160, void *);
FIELD(qs_batch, shots, 168, const qs_shots *);

SIZE(qs_cuda_place, 64);
FIELD(qs_cuda_place, card, 0, unsigned);
FIELD(qs_cuda_place, stream, 8, void *);
FIELD(qs_cuda_place, scratch, 16, void *);
FIELD(qs_cuda_place, scratch_bytes, 24, size_t);

SIZE(qs_shard, 344);
FIELD(qs_shard, device, 0, char[32]);
FIELD(qs_shard, first_row, 32, size_t);
FIELD(qs_shard, rows, 40, size_t);
FIELD(qs_shard, seconds, 48, double);
FIELD(qs_shard, failure, 56, char[256]);

/* After 0.1 */
FIELD(qs_batch, failure, 184, qs_failure *);

SIZE(qs_failure, 1112);
FIELD(qs_failure, has_row, 0, bool);
FIELD(qs_failure, row, 8, size_t);
FIELD(qs_failure, row_message, 16, char[1024]);
FIELD(qs_failure, memory_needed, 1040, size_t);

FUNCTION(qs_circuit_operations, qs_status, const qs_circuit *,
         bool (*)(void *, const qs_operation *), void *, qs_error *);
FUNCTION(qs_angle_inspect, qs_status, const qs_circuit *, qs_angle, qs_angle_parts *, qs_error *);
CONSTANT(QS_ANGLE_CONSTANT, 0);
CONSTANT(QS_ANGLE_INPUT, 1);
CONSTANT(QS_ANGLE_WEIGHT, 2);
CONSTANT(QS_ANGLE_OPERATOR, 3);

SIZE(qs_bit_test, 16);
FIELD(qs_bit_test, bit, 0, unsigned);
FIELD(qs_bit_test, value, 4, unsigned);
FIELD(qs_bit_test, age, 8, unsigned);

SIZE(qs_operation, 192);
FIELD(qs_operation, name, 0, const char *);
FIELD(qs_operation, angles, 8, const qs_angle *);
FIELD(qs_operation, n_angles, 16, size_t);
FIELD(qs_operation, wires, 24, const unsigned *);
FIELD(qs_operation, n_wires, 32, size_t);
FIELD(qs_operation, paulis, 40, const char *);
FIELD(qs_operation, modifiers, 48, qs_modifiers);
FIELD(qs_operation, conditions, 104, const qs_bit_test *);
FIELD(qs_operation, n_conditions, 112, size_t);
FIELD(qs_operation, bit, 120, unsigned);

SIZE(qs_angle_parts, 64);
FIELD(qs_angle_parts, kind, 0, qs_angle_kind);
FIELD(qs_angle_parts, op, 4, qs_operator);
FIELD(qs_angle_parts, a, 8, qs_angle);
FIELD(qs_angle_parts, b, 16, qs_angle);
FIELD(qs_angle_parts, value, 24, double);
FIELD(qs_angle_parts, column, 32, size_t);

#define LAST(array) ((array)[COUNT(array) - 1])

TEST(a_field_from_a_later_version_is_refused) {
    qs_circuit *circuit = NULL, *read = NULL;
    qs_simulator *simulator = NULL;
    qs_modifiers modifiers = {0};
    qs_qasm_options qasm = {0};
    qs_options options = {0};
    LAST(modifiers.reserved) = LAST(qasm.reserved) = LAST(options.reserved) = 1;
    expect_ok(qs_circuit_create(1, &circuit, err));
    expect_error(QS_ERR_ARGUMENT,
                 qs_circuit_gate(circuit, "x", NULL, 0, (unsigned[]){0}, 1, &modifiers, err),
                 "modifiers", "newer");
    expect_error(QS_ERR_ARGUMENT, qs_circuit_from_qasm("qubit q;", 8, &qasm, &read, err), "options",
                 "newer");
    expect_error(QS_ERR_ARGUMENT, qs_simulator_create(circuit, &options, &simulator, err),
                 "options", "newer");
    expect_ok(qs_simulator_create(circuit, NULL, &simulator, err));

    uint64_t outcome = 1;
    qs_shots shots = {0};
    qs_batch batch = {.outputs = {&outcome, 1, 1}, .shots = &shots};
    qs_cuda_place place = {.reserved = {1}};
    expect_ok(qs_simulator_run(simulator, &batch, err));
    assert_int_equal(outcome, 0);
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run_cuda(simulator, &batch, &place, err), "place",
                 "newer");
    LAST(shots.reserved) = 1;
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, &batch, err), "shots", "newer");
    batch.shots = NULL;
    batch.flags = 1ULL << 63;
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, &batch, err), "flags", "newer");
    LAST(batch.reserved) = 1;
    expect_error(QS_ERR_ARGUMENT, qs_simulator_run(simulator, &batch, err), "batch->reserved",
                 "newer");
    qs_simulator_destroy(simulator);
    qs_circuit_destroy(circuit);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_field_from_a_later_version_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
