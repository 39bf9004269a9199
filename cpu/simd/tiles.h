/* Part of the SIMD body: a pass of a wide circuit. */
#ifndef QS_CPU_SIMD_TILES_H
#define QS_CPU_SIMD_TILES_H

#include "cpu/simd/measure.h"
#include "cpu/simd/tile_sweep.h"

/* A term's coefficient, with the signs that its lanes and the tile's origin give it. */
static real term_factor(const tile *self, size_t index) {
    const qs_tiling *tiling = self->task->tiling;
    const qs_program_term *term = &tiling->terms.items[index];
    const uint32_t whole = self->task->program->terms.items[tiling->whole_terms.items[index]].z;
    return qs_splat(term->coefficient) * signs_of(odd_lanes(self, term->z, whole, 0));
}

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

static void sweep_tile(const tile *self) {
    const qs_cpu_tiles *task = self->task;
    const qs_pass *pass = task->pass;
    const bool backward = pass->kind == QS_BACKWARD;
    if (pass == task->tiling->passes.items && !task->program->embeddings.count)
        start_tile(self);
    else
        load_tile(self, self->ket, task->ket);
    if (backward)
        load_tile(self, self->bra, task->bra);
    for (size_t b = task->first_group; b < task->end_group; b++)
        run_bundle(self, &task->groups->list.items[b]);
    if (backward && !qs_pass_undoes(task->tiling, pass))
        return;
    store_tile(self, self->ket, task->ket);
    if (backward)
        store_tile(self, self->bra, task->bra);
}

static void run_tiles(const qs_cpu_tiles *task) {
    const unsigned vector_bits = task->tiling->tile_bits - LANE_BITS;
    tile self = {.task = task, .ket = task->workspace, .size = 1U << vector_bits};
    self.bra = self.ket + self.size + QS_CPU_STATE_GAP;
    self.table.ket = self.bra + self.size;
    self.table.bra = self.table.ket + qs_table_size(task->groups);
    qs_coset vectors = {.dimension = vector_bits};
    for (unsigned b = 0; b < vector_bits; b++)
        vectors.basis[b] = task->pass->basis[LANE_BITS + b];
    self.in_state = qs_walk_of(&vectors);
    for (uint32_t mask = 0; mask < QS_LANES; mask++) {
        self.orders[mask] = lane_numbers() ^ (scalar_bits)mask;
        for (uint32_t lane = 0; lane < QS_LANES; lane++)
            self.odd[mask][lane] = -(scalar_bits)qs_dot(mask, lane);
    }
    for (size_t number = task->first; number < task->end; number++) {
        self.origin = qs_deposit((uint32_t)number, task->pass->outer);
        if (task->pass->kind == QS_MEASURE)
            measure_tile(&self);
        else
            sweep_tile(&self);
    }
}

#endif
