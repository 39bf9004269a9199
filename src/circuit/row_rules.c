#include "circuit/row_rules.h"

#include "base/operators.h"
#include "base/reals.h"
#include "base/unitarity.h"
#include "circuit/circuit.h"

#include <complex.h>
#include <float.h>
#include <stdlib.h>

qs_status qs_check_bit(double bit, unsigned wire, qs_error *err) {
    if (isnan(qs_operator_value(QS_BIT, bit, bit)))
        return qs_fail(err, QS_ERR_ARGUMENT, "the bit for wire %u is %.9g; it must be 0 or 1", wire,
                       bit);
    return QS_OK;
}

qs_status qs_check_amplitudes(size_t count, unsigned wire, double magnitude, qs_precision precision,
                              qs_error *err) {
    const double least = (double)count * (precision == QS_FLOAT32 ? FLT_MIN : DBL_MIN);
    const double most = 1 / (precision == QS_FLOAT32 ? FLT_MIN : DBL_MIN);
    if (magnitude == 0)
        return qs_fail(
            err, QS_ERR_ARGUMENT,
            "the %zu amplitudes that start wire %u are all zero, which cannot be normalised", count,
            wire);
    if (!(magnitude >= least && magnitude <= most))
        return qs_fail(
            err, QS_ERR_ARGUMENT,
            "the magnitudes of the %zu amplitudes that start wire %u add up to %g; to be "
            "normalised in this precision, that must be from %g to %g",
            count, wire, magnitude, least, most);
    return QS_OK;
}

static qs_status check_amplitudes(const qs_circuit *circuit, const qs_amplitude_start *start,
                                  const double *values, qs_precision precision, qs_error *err) {
    double magnitude = 0;
    bool constant = true;
    for (size_t i = 0; i < 2 * start->count; i++) {
        const uint32_t node = qs_start_node(circuit, start, i);
        if (node != QS_NO_NODE) {
            magnitude += fabs(values[node]);
            constant &= !circuit->nodes.items[node].depends;
        }
    }
    if (constant)
        return QS_OK;
    return qs_check_amplitudes(start->count, circuit->labels[start->wires.at[0]], magnitude,
                               precision, err);
}

static double complex value_of(qs_complex_nodes nodes, const double *values) {
    return values[nodes.re] + I * (nodes.im == QS_NO_NODE ? 0 : values[nodes.im]);
}

static double complex probe_entry(unsigned probe, unsigned index) {
    return qs_probe_part(probe, index, 0) + I * qs_probe_part(probe, index, 1);
}

/* The largest magnitude in adjoint(M) (M v) - v, for a probe v. It is NaN if any of them is. */
static double probe_miss(const qs_complex_nodes *entries, unsigned size, const double *values,
                         unsigned probe) {
    double complex image[1 << QS_MAX_UNITARY_WIRES] = {0};
    for (unsigned r = 0; r < size; r++)
        for (unsigned c = 0; c < size; c++)
            image[r] += value_of(entries[r * size + c], values) * probe_entry(probe, c);
    double worst = 0;
    for (unsigned c = 0; c < size && !isnan(worst); c++) {
        double complex miss = -probe_entry(probe, c);
        for (unsigned r = 0; r < size; r++)
            miss += conj(value_of(entries[r * size + c], values)) * image[r];
        worst = cabs(miss) <= worst ? worst : cabs(miss);
    }
    return worst;
}

/* A device checks the matrix in another precision, and with its rows and columns in another order,
 * so it may find a larger miss than this does. The matrix is therefore blamed from a fraction of
 * the tolerance on. */
static qs_status check_matrix(const qs_circuit *circuit, const qs_gate_call *call,
                              const double *values, qs_error *err) {
    enum { FRACTION = 8 };
    const unsigned n_wires = call->gate->n_targets, wire = circuit->labels[call->targets[0]];
    double worst = 0;
    for (unsigned probe = 0; probe < QS_PROBES; probe++) {
        const double miss =
            probe_miss(circuit->entry_nodes.items + call->matrix, 1U << n_wires, values, probe);
        if (!isfinite(miss))
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "the %u-wire matrix whose first wire is %u is not unitary: an entry is "
                           "huge or not finite",
                           n_wires, wire);
        worst = fmax(worst, miss);
    }
    if (worst > QS_PROBE_TOLERANCE / FRACTION)
        return qs_fail(
            err, QS_ERR_ARGUMENT,
            "the %u-wire matrix whose first wire is %u is not unitary: its adjoint undoes "
            "it with an error of about %.1g, which must be well below %g",
            n_wires, wire, worst, QS_PROBE_TOLERANCE);
    return QS_OK;
}

static qs_status check_values(const qs_circuit *circuit, const double *values,
                              qs_precision precision, qs_error *err) {
    for (size_t i = 0; i < circuit->nodes.count; i++) {
        const qs_node *node = &circuit->nodes.items[i];
        if (node->kind == QS_NODE_OPERATOR && node->op == QS_BIT)
            QS_TRY(qs_check_bit(values[node->a], node->column, err));
    }
    for (size_t s = 0; s < circuit->starts.count; s++)
        QS_TRY(check_amplitudes(circuit, &circuit->starts.items[s], values, precision, err));
    for (size_t i = 0; i < circuit->calls.count; i++)
        if (circuit->calls.items[i].matrix_depends)
            QS_TRY(check_matrix(circuit, &circuit->calls.items[i], values, err));
    return QS_OK;
}

qs_status qs_circuit_check_row(const qs_circuit *circuit, const void *inputs, const void *weights,
                               qs_precision precision, qs_error *err) {
    double *values = calloc(circuit->nodes.count + 1, sizeof *values);
    if (!values)
        return qs_fail_memory(err, "the angles of a row that failed");
    for (size_t i = 0; i < circuit->nodes.count; i++) {
        const qs_node *node = &circuit->nodes.items[i];
        if (node->kind == QS_NODE_OPERATOR)
            values[i] = qs_operator_value(node->op, values[node->a], values[node->b]);
        else if (node->kind == QS_NODE_CONSTANT)
            values[i] = node->value;
        else
            values[i] =
                qs_real_at(node->kind == QS_NODE_INPUT ? inputs : weights, node->column, precision);
    }
    const qs_status status = check_values(circuit, values, precision, err);
    free(values);
    return status;
}
