/* Part of the SIMD body: measures the Pauli terms of one pass on one tile. It adds the tile's part
 * to each expectation and, if there is a backward sweep, builds the tile of the bra. pauli_terms.h
 * works on whole vectors, so the signs that depend on the lane are put into the terms'
 * coefficients. */
#ifndef QS_CPU_SIMD_WIDE_MEASURE_H
#define QS_CPU_SIMD_WIDE_MEASURE_H

#include "cpu/simd/pauli_terms.h"
#include "cpu/simd/tile_layout.h"

/* A term's coefficient, with the signs that its lanes and the tile's origin give it. */
static real term_factor(const tile *self, size_t index) {
    const qs_tiling *tiling = self->task->tiling;
    const qs_program_term *term = &tiling->terms.items[index];
    const uint32_t whole = self->task->program->terms.items[tiling->whole_terms.items[index]].z;
    return qs_splat(term->coefficient) * signs_of(odd_lanes(self, term->z, whole, 0));
}

/* The factor of P|ket> in the bra: the signed coefficient times the cotangent of the term's
 * output. */
static real term_weight(const tile *self, size_t index) {
    const qs_cpu_tiles *task = self->task;
    const uint32_t expectation = task->tiling->terms.items[index].expectation;
    return term_factor(self, index) *
           ((const scalar *)
                task->cotangents)[task->program->expectations.items[expectation].column];
}

static void measure_diagonal_tile(const tile *self) {
    const qs_cpu_tiles *task = self->task;
    const qs_program_term *terms = task->tiling->terms.items;
    const size_t count = task->program->n_diagonal;
    load_probabilities(self->ket, self->bra, self->size);
    for (size_t t = 0; task->bra && t < count; t++)
        self->bra[terms[t].z >> LANE_BITS].im += term_weight(self, t);
    transform(self->bra, self->size);
    task->expectations[task->program->expectations.count] += add_lanes(self->bra[0].re);
    for (size_t t = 0; t < count; t++)
        task->expectations[terms[t].expectation] +=
            add_lanes(term_factor(self, t) * self->bra[terms[t].z >> LANE_BITS].re);
    if (task->bra)
        apply_diagonal(self->ket, self->bra, self->size);
}

static void measure_tile(const tile *self) {
    const qs_cpu_tiles *task = self->task;
    const qs_pass *pass = task->pass;
    /* The first measuring pass has all the diagonal terms. It sets the bra, and later passes add to
     * it. */
    const bool first = pass[-1].kind != QS_MEASURE;
    load_tile(self, self->ket, task->ket);
    if (first)
        measure_diagonal_tile(self);
    else if (task->bra)
        load_tile(self, self->bra, task->bra);
    for (size_t t = first ? task->program->n_diagonal : pass->first; t < pass->first + pass->count;
         t++) {
        qs_program_term term = task->tiling->terms.items[t];
        const uint32_t x_lanes = term.x % QS_LANES;
        term.x >>= LANE_BITS;
        term.z >>= LANE_BITS;
        const real value =
            measure_term(&term, x_lanes, self->size, self->ket, task->bra ? self->bra : NULL,
                         task->bra ? term_weight(self, t) : qs_splat(0));
        task->expectations[term.expectation] += add_lanes(term_factor(self, t) * value);
    }
    if (task->bra)
        store_tile(self, self->bra, task->bra);
}

#endif
