/* Gate fusion for a mixed program.
 *
 * All gates and channels on one wire, between two ops on more wires, multiply into one op. Pauli
 * noise is diagonal, so where nothing else is there to take it, it joins the two-wire op beside it
 * at no cost. Two-wire ops on the same wires fuse if that makes neither kind more expensive. */
#include "compile/mixed/draft.h"

#include <math.h>

/* A shared factor that joins a per-row op is computed again for every row. From this many wires on,
 * that costs less than going over the state once more. */
enum { MIXED_FUSION_WIRES = 4 };

qs_draft_factor qs_constant_factor(const qs_square *m) {
    qs_draft_factor factor = {.kind = QS_FACTOR_MATRIX};
    for (unsigned e = 0; e < QS_ONE_WIRE_ENTRIES; e++)
        factor.operands[e] = qs_number_formula(m->at[QS_DIGITS + e]);
    return factor;
}

static qs_square one_wire_square(const qs_formula *entries) {
    qs_square m = {.size = QS_DIGITS, .at = {1}};
    for (unsigned e = 0; e < QS_ONE_WIRE_ENTRIES; e++)
        m.at[QS_DIGITS + e] = entries[e].offset;
    return m;
}

static qs_square permutation_square(unsigned permutation, const qs_formula *entries) {
    qs_square m = {.size = QS_PERMUTATION_ENTRIES};
    for (unsigned k = 0; k < m.size; k++)
        m.at[k * m.size + QS_PERMUTED(permutation, k)] = entries[k].offset;
    return m;
}

qs_square qs_draft_op_square(const qs_mixed_draft *draft, const qs_draft_op *op) {
    const qs_formula *operands = draft->operands.items;
    if (op->op.kind == QS_MIXED_ONE_WIRE)
        return one_wire_square(operands + draft->factors.items[op->range.first].operand);
    if (op->op.kind == QS_MIXED_PERMUTATION)
        return permutation_square(op->op.permutation, operands + op->range.first);
    qs_square m = {.size = QS_PERMUTATION_ENTRIES};
    for (unsigned e = 0; e < QS_TWO_WIRE_ENTRIES; e++)
        m.at[e] = operands[op->range.first + e].offset;
    return m;
}

static bool is_diagonal(const qs_draft_factor *factor) {
    for (unsigned e = 0; factor->kind == QS_FACTOR_MATRIX && e < QS_ONE_WIRE_ENTRIES; e++)
        if (e % 5 != 1 && !qs_formula_is(factor->operands[e], 0))
            return false;
    return factor->kind == QS_FACTOR_MATRIX;
}

/* Whether a factor does nothing. */
static bool is_identity(const qs_draft_factor *factor) {
    return is_diagonal(factor) && qs_formula_is(factor->operands[1], 1) &&
           qs_formula_is(factor->operands[6], 1) && qs_formula_is(factor->operands[11], 1);
}

static double amplification_of(const qs_draft_factor *factor) {
    if (factor->depends)
        return factor->amplification;
    const qs_square m = one_wire_square(factor->operands);
    qs_square inverse;
    return qs_square_invert(&m, &inverse);
}

/* Copies some of a chain's factors into the draft, as a one-wire op that is not yet appended. */
static qs_status gather(qs_mixed_draft *draft, unsigned wire, unsigned first, unsigned end,
                        qs_draft_op *out) {
    *out = (qs_draft_op){.op = {.kind = QS_MIXED_ONE_WIRE, .wire_set = 1U << wire, .wires = {wire}},
                         .range = {(uint32_t)draft->factors.count, end - first},
                         .amplification = 1};
    for (unsigned f = first; f < end; f++) {
        const qs_draft_factor *factor = &draft->chains[wire].at[f];
        const qs_transfer_factor record = {factor->kind, (unsigned)draft->operands.count};
        QS_TRY(qs_array_push(&draft->factors, draft->err, record));
        QS_TRY(qs_array_append(&draft->operands, factor->operands,
                               qs_factor_n_operands(factor->kind), draft->err));
        out->depends |= factor->depends;
        out->amplification *= amplification_of(factor);
    }
    return QS_OK;
}

/* A start takes a chain's first factors, so many as this. Shared factors stay an op where they can,
 * so that a row's start is cheap and the rest may go by linearity. */
static unsigned start_length(const qs_mixed_draft *draft, const qs_chain *chain) {
    bool ends_shared = false;
    unsigned length = chain->count;
    for (; length && qs_mixed_table_for(draft, chain->at[length - 1].depends) != QS_ROW_TABLE;
         length--)
        ends_shared |= chain->at[length - 1].depends != 0;
    return ends_shared ? length : chain->count;
}

static qs_status push_op(qs_mixed_draft *draft, qs_draft_op op) {
    for (uint32_t rest = op.op.wire_set; rest; rest &= rest - 1)
        draft->chains[qs_lowest_bit(rest)].last_op = (uint32_t)draft->ops.count;
    return qs_array_push(&draft->ops, draft->err, op);
}

static qs_status flush_wire(qs_mixed_draft *draft, unsigned wire) {
    qs_chain *chain = &draft->chains[wire];
    const unsigned first = chain->has_start ? 0 : start_length(draft, chain), end = chain->count;
    qs_draft_op op;
    if (!chain->has_start) {
        QS_TRY(gather(draft, wire, 0, first, &op));
        qs_recipe recipe = {
            .kind = QS_RECIPE_START, .first = op.range.first, .count = op.range.count};
        const bool trained = qs_mode_trains(draft->program->mode, op.depends);
        QS_TRY(qs_mixed_add_recipe(draft, QS_ROW_TABLE, trained, false, &recipe));
        draft->mixed->starts[wire] = (qs_wire_start){recipe.entries, recipe.slopes};
        draft->mixed->trains_start |= trained;
    }
    chain->has_start = true;
    chain->count = 0;
    if (first == end)
        return QS_OK;
    QS_TRY(gather(draft, wire, first, end, &op));
    return push_op(draft, op);
}

qs_status qs_mixed_flush(qs_mixed_draft *draft, uint32_t wires) {
    for (; wires; wires &= wires - 1)
        QS_TRY(flush_wire(draft, qs_lowest_bit(wires)));
    return QS_OK;
}

qs_status qs_mixed_add_op(qs_mixed_draft *draft, qs_draft_op op) {
    QS_TRY(qs_mixed_flush(draft, op.op.wire_set));
    return push_op(draft, op);
}

/* Whether a diagonal factor may join a two-wire op. A per-row one would make 16 entries per row,
 * and leave the op nothing to share. */
static bool takes_diagonal(const qs_mixed_draft *draft, const qs_draft_op *op,
                           const qs_draft_factor *factor) {
    if (!is_diagonal(factor))
        return false;
    if (op->op.kind == QS_MIXED_PERMUTATION)
        return qs_mixed_table_for(draft, factor->depends) != QS_ROW_TABLE;
    return op->op.kind == QS_MIXED_TWO_WIRE && !factor->depends;
}

/* Multiplies a two-wire op by a diagonal factor on one of its wires, which acts before or after. */
static void join_diagonal(qs_mixed_draft *draft, qs_draft_op *op, unsigned wire,
                          const qs_draft_factor *factor, bool before) {
    const bool permutes = op->op.kind == QS_MIXED_PERMUTATION;
    for (unsigned e = 0; e < op->range.count; e++) {
        const unsigned row = permutes ? e : e / QS_PERMUTATION_ENTRIES;
        const unsigned column = permutes ? QS_PERMUTED(op->op.permutation, e) : e;
        const unsigned digit = (before ? column : row) >> 2 * (wire == op->op.wires[1]) & 3;
        qs_formula *entry = &draft->operands.items[op->range.first + e];
        if (digit)
            *entry = qs_formula_product(&draft->formulas, *entry, factor->operands[5 * digit - 4]);
    }
    op->depends |= factor->depends;
    op->amplification *= amplification_of(factor);
}

/* Whether a factor should begin a new op, and not join those that wait. */
static bool breaks_chain(const qs_mixed_draft *draft, const qs_chain *chain, unsigned depends) {
    unsigned waiting = 0;
    for (unsigned f = 0; f < chain->count; f++)
        waiting |= chain->at[f].depends;
    return chain->count == QS_MAX_CHAIN ||
           (chain->has_start && draft->mixed->n_wires < MIXED_FUSION_WIRES && waiting && depends &&
            qs_mixed_table_for(draft, waiting) != qs_mixed_table_for(draft, depends));
}

static bool forgets_state(const qs_draft_factor *factor) {
    for (unsigned e = 0; factor->kind == QS_FACTOR_MATRIX && e < QS_ONE_WIRE_ENTRIES; e++)
        if (e % QS_DIGITS && !qs_formula_is(factor->operands[e], 0))
            return false;
    return factor->kind == QS_FACTOR_MATRIX;
}

qs_status qs_mixed_add_factor(qs_mixed_draft *draft, unsigned wire, qs_draft_factor factor) {
    qs_chain *chain = &draft->chains[wire];
    factor.depends = qs_mixed_depends(draft, factor.operands, qs_factor_n_operands(factor.kind));
    if (forgets_state(&factor))
        chain->count = 0;
    if (!factor.depends && chain->count && !chain->at[chain->count - 1].depends) {
        const qs_square earlier = one_wire_square(chain->at[--chain->count].operands);
        const qs_square later = one_wire_square(factor.operands);
        const qs_square product = qs_square_product(&later, &earlier);
        factor = qs_constant_factor(&product);
    }
    if (is_identity(&factor))
        return QS_OK;
    qs_draft_op *last = chain->last_op == QS_NONE ? NULL : &draft->ops.items[chain->last_op];
    if (!chain->count && last && takes_diagonal(draft, last, &factor)) {
        join_diagonal(draft, last, wire, &factor, false);
        return QS_OK;
    }
    if (breaks_chain(draft, chain, factor.depends))
        QS_TRY(flush_wire(draft, wire));
    chain->at[chain->count++] = factor;
    return QS_OK;
}

static qs_status push_two_wires(qs_mixed_draft *draft, qs_draft_op op, const qs_formula *entries) {
    op.op.wire_set = 1U << op.op.wires[0] | 1U << op.op.wires[1];
    op.range.first = (uint32_t)draft->operands.count;
    QS_TRY(qs_array_append(&draft->operands, entries, op.range.count, draft->err));
    for (unsigned w = 0; w < 2; w++) {
        qs_chain *chain = &draft->chains[op.op.wires[w]];
        if (chain->has_start && chain->count == 1 && takes_diagonal(draft, &op, chain->at)) {
            join_diagonal(draft, &op, op.op.wires[w], chain->at, true);
            chain->count = 0;
        }
    }
    return qs_mixed_add_op(draft, op);
}

/* Whether a matrix on two wires is a permutation op, whose entries it then gives. */
static bool is_permutation(const qs_square *m, unsigned permutation, qs_formula *entries) {
    for (unsigned e = 0; e < QS_TWO_WIRE_ENTRIES; e++) {
        const unsigned row = e / m->size;
        if (e % m->size == QS_PERMUTED(permutation, row))
            entries[row] = qs_number_formula(m->at[e]);
        else if (m->at[e] != 0)
            return false;
    }
    return true;
}

/* Describes a constant matrix on two wires as the cheapest kind of op, without its range's first.
 */
static qs_draft_op classify(const uint8_t *wires, const qs_square *m, qs_formula *entries) {
    qs_draft_op op = {.op = {.kind = QS_MIXED_PERMUTATION, .wires = {wires[0], wires[1]}},
                      .range.count = QS_PERMUTATION_ENTRIES};
    for (op.op.permutation = QS_PERMUTE_NOT; op.op.permutation <= QS_PERMUTE_CZ;
         op.op.permutation++)
        if (is_permutation(m, op.op.permutation, entries))
            return op;
    const qs_square exchanged = qs_square_exchanged(m);
    if (is_permutation(&exchanged, QS_PERMUTE_CNOT, entries)) {
        op.op = (qs_mixed_op){.kind = QS_MIXED_PERMUTATION,
                              .wires = {wires[1], wires[0]},
                              .permutation = QS_PERMUTE_CNOT};
        return op;
    }
    op.op = (qs_mixed_op){.kind = QS_MIXED_TWO_WIRE, .wires = {wires[0], wires[1]}};
    op.range.count = QS_TWO_WIRE_ENTRIES;
    for (unsigned e = 0; e < QS_TWO_WIRE_ENTRIES; e++)
        entries[e] = qs_number_formula(m->at[e]);
    return op;
}

/* The op that was the last thing to act on both wires, if it acts on just those. */
static qs_draft_op *last_on_both(qs_mixed_draft *draft, const uint8_t *wires) {
    const qs_chain *a = &draft->chains[wires[0]], *b = &draft->chains[wires[1]];
    if (a->count || b->count || a->last_op != b->last_op || a->last_op == QS_NONE)
        return NULL;
    qs_draft_op *op = &draft->ops.items[a->last_op];
    return op->op.kind == QS_MIXED_CONTRACTIONS ? NULL : op;
}

static double constant_amplification(const qs_draft_op *op, const qs_formula *entries) {
    double least = 1;
    for (unsigned k = 0; op->op.kind == QS_MIXED_PERMUTATION && k < QS_PERMUTATION_ENTRIES; k++)
        least = fmin(least, fabs(entries[k].offset));
    return least > 0 ? 1 / least : INFINITY;
}

qs_status qs_mixed_add_square(qs_mixed_draft *draft, const uint8_t *wires, const qs_square *m) {
    if (m->size == QS_DIGITS)
        return qs_mixed_add_factor(draft, wires[0], qs_constant_factor(m));
    qs_formula entries[QS_TWO_WIRE_ENTRIES], fused_entries[QS_TWO_WIRE_ENTRIES];
    qs_draft_op op = classify(wires, m, entries), *last = last_on_both(draft, wires);
    op.amplification = constant_amplification(&op, entries);
    if (!last || last->depends)
        return push_two_wires(draft, op, entries);

    qs_square earlier = qs_draft_op_square(draft, last);
    earlier = last->op.wires[0] == wires[0] ? earlier : qs_square_exchanged(&earlier);
    const qs_square product = qs_square_product(m, &earlier);
    qs_draft_op fused = classify(wires, &product, fused_entries);
    if (fused.range.count > qs_max(op.range.count, last->range.count))
        return push_two_wires(draft, op, entries);
    fused.op.wire_set = last->op.wire_set;
    fused.amplification = constant_amplification(&fused, fused_entries);
    fused.range.first = (uint32_t)draft->operands.count;
    *last = fused;
    return qs_array_append(&draft->operands, fused_entries, fused.range.count, draft->err);
}

qs_status qs_mixed_add_permutation(qs_mixed_draft *draft, unsigned first, unsigned second,
                                   unsigned permutation, const qs_formula *entries,
                                   double amplification) {
    qs_draft_op op = {.op = {.kind = QS_MIXED_PERMUTATION,
                             .wires = {first, second},
                             .permutation = (uint8_t)permutation},
                      .range.count = QS_PERMUTATION_ENTRIES,
                      .depends = qs_mixed_depends(draft, entries, QS_PERMUTATION_ENTRIES)};
    op.amplification = op.depends ? amplification : constant_amplification(&op, entries);
    qs_draft_op *last = last_on_both(draft, op.op.wires);
    if (last && !op.depends && !last->depends) {
        const qs_square m = permutation_square(permutation, entries);
        return qs_mixed_add_square(draft, op.op.wires, &m);
    }
    if (!last || last->op.kind != QS_MIXED_PERMUTATION || permutation != QS_PERMUTE_NOT)
        return push_two_wires(draft, op, entries);
    for (unsigned k = 0; k < QS_PERMUTATION_ENTRIES; k++) {
        qs_formula *entry = &draft->operands.items[last->range.first + k];
        const unsigned own = last->op.wires[0] == first ? k : (k & 3) << 2 | k >> 2;
        *entry = qs_formula_product(&draft->formulas, *entry, entries[own]);
    }
    last->depends |= op.depends;
    last->amplification *= op.amplification;
    return QS_OK;
}
