/* Part of the SIMD body: prepares a small dense op for a tile, and keeps its slopes.
 *
 * The walk gives indices i at which all the op's local targets are 0. Lane l works on i ^ l, where
 * the lane and the tile's origin may flip some targets. So each lane gets the matrix with its rows
 * and columns XORed by those flips, and a lane that fails a condition gets the identity. */
#ifndef QS_CPU_SIMD_TILE_DENSE_H
#define QS_CPU_SIMD_TILE_DENSE_H

#include "cpu/simd/large_dense.h"
#include "cpu/simd/tile_layout.h"

typedef struct tile_dense {
    small_dense job;
    const qs_op *local;
    uint32_t rows[SMALL_SIZE]; /* the matrix's row for each position, in a lane without flips */
    uint32_t flips[QS_LANES];
} tile_dense;

/* Orders the positions so that those in different vectors come first. A target whose X mask adds no
 * dimension to the numbers of vectors therefore gets one of the last bits of a position. */
static void place_targets(tile_dense *op, const qs_target *targets) {
    small_dense *job = &op->job;
    uint32_t x_masks[QS_SMALL_DENSE_BITS] = {0}, bits[QS_SMALL_DENSE_BITS] = {0};
    qs_span vectors = {.capacity = QS_SMALL_DENSE_BITS};
    for (unsigned t = 0, last = job->bits; t < job->bits; t++) {
        const uint32_t x_mask = targets[t].x_mask;
        const unsigned place =
            qs_span_reduce(&vectors, x_mask >> LANE_BITS) ? vectors.count : --last;
        qs_span_include(&vectors, x_mask >> LANE_BITS);
        x_masks[place] = x_mask;
        bits[place] = 1U << t;
    }
    job->n_vectors = 1U << vectors.count;
    for (uint32_t p = 0; !(p >> job->bits); p++) {
        job->offsets[p] = qs_combine(x_masks, p);
        op->rows[p] = qs_combine(bits, p);
    }
}

static void begin_tile_dense(const tile *self, const qs_gate_group *group, const qs_op *local,
                             const qs_op *whole, tile_dense *op) {
    const qs_target *targets = self->task->tiling->targets.items + local->first_target;
    *op = (tile_dense){.local = local,
                       .job = {.bits = local->n_targets,
                               .lane_bits = LANE_BITS,
                               .orders = group->crosses ? self->orders : NULL,
                               .ket = self->ket,
                               .bra = self->bra}};
    place_targets(op, targets);
    for (unsigned t = 0; t < local->n_targets; t++) {
        const uint32_t whole_z = self->task->program->targets.items[whole->first_target + t].z_mask;
        const real_bits odd = odd_lanes(self, targets[t].z_mask, whole_z, 0);
        for (size_t l = 0; l < QS_LANES; l++)
            op->flips[l] |= (uint32_t)odd[l] & 1U << t;
    }
}

/* The number of the matrix's entry that lane l has as entry e of its own. */
QS_INLINE size_t entry_in_lane(const tile_dense *op, size_t e, size_t l) {
    const unsigned bits = op->job.bits;
    return (op->rows[e >> bits] ^ op->flips[l]) << bits |
           (op->rows[e % (1U << bits)] ^ op->flips[l]);
}

/* Takes the op along its walk from `shift`, in all lanes but the `idle` ones. */
static void walk_tile_dense(const tile *self, tile_dense *op, uint32_t shift, real_bits idle) {
    const bool backward = self->task->pass->kind == QS_BACKWARD;
    const size_t size = (size_t)1 << op->job.bits;
    const scalar *matrix = entries_of(&self->task->entries, op->local);
    qs_amplitude entries[SMALL_ENTRIES], slopes[SMALL_ENTRIES];
    for (size_t e = 0; e < size * size; e++) {
        for (size_t l = 0; l < QS_LANES; l++) {
            entries[e].re[l] = matrix[2 * entry_in_lane(op, e, l)];
            entries[e].im[l] = matrix[2 * entry_in_lane(op, e, l) + 1];
        }
        entries[e] = choose(idle, (qs_amplitude){qs_splat(e % (size + 1) == 0), {0}}, entries[e]);
    }
    small_dense job = op->job;
    job.shift = shift;
    job.entries = entries;
    job.slopes = backward && op->local->trained ? slopes : NULL;
    run_small_dense(&job, backward);
    if (!job.slopes)
        return;
    double *totals = qs_cpu_slopes_of(self->task, op->local);
    for (size_t e = 0; e < size * size; e++) {
        if (e % size >= job.n_vectors) /* other lanes have summed those columns */
            continue;
        const qs_amplitude active = choose(idle, (qs_amplitude){0}, slopes[e]);
        for (size_t l = 0; l < QS_LANES; l++) {
            totals[2 * entry_in_lane(op, e, l)] += active.re[l];
            totals[2 * entry_in_lane(op, e, l) + 1] += active.im[l];
        }
    }
}

#endif
