#include "simulator/footprint.h"

#include "circuit/circuit.h"
#include "compile/linear.h"
#include "compile/mixed/compile.h"

#define BYTES_OF(array) ((array).capacity * qs_array_item_size(&(array)))

size_t qs_circuit_footprint(const qs_circuit *circuit) {
    return BYTES_OF(circuit->nodes) + BYTES_OF(circuit->amplitudes) + BYTES_OF(circuit->calls) +
           BYTES_OF(circuit->entries) + BYTES_OF(circuit->entry_nodes) + BYTES_OF(circuit->terms) +
           BYTES_OF(circuit->pauli_errors) + BYTES_OF(circuit->spellings);
}

static size_t angle_program_bytes(const qs_angle_program *angles) {
    return BYTES_OF(angles->nodes) + BYTES_OF(angles->factors) + BYTES_OF(angles->amplitudes) +
           BYTES_OF(angles->matrices) + BYTES_OF(angles->entries) + BYTES_OF(angles->first_factor) +
           BYTES_OF(angles->first_edge) + BYTES_OF(angles->numbers);
}

static size_t program_bytes(const qs_program *program) {
    return 2 * (BYTES_OF(program->ops) + BYTES_OF(program->conditions) +
                BYTES_OF(program->targets) + BYTES_OF(program->entries) + BYTES_OF(program->terms) +
                BYTES_OF(program->expectations) + angle_program_bytes(&program->shared_angles) +
                angle_program_bytes(&program->row_angles));
}

size_t qs_program_footprint(const qs_program *program) {
    const qs_linear_form *form = program->linear;
    return program_bytes(program) + (program->mixed ? 2 * qs_mixed_bytes(program->mixed) : 0) +
           (form ? program_bytes(form->columns) + program_bytes(form->rows) : 0);
}
