#include "compile/mixed/compile.h"

#include "compile/mixed/choice.h"
#include "compile/mixed/draft.h"

#include <math.h>
#include <stdlib.h>

static qs_status reset_wires(qs_mixed_draft *draft, uint32_t wires) {
    for (; wires; wires &= wires - 1)
        QS_TRY(qs_mixed_relax(draft, qs_lowest_bit(wires), 0, 0, 1));
    return QS_OK;
}

static qs_status lower_placed(qs_mixed_draft *draft, const qs_placed_call *placed) {
    const qs_digit_map *digits = &placed->digits;
    QS_TRY(reset_wires(draft, placed->reused));
    if (placed->start)
        return qs_mixed_lower_amplitudes(draft, placed->start, digits);
    qs_gate_call call = *placed->call;
    call.controls = (qs_controls){qs_digit_set(digits, call.controls.wires),
                                  qs_digit_set(digits, call.controls.values)};
    if (placed->only_dephases)
        return qs_mixed_relax(draft, qs_lowest_bit(call.controls.wires), 0, 1, 0);
    call.pauli = qs_digit_pauli(digits, call.pauli);
    for (unsigned t = 0; t < call.gate->n_targets; t++)
        call.targets[t] = digits->of[call.targets[t]];
    return qs_gate_is_channel(call.gate) ? qs_mixed_lower_channel(draft, &call, digits)
                                         : qs_mixed_lower_gate(draft, &call);
}

static double list_work(const qs_mixed_program *mixed, qs_mixed_range list) {
    enum { FOR_TERM = 4 }; /* a term of a contraction has to find its two factors */
    double work = 0;
    for (uint32_t c = list.first; c < list.first + list.count; c++) {
        const qs_contraction *contraction = &mixed->contractions.items[c];
        work += ldexp(FOR_TERM, (int)(contraction->outer_bits + contraction->inner_bits));
    }
    return work;
}

/* The multiply-adds of an op for one row. */
static double op_work(const qs_mixed_program *mixed, const qs_mixed_op *op, bool is_visited) {
    double entries = 0; /* for each coefficient */
    switch (op->kind) {
    case QS_MIXED_ONE_WIRE:
        entries = (double)QS_ONE_WIRE_ENTRIES / QS_DIGITS;
        break;
    case QS_MIXED_PERMUTATION:
        entries = 1;
        break;
    case QS_MIXED_TWO_WIRE:
        for (unsigned e = 0; e < QS_TWO_WIRE_ENTRIES; e++)
            entries +=
                mixed->constants.items[op->entries + e] == 0 ? 0 : 1.0 / QS_PERMUTATION_ENTRIES;
        break;
    case QS_MIXED_CONTRACTIONS:
        return list_work(mixed, op->forward) + (is_visited ? list_work(mixed, op->backward) : 0);
    }
    return ldexp(entries * (1 + is_visited + op->undone + op->trained), 2 * (int)mixed->n_wires);
}

static void count_work(qs_program *program) {
    enum { FACTOR = 30, COLUMN = 10 }; /* multiply-adds for each row */
    qs_mixed_program *mixed = program->mixed;
    program->work =
        ldexp(1 + 2 * mixed->trains_start, 2 * (int)mixed->n_wires) +
        list_work(mixed, mixed->measure) + (double)mixed->terms.count +
        FACTOR * (double)(mixed->per_row.factors.count + program->row_angles.nodes.count) +
        COLUMN * ((double)program->n_inputs + program->n_outputs);
    for (size_t s = 0; s < mixed->segments.count; s++) {
        const qs_segment *segment = &mixed->segments.items[s];
        for (uint32_t i = segment->first; i < segment->first + segment->count; i++) {
            const double work = op_work(mixed, &mixed->ops.items[i], s >= mixed->first_visited);
            program->work += work;
            mixed->shared_work += s >= mixed->first_shared ? work : 0;
        }
    }
}

/* The guards are the first entries of their tables. */
static qs_status reserve_guards(qs_mixed_draft *draft) {
    for (unsigned i = 0; i < 2; i++) {
        qs_recipe recipe = {.kind = QS_RECIPE_VALUES, .first = i, .count = 1};
        QS_TRY(qs_array_push(&draft->operands, draft->err, qs_number_formula(0)));
        QS_TRY(
            qs_mixed_add_recipe(draft, i ? QS_ROW_TABLE : QS_SHARED_TABLE, false, false, &recipe));
    }
    return QS_OK;
}

static qs_status fill_program(qs_mixed_draft *draft, const qs_placement *placement) {
    qs_mixed_program *mixed = draft->mixed;
    mixed->n_wires = (unsigned)qs_max(placement->n_digits, QS_MIN_MIXED_WIRES);
    draft->program->n_bits = 2 * mixed->n_wires;
    for (unsigned wire = 0; wire < mixed->n_wires; wire++)
        draft->chains[wire].last_op = QS_NONE;
    QS_TRY(qs_formulas_begin(&draft->formulas, draft->circuit, draft->err));
    QS_TRY(reserve_guards(draft));
    for (size_t i = 0; i < placement->calls.count; i++)
        QS_TRY(lower_placed(draft, &placement->calls.items[i]));
    QS_TRY(reset_wires(draft, placement->reused));
    /* The factors that still wait on a wire that has died cannot change an output. */
    const uint32_t live = qs_digit_set(&placement->digits, UINT32_MAX);
    for (unsigned wire = 0; wire < mixed->n_wires; wire++)
        draft->chains[wire].count = live >> wire & 1 ? draft->chains[wire].count : 0;
    QS_TRY(qs_mixed_flush(draft, (1U << mixed->n_wires) - 1));
    QS_TRY(qs_mixed_add_outputs(draft, &placement->digits));
    QS_TRY(qs_mixed_write_guards(draft));
    QS_TRY(qs_mixed_write_segments(draft));
    QS_TRY(qs_mixed_write_tables(draft));
    count_work(draft->program);
    return QS_OK;
}

static bool has_scales(const qs_circuit *circuit) {
    for (size_t i = 0; i < circuit->nodes.count; i++)
        if (circuit->nodes.items[i].is_scale)
            return true;
    return false;
}

static qs_status compile_placed(const qs_circuit *circuit, const qs_placement *placement,
                                qs_program *program, qs_error *err) {
    if (placement->n_digits > QS_MAX_MIXED_WIRES)
        return qs_fail(err, QS_ERR_LIMIT,
                       "the circuit is simulated as a density matrix, and its outputs depend on %u "
                       "wires at once; the most is %d",
                       placement->n_digits, QS_MAX_MIXED_WIRES);
    program->mixed = calloc(1, sizeof *program->mixed);
    qs_mixed_draft *draft = program->mixed ? calloc(1, sizeof *draft) : NULL;
    if (!draft)
        return qs_fail_memory(err, "a program");
    program->mixed->is_tangent = has_scales(circuit);
    draft->circuit = circuit;
    draft->program = program;
    draft->mixed = program->mixed;
    draft->err = err;
    const qs_status status = fill_program(draft, placement);
    qs_formulas_free(&draft->formulas);
    free(draft->ops.items);
    free(draft->factors.items);
    free(draft->operands.items);
    free(draft);
    return status;
}

qs_status qs_compile_mixed(const qs_circuit *circuit, qs_program *program, qs_error *err) {
    if (!circuit->mixed && !qs_circuit_defers(circuit))
        return QS_OK;
    if (program->mode.shots)
        QS_TRY(qs_about("shots", qs_circuit_require_bits(circuit, err), err));
    qs_placement placement = {0};
    qs_status status = qs_place_mixed(circuit, program->mode, &placement, err);
    if (status == QS_OK &&
        (circuit->mixed || qs_mixed_beats_deferral(circuit, program->mode, placement.n_digits)))
        status = compile_placed(circuit, &placement, program, err);
    free(placement.calls.items);
    return status;
}

#define EACH_ARRAY(DO)                                                                             \
    DO(constants), DO(shared.list), DO(shared.factors), DO(per_row.list), DO(per_row.factors),     \
        DO(ops), DO(segments), DO(contractions), DO(sums), DO(terms), DO(terms_by_index)

void qs_mixed_destroy(qs_mixed_program *mixed) {
#define FREE(array) free(mixed->array.items)
    if (mixed)
        EACH_ARRAY(FREE);
    free(mixed);
}

size_t qs_mixed_bytes(const qs_mixed_program *mixed) {
#define BYTES(array) (mixed->array.capacity * sizeof *mixed->array.items)
    const size_t parts[] = {EACH_ARRAY(BYTES)};
    size_t bytes = 0;
    for (size_t i = 0; i < QS_COUNT(parts); i++)
        bytes += parts[i];
    return bytes;
}
