/* Part of the SIMD body for mixed programs: runs the loops of a pass (schedule.h) on one tile. */
#ifndef QS_CPU_MIXED_SIMD_LOOPS_H
#define QS_CPU_MIXED_SIMD_LOOPS_H

#include "cpu/mixed/simd/axial.h"

/* A thread checks whether the call has been cancelled once in this many loops. */
enum { LOOPS_AT_ONCE = 256 };

QS_INLINE wire_values scaled(wire_values values, wire_values factors) {
    EACH_UNROLLED (d, QS_DIGITS)
        values.at[d] *= factors.at[d];
    return values;
}

__attribute__((noinline)) static void
apply_factors(const op_tables *tables, const qs_mixed_loop *loop, bool inverse, real *tile) {
    for (unsigned e = 0; e < QS_DIGITS; e++) {
        const wire_values factors = factors_of(tables, loop, loop->fused.op, e, inverse);
        EACH_SET (sets, tables, loop, e)
            put_set(tile, &sets, scaled(get_set(tile, &sets), factors));
    }
}

/* Takes the bra back through a trained permutation, and adds to its slopes. The ket is the one
 * before the op. */
__attribute__((noinline)) static void
train_factors(const op_tables *tables, const qs_mixed_loop *loop, real *ket, real *bra) {
    real *slopes = slopes_of(tables, loop->fused.op);
    for (unsigned e = 0; e < QS_DIGITS; e++) {
        const wire_values factors = factors_of(tables, loop, loop->fused.op, e, false);
        wire_values sums = {0};
        EACH_SET (sets, tables, loop, e) {
            const wire_values before = get_set(ket, &sets), after = get_set(bra, &sets);
            EACH_UNROLLED (d, QS_DIGITS)
                sums.at[d] += after.at[d] * before.at[d];
            put_set(bra, &sets, scaled(after, factors));
        }
        EACH_UNROLLED (d, QS_DIGITS)
            slopes[loop->factor_at[e][d]] += sums.at[d];
    }
}

/* A two-wire op multiplies this many sets of 16 vectors at once, so that they share the work of
 * finding each entry that is not zero. */
enum { SETS_AT_ONCE = 4 };

__attribute__((noinline)) static void apply_two_wire(const op_tables *tables,
                                                     const qs_mixed_loop *loop,
                                                     qs_direction direction, real *tile) {
    enum { SIZE = QS_DIGITS * QS_DIGITS };
    const qs_mixed_op *op = loop->fused.op;
    const scalar *entries = tables->of_all_rows[QS_CONSTANT_TABLE] +
                            (direction == QS_INVERSE ? op->inverse : op->entries);
    const size_t row_step = direction == QS_TRANSPOSE ? 1 : SIZE, column_step = SIZE / row_step;
    const qs_walk *walk = &loop->walk;
    uint32_t moves[SIZE];
    for (unsigned k = 0; k < SIZE; k++)
        moves[k] = loop->moves[0][k % QS_DIGITS] ^ loop->moves[1][k / QS_DIGITS];
    /* A walk with fewer sets repeats its last one, which then gets the same values twice. */
    for (uint32_t next = 0, visit = 0; visit < walk->count;) {
        uint32_t origins[SETS_AT_ONCE];
        real before[SIZE][SETS_AT_ONCE];
        EACH_UNROLLED (s, SETS_AT_ONCE) {
            origins[s] = next;
            if (++visit < walk->count)
                next ^= walk->steps[qs_lowest_bit(visit)];
        }
        for (unsigned c = 0; c < SIZE; c++)
            EACH_UNROLLED (s, SETS_AT_ONCE)
                before[c][s] = *vector_in(tile, origins[s] ^ moves[c]);
        for (unsigned r = 0; r < SIZE; r++) {
            real sums[SETS_AT_ONCE] = {0};
            for (uint32_t left = loop->nonzeros[direction][r]; left; left &= left - 1) {
                const unsigned c = qs_lowest_bit(left);
                EACH_UNROLLED (s, SETS_AT_ONCE)
                    sums[s] += entries[r * row_step + c * column_step] * before[c][s];
            }
            EACH_UNROLLED (s, SETS_AT_ONCE)
                *vector_in(tile, origins[s] ^ moves[r]) = sums[s];
        }
    }
}

/* Swaps a bit of the lane's number with the bit that tells two vectors apart. */
QS_INLINE void swap_bit(real *zero, real *one, unsigned lane_bit) {
    const scalar_bits bit = (scalar_bits)1 << lane_bit;
    const real_bits from = (lane_numbers() & ~bit) | (lane_numbers() & bit)
                                                         << (LANE_BITS - lane_bit);
    const real first = *zero, second = *one;
    *zero = shuffle_two(first, second, from);
    *one = shuffle_two(first, second, from | bit);
}

/* `lane_bit`, the lowest of the parked wire, is a constant once this is inlined. */
QS_INLINE void swap_lanes_from(const op_tables *tables, const qs_mixed_loop *loop,
                               unsigned lane_bit, real *tile) {
    EACH_SET (sets, tables, loop, 0) {
        if (lane_bit + 1 == LANE_BITS) {
            swap_bit(vector_in(tile, sets.bytes[0]), vector_in(tile, sets.bytes[1]), lane_bit);
            continue;
        }
        wire_values values = get_set(tile, &sets);
        swap_bit(&values.at[0], &values.at[1], lane_bit);
        swap_bit(&values.at[2], &values.at[3], lane_bit);
        swap_bit(&values.at[0], &values.at[2], lane_bit + 1);
        swap_bit(&values.at[1], &values.at[3], lane_bit + 1);
        put_set(tile, &sets, values);
    }
}

/* A lane swap is its own inverse and its own transpose. */
__attribute__((noinline)) static void swap_lanes(const op_tables *tables, const qs_mixed_loop *loop,
                                                 real *tile) {
    if (LANE_BITS > 2 && loop->parked)
        swap_lanes_from(tables, loop, 2, tile);
    else
        swap_lanes_from(tables, loop, 0, tile);
}

static void apply_loop(const op_tables *tables, const qs_mixed_loop *loop, qs_direction direction,
                       real *tile) {
    switch (loop->kind) {
    case QS_LOOP_ONE_WIRE:
        if (loop->is_axial && direction == QS_AHEAD)
            apply_axial(tables, loop, tile, NULL);
        else
            apply_one_wire(tables, loop, direction, tile);
        break;
    case QS_LOOP_FACTORS:
        apply_factors(tables, loop, direction == QS_INVERSE, tile);
        break;
    case QS_LOOP_TWO_WIRE:
        apply_two_wire(tables, loop, direction, tile);
        break;
    case QS_LOOP_LANE_SWAP:
        swap_lanes(tables, loop, tile);
        break;
    }
}

static bool goes_on_at(const workspace *space, size_t loop) {
    return loop % LOOPS_AT_ONCE != LOOPS_AT_ONCE - 1 || qs_slice_goes_on(space->task->chunk);
}

static bool is_stashing(const workspace *space, size_t loop) {
    return space->task->stash && loop < space->task->plan->n_stashing;
}

static real *stash_of(const workspace *space, const qs_mixed_loop *loop) {
    return (real *)space->task->stash + loop->stash;
}

static bool is_trained(const qs_mixed_loop *loop) {
    return loop->kind != QS_LOOP_LANE_SWAP && loop->fused.op->trained;
}

static void run_loops_forward(const workspace *space, const op_tables *tables, qs_mixed_range loops,
                              real *ket) {
    for (size_t l = loops.first; l < loops.first + loops.count && goes_on_at(space, l); l++) {
        const qs_mixed_loop *loop = &space->schedule->loops.items[l];
        if (is_stashing(space, l) && is_trained(loop))
            apply_axial(tables, loop, ket, stash_of(space, loop));
        else
            apply_loop(tables, loop, QS_AHEAD, ket);
    }
}

static void take_back(const op_tables *tables, const qs_mixed_loop *loop, qs_ket_use use, real *ket,
                      real *bra) {
    const bool trains = use != QS_KET_UNUSED && is_trained(loop);
    if (trains && loop->kind == QS_LOOP_ONE_WIRE) {
        if (loop->is_axial && use == QS_KET_UNDONE)
            train_axial(tables, loop, true, ket, bra);
        else
            train_one_wire(tables, loop, use == QS_KET_UNDONE, ket, bra);
        return;
    }
    if (use == QS_KET_UNDONE || (use == QS_KET_BEFORE && loop->kind == QS_LOOP_LANE_SWAP))
        apply_loop(tables, loop, QS_INVERSE, ket);
    if (trains)
        train_factors(tables, loop, ket, bra);
    else
        apply_loop(tables, loop, QS_TRANSPOSE, bra);
}

static void run_loops_backward(const workspace *space, const op_tables *tables,
                               qs_mixed_range loops, qs_ket_use use, real *ket, real *bra) {
    /* The ket before a segment's only op must first take the lane swaps that precede the op. */
    if (use == QS_KET_BEFORE)
        run_loops_forward(space, tables, (qs_mixed_range){loops.first, loops.count - 1}, ket);
    for (size_t l = loops.first + loops.count; l-- > loops.first && goes_on_at(space, l);) {
        const qs_mixed_loop *loop = &space->schedule->loops.items[l];
        if (!is_stashing(space, l))
            take_back(tables, loop, use, ket, bra);
        else if (use != QS_KET_UNUSED && is_trained(loop))
            train_axial(tables, loop, false, stash_of(space, loop), bra);
        else
            apply_loop(tables, loop, QS_TRANSPOSE, bra);
    }
}

#endif
