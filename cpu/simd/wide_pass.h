/* Part of the SIMD body: one thread's part of a pass over a wide circuit's state. The thread loads
 * one tile at a time, applies the pass's gate groups to it or measures it, and stores what has
 * changed. Its workspace holds, in this order: the tile of the ket, QS_CPU_STATE_GAP vectors, the
 * tile of the bra, and the two arrays of a phase table. */
#ifndef QS_CPU_SIMD_WIDE_PASS_H
#define QS_CPU_SIMD_WIDE_PASS_H

#include "cpu/simd/tile_gate_groups.h"
#include "cpu/simd/wide_measure.h"

#if QS_PARTS == 2 /* a real program has no dense ops */
#include "cpu/simd/untiled_dense.h"
#endif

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
        run_gate_group(self, &task->groups->list.items[b]);
    if (backward && !qs_pass_undoes(task->tiling, pass))
        return;
    store_tile(self, self->ket, task->ket);
    if (backward)
        store_tile(self, self->bra, task->bra);
}

static void run_tiles(const qs_cpu_tiles *task) {
#if QS_PARTS == 2
    if (task->pass->untiled) {
        run_untiled_pass(task);
        return;
    }
#endif
    const unsigned vector_bits = task->tiling->tile_bits - LANE_BITS;
    tile self = {.task = task, .ket = task->workspace, .size = 1U << vector_bits};
    self.bra = self.ket + self.size + QS_CPU_STATE_GAP;
    self.table.ket = self.bra + self.size;
    self.table.bra = self.table.ket + qs_phase_table_size(task->groups);
    qs_coset vectors = {.dimension = vector_bits};
    for (unsigned b = 0; b < vector_bits; b++)
        vectors.basis[b] = task->pass->basis[LANE_BITS + b];
    self.in_state = qs_walk_of(&vectors);
    for (uint32_t mask = 0; mask < QS_LANES; mask++) {
        const scalar_bits lowest = mask & -mask; /* odd[0] stays 0 */
        self.orders[mask] = lane_numbers() ^ (scalar_bits)mask;
        self.odd[mask] = self.odd[mask ^ lowest] ^ (real_bits)((lane_numbers() & lowest) != 0);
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
