/* Part of the SIMD body: small operations on vectors of amplitudes, for narrow and wide circuits.
 * Here a qs_amplitude is a vector of QS_LANES real parts followed by a vector of their imaginary
 * parts. */
#ifndef QS_CPU_SIMD_AMPLITUDES_H
#define QS_CPU_SIMD_AMPLITUDES_H

#include "cpu/schedule/walk.h"
#include "cpu/simd/sincos.h"
#include "kernel/gate_math.h"

/* A loop in which `i` is each index of a walk in turn, while `visit` counts from 1 to `count`. */
#define EACH_INDEX(walk)                                                                           \
    for (uint32_t i = (walk)->first, visit = 1, count = (walk)->count; visit <= count;             \
         i ^= (walk)->steps[qs_lowest_bit(visit++)])

/* Copies one quaternion to all lanes, from an array that has w, x, y and z of each. */
QS_INLINE qs_quaternion splat_quaternion(const double *quaternions, size_t index) {
    const double *u = quaternions + 4 * index;
    return (qs_quaternion){qs_splat(u[0]), qs_splat(u[1]), qs_splat(u[2]), qs_splat(u[3])};
}

QS_INLINE qs_amplitude permute(qs_amplitude value, real_bits from) {
    return (qs_amplitude){shuffle(value.re, from), shuffle(value.im, from)};
}

/* If `crosses` is set, swaps each lane l with lane l ^ (index % QS_LANES). Applied to the vector of
 * a tile that holds `index`, that puts the amplitude of index ^ l in lane l; applied again, it
 * restores the order of memory. orders[m] has l ^ m in lane l. In hot loops `crosses` is a
 * constant. */
QS_INLINE qs_amplitude reorder_lanes(const real_bits *orders, qs_amplitude value, size_t index,
                                     bool crosses) {
    return crosses ? permute(value, orders[index % QS_LANES]) : value;
}

/* Extends a product state of the bits below `bit` by that bit, in the state u|0>. If `u` is NULL,
 * the bit is in the state |0>. */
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

QS_INLINE void add_overlaps(qs_overlaps *total, qs_overlaps partial) {
    *total = (qs_overlaps){total->x + partial.x, total->y + partial.y, total->z + partial.z};
}

/* Moves a partial sum to its total at every QS_TERMS_PER_CARRY-th visit of a walk. */
QS_INLINE void carry_at(uint32_t visit, qs_overlaps *total, qs_overlaps *partial) {
    if (visit % QS_TERMS_PER_CARRY == 0) {
        add_overlaps(total, *partial);
        *partial = (qs_overlaps){0};
    }
}

#endif
