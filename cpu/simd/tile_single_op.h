/* Part of the SIMD body: the loops of one op on a tile or on its phase table. They know nothing of
 * conditions. The walk leaves out the vectors in which all lanes fail, and the quaternion is the
 * identity in the other lanes that fail. */
#ifndef QS_CPU_SIMD_TILE_SINGLE_OP_H
#define QS_CPU_SIMD_TILE_SINGLE_OP_H

#include "cpu/simd/amplitudes.h"

/* Whether an op changes the ket, whether it changes the bra, and whether it takes overlaps. */
typedef struct effects {
    bool ket, bra, overlaps;
} effects;

typedef struct tile_op {
    const qs_op *local;
    stored_amplitude *ket, *bra;
    const real_bits *orders;
    const qs_walk *walk;
    uint32_t shift; /* this is XORed into each index of the walk */
    qs_quaternion u;
} tile_op;

/* Which variant of the loops runs. The fields are constants once the functions are inlined. */
typedef struct pair_form {
    unsigned axis;
    bool crosses; /* the X mask has lane bits */
    bool within;  /* it has no others, so each lane computes only its own amplitude */
} pair_form;

/* Returns the new amplitude of |0>, from the old ones of |0> and |1>. A rotation about X or Y alone
 * takes half the arithmetic. */
QS_INLINE qs_amplitude mix(qs_amplitude p, qs_amplitude q, qs_quaternion u, unsigned axis) {
    qs_amplitude sum = {u.w * p.re, u.w * p.im};
    if (axis != QS_AXIS_Y)
        sum = (qs_amplitude){sum.re + u.x * q.im, sum.im - u.x * q.re};
    if (axis != QS_AXIS_X)
        sum = (qs_amplitude){sum.re - u.y * q.re, sum.im - u.y * q.im};
    if (axis == QS_ANY_AXIS)
        sum = (qs_amplitude){sum.re + u.z * p.im, sum.im - u.z * p.re};
    return sum;
}

/* Adds the terms of the overlaps that contain `bra`, the bra's amplitude beside the ket's `own`.
 * `sign` is 1 if those are of |0>, and -1 if they are of |1>. */
QS_INLINE void add_half_overlaps(qs_overlaps *partial, qs_amplitude bra, qs_amplitude own,
                                 qs_amplitude other, scalar sign, unsigned axis) {
    if (axis != QS_AXIS_Y)
        partial->x += bra.re * other.im - bra.im * other.re;
    if (axis != QS_AXIS_X)
        partial->y -= sign * (bra.re * other.re + bra.im * other.im);
    if (axis == QS_ANY_AXIS)
        partial->z += sign * (bra.re * own.im - bra.im * own.re);
}

/* Stores the pair (p, q), rotated by `u`, at the indices i and j. */
QS_INLINE void store_rotated(const real_bits *orders, stored_amplitude *state, uint32_t i,
                             uint32_t j, qs_amplitude p, qs_amplitude q, qs_quaternion u,
                             pair_form form) {
    const qs_quaternion mirrored = {u.w, u.x, -u.y, -u.z};
    put(&state[i >> LANE_BITS], reorder_lanes(orders, mix(p, q, u, form.axis), i, form.crosses));
    if (!form.within)
        put(&state[j >> LANE_BITS],
            reorder_lanes(orders, mix(q, p, mirrored, form.axis), j, form.crosses));
}

QS_INLINE qs_overlaps walk_pairs_as(const tile_op *op, effects does, pair_form form) {
    stored_amplitude *ket = op->ket, *bra = op->bra;
    const real_bits *orders = op->orders;
    const qs_quaternion u = known(op->u);
    const uint32_t shift = op->shift, x_mask = op->local->x_mask;
    qs_overlaps total = {0}, partial = {0};
    EACH_INDEX (op->walk) {
        const uint32_t at = i ^ shift, j = at ^ x_mask;
        const qs_amplitude p = reorder_lanes(orders, get(&ket[at >> LANE_BITS]), at, form.crosses);
        const qs_amplitude q = reorder_lanes(orders, get(&ket[j >> LANE_BITS]), j, form.crosses);
        if (does.bra || does.overlaps) {
            const qs_amplitude r =
                reorder_lanes(orders, get(&bra[at >> LANE_BITS]), at, form.crosses);
            const qs_amplitude s =
                reorder_lanes(orders, get(&bra[j >> LANE_BITS]), j, form.crosses);
            if (does.overlaps) {
                add_half_overlaps(&partial, r, p, q, 1, form.axis);
                if (!form.within)
                    add_half_overlaps(&partial, s, q, p, -1, form.axis);
                carry_at(visit, &total, &partial);
            }
            if (does.bra)
                store_rotated(orders, bra, at, j, r, s, u, form);
        }
        if (does.ket)
            store_rotated(orders, ket, at, j, p, q, u, form);
    }
    add_overlaps(&total, partial);
    return total;
}

QS_INLINE qs_overlaps walk_pairs_about(const tile_op *op, effects does, unsigned axis) {
    const uint32_t x_mask = op->local->x_mask;
    if (x_mask < QS_LANES)
        return walk_pairs_as(op, does, (pair_form){axis, true, true});
    if (x_mask % QS_LANES)
        return walk_pairs_as(op, does, (pair_form){axis, true, false});
    return walk_pairs_as(op, does, (pair_form){axis, false, false});
}

static qs_overlaps walk_pairs(const tile_op *op, effects does) {
    if (known_axis(op->local->axis) == QS_AXIS_X)
        return walk_pairs_about(op, does, QS_AXIS_X);
    if (known_axis(op->local->axis) == QS_AXIS_Y)
        return walk_pairs_about(op, does, QS_AXIS_Y);
    return walk_pairs_about(op, does, QS_ANY_AXIS);
}

static qs_overlaps walk_phases(const tile_op *op, effects does) {
    stored_amplitude *ket = op->ket, *bra = op->bra;
    const qs_quaternion u = known(op->u);
    const uint32_t shift = op->shift;
    qs_overlaps total = {0}, partial = {0};
    EACH_INDEX (op->walk) {
        const uint32_t v = (i ^ shift) >> LANE_BITS;
        if (does.overlaps && !REAL_STATE) {
            qs_add_phase_overlaps(&partial, get(&ket[v]), get(&bra[v]));
            carry_at(visit, &total, &partial);
        }
        if (does.ket)
            put(&ket[v], qs_stay(get(&ket[v]), u));
        if (does.bra)
            put(&bra[v], qs_stay(get(&bra[v]), u));
    }
    add_overlaps(&total, partial);
    return total;
}

/* Returns the overlaps of all lanes, of which the caller keeps those that meet the conditions. */
QS_INLINE qs_overlaps walk_op(const tile_op *op, effects does) {
    switch (op->local->kind) {
    case QS_OP_PHASE:
        return walk_phases(op, does);
    case QS_OP_ROTATION:
        return walk_pairs(op, does);
    case QS_OP_DENSE: /* it has a kind of gate group of its own */
        break;
    }
    __builtin_unreachable();
}

#endif
