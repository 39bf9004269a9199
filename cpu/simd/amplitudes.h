/* Part of the SIMD body: small operations on vectors of amplitudes, for narrow and wide circuits.
 * Here a qs_amplitude is a vector of QS_LANES real parts followed by a vector of their imaginary
 * parts.
 *
 * The build sets QS_PARTS to the parts that a state keeps of each amplitude. That is 1 in the
 * bodies for real programs, which have the same loops as the others. There `get` and `known` give
 * the compiler constant zeros, and `put` drops what it is given for an imaginary part, so all
 * arithmetic on such parts vanishes. */
#ifndef QS_CPU_SIMD_AMPLITUDES_H
#define QS_CPU_SIMD_AMPLITUDES_H

#include "cpu/schedule/walk.h"
#include "cpu/simd/sincos.h"
#include "kernel/gate_math.h"

#if QS_PARTS == 1
typedef struct stored_amplitude {
    real re;
} stored_amplitude;

QS_INLINE qs_amplitude get(const stored_amplitude *from) {
    return (qs_amplitude){from->re, {0}};
}

QS_INLINE void put(stored_amplitude *to, qs_amplitude value) {
    to->re = value.re;
}
#else
typedef qs_amplitude stored_amplitude;

QS_INLINE qs_amplitude get(const stored_amplitude *from) {
    return *from;
}

QS_INLINE void put(stored_amplitude *to, qs_amplitude value) {
    *to = value;
}
#endif

enum { REAL_STATE = QS_PARTS == 1 };

/* These two return what they are given, but as constants where a real program fixes it. */
QS_INLINE qs_quaternion known(qs_quaternion u) {
    return REAL_STATE ? (qs_quaternion){.w = u.w, .y = u.y} : u;
}

QS_INLINE unsigned known_axis(unsigned axis) {
    return REAL_STATE ? QS_AXIS_Y : axis;
}

/* A loop in which `i` is each index of a walk in turn, while `visit` counts from 1 to `count`. */
#define EACH_INDEX(walk)                                                                           \
    for (uint32_t i = (walk)->first, visit = 1, count = (walk)->count; visit <= count;             \
         i ^= (walk)->steps[qs_lowest_bit(visit++)])

/* Copies one quaternion to all lanes, from an array that has w, x, y and z of each. */
QS_INLINE qs_quaternion splat_quaternion(const double *quaternions, size_t index) {
    const double *u = quaternions + 4 * index;
    return known((qs_quaternion){qs_splat(u[0]), qs_splat(u[1]), qs_splat(u[2]), qs_splat(u[3])});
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
static inline void extend_start(stored_amplitude *ket, unsigned bit, const qs_quaternion *u) {
    const size_t size = (size_t)1 << bit;
    if (!u) {
        memset(ket + size, 0, size * sizeof *ket);
        return;
    }
    const qs_quaternion turn = known(*u);
    for (size_t i = 0; i < size; i++) {
        const qs_amplitude a = get(&ket[i]);
        put(&ket[size + i], qs_rise(a, turn));
        put(&ket[i], qs_stay(a, turn));
    }
}

QS_INLINE void add_to_bra(stored_amplitude *bra, real weight, qs_amplitude a) {
    const qs_amplitude b = get(bra);
    put(bra, (qs_amplitude){b.re + weight * a.re, b.im + weight * a.im});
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
