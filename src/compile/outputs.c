/* Turns the circuit's outputs into terms and readouts, through the wire map as the last gate has
 * left it. */
#include "base/gf2.h"
#include "compile/draft.h"

#include <stdlib.h>

static bool trains_matrices(const qs_draft *draft) {
    for (size_t i = 0; i < draft->circuit->calls.count; i++)
        if (qs_draft_trained(draft, draft->circuit->calls.items[i].matrix_depends))
            return true;
    return false;
}

/* The identity is an offset, unless matrices are trained. Its expectation is then the squared norm,
 * which has a gradient by their entries. */
static qs_status add_terms(qs_draft *draft, qs_error *err) {
    const qs_circuit *circuit = draft->circuit;
    qs_program *program = draft->program;
    const bool keeps_identity = trains_matrices(draft);
    uint32_t expectation = 0;
    for (size_t i = 0; i < circuit->terms.count; i++) {
        const qs_output_term *term = &circuit->terms.items[i];
        expectation += i && term[-1].output != term->output;
        if (expectation == program->expectations.count)
            QS_TRY(qs_array_push(&program->expectations, err, (qs_expectation){term->output, 0}));
        /* A term's wire that has no bit stays |0>, where Z is 1 and X and Y are 0. */
        if (term->pauli.x & ~draft->placed)
            continue;
        const qs_placed_pauli p = qs_wire_map_place(&draft->wires, term->pauli);
        /* An imaginary term is an antisymmetric matrix, whose expectation in a real state is 0. */
        if (p.imaginary && program->real)
            continue;
        if (!p.x && !p.z && !keeps_identity) {
            program->expectations.items[expectation].offset += term->coefficient;
            continue;
        }
        /* qs_program_term takes the sign of Z^z at the index that it writes, i, and not at the one
         * that it reads, i ^ x. For an imaginary term those signs are opposite. The frame of
         * Zs that a real program leaves out reverses the terms that anticommute with it. */
        const double sign = p.imaginary != qs_dot(draft->wires.signs, p.x) ? -p.sign : p.sign;
        const qs_program_term placed = {
            p.x, p.z, expectation, p.imaginary, sign * term->coefficient, (uint32_t)i};
        QS_TRY(qs_array_push(&program->terms, err, placed));
    }
    return QS_OK;
}

/* The order of program.h. It gives 0 for repeats of one term. */
static int compare_operators(const qs_program_term *a, const qs_program_term *b) {
    if (a->x != b->x)
        return a->x < b->x ? -1 : 1;
    if (a->expectation != b->expectation)
        return a->expectation < b->expectation ? -1 : 1;
    if (a->imaginary != b->imaginary)
        return a->imaginary ? 1 : -1;
    return (a->z > b->z) - (a->z < b->z);
}

/* Repeats of a term stay in their order, which fixes the rounding of their sum. */
static int compare_terms(const void *first, const void *second) {
    const qs_program_term *a = first, *b = second;
    const int order = compare_operators(a, b);
    return order ? order : (a->declared > b->declared) - (a->declared < b->declared);
}

/* Sorts the terms into their groups, and merges each repeated term into one. */
static void group_terms(qs_program *program) {
    qs_program_term *terms = program->terms.items;
    if (!program->terms.count)
        return;
    qsort(terms, program->terms.count, sizeof *terms, compare_terms);
    size_t last = 0;
    for (size_t i = 1; i < program->terms.count; i++) {
        if (compare_operators(&terms[last], &terms[i]))
            terms[++last] = terms[i];
        else
            terms[last].coefficient += terms[i].coefficient;
    }
    program->terms.count = last + 1;
    program->n_diagonal = terms[0].x ? 0 : qs_term_group_end(terms, 0, program->terms.count);
}

/* Appends a readout of the listed wires. The X masks of the other wires are replaced by a basis in
 * rising order, so that a sum over those wires goes through memory nearly in order. */
static qs_status add_readout(qs_draft *draft, const qs_wire_list *list, uint32_t column,
                             qs_error *err) {
    const qs_wire_map *wires = &draft->wires;
    qs_span others = {.capacity = QS_MAX_WIRES};
    for (uint32_t rest = draft->placed & ~qs_wire_set(list); rest; rest &= rest - 1)
        qs_span_include(&others, wires->x_mask[qs_lowest_bit(rest)]);

    qs_readout readout = {.column = column,
                          .bits = list->count,
                          .origin =
                              qs_span_reduce(&others, qs_combine(wires->x_mask, wires->flips))};
    for (unsigned b = 0; b < list->count; b++) {
        const unsigned wire = list->at[list->count - 1 - b];
        readout.x_masks[b] = qs_span_reduce(&others, wires->x_mask[wire]);
        readout.z_masks[b] = wires->z_mask[wire];
    }
    for (unsigned i = 0; i < others.count; i++)
        readout.x_masks[list->count + i] = others.basis[i];
    return qs_array_push(&draft->program->readouts, err, readout);
}

/* The state and shots read every wire that has a bit. The `drawn` wires come first, and a shot ends
 * after them. */
static qs_status add_whole_readout(qs_draft *draft, qs_wire_list drawn, qs_error *err) {
    qs_wire_list list = {0};
    uint32_t idle = 0;
    for (unsigned i = 0; i < drawn.count; i++) {
        if (draft->placed >> drawn.at[i] & 1)
            list.at[list.count++] = drawn.at[i];
        else
            idle |= 1U << i;
    }
    for (uint32_t rest = draft->placed & ~qs_wire_set(&list); rest; rest &= rest - 1)
        list.at[list.count++] = (uint8_t)qs_lowest_bit(rest);
    QS_TRY(add_readout(draft, &list, 0, err));
    draft->program->readouts.items[0].drawn = drawn.count;
    draft->program->readouts.items[0].idle = idle;
    return QS_OK;
}

qs_status qs_draft_add_outputs(qs_draft *draft, qs_error *err) {
    const qs_circuit *circuit = draft->circuit;
    qs_program *program = draft->program;
    if (program->mode.shots || program->outputs_state)
        return add_whole_readout(draft, program->mode.shots ? circuit->bits : (qs_wire_list){0},
                                 err);
    for (size_t i = 0; i < circuit->probs.count; i++) {
        const qs_probs_output *probs = &circuit->probs.items[i];
        QS_TRY(add_readout(draft, &probs->wires, probs->column, err));
        program->readouts.items[i].partner = qs_combine(draft->wires.x_mask, probs->partners);
    }
    QS_TRY(add_terms(draft, err));
    group_terms(program);
    return QS_OK;
}
