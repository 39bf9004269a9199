/* Part of the SIMD body: ops on a state in which each lane is another row, so that no op needs a
 * shuffle. */
#ifndef QS_CPU_SIMD_SWEEP_H
#define QS_CPU_SIMD_SWEEP_H

#include "cpu/schedule/walk.h"
#include "cpu/simd/vector.h"
#include "kernel/gate_math.h"

/* Loops with `i` over a walk, while `visit` counts from 1. */
#define EACH_INDEX(walk)                                                                           \
    for (uint32_t i = (walk)->first, visit = 1, count = (walk)->count; visit <= count;             \
         i ^= (walk)->steps[qs_lowest_bit(visit++)])

QS_INLINE qs_quaternion splat_gate(const double *gates, size_t index) {
    const double *gate = gates + 4 * index;
    return (qs_quaternion){qs_splat(gate[0]), qs_splat(gate[1]), qs_splat(gate[2]),
                           qs_splat(gate[3])};
}

QS_INLINE qs_amplitude permute(qs_amplitude value, real_bits from) {
    return (qs_amplitude){shuffle(value.re, from), shuffle(value.im, from)};
}

/* The lanes of the vector at an index, in that index's order. `crosses` is a constant in loops. */
QS_INLINE qs_amplitude in_order(const real_bits *orders, qs_amplitude value, size_t index,
                                bool crosses) {
    return crosses ? permute(value, orders[index % QS_LANES]) : value;
}

/* Doubles a product state of the bits below `bit`. `u` is NULL where the bit stays 0. */
static inline void extend_start(qs_amplitude *ket, unsigned bit, const qs_quaternion *u) {
    const size_t size = (size_t)1 << bit;
    if (!u) {
        memset(ket + size, 0, size * sizeof *ket);
        return;
    }
    for (size_t i = 0; i < size; i++) {
        ket[size + i] = qs_rise(ket[i], *u);
        ket[i] = qs_stay(ket[i], *u);
    }
}

/* A real gate takes half the arithmetic. `about_y` is a constant where this is called. */
QS_INLINE void rotate(qs_amplitude *p, qs_amplitude *q, qs_quaternion u, bool about_y) {
    if (about_y) {
        qs_turn(&p->re, &q->re, u.w, u.y);
        qs_turn(&p->im, &q->im, u.w, u.y);
    } else {
        qs_rotate(p, q, u);
    }
}

QS_INLINE void apply(qs_amplitude *ket, const qs_op *op, const qs_walk *walk, qs_quaternion u) {
    const uint32_t x_mask = op->x_mask;
    if (op->axis == QS_AXIS_Y) {
        EACH_INDEX (walk) {
            rotate(&ket[i], &ket[i ^ x_mask], u, true);
        }
    } else if (x_mask) {
        EACH_INDEX (walk) {
            rotate(&ket[i], &ket[i ^ x_mask], u, false);
        }
    } else {
        EACH_INDEX (walk) {
            ket[i] = qs_stay(ket[i], u);
        }
    }
}

QS_INLINE void add_sums(qs_overlaps *total, qs_overlaps sums) {
    *total = (qs_overlaps){total->x + sums.x, total->y + sums.y, total->z + sums.z};
}

QS_INLINE void carry_at(uint32_t visit, qs_overlaps *total, qs_overlaps *sums) {
    if (visit % QS_TERMS_PER_CARRY == 0) {
        add_sums(total, *sums);
        *sums = (qs_overlaps){0};
    }
}

/* The last three are constants where this is called. */
QS_INLINE qs_overlaps retreat(qs_amplitude *ket, qs_amplitude *bra, uint32_t x_mask,
                              const qs_walk *walk, qs_quaternion u, bool about_y, bool trained,
                              bool undo) {
    const qs_quaternion inverse = qs_inverse(u);
    qs_overlaps total = {0}, sums = {0};
    if (!about_y && !x_mask) {
        EACH_INDEX (walk) {
            const qs_amplitude p = ket[i], r = bra[i];
            if (trained) {
                qs_add_phase_overlaps(&sums, p, r);
                carry_at(visit, &total, &sums);
            }
            if (undo) {
                ket[i] = qs_stay(p, inverse);
                bra[i] = qs_stay(r, inverse);
            }
        }
        add_sums(&total, sums);
        return total;
    }
    EACH_INDEX (walk) {
        const uint32_t j = i ^ x_mask;
        qs_amplitude p = ket[i], q = ket[j], r = bra[i], s = bra[j];
        if (trained) {
            qs_add_pair_overlaps(&sums, p, q, r, s);
            carry_at(visit, &total, &sums);
        }
        if (undo) {
            rotate(&p, &q, inverse, about_y);
            ket[i] = p;
            ket[j] = q;
            rotate(&r, &s, inverse, about_y);
            bra[i] = r;
            bra[j] = s;
        }
    }
    add_sums(&total, sums);
    return about_y ? (qs_overlaps){.y = total.y} : total;
}

QS_INLINE qs_overlaps step_back_as(qs_amplitude *ket, qs_amplitude *bra, const qs_op *op,
                                   const qs_walk *walk, qs_quaternion u, bool about_y, bool undo) {
    if (op->trained && undo)
        return retreat(ket, bra, op->x_mask, walk, u, about_y, true, true);
    if (op->trained)
        return retreat(ket, bra, op->x_mask, walk, u, about_y, true, false);
    return retreat(ket, bra, op->x_mask, walk, u, about_y, false, true);
}

/* Gives the sums of an op if it is trained. One that is not must be to undo. */
QS_INLINE qs_overlaps step_back(qs_amplitude *ket, qs_amplitude *bra, const qs_op *op,
                                const qs_walk *walk, qs_quaternion u, bool undo) {
    return op->axis == QS_AXIS_Y ? step_back_as(ket, bra, op, walk, u, true, undo)
                                 : step_back_as(ket, bra, op, walk, u, false, undo);
}

#endif
