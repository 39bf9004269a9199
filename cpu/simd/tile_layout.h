/* Part of the SIMD body: how a wide circuit's state and one tile of it lie in memory, and how a
 * tile is loaded, stored or first built.
 *
 * A vector holds the amplitudes of one row whose indices differ only in the lowest LANE_BITS bits:
 * index i is in lane i % QS_LANES of state[i >> LANE_BITS]. So every mask has a part that acts on
 * lanes and a part that acts on the numbers of vectors.
 *
 * A tile is a coset of indices (see compile/tile.h). A thread copies it to its workspace, where it
 * is contiguous and stays in the cache. Lane l of the tile's vector v has the local index v *
 * QS_LANES + l, and holds the state's amplitude at
 *
 *     origin ^ qs_combine(pass->basis + LANE_BITS, v) ^ l
 *
 * The basis vectors may have lane bits, so lanes are permuted as they are copied. The tiling
 * chooses those bits so that few of the pass's ops then have to permute lanes.
 *
 * A mask of the program, its "whole" form, has a "local" form in each pass. The two are related by
 *
 *     dot(whole, index) = dot(local, local index) ^ dot(whole, origin)
 *
 * so the tiles of a pass differ only in signs, and in which value each condition asks for. */
#ifndef QS_CPU_SIMD_TILE_LAYOUT_H
#define QS_CPU_SIMD_TILE_LAYOUT_H

#include "cpu/simd/body.h"
#include "cpu/simd/phase_table.h"

/* One tile, in a thread's workspace. */
typedef struct tile {
    const qs_cpu_tiles *task;
    stored_amplitude *ket, *bra;
    phase_table table;
    uint32_t size;              /* in vectors */
    uint32_t origin;            /* the index in the state of local index 0 */
    qs_walk in_state;           /* gives index ^ origin for lane 0 of each vector */
    real_bits odd[QS_LANES];    /* odd[m] selects the lanes l where dot(m, l) is 1 */
    real_bits orders[QS_LANES]; /* orders[m] has l ^ m in lane l */
} tile;

/* Selects the lanes l where dot(local, l) ^ dot(whole, origin) ^ flip is 1. Without `flip`, that is
 * the mask's parity in the tile's first vector. */
QS_INLINE real_bits odd_lanes(const tile *self, uint32_t local, uint32_t whole, unsigned flip) {
    return self->odd[local % QS_LANES] ^ -(scalar_bits)(qs_dot(whole, self->origin) ^ flip);
}

QS_INLINE real signs_of(real_bits odd) {
    return blend(odd, qs_splat(-1), qs_splat(1));
}

QS_INLINE qs_amplitude choose(real_bits mask, qs_amplitude yes, qs_amplitude no) {
    return (qs_amplitude){blend(mask, yes.re, no.re), blend(mask, yes.im, no.im)};
}

/* A tile's vectors are scattered over the state, so each is prefetched well before it is copied.
 * Those of a real state are smaller, and are copied sooner. */
static void load_tile(const tile *self, stored_amplitude *to, const stored_amplitude *state) {
    const uint32_t lead = (uint32_t)qs_min(self->size, REAL_STATE ? 64 : 16);
    uint32_t at = self->origin, ahead = at;
    for (uint32_t i = 1; i <= self->size + lead; i++) {
        if (i <= self->size) {
            for (unsigned part = 0; part < QS_PARTS; part++)
                __builtin_prefetch((const real *)&state[ahead >> LANE_BITS] + part, 0, 2);
            ahead ^= self->in_state.steps[qs_lowest_bit(i)];
        }
        if (i > lead) {
            put(&to[i - lead - 1],
                permute(get(&state[at >> LANE_BITS]), self->orders[at % QS_LANES]));
            at ^= self->in_state.steps[qs_lowest_bit(i - lead)];
        }
    }
}

static void store_tile(const tile *self, const stored_amplitude *from, stored_amplitude *state) {
    uint32_t at = self->origin;
    for (uint32_t i = 0; i < self->size; at ^= self->in_state.steps[qs_lowest_bit(++i)])
        put(&state[at >> LANE_BITS], permute(get(&from[i]), self->orders[at % QS_LANES]));
}

QS_INLINE qs_quaternion tile_quaternion(const tile *self, const qs_op *op) {
    return splat_quaternion(self->task->quaternions[op->per_row], op->quaternion);
}

/* Builds this tile of the state that the product ops make. It serves the first pass, whose basis is
 * the lowest bits. The factors of the lane bits and of the origin's bits give the first vector, and
 * each other bit doubles the vectors. */
static void start_tile(const tile *self) {
    const qs_program *program = self->task->program;
    const unsigned tile_bits = self->task->tiling->tile_bits;
    qs_quaternion quaternions[QS_MAX_WIRES];
    for (unsigned bit = 0; bit < program->n_bits; bit++)
        quaternions[bit] = (qs_quaternion){.w = qs_splat(1)};
    for (size_t i = 0; i < program->n_product_ops; i++)
        quaternions[qs_lowest_bit(program->ops.items[i].x_mask)] =
            tile_quaternion(self, &program->ops.items[i]);

    qs_amplitude first = {qs_splat(1), qs_splat(0)};
    for (unsigned bit = 0; bit < program->n_bits; bit++)
        if (bit < LANE_BITS || bit >= tile_bits)
            first = choose(odd_lanes(self, 1U << bit, 1U << bit, 0),
                           qs_rise(first, quaternions[bit]), qs_stay(first, quaternions[bit]));
    put(self->ket, first);
    for (unsigned bit = LANE_BITS; bit < tile_bits; bit++)
        extend_start(self->ket, bit - LANE_BITS, &quaternions[bit]);
}

#endif
