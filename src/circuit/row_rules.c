#include "circuit/row_rules.h"

#include "base/integers.h"
#include "base/operators.h"
#include "base/reals.h"
#include "base/unitarity.h"
#include "circuit/channels.h"

#include <complex.h>
#include <float.h>
#include <stdio.h>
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

/* The largest magnitude in the sum of adjoint(M) (M v) over a call's matrices, minus v, for a probe
 * v. It is NaN if any of them is. */
static double probe_miss(const qs_circuit *circuit, const qs_gate_call *call, const double *values,
                         unsigned probe) {
    const unsigned size = 1U << call->gate->n_targets;
    const qs_complex_nodes *row = circuit->entry_nodes.items + call->matrix;
    double complex back[1 << QS_MAX_UNITARY_WIRES] = {0};
    for (size_t r = 0; r < size * qs_max(1, call->count); r++, row += size) {
        double complex image = 0;
        for (unsigned c = 0; c < size; c++)
            image += value_of(row[c], values) * probe_entry(probe, c);
        for (unsigned c = 0; c < size; c++)
            back[c] += conj(value_of(row[c], values)) * image;
    }
    double worst = 0;
    for (unsigned c = 0; c < size && !isnan(worst); c++) {
        const double miss = cabs(back[c] - probe_entry(probe, c));
        worst = miss <= worst ? worst : miss;
    }
    return worst;
}

/* A device checks a matrix in another precision, and with its rows and columns in another order, so
 * it may find a larger miss than this does. The matrix is therefore blamed from this share of the
 * tolerance on. */
static const double BLAMED_MISS = QS_PROBE_TOLERANCE / 8;

static qs_status check_probes(const qs_circuit *circuit, const qs_gate_call *call,
                              const double *values, qs_error *err) {
    const bool is_kraus = qs_gate_is_channel(call->gate);
    const unsigned n_wires = call->gate->n_targets, wire = circuit->labels[call->targets[0]];
    char fault[128];
    (void)snprintf(fault, sizeof fault,
                   is_kraus ? "the %u-wire Kraus channel whose first wire is %u does not keep the "
                              "trace"
                            : "the %u-wire matrix whose first wire is %u is not unitary",
                   n_wires, wire);
    double worst = 0;
    for (unsigned probe = 0; probe < QS_PROBES; probe++) {
        const double miss = probe_miss(circuit, call, values, probe);
        if (!isfinite(miss))
            return qs_fail(err, QS_ERR_ARGUMENT, "%s: an entry is huge or not finite", fault);
        worst = fmax(worst, miss);
    }
    if (worst > BLAMED_MISS)
        return qs_fail(
            err, QS_ERR_ARGUMENT, "%s: %s with an error of about %.1g, which must be well below %g",
            fault, is_kraus ? "the sum of adjoint(K) K is the identity" : "its adjoint undoes it",
            worst, QS_PROBE_TOLERANCE);
    return QS_OK;
}

static qs_status check_density(const qs_circuit *circuit, const qs_gate_call *call,
                               const double *values, qs_error *err) {
    const size_t size = (size_t)1 << call->gate->n_targets;
    const qs_complex_nodes *entries = circuit->entry_nodes.items + call->matrix;
    double complex trace = 0;
    for (size_t r = 0; r < size; r++) {
        trace += value_of(entries[r * size + r], values);
        for (size_t c = 0; c <= r; c++)
            if (!(cabs(value_of(entries[r * size + c], values) -
                       conj(value_of(entries[c * size + r], values))) <= BLAMED_MISS))
                return qs_fail(err, QS_ERR_ARGUMENT,
                               "the matrix is not Hermitian, in row %zu, column %zu", r, c);
    }
    if (!(cabs(trace - 1) <= BLAMED_MISS))
        return qs_fail(err, QS_ERR_ARGUMENT, "the trace is %.9g; it must be 1", creal(trace));
    return QS_OK;
}

static qs_status check_call(const qs_circuit *circuit, const qs_gate_call *call,
                            const double *values, qs_error *err) {
    if (call->matrix_depends && !qs_call_is_channel(call, QS_MIXED_STATE))
        return check_probes(circuit, call, values, err);
    if (!qs_gate_is_channel(call->gate))
        return QS_OK;
    const qs_status status = call->matrix_depends ? check_density(circuit, call, values, err)
                                                  : qs_check_strengths(circuit, call, values, err);
    const uint32_t wires = qs_call_wires(call);
    if (status == QS_OK || !wires)
        return qs_about(call->gate->name, status, err);
    char subject[2 * QS_GATE_NAME_BYTES];
    (void)snprintf(subject, sizeof subject, "%s on wire %u", call->gate->name,
                   circuit->labels[qs_lowest_bit(wires)]);
    return qs_about(subject, status, err);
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
        QS_TRY(check_call(circuit, &circuit->calls.items[i], values, err));
    return QS_OK;
}

/* Gives the value of each node, in memory that the caller frees, or NULL if there is no memory.
 * Without `inputs`, those are 0. */
static double *evaluate(const qs_circuit *circuit, const void *inputs, const void *weights,
                        qs_precision precision) {
    double *values = calloc(circuit->nodes.count + 1, sizeof *values);
    for (size_t i = 0; values && i < circuit->nodes.count; i++) {
        const qs_node *node = &circuit->nodes.items[i];
        const void *parameters = node->kind == QS_NODE_INPUT ? inputs : weights;
        if (node->kind == QS_NODE_OPERATOR)
            values[i] = qs_operator_value(node->op, values[node->a], values[node->b]);
        else if (node->kind == QS_NODE_CONSTANT)
            values[i] = node->value;
        else if (parameters)
            values[i] = qs_real_at(parameters, node->column, precision);
    }
    return values;
}

qs_status qs_circuit_check_row(const qs_circuit *circuit, const void *inputs, const void *weights,
                               qs_precision precision, qs_error *err) {
    double *values = evaluate(circuit, inputs, weights, precision);
    if (!values)
        return qs_fail_memory(err, "the angles of a row that failed");
    const qs_status status = check_values(circuit, values, precision, err);
    free(values);
    return status;
}

qs_status qs_circuit_check_noise(const qs_circuit *circuit, const void *weights,
                                 qs_precision precision, double *largest_loss, qs_error *err) {
    double *values = NULL;
    qs_status status = QS_OK;
    *largest_loss = -1;
    for (size_t i = 0; circuit->mixed && status == QS_OK && i < circuit->calls.count; i++) {
        const qs_gate_call *call = &circuit->calls.items[i];
        if (!qs_gate_is_channel(call->gate) || qs_channel_depends(circuit, call) != QS_ON_WEIGHTS)
            continue;
        values = values ? values : evaluate(circuit, NULL, weights, precision);
        if (!values)
            return qs_fail_memory(err, "the strengths of the channels");
        status = check_call(circuit, call, values, err);
        *largest_loss = fmax(*largest_loss, qs_channel_loss(circuit, call, values));
    }
    free(values);
    return status;
}
