/* Lowers the gates, channels and starts that are given by their entries. Constant matrices on one
 * or two wires become transfer matrices, and all the rest become contractions. */
#include "base/operators.h"
#include "circuit/channels.h"
#include "compile/draft.h"
#include "compile/mixed/draft.h"

#include <stdlib.h>

/* Writes a constant unitary on one or two wires, with any control as its highest bit. */
static void fill_unitary(const qs_mixed_draft *draft, const qs_gate_call *call, unsigned n_wires,
                         double *matrix) {
    const unsigned size = 1U << n_wires, own = 1U << call->gate->n_targets;
    const unsigned first = call->controls.values ? own : 0;
    for (size_t r = 0; r < size; r++)
        matrix[2 * r * (size + 1)] = 1;
    for (unsigned e = 0; e < own * own; e++) {
        const qs_entry_source from = qs_draft_entry_source(call, 0, e);
        const double *given = draft->circuit->entries.items + call->matrix + 2 * from.entry;
        double *entry = matrix + 2 * (size_t)((first + e / own) * size + first + e % own);
        entry[0] = given[0];
        entry[1] = from.sign * given[1];
    }
    qs_make_unitary(matrix, n_wires);
}

static qs_status lower_small(qs_mixed_draft *draft, const qs_gate_call *call, unsigned n_wires) {
    const uint8_t last = call->targets[call->gate->n_targets - 1];
    const uint32_t other = qs_call_wires(call) & ~(1U << last);
    const uint8_t wires[] = {last, other ? (uint8_t)qs_lowest_bit(other) : 0};
    double unitary[2 * QS_PERMUTATION_ENTRIES] = {0};
    const bool is_channel = qs_gate_is_channel(call->gate);
    if (!is_channel)
        fill_unitary(draft, call, n_wires, unitary);
    const qs_square m =
        is_channel
            ? qs_square_of_kraus(draft->circuit->entries.items + call->matrix, call->count, n_wires)
            : qs_square_of_kraus(unitary, 1, n_wires);
    return qs_mixed_add_square(draft, wires, &m);
}

static void fill_parts(const qs_mixed_draft *draft, const qs_gate_call *call, size_t n_entries,
                       qs_formula *parts) {
    const qs_circuit *circuit = draft->circuit;
    for (size_t e = 0; e < n_entries; e++, parts += 2) {
        const qs_entry_source from =
            call->inverse ? qs_draft_entry_source(call, 0, e) : (qs_entry_source){e, 1};
        if (call->matrix_depends) {
            const qs_complex_nodes nodes = circuit->entry_nodes.items[call->matrix + from.entry];
            parts[0] = qs_node_formula(&draft->formulas, nodes.re);
            parts[1] = qs_node_formula(&draft->formulas, nodes.im);
        } else {
            for (size_t part = 0; part < 2; part++)
                parts[part] =
                    qs_number_formula(circuit->entries.items[call->matrix + 2 * from.entry + part]);
        }
        parts[1] = qs_formula_scaled(parts[1], from.sign, 0);
    }
}

qs_status qs_mixed_lower_matrices(qs_mixed_draft *draft, const qs_gate_call *call) {
    const unsigned n_wires = qs_bit_count(qs_call_wires(call)), n_targets = call->gate->n_targets;
    const bool is_start = qs_call_is_channel(call, QS_MIXED_STATE);
    if (!call->matrix_depends && !is_start && n_wires <= 2)
        return lower_small(draft, call, n_wires);
    const size_t count = qs_max(1, call->count), n_entries = count << 2 * n_targets;
    qs_formula *parts = malloc(2 * n_entries * sizeof *parts);
    if (!parts)
        return qs_fail_memory(draft->err, "a matrix");
    fill_parts(draft, call, n_entries, parts);
    const qs_formula_matrices matrices = {parts, count, call->targets, n_targets,
                                          call->matrix_depends};
    const qs_status status = is_start ? qs_mixed_add_state(draft, matrices, false)
                                      : qs_mixed_add_kraus(draft, matrices, call->controls);
    free(parts);
    return status;
}

static qs_formula amplitude_part(const qs_mixed_draft *draft, const qs_amplitude_start *start,
                                 size_t part) {
    return qs_node_formula(&draft->formulas, part < 2 * start->count
                                                 ? qs_start_node(draft->circuit, start, part)
                                                 : QS_NO_NODE);
}

qs_formula qs_mixed_amplitude_scale(qs_mixed_draft *draft, const qs_amplitude_start *start) {
    qs_formulas *formulas = &draft->formulas;
    qs_formula scale = qs_number_formula(0);
    for (size_t i = 0; i < 2 * start->count; i++)
        scale = qs_formula_sum(
            formulas, scale,
            qs_formula_unary(formulas, QS_MAGNITUDE, amplitude_part(draft, start, i)));
    return scale;
}

static qs_formula divided(qs_formulas *formulas, qs_formula a, qs_formula b) {
    return qs_formula_is(a, 0) ? a : qs_formula_binary(formulas, QS_DIVIDE, a, b);
}

/* The squares are added up in pairs, which keeps the rounding error of a long sum small. */
static qs_formula length_of(qs_formulas *formulas, const qs_formula *parts, size_t count,
                            qs_formula *squares) {
    for (size_t i = 0; i < count; i++)
        squares[i] = qs_formula_product(formulas, parts[i], parts[i]);
    for (size_t half = count / 2; half; half /= 2)
        for (size_t i = 0; i < half; i++)
            squares[i] = qs_formula_sum(formulas, squares[i], squares[i + half]);
    return qs_formula_unary(formulas, QS_SQRT, squares[0]);
}

qs_status qs_mixed_lower_amplitudes(qs_mixed_draft *draft, const qs_amplitude_start *start,
                                    const qs_digit_map *digits) {
    qs_formulas *formulas = &draft->formulas;
    const size_t count = (size_t)2 << start->wires.count;
    qs_formula *parts = calloc(2 * count, sizeof *parts);
    if (!parts)
        return qs_fail_memory(draft->err, "a start");
    const qs_formula scale = qs_mixed_amplitude_scale(draft, start);
    for (size_t i = 0; i < count; i++)
        parts[i] = divided(formulas, amplitude_part(draft, start, i), scale);
    const qs_formula length = length_of(formulas, parts, count, parts + count);
    for (size_t i = 0; i < count; i++)
        parts[i] = divided(formulas, parts[i], length);
    uint8_t wires[QS_MAX_WIRES];
    for (unsigned i = 0; i < start->wires.count; i++)
        wires[i] = digits->of[start->wires.at[i]];
    const qs_status status = qs_mixed_add_state(
        draft, (qs_formula_matrices){parts, 1, wires, start->wires.count, false}, true);
    free(parts);
    return status;
}
