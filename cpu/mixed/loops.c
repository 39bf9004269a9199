#include "cpu/mixed/loops.h"

#include <limits.h>

uint32_t qs_parked_set(qs_state_shape shape, const qs_mixed_tile *tile) {
    uint32_t wires = 0;
    for (unsigned p = 0; p < qs_parked_wires(shape); p++)
        wires |= 1U << tile->parked[p];
    return wires;
}

static uint32_t bits_of_wire(unsigned wire) {
    return 3U << 2 * wire;
}

/* The walk, in bytes, over the tile's vectors whose indices have none of these bits. */
static qs_walk walk_without(qs_state_shape shape, const qs_mixed_tile *tile, uint32_t bits) {
    qs_span span = {.capacity = QS_GF2_DIMENSIONS};
    for (unsigned b = 0; b < 2 * shape.n_wires; b++)
        if (tile->wires >> b / 2 & 1 && !(bits >> b & 1) && tile->map.bits[b] >> shape.lane_bits)
            qs_span_include(&span, tile->map.bits[b]);
    qs_coset vectors = {.dimension = span.count};
    for (unsigned b = 0; b < span.count; b++)
        vectors.basis[b] = span.basis[b] * shape.cell_bytes;
    return qs_walk_of(&vectors);
}

static void set_moves(qs_state_shape shape, const qs_mixed_tile *tile, unsigned wire,
                      uint32_t moves[QS_DIGITS]) {
    for (unsigned d = 0; d < QS_DIGITS; d++)
        moves[d] = qs_combine(tile->map.bits, d << 2 * wire) * shape.cell_bytes;
}

/* Coefficient k after the op is the one that was number QS_PERMUTED(k), and stays in its cell. */
static void permute_map(qs_address_map *map, const qs_mixed_op *op) {
    uint32_t *masks[4], before[4];
    for (unsigned b = 0; b < 4; b++) {
        masks[b] = &map->bits[2 * op->wires[b / 2] + b % 2];
        before[b] = *masks[b];
    }
    for (unsigned b = 0; b < 4; b++)
        *masks[b] = qs_combine(before, QS_PERMUTED(op->permutation, 1U << b));
}

static void find_nonzeros(const qs_mixed_program *mixed, qs_mixed_loop *loop) {
    const qs_mixed_op *op = loop->fused.op;
    const double *constants = mixed->constants.items;
    for (unsigned e = 0; e < QS_TWO_WIRE_ENTRIES; e++) {
        const unsigned row = e / 16, column = e % 16;
        if (constants[op->entries + e] != 0) {
            loop->nonzeros[QS_AHEAD][row] |= (uint16_t)(1U << column);
            loop->nonzeros[QS_TRANSPOSE][column] |= (uint16_t)(1U << row);
        }
        if (op->undone && constants[op->inverse + e] != 0)
            loop->nonzeros[QS_INVERSE][row] |= (uint16_t)(1U << column);
    }
}

/* The loop's digits are those that its one-wire op sees. So where that op comes first, they are
 * the digits before the permutation, whose entries go by the digits after it. */
static void find_factors(qs_mixed_loop *loop, const qs_mixed_op *permutation, bool permutes_first) {
    const bool swapped = permutation->wires[0] != loop->fused.op->wires[0];
    for (unsigned k = 0; k < QS_PERMUTATION_ENTRIES; k++) {
        const unsigned seen = permutes_first ? k : QS_PERMUTED(permutation->permutation, k);
        const unsigned digits[2] = {seen % QS_DIGITS, seen / QS_DIGITS};
        loop->factor_at[digits[!swapped]][digits[swapped]] = (uint8_t)k;
    }
}

static qs_mixed_loop loop_of(const qs_mixed_program *mixed, qs_state_shape shape, qs_fused_op fused,
                             qs_mixed_tile *tile) {
    qs_mixed_loop loop = {.kind = QS_LOOP_ONE_WIRE, .fused = fused, .nonzeros = {{0}}};
    if (fused.op->kind == QS_MIXED_PERMUTATION) {
        loop.kind = QS_LOOP_FACTORS;
        fused = (qs_fused_op){fused.op, fused.op, .permutes_first = true};
    } else if (fused.op->kind == QS_MIXED_TWO_WIRE) {
        loop.kind = QS_LOOP_TWO_WIRE;
        find_nonzeros(mixed, &loop);
    }
    if (fused.permutation)
        find_factors(&loop, fused.permutation, fused.permutes_first);
    if (fused.permutation && fused.permutes_first)
        permute_map(&tile->map, fused.permutation);

    const unsigned first = fused.op->wires[0];
    const uint32_t other = qs_fused_wires(fused) & ~(1U << first);
    const unsigned second = other ? qs_lowest_bit(other) : first;
    set_moves(shape, tile, first, loop.moves[0]);
    if (other)
        set_moves(shape, tile, second, loop.moves[1]);
    loop.walk = walk_without(shape, tile, bits_of_wire(first) | bits_of_wire(second));

    if (fused.permutation && !fused.permutes_first)
        permute_map(&tile->map, fused.permutation);
    return loop;
}

/* Parks `wire` in the place of parked wire number `parked`. */
static qs_mixed_loop lane_swap(qs_state_shape shape, unsigned parked, unsigned wire,
                               qs_mixed_tile *tile) {
    const unsigned n_bits = (unsigned)qs_min(2, shape.lane_bits - 2 * parked);
    qs_mixed_loop loop = {.kind = QS_LOOP_LANE_SWAP,
                          .walk = walk_without(shape, tile, ((1U << n_bits) - 1) << 2 * wire),
                          .parked = parked};
    set_moves(shape, tile, wire, loop.moves[0]);
    for (unsigned b = 0; b < n_bits; b++) {
        uint32_t *leaving = &tile->map.bits[2 * tile->parked[parked] + b];
        const uint32_t lane_bit = *leaving;
        *leaving = tile->map.bits[2 * wire + b];
        tile->map.bits[2 * wire + b] = lane_bit;
    }
    tile->parked[parked] = wire;
    return loop;
}

/* Takes or counts the fused ops that can act while the `parked` wires stay parked. */
static size_t take_unparked(qs_fused_op *fused, size_t count, uint32_t parked, bool moves) {
    qs_wire_budget budget = {.forbidden = parked, .most = UINT_MAX, .most_unknown = UINT_MAX};
    return qs_take_fused_ops(fused, count, &budget, moves);
}

/* The first fused op needs a parked wire. In its place, this parks the wire that lets the most ops
 * act before the next swap. */
static qs_mixed_loop best_lane_swap(qs_state_shape shape, qs_fused_op *fused, size_t count,
                                    qs_mixed_tile *tile) {
    const uint32_t needed = qs_fused_wires(*fused), parked = qs_parked_set(shape, tile);
    unsigned best = 0;
    size_t most = 0;
    for (uint32_t wires = tile->wires & ~needed & ~parked; wires; wires &= wires - 1) {
        const size_t taken =
            take_unparked(fused, count, (parked & ~needed) | (wires & -wires), false);
        if (taken > most) {
            best = qs_lowest_bit(wires);
            most = taken;
        }
    }
    return lane_swap(shape, needed >> tile->parked[0] & 1 ? 0 : 1, best, tile);
}

qs_status qs_add_mixed_loops(const qs_mixed_program *mixed, qs_fused_op *fused, size_t count,
                             qs_mixed_tile *tile, qs_mixed_schedule *schedule, qs_error *err) {
    const qs_state_shape shape = schedule->shape;
    for (;;) {
        const size_t taken = take_unparked(fused, count, qs_parked_set(shape, tile), true);
        for (size_t i = 0; i < taken; i++)
            QS_TRY(qs_array_push(&schedule->loops, err, loop_of(mixed, shape, fused[i], tile)));
        fused += taken;
        count -= taken;
        if (!count)
            return QS_OK;
        QS_TRY(qs_array_push(&schedule->loops, err, best_lane_swap(shape, fused, count, tile)));
    }
}
