/* What an op does to one amplitude or one pair of amplitudes, for every backend. The includer
 * defines what angle_math.h lists. As a matrix, a quaternion u is
 *
 *     w - iz   -y - ix
 *     y - ix    w + iz
 *
 * In each sum below, the old value of the result is the last term, so that the chain of
 * multiply-adds can end in that value's register. */
#ifndef QS_KERNEL_GATE_MATH_H
#define QS_KERNEL_GATE_MATH_H

#ifndef QS_KERNEL
#include "kernel/angle_math.h"
#endif

typedef struct qs_amplitude {
    real re, im;
} qs_amplitude;

QS_INLINE qs_quaternion qs_inverse(qs_quaternion u) {
    const qs_quaternion inverse = {u.w, -u.x, -u.y, -u.z};
    return inverse;
}

/* Multiplies the pair (p, q) by u, where `p` is the amplitude of |0> and `q` that of |1>. */
QS_INLINE void qs_rotate(qs_amplitude *p, qs_amplitude *q, qs_quaternion u) {
    const qs_amplitude a = *p, b = *q;
    p->re = u.z * a.im - u.y * b.re + u.x * b.im + u.w * a.re;
    p->im = -u.z * a.re - u.y * b.im - u.x * b.re + u.w * a.im;
    q->re = u.y * a.re + u.x * a.im - u.z * b.im + u.w * b.re;
    q->im = u.y * a.im - u.x * a.re + u.z * b.re + u.w * b.im;
}

/* Returns <0|u|0> a = (w - iz) a. This is also what a phase does to an amplitude. */
QS_INLINE qs_amplitude qs_stay(qs_amplitude a, qs_quaternion u) {
    const qs_amplitude result = {u.z * a.im + u.w * a.re, -u.z * a.re + u.w * a.im};
    return result;
}

/* Returns <1|u|0> a = (y - ix) a. */
QS_INLINE qs_amplitude qs_rise(qs_amplitude a, qs_quaternion u) {
    const qs_amplitude result = {u.x * a.im + u.y * a.re, -u.x * a.re + u.y * a.im};
    return result;
}

/* Adds one pair's terms of Im<bra|P|ket>. The pair is (p, q) in the ket and (r, s) in the bra. */
QS_INLINE void qs_add_pair_overlaps(qs_overlaps *overlaps, qs_amplitude p, qs_amplitude q,
                                    qs_amplitude r, qs_amplitude s) {
    overlaps->x = overlaps->x + r.re * q.im - r.im * q.re + s.re * p.im - s.im * p.re;
    overlaps->y = overlaps->y - r.re * q.re - r.im * q.im + s.re * p.re + s.im * p.im;
    overlaps->z = overlaps->z + r.re * p.im - r.im * p.re - s.re * q.im + s.im * q.re;
}

/* Adds one amplitude's term of Im<bra|ket>, which is a phase's only overlap. */
QS_INLINE void qs_add_phase_overlaps(qs_overlaps *overlaps, qs_amplitude ket, qs_amplitude bra) {
    overlaps->z = overlaps->z + bra.re * ket.im - bra.im * ket.re;
}

#endif
