/* The pow modifier. An integer exponent repeats the gate or its inverse, or scales the angle of a
 * single rotation. For any other exponent k, U = V diag(exp(i t)) V^-1 becomes V diag(exp(i k t))
 * V^-1, with each phase t in (-pi, pi]. */
#include "base/integers.h"
#include "qasm/eval/dense.h"
#include "qasm/eval/eval.h"

#include <math.h>

/* A phase within these distances of pi or of 0 counts as exactly that, as the rest is rounding. */
static const double HALF_TURN_TOLERANCE = 1e-12, NO_TURN_TOLERANCE = 1e-15;

static qs_status operate(qs_reader *r, unsigned op, qs_value *a, qs_value b) {
    return qs_value_operate(r->circuit, op, *a, b, a, r->err);
}

/* Returns the call at `first` if it is the last call, and its gate is a single step by its one
 * angle. Otherwise it returns NULL. */
static qs_gate_call *lone_rotation(const qs_reader *r, size_t first) {
    qs_gate_call *call = &r->circuit->calls.items[first];
    if (r->circuit->calls.count != first + 1 || call->gate->n_angles != 1)
        return NULL;
    const qs_step *steps = call->gate->steps;
    return fabs(steps[0].scale) == 1 && steps[1].kind == QS_STEP_END ? call : NULL;
}

/* Multiplies a rotation's angle t by the exponent. With `wrap`, t first becomes n atan(tan(t / n)),
 * which lies within n pi / 2 of 0; n is 2 for a phase and 4 for a rotation. The tolerance shifts
 * the discontinuity, so that the lower end of that range counts as the upper. */
static qs_status scale_rotation(qs_reader *r, qs_gate_call *call, qs_value exponent, bool wrap) {
    const qs_step_kind kind = call->gate->steps[0].kind;
    const qs_value scale =
        qs_real_value(kind == QS_STEP_PHASE || kind == QS_STEP_PHASE_ONE ? 2 : 4);
    qs_value angle = qs_node_value(r->circuit, call->angles[0]);
    if (call->inverse)
        QS_TRY(operate(r, QS_NEGATE, &angle, angle));
    call->inverse = false;
    if (wrap) {
        QS_TRY(operate(r, QS_SUBTRACT, &angle, qs_real_value(HALF_TURN_TOLERANCE)));
        QS_TRY(operate(r, QS_DIVIDE, &angle, scale));
        QS_TRY(operate(r, QS_TAN, &angle, angle));
        QS_TRY(operate(r, QS_ATAN, &angle, angle));
        QS_TRY(operate(r, QS_MULTIPLY, &angle, scale));
        QS_TRY(operate(r, QS_ADD, &angle, qs_real_value(HALF_TURN_TOLERANCE)));
    }
    QS_TRY(operate(r, QS_MULTIPLY, &angle, exponent));
    return qs_value_node(r->circuit, angle, &call->angles[0], r->err);
}

/* Finds the controls that all of the calls share, and the other wires that they use. */
static qs_status find_wires(qs_reader *r, size_t first, qs_controls *shared, uint32_t *wires) {
    const qs_circuit *circuit = r->circuit;
    *shared = circuit->calls.items[first].controls;
    for (size_t i = first; i < circuit->calls.count; i++) {
        const qs_gate_call *call = &circuit->calls.items[i];
        shared->wires &= call->controls.wires & ~(call->controls.values ^ shared->values);
        *wires |= qs_call_wires(call);
        for (unsigned a = 0; a < call->gate->n_angles; a++)
            if (circuit->nodes.items[call->angles[a]].depends)
                return qs_fail(r->err, QS_ERR_ARGUMENT,
                               "pow of a gate that depends on an input parameter is supported only "
                               "with an integer, unless the gate is a single rotation or phase");
    }
    shared->values &= shared->wires;
    *wires &= ~shared->wires;
    if (qs_bit_count(*wires) > QS_MAX_GIVENS_WIRES)
        return qs_fail(r->err, QS_ERR_LIMIT,
                       "pow without an integer takes a gate on %d qubits at most, beside its "
                       "controls, and this one has %u",
                       QS_MAX_GIVENS_WIRES, qs_bit_count(*wires));
    return QS_OK;
}

/* Stores the eigenvectors in the circuit, and gives the call that applies them as a matrix. If they
 * form the identity, the call's gate is NULL. */
static qs_status store_basis(qs_reader *r, const qs_dense *vectors, uint32_t wires,
                             qs_gate_call *call) {
    bool changes = false;
    for (unsigned i = 0; i < vectors->size; i++)
        for (unsigned k = 0; k < vectors->size; k++)
            changes |= vectors->at[i][k] != (i == k);
    *call = (qs_gate_call){.matrix = r->circuit->entries.count};
    if (!changes)
        return QS_OK;
    unsigned n_targets = qs_bit_count(wires);
    call->gate = &qs_unitaries[n_targets - 1];
    for (unsigned t = 0; t < QS_MAX_GIVENS_WIRES && t < n_targets; t++)
        call->targets[t] = (uint8_t)qs_lowest_bit(qs_deposit(1U << (n_targets - 1 - t), wires));
    for (unsigned i = 0; i < vectors->size; i++)
        QS_TRY(qs_array_append(&r->circuit->entries, vectors->at[i], 2 * vectors->size, r->err));
    return QS_OK;
}

static qs_status emit_phase(qs_reader *r, double complex eigenvalue, qs_value exponent,
                            qs_controls where) {
    const double phase = carg(eigenvalue);
    if (fabs(phase) < NO_TURN_TOLERANCE)
        return QS_OK;
    qs_value angle = qs_real_value(fabs(phase) > M_PI - HALF_TURN_TOLERANCE ? M_PI : phase);
    qs_gate_call call = {.gate = qs_gate_find("gphase"), .controls = where};
    QS_TRY(operate(r, QS_MULTIPLY, &angle, exponent));
    QS_TRY(qs_value_node(r->circuit, angle, &call.angles[0], r->err));
    return qs_emit(r, call);
}

double qs_matrix_power_work(double n_calls, size_t n_wires) {
    enum { CALLS_PER_DIAGONALISATION = 32, LEAST_WORK = 16 };
    const size_t each = LEAST_WORK + ((size_t)1 << 3 * qs_min(n_wires, QS_MAX_GIVENS_WIRES)) / 8;
    return (n_calls + CALLS_PER_DIAGONALISATION) * (double)each;
}

/* Replaces the calls by a change to their eigenvectors, a phase on each, and the change back. */
static qs_status raise_matrix(qs_reader *r, size_t first, qs_value exponent) {
    qs_controls shared;
    uint32_t wires = 0;
    QS_TRY(find_wires(r, first, &shared, &wires));
    const double n_calls = (double)(r->circuit->calls.count - first);
    QS_TRY(
        qs_reader_count_operations(r, (size_t)qs_matrix_power_work(n_calls, qs_bit_count(wires))));
    qs_dense matrix, vectors;
    qs_dense_product(r->circuit, first, wires, &matrix);
    if (!qs_dense_diagonalise(&matrix, &vectors))
        return qs_fail(r->err, QS_ERR_LIMIT, "pow cannot find this gate's eigenvectors to 1e-11");
    qs_remove_calls(r, first);

    qs_gate_call basis;
    QS_TRY(store_basis(r, &vectors, wires, &basis));
    basis.inverse = true;
    if (basis.gate)
        QS_TRY(qs_emit(r, basis));
    for (unsigned i = 0; i < matrix.size; i++)
        QS_TRY(
            emit_phase(r, matrix.at[i][i], exponent,
                       (qs_controls){shared.wires | wires, shared.values | qs_deposit(i, wires)}));
    basis.inverse = false;
    return basis.gate ? qs_emit(r, basis) : QS_OK;
}

qs_status qs_rewrite_power(qs_reader *r, size_t first, qs_expression exponent) {
    qs_value value;
    QS_TRY(qs_evaluate_as(r, exponent, (qs_type){.kind = QS_TYPE_FLOAT}, &value));
    if (first == r->circuit->calls.count)
        return QS_OK;
    const double number = qs_number_of(value);
    const bool whole = qs_is_number(value) && number == floor(number);
    qs_gate_call *rotation = lone_rotation(r, first);
    if (rotation && (whole || r->circuit->nodes.items[rotation->angles[0]].depends))
        return qs_at(r, exponent.place, scale_rotation(r, rotation, value, !whole));
    if (!whole)
        return qs_at(r, exponent.place, raise_matrix(r, first, value));
    if (number < 0)
        QS_TRY(qs_rewrite_inverse(r, first));
    return qs_rewrite_repeated(r, first, fabs(number));
}
