/* Turns the circuit's outputs into sums of terms, and into contractions. */
#include "compile/mixed/readouts.h"

#include <math.h>
#include <stdlib.h>

/* The probabilities of m wires are 4^m terms, which is cheaper than contractions up to this m. */
enum { MOST_SUMMED_WIRES = 4 };

static qs_status add_sum(qs_mixed_draft *draft, uint32_t column, bool is_probability) {
    const qs_mixed_sum sum = {column, (unsigned)draft->mixed->terms.count, 0, is_probability};
    return qs_array_push(&draft->mixed->sums, draft->err, sum);
}

/* Adds a term to the last sum. */
static qs_status add_term(qs_mixed_draft *draft, uint32_t index, double coefficient) {
    qs_mixed_program *mixed = draft->mixed;
    qs_mixed_sum *sum = &mixed->sums.items[mixed->sums.count - 1];
    const qs_mixed_term term = {index, sum->column, (unsigned)mixed->constants.count};
    sum->count++;
    QS_TRY(qs_array_push(&mixed->constants, draft->err, coefficient));
    return qs_array_push(&mixed->terms, draft->err, term);
}

static uint32_t index_of(qs_pauli pauli) {
    uint32_t index = 0;
    for (unsigned wire = 0; wire < QS_MAX_MIXED_WIRES; wire++)
        index |= ((pauli.x >> wire & 1) ^ (pauli.z >> wire & 1) * QS_DIGIT_Z) << 2 * wire;
    return index;
}

/* A wire that has no digit is |0>, where Z is 1 and X and Y are 0. */
static qs_status add_expectations(qs_mixed_draft *draft, const qs_digit_map *digits) {
    const qs_circuit *circuit = draft->circuit;
    for (size_t i = 0; i < circuit->terms.count; i++) {
        const qs_output_term *term = &circuit->terms.items[i];
        if (!i || term[-1].output != term->output)
            QS_TRY(add_sum(draft, term->output, false));
        const qs_pauli pauli = qs_digit_pauli(digits, term->pauli);
        if (qs_bit_count(pauli.x) == qs_bit_count(term->pauli.x))
            QS_TRY(add_term(draft, index_of(pauli), term->coefficient));
    }
    return QS_OK;
}

static qs_status add_summed_probabilities(qs_mixed_draft *draft, const qs_wire_list *wires,
                                          uint32_t column) {
    uint32_t z_masks[MOST_SUMMED_WIRES];
    for (unsigned b = 0; b < wires->count; b++)
        z_masks[b] = (uint32_t)QS_DIGIT_Z << 2 * wires->at[wires->count - 1 - b];
    for (uint32_t outcome = 0; outcome < 1U << wires->count; outcome++) {
        QS_TRY(add_sum(draft, column + outcome, true));
        for (uint32_t subset = 0; subset < 1U << wires->count; subset++)
            QS_TRY(add_term(draft, qs_combine(z_masks, subset),
                            ldexp(qs_dot(outcome, subset) ? -1 : 1, -(int)wires->count)));
    }
    return QS_OK;
}

/* The digits of a list of wires. `idle` gets a bit for each place whose wire has none. */
static qs_wire_list digits_of(const qs_wire_list *wires, const qs_digit_map *digits,
                              uint32_t *idle) {
    qs_wire_list list = {0};
    *idle = 0;
    for (unsigned i = 0; i < wires->count; i++) {
        if (digits->of[wires->at[i]] == QS_NO_DIGIT)
            *idle |= 1U << i;
        else
            list.at[list.count++] = digits->of[wires->at[i]];
    }
    return list;
}

static qs_status add_shots(qs_tensors *tensors, const qs_digit_map *digits) {
    qs_mixed_draft *draft = tensors->draft;
    qs_readout readout = {.drawn = draft->circuit->bits.count};
    const qs_wire_list wires = digits_of(&draft->circuit->bits, digits, &readout.idle);
    for (readout.bits = 0; readout.bits < wires.count; readout.bits++)
        readout.x_masks[readout.bits] = readout.z_masks[readout.bits] = 1U << readout.bits;
    draft->mixed->n_spare = qs_max(draft->mixed->n_spare, (size_t)1 << wires.count);
    qs_read_probabilities(tensors, &wires, 0);
    return qs_array_push(&draft->program->readouts, draft->err, readout);
}

static qs_status add_outputs(qs_tensors *tensors, const qs_digit_map *digits) {
    const qs_circuit *circuit = tensors->draft->circuit;
    uint32_t idle = 0;
    if (circuit->density.count) {
        const qs_wire_list wires = digits_of(&circuit->density, digits, &idle);
        qs_read_density_matrix(tensors, &wires);
    }
    for (size_t i = 0; i < circuit->probs.count; i++) {
        const qs_probs_output *probs = &circuit->probs.items[i];
        const qs_wire_list wires = digits_of(&probs->wires, digits, &idle);
        if (wires.count > MOST_SUMMED_WIRES)
            qs_read_probabilities(tensors, &wires, probs->column);
        else
            QS_TRY(add_summed_probabilities(tensors->draft, &wires, probs->column));
    }
    return add_expectations(tensors->draft, digits);
}

/* The set of wires on which some term is not the identity. */
static uint32_t support_of(const qs_mixed_program *mixed) {
    uint32_t digits = 0, wires = 0;
    for (size_t t = 0; t < mixed->terms.count; t++)
        digits |= mixed->terms.items[t].index;
    for (unsigned wire = 0; wire < mixed->n_wires; wire++)
        wires |= (uint32_t)((digits >> 2 * wire & 3) != 0) << wire;
    return wires;
}

static void pull_terms_through(qs_mixed_draft *draft, const qs_draft_op *op) {
    qs_mixed_program *mixed = draft->mixed;
    const unsigned low = 2U * op->op.wires[0], high = 2U * op->op.wires[1];
    for (size_t t = 0; t < mixed->terms.count; t++) {
        qs_mixed_term *term = &mixed->terms.items[t];
        const unsigned k = (term->index >> low & 3) | (term->index >> high & 3) << 2;
        const unsigned source = QS_PERMUTED(op->op.permutation, k), change = k ^ source;
        mixed->constants.items[term->number] *= draft->operands.items[op->range.first + k].offset;
        term->index ^= (change & 3) << low | (change >> 2) << high;
    }
}

/* A constant permutation at the end takes a term to one other term, so the terms can read the ket
 * before it. An op on wires where all terms are the identity changes none of them. */
static void drop_last_ops(qs_mixed_draft *draft) {
    enum { MOST_STEPS = 1 << 24 }; /* keeps the time linear in the size of the circuit */
    qs_draft_op *ops = draft->ops.items;
    uint32_t blocked = 0, support = support_of(draft->mixed);
    size_t first_kept = draft->ops.count, steps = 0;
    for (size_t i = draft->ops.count; i--;) {
        const bool is_last =
            !(ops[i].op.wire_set & blocked) && ops[i].op.kind != QS_MIXED_CONTRACTIONS;
        if (is_last && !(ops[i].op.wire_set & support))
            continue;
        if (is_last && ops[i].op.kind == QS_MIXED_PERMUTATION && !ops[i].depends &&
            steps < MOST_STEPS) {
            pull_terms_through(draft, &ops[i]);
            support = support_of(draft->mixed);
            steps += draft->mixed->terms.count;
            continue;
        }
        blocked |= ops[i].op.wire_set;
        ops[--first_kept] = ops[i];
    }
    draft->ops.count -= first_kept;
    for (size_t i = 0; i < draft->ops.count; i++)
        ops[i] = ops[first_kept + i];
}

/* Terms with one index and column stay in their order, which fixes the rounding of their sum. */
static int compare_terms(const void *first, const void *second) {
    const qs_mixed_term *a = first, *b = second;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

qs_status qs_mixed_add_outputs(qs_mixed_draft *draft, const qs_digit_map *digits) {
    qs_mixed_program *mixed = draft->mixed;
    qs_tensors tensors;
    qs_tensors_begin(&tensors, draft);
    const qs_status status =
        draft->program->mode.shots ? add_shots(&tensors, digits) : add_outputs(&tensors, digits);
    QS_TRY(qs_tensors_end(&tensors, &mixed->measure, &mixed->observe));
    QS_TRY(status);
    if (!mixed->measure.count)
        drop_last_ops(draft);
    const size_t count = mixed->terms.count;
    QS_TRY(qs_array_append(&mixed->terms_by_index, mixed->terms.items, count, draft->err));
    if (count)
        qsort(mixed->terms_by_index.items, count, sizeof *mixed->terms.items, compare_terms);
    return QS_OK;
}
