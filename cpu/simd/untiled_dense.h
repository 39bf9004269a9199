/* Part of the SIMD body: the untiled pass of a large dense op, on the states of a wide plan's row.
 *
 * The first indices of the sets of amplitudes that the op mixes form a coset. Its lowest basis
 * vectors tell the lanes of a panel apart, and the others number the panels. */
#ifndef QS_CPU_SIMD_UNTILED_DENSE_H
#define QS_CPU_SIMD_UNTILED_DENSE_H

#include "cpu/simd/large_dense.h"

typedef struct untiled_op {
    large_dense job;
    qs_walk set; /* the set of lane 0 */
    size_t n_lanes;
    uint32_t lane_offsets[QS_LANES]; /* from the indices of lane 0 to those of each lane */
    /* Whether lane l's offset is l, so that a vector of the panel is a vector of the state. */
    bool whole_vectors;
} untiled_op;

static void gather_panel(const untiled_op *self, const qs_amplitude *state) {
    EACH_INDEX (&self->set) {
        qs_amplitude *to = &self->job.in[visit - 1];
        if (self->whole_vectors) {
            *to = permute(state[i >> LANE_BITS], lane_numbers() ^ (scalar_bits)(i % QS_LANES));
            continue;
        }
        for (size_t l = 0; l < self->n_lanes; l++) {
            const uint32_t index = i ^ self->lane_offsets[l];
            const scalar *from = (const scalar *)&state[index >> LANE_BITS] + index % QS_LANES;
            ((scalar *)to)[l] = from[0];
            ((scalar *)to)[QS_LANES + l] = from[QS_LANES];
        }
    }
}

/* Other threads may own other lanes of the same vectors, so this writes single numbers. */
static void scatter_panel(const untiled_op *self, qs_amplitude *state) {
    EACH_INDEX (&self->set) {
        const qs_amplitude *from = &self->job.out[visit - 1];
        if (self->whole_vectors) {
            state[i >> LANE_BITS] = permute(*from, lane_numbers() ^ (scalar_bits)(i % QS_LANES));
            continue;
        }
        for (size_t l = 0; l < self->n_lanes; l++) {
            const uint32_t index = i ^ self->lane_offsets[l];
            scalar *to = (scalar *)&state[index >> LANE_BITS] + index % QS_LANES;
            to[0] = ((const scalar *)from)[l];
            to[QS_LANES] = ((const scalar *)from)[QS_LANES + l];
        }
    }
}

static void run_panel(const qs_cpu_tiles *task, const qs_op *op, const untiled_op *self) {
    const bool backward = task->pass->kind == QS_BACKWARD;
    gather_panel(self, task->ket);
    multiply_panel(self->job, backward);
    if (!backward || op->undone)
        scatter_panel(self, task->ket);
    if (!backward)
        return;
    gather_panel(self, task->bra);
    if (op->trained)
        add_shared_slopes(&self->job, self->n_lanes, qs_cpu_slopes_of(task, op));
    if (op->undone) {
        multiply_panel(self->job, true);
        scatter_panel(self, task->bra);
    }
}

static qs_coset first_indices(const qs_program *program, const qs_op *op) {
    qs_coset firsts = {.dimension = program->n_bits};
    for (unsigned bit = 0; bit < program->n_bits; bit++)
        firsts.basis[bit] = 1U << bit;
    for (uint32_t t = 0; t < op->n_targets; t++)
        qs_coset_restrict(&firsts, program->targets.items[op->first_target + t].z_mask, 0);
    for (uint32_t c = 0; c < op->n_conditions; c++) {
        const qs_condition condition = program->conditions.items[op->first_condition + c];
        qs_coset_restrict(&firsts, condition.mask, condition.value);
    }
    return firsts;
}

/* The task has the same share of the panels as its range is of the tiles of other passes. */
__attribute__((noinline)) static void run_untiled_pass(const qs_cpu_tiles *task) {
    const qs_program *program = task->program;
    const qs_op *op = &program->ops.items[task->tiling->whole_ops.items[task->pass->first]];
    const qs_coset firsts = first_indices(program, op);
    const unsigned lane_bits = (unsigned)qs_min(firsts.dimension, LANE_BITS);
    untiled_op self = {.job = large_dense_of(op, task->workspace),
                       .set = walk_of_set(program->targets.items + op->first_target, op->n_targets),
                       .n_lanes = (size_t)1 << lane_bits,
                       .whole_vectors = lane_bits == LANE_BITS};
    self.job.entries = entries_of(&task->entries, op);
    for (uint32_t l = 0; l < self.n_lanes; l++) {
        self.lane_offsets[l] = qs_combine(firsts.basis, l);
        self.whole_vectors &= self.lane_offsets[l] == l;
    }
    if (self.n_lanes < QS_LANES) /* leftover subnormal numbers in spare lanes would be slow */
        memset(self.job.in, 0, self.job.size * sizeof *self.job.in);
    const unsigned panel_bits = firsts.dimension - lane_bits;
    const unsigned tile_count_bits = program->n_bits - task->tiling->tile_bits;
    const size_t end = task->end << panel_bits >> tile_count_bits;
    for (size_t panel = task->first << panel_bits >> tile_count_bits; panel < end; panel++) {
        self.set.first = firsts.origin ^ qs_combine(firsts.basis + lane_bits, (uint32_t)panel);
        run_panel(task, op, &self);
    }
}

#endif
