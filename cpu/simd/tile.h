/* Part of the SIMD body: a tile of a wide circuit's state. A vector holds the amplitudes that
 * differ in the lowest bits of their index, so a mask has a part for the lanes and a part for the
 * vectors. */
#ifndef QS_CPU_SIMD_TILE_H
#define QS_CPU_SIMD_TILE_H

#include "cpu/simd/body.h"
#include "cpu/simd/table.h"

/* One tile, in a thread's workspace. */
typedef struct tile {
    const qs_cpu_tiles *task;
    qs_amplitude *ket, *bra;
    phase_table table;
    uint32_t size, origin;      /* in vectors; and as an index */
    qs_walk in_state;           /* over its vectors in the state, but for the origin */
    real_bits odd[QS_LANES];    /* for each mask, the lanes where its parity is 1 */
    real_bits orders[QS_LANES]; /* and the lanes' numbers XORed with it */
} tile;

/* The lanes where a mask has parity 1, in vectors where its part for them has parity 0. */
QS_INLINE real_bits odd_lanes(const tile *self, uint32_t local, uint32_t whole, unsigned flip) {
    return self->odd[local % QS_LANES] ^ -(scalar_bits)(qs_dot(whole, self->origin) ^ flip);
}

QS_INLINE real signs_of(real_bits odd) {
    return blend(odd, qs_splat(-1), qs_splat(1));
}

QS_INLINE qs_amplitude choose(real_bits mask, qs_amplitude yes, qs_amplitude no) {
    return (qs_amplitude){blend(mask, yes.re, no.re), blend(mask, yes.im, no.im)};
}

/* The tile's vectors are scattered, so each is asked for well before it is needed. */
static void load_tile(const tile *self, qs_amplitude *to, const qs_amplitude *state) {
    enum { VECTORS_AHEAD = 16 };
    uint32_t at = self->origin, ahead = at;
    for (uint32_t i = 1; i <= self->size + VECTORS_AHEAD; i++) {
        if (i <= self->size) {
            __builtin_prefetch(&state[ahead >> LANE_BITS].re, 0, 2);
            __builtin_prefetch(&state[ahead >> LANE_BITS].im, 0, 2);
            ahead ^= self->in_state.steps[qs_lowest_bit(i)];
        }
        if (i > VECTORS_AHEAD) {
            to[i - VECTORS_AHEAD - 1] =
                permute(state[at >> LANE_BITS], self->orders[at % QS_LANES]);
            at ^= self->in_state.steps[qs_lowest_bit(i - VECTORS_AHEAD)];
        }
    }
}

static void store_tile(const tile *self, const qs_amplitude *from, qs_amplitude *state) {
    uint32_t at = self->origin;
    for (uint32_t i = 0; i < self->size; at ^= self->in_state.steps[qs_lowest_bit(++i)])
        state[at >> LANE_BITS] = permute(from[i], self->orders[at % QS_LANES]);
}

QS_INLINE qs_quaternion tile_gate(const tile *self, const qs_op *op) {
    return splat_gate(self->task->gates[op->per_row], op->gate);
}

static void start_tile(const tile *self) {
    const qs_program *program = self->task->program;
    const unsigned tile_bits = self->task->tiling->tile_bits;
    qs_quaternion gates[QS_MAX_WIRES];
    for (unsigned bit = 0; bit < program->n_bits; bit++)
        gates[bit] = (qs_quaternion){.w = qs_splat(1)};
    for (size_t i = 0; i < program->n_product_ops; i++)
        gates[qs_lowest_bit(program->ops.items[i].x_mask)] =
            tile_gate(self, &program->ops.items[i]);

    qs_amplitude first = {qs_splat(1), qs_splat(0)};
    for (unsigned bit = 0; bit < program->n_bits; bit++)
        if (bit < LANE_BITS || bit >= tile_bits)
            first = choose(odd_lanes(self, 1U << bit, 1U << bit, 0), qs_rise(first, gates[bit]),
                           qs_stay(first, gates[bit]));
    self->ket[0] = first;
    for (unsigned bit = LANE_BITS; bit < tile_bits; bit++)
        extend_start(self->ket, bit - LANE_BITS, &gates[bit]);
}

#endif
