/* Part of the SIMD body: measures the Pauli terms of one pass on one tile. It adds the tile's part
 * to each expectation and, if there is a backward sweep, builds the tile of the bra.
 * diagonal_terms.h and term_groups.h work on whole vectors, so the signs that depend on the lane
 * are put into the terms' coefficients. */
#ifndef QS_CPU_SIMD_WIDE_MEASURE_H
#define QS_CPU_SIMD_WIDE_MEASURE_H

#include "cpu/simd/term_groups.h"
#include "cpu/simd/tile_layout.h"

/* The next three make a term_access, whose context is the tile. */
static inline real tile_factor(const void *context, size_t index) {
    const tile *self = context;
    const qs_tiling *tiling = self->task->tiling;
    const qs_program_term *term = &tiling->terms.items[index];
    const uint32_t whole = self->task->program->terms.items[tiling->whole_terms.items[index]].z;
    return qs_splat(term->coefficient) * signs_of(odd_lanes(self, term->z, whole, 0));
}

static inline real tile_cotangent(const void *context, uint32_t expectation) {
    const qs_cpu_tiles *task = ((const tile *)context)->task;
    return qs_splat(
        ((const scalar *)task->cotangents)[task->program->expectations.items[expectation].column]);
}

static inline void add_to_tile_output(const void *context, uint32_t expectation, real value) {
    ((const tile *)context)->task->expectations[expectation] += add_lanes(value);
}

static void measure_diagonal_tile(const tile *self) {
    const qs_cpu_tiles *task = self->task;
    const diagonal_job job = {.terms = task->tiling->terms.items,
                              .count = task->program->n_diagonal,
                              .lane_bits = LANE_BITS,
                              .size = self->size,
                              .ket = self->ket,
                              .bra = self->bra,
                              .sets_bra = task->bra};
    const real norm = measure_diagonal_terms(
        &job, (term_access){self, tile_factor, tile_cotangent, add_to_tile_output});
    task->expectations[task->program->expectations.count] += add_lanes(norm);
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
    for (size_t g = task->first_group; g < task->end_group; g++) {
        const term_job job = {.group = &task->term_groups->list.items[g],
                              .terms = task->tiling->terms.items,
                              .keys = task->term_groups->keys.items,
                              .lane_bits = LANE_BITS,
                              .ket = self->ket,
                              .bra = task->bra ? self->bra : NULL};
        measure_term_group(&job,
                           (term_access){self, tile_factor, tile_cotangent, add_to_tile_output});
    }
    if (task->bra)
        store_tile(self, self->bra, task->bra);
}

#endif
