/* Multiplies the steps of gates into a matrix. It must give each kind of step the meaning that
 * circuit/gates.h defines, as compile/lower.c does. */
#include "qasm/eval/dense.h"

#include "base/integers.h"

#include <math.h>
#include <string.h>

void qs_dense_identity(qs_dense *matrix, unsigned size) {
    *matrix = (qs_dense){.size = size};
    for (unsigned i = 0; i < size; i++)
        matrix->at[i][i] = 1;
}

/* One entry of an excitation's matrix, which mixes the states `low` and `high`. */
static double excitation_entry(unsigned n_targets, double t, unsigned row, unsigned column) {
    const unsigned low = (1U << n_targets / 2) - 1, high = low << n_targets / 2;
    if ((row != low && row != high) || (column != low && column != high))
        return row == column;
    if (row == column)
        return cos(t / 2);
    return row == high ? sin(t / 2) : -sin(t / 2);
}

/* One entry of a step's matrix on the call's targets. The first target is an index's highest bit.
 * `odd_string` is the parity of the call's Z string. */
static double complex step_entry(const qs_circuit *circuit, const qs_gate_call *call,
                                 const qs_step *step, unsigned row, unsigned column,
                                 bool odd_string) {
    const unsigned n_targets = call->gate->n_targets, all = (1U << n_targets) - 1;
    const double given =
        step->angle == QS_FIXED_ANGLE ? 1 : circuit->nodes.items[call->angles[step->angle]].value;
    const double t = (call->inverse ? -given : given) * step->scale;
    const double sign = qs_bit_count(column) % 2 ? -1 : 1;
    const unsigned first_target = (all + 1) / 2;
    const double complex powers_of_i[] = {1, I, -1, -I};
    double complex pauli = 0;
    switch (step->kind) {
    case QS_STEP_RX:
        pauli = row == (column ^ all);
        break;
    case QS_STEP_RY:
        pauli = (row == (column ^ all)) * sign * powers_of_i[n_targets % QS_COUNT(powers_of_i)];
        break;
    case QS_STEP_RZ:
        pauli = (row == column) * sign;
        break;
    case QS_STEP_PHASE:
    case QS_STEP_PHASE_ONE:
        return (row == column) *
               (step->kind == QS_STEP_PHASE || row & first_target ? cexp(I * t) : 1);
    case QS_STEP_FLIP:
        return row == (column ^ first_target);
    case QS_STEP_SWAP:
        return row == (column >> 1 | (column & 1) << 1);
    case QS_STEP_EXCITATION:
    case QS_STEP_FERMIONIC:
        return excitation_entry(n_targets, odd_string ? -t : t, row, column);
    case QS_STEP_END:
    case QS_STEP_PAULI: /* OpenQASM has no gate with these steps */
    case QS_STEP_CHANNEL:
        return row == column;
    case QS_STEP_MATRIX: {
        const size_t index = call->inverse ? column << n_targets | row : row << n_targets | column;
        const double *entry = circuit->entries.items + call->matrix + 2 * index;
        return entry[0] + I * (call->inverse ? -entry[1] : entry[1]);
    }
    }
    return (row == column) * cos(t / 2) - I * sin(t / 2) * pauli;
}

static void apply_step(const qs_circuit *circuit, const qs_gate_call *call, const qs_step *step,
                       uint32_t wires, qs_dense *matrix) {
    const qs_dense before = *matrix;
    uint32_t targets = 0;
    unsigned on_targets[QS_DENSE_SIZE] = {0};
    for (unsigned t = 0; t < call->gate->n_targets; t++) {
        targets |= 1U << call->targets[t];
        for (unsigned i = 0; i < before.size; i++)
            on_targets[i] = 2 * on_targets[i] + (qs_deposit(i, wires) >> call->targets[t] & 1);
    }
    for (unsigned row = 0; row < before.size; row++) {
        if ((qs_deposit(row, wires) ^ call->controls.values) & call->controls.wires & wires)
            continue;
        memset(matrix->at[row], 0, sizeof matrix->at[row]);
        const bool odd_string = qs_bit_count(qs_deposit(row, wires) & call->pauli.z) % 2;
        for (unsigned k = 0; k < before.size; k++) {
            if (qs_deposit(row ^ k, wires) & ~targets)
                continue;
            const double complex entry =
                step_entry(circuit, call, step, on_targets[row], on_targets[k], odd_string);
            for (unsigned column = 0; column < before.size; column++)
                matrix->at[row][column] += entry * before.at[k][column];
        }
    }
}

void qs_dense_product(const qs_circuit *circuit, size_t first, uint32_t wires, qs_dense *out) {
    qs_dense_identity(out, 1U << qs_bit_count(wires));
    for (size_t i = first; i < circuit->calls.count; i++) {
        const qs_gate_call *call = &circuit->calls.items[i];
        for (unsigned s = 0; s < QS_MAX_STEPS; s++) {
            const qs_step *step = &call->gate->steps[call->inverse ? QS_MAX_STEPS - 1 - s : s];
            if (step->kind != QS_STEP_END)
                apply_step(circuit, call, step, wires, out);
        }
    }
}
