#include "qasm/eval/dense.h"

#include "base/integers.h"

#include <math.h>
#include <string.h>

static void make_identity(qs_dense *matrix, unsigned size) {
    *matrix = (qs_dense){.size = size};
    for (unsigned i = 0; i < size; i++)
        matrix->at[i][i] = 1;
}

/* One entry of a step's matrix on the call's targets. The first target is an index's highest
 * bit. */
static double complex step_entry(const qs_circuit *circuit, const qs_gate_call *call,
                                 const qs_step *step, unsigned row, unsigned column) {
    const unsigned n_targets = call->gate->n_targets, all = (1U << n_targets) - 1;
    const double given =
        step->angle == QS_FIXED_ANGLE ? 1 : circuit->nodes.items[call->angles[step->angle]].value;
    const double t = (call->inverse ? -given : given) * step->scale;
    const double sign = qs_bit_count(column) % 2 ? -1 : 1;
    double complex pauli = 0;
    switch (step->kind) {
    case QS_STEP_RX:
        pauli = row == (column ^ all);
        break;
    case QS_STEP_RY:
        pauli = (row == (column ^ all)) * sign * (n_targets == 1 ? I : -1);
        break;
    case QS_STEP_RZ:
        pauli = (row == column) * sign;
        break;
    case QS_STEP_PHASE:
    case QS_STEP_PHASE_ONE:
        return (row == column) * (step->kind == QS_STEP_PHASE || row ? cexp(I * t) : 1);
    case QS_STEP_FLIP:
        return row != column;
    case QS_STEP_SWAP:
        return row == (column >> 1 | (column & 1) << 1);
    default: {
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
        for (unsigned k = 0; k < before.size; k++) {
            if (qs_deposit(row ^ k, wires) & ~targets)
                continue;
            const double complex entry =
                step_entry(circuit, call, step, on_targets[row], on_targets[k]);
            for (unsigned column = 0; column < before.size; column++)
                matrix->at[row][column] += entry * before.at[k][column];
        }
    }
}

void qs_dense_product(const qs_circuit *circuit, size_t first, uint32_t wires, qs_dense *out) {
    make_identity(out, 1U << qs_bit_count(wires));
    for (size_t i = first; i < circuit->calls.count; i++) {
        const qs_gate_call *call = &circuit->calls.items[i];
        for (unsigned s = 0; s < QS_MAX_STEPS; s++) {
            const qs_step *step = &call->gate->steps[call->inverse ? QS_MAX_STEPS - 1 - s : s];
            if (step->kind != QS_STEP_END)
                apply_step(circuit, call, step, wires, out);
        }
    }
}

static void rotate_columns(qs_dense *matrix, unsigned p, unsigned q, double c, double complex s) {
    for (unsigned i = 0; i < matrix->size; i++) {
        const double complex left = matrix->at[i][p], right = matrix->at[i][q];
        matrix->at[i][p] = c * left + conj(s) * right;
        matrix->at[i][q] = c * right - s * left;
    }
}

/* Applies the Jacobi rotation that zeroes entry (p, q) of the Hermitian part of turn * m. */
static void rotate(qs_dense *m, qs_dense *vectors, unsigned p, unsigned q, double complex turn) {
    const double complex off = (turn * m->at[p][q] + conj(turn * m->at[q][p])) / 2;
    const double gap = creal(turn * (m->at[p][p] - m->at[q][q]));
    if (cabs(off) < 1e-15)
        return;
    const double angle = copysign(atan2(2 * cabs(off), fabs(gap)) / 2, gap);
    const double c = cos(angle);
    const double complex s = sin(angle) * off / cabs(off);
    rotate_columns(vectors, p, q, c, s);
    rotate_columns(m, p, q, c, s);
    for (unsigned i = 0; i < m->size; i++) {
        const double complex upper = m->at[p][i], lower = m->at[q][i];
        m->at[p][i] = c * upper + s * lower;
        m->at[q][i] = c * lower - conj(s) * upper;
    }
}

static double largest_off_diagonal(const qs_dense *matrix) {
    double largest = 0;
    for (unsigned p = 0; p < matrix->size; p++)
        for (unsigned q = 0; q < matrix->size; q++)
            largest = p == q ? largest : fmax(largest, cabs(matrix->at[p][q]));
    return largest;
}

/* Uses the cyclic Jacobi method on the Hermitian part of exp(i turn) U. That part has the
 * eigenvectors of U, but two different eigenvalues of U may become equal in it. The next value of
 * `turn` then separates them. */
bool qs_dense_diagonalise(qs_dense *matrix, qs_dense *vectors) {
    enum { TURNS = 4, SWEEPS_PER_TURN = 12 };
    make_identity(vectors, matrix->size);
    for (unsigned turn = 1; turn <= TURNS; turn++)
        for (unsigned sweep = 0; sweep < SWEEPS_PER_TURN && largest_off_diagonal(matrix) > 1e-14;
             sweep++)
            for (unsigned q = 1; q < matrix->size; q++)
                for (unsigned p = 0; p < q; p++)
                    rotate(matrix, vectors, p, q, cexp(I * (double)turn));
    return largest_off_diagonal(matrix) < 1e-11;
}
