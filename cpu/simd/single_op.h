/* Part of the SIMD body: one op on a narrow circuit's state or phase table, forward and backward.
 * Each lane holds another row, so an op combines whole vectors and needs no shuffle. The op's walk
 * visits only the indices that meet its conditions and, of each pair, only the index of |0>. */
#ifndef QS_CPU_SIMD_SINGLE_OP_H
#define QS_CPU_SIMD_SINGLE_OP_H

#include "cpu/simd/amplitudes.h"

/* Stores the pair (p, q), rotated by `u`, at the indices i and j. A rotation about Y is a real
 * matrix, which takes half the arithmetic. Every caller passes a constant as `about_y`. */
QS_INLINE void rotate(stored_amplitude *state, uint32_t i, uint32_t j, qs_amplitude p,
                      qs_amplitude q, qs_quaternion u, bool about_y) {
    if (about_y) {
        qs_turn(&p.re, &q.re, u.w, u.y);
        qs_turn(&p.im, &q.im, u.w, u.y);
    } else {
        qs_rotate(&p, &q, u);
    }
    put(&state[i], p);
    put(&state[j], q);
}

/* Rotations come after the switch here and in step_back_as, because GCC then takes them for the
 * usual case and gives their loops the first choice of registers. */
QS_INLINE void apply(stored_amplitude *ket, const qs_op *op, const qs_walk *walk, qs_quaternion u) {
    const uint32_t x_mask = op->x_mask;
    switch (op->kind) {
    case QS_OP_PHASE:
        EACH_INDEX (walk) {
            put(&ket[i], qs_stay(get(&ket[i]), u));
        }
        return;
    case QS_OP_ROTATION:
        break;
    case QS_OP_DENSE: /* it has a kind of gate group of its own */
        __builtin_unreachable();
    }
    if (known_axis(op->axis) == QS_AXIS_Y) {
        EACH_INDEX (walk) {
            rotate(ket, i, i ^ x_mask, get(&ket[i]), get(&ket[i ^ x_mask]), u, true);
        }
    } else {
        EACH_INDEX (walk) {
            rotate(ket, i, i ^ x_mask, get(&ket[i]), get(&ket[i ^ x_mask]), u, false);
        }
    }
}

/* The next two are the loops of step_back. Their flags are constants wherever they are inlined, so
 * each combination compiles to a loop without branches on them. */
QS_INLINE qs_overlaps step_phase_back(stored_amplitude *ket, stored_amplitude *bra,
                                      const qs_walk *walk, qs_quaternion u, bool trained,
                                      bool undo) {
    const qs_quaternion inverse = qs_inverse(u);
    qs_overlaps total = {0}, partial = {0};
    EACH_INDEX (walk) {
        const qs_amplitude p = get(&ket[i]), r = get(&bra[i]);
        if (trained) {
            qs_add_phase_overlaps(&partial, p, r);
            carry_at(visit, &total, &partial);
        }
        if (undo) {
            put(&ket[i], qs_stay(p, inverse));
            put(&bra[i], qs_stay(r, inverse));
        }
    }
    add_overlaps(&total, partial);
    return total;
}

QS_INLINE qs_overlaps step_rotation_back(stored_amplitude *ket, stored_amplitude *bra,
                                         uint32_t x_mask, const qs_walk *walk, qs_quaternion u,
                                         bool about_y, bool trained, bool undo) {
    const qs_quaternion inverse = qs_inverse(u);
    qs_overlaps total = {0}, partial = {0};
    EACH_INDEX (walk) {
        const uint32_t j = i ^ x_mask;
        const qs_amplitude p = get(&ket[i]), q = get(&ket[j]), r = get(&bra[i]), s = get(&bra[j]);
        if (trained) {
            qs_add_pair_overlaps(&partial, p, q, r, s);
            carry_at(visit, &total, &partial);
        }
        if (undo) {
            rotate(ket, i, j, p, q, inverse, about_y);
            rotate(bra, i, j, r, s, inverse, about_y);
        }
    }
    add_overlaps(&total, partial);
    return about_y ? (qs_overlaps){.y = total.y} : total;
}

QS_INLINE qs_overlaps step_back_as(stored_amplitude *ket, stored_amplitude *bra, const qs_op *op,
                                   const qs_walk *walk, qs_quaternion u, bool trained, bool undo) {
    switch (op->kind) {
    case QS_OP_PHASE:
        return step_phase_back(ket, bra, walk, u, trained, undo);
    case QS_OP_ROTATION:
        break;
    case QS_OP_DENSE:
        __builtin_unreachable();
    }
    return known_axis(op->axis) == QS_AXIS_Y
               ? step_rotation_back(ket, bra, op->x_mask, walk, u, true, trained, undo)
               : step_rotation_back(ket, bra, op->x_mask, walk, u, false, trained, undo);
}

/* One step of the adjoint method. It returns the op's generator overlaps if the op is trained, and
 * applies the inverse of `u` to both states if `undo` is set. At least one of the two must hold. */
QS_INLINE qs_overlaps step_back(stored_amplitude *ket, stored_amplitude *bra, const qs_op *op,
                                const qs_walk *walk, qs_quaternion u, bool undo) {
    if (op->trained && undo)
        return step_back_as(ket, bra, op, walk, u, true, true);
    if (op->trained)
        return step_back_as(ket, bra, op, walk, u, true, false);
    return step_back_as(ket, bra, op, walk, u, false, true);
}

#endif
