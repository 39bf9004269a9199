/* What a gate does to one amplitude or one pair, for every backend. It follows tape_math.h.
 * Each result takes its own old value last, so that it can land in the same register. */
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

/* `p` and `q` are the amplitudes of |0> and |1>. */
QS_INLINE void qs_rotate(qs_amplitude *p, qs_amplitude *q, qs_quaternion u) {
    const qs_amplitude a = *p, b = *q;
    p->re = u.z * a.im - u.y * b.re + u.x * b.im + u.w * a.re;
    p->im = -u.z * a.re - u.y * b.im - u.x * b.re + u.w * a.im;
    q->re = u.y * a.re + u.x * a.im - u.z * b.im + u.w * b.re;
    q->im = u.y * a.im - u.x * a.re + u.z * b.re + u.w * b.im;
}

/* The amplitude of |0> after a rotation of a|0>. This is also what a phase does. */
QS_INLINE qs_amplitude qs_stay(qs_amplitude a, qs_quaternion u) {
    const qs_amplitude result = {u.z * a.im + u.w * a.re, -u.z * a.re + u.w * a.im};
    return result;
}

/* The amplitude of |1> after a rotation of a|0>. */
QS_INLINE qs_amplitude qs_rise(qs_amplitude a, qs_quaternion u) {
    const qs_amplitude result = {u.x * a.im + u.y * a.re, -u.x * a.re + u.y * a.im};
    return result;
}

/* Adds the share of a pair, which is (p, q) in the ket and (r, s) in the bra. */
QS_INLINE void qs_add_pair_overlaps(qs_overlaps *sums, qs_amplitude p, qs_amplitude q,
                                    qs_amplitude r, qs_amplitude s) {
    sums->x = sums->x + r.re * q.im - r.im * q.re + s.re * p.im - s.im * p.re;
    sums->y = sums->y - r.re * q.re - r.im * q.im + s.re * p.re + s.im * p.im;
    sums->z = sums->z + r.re * p.im - r.im * p.re - s.re * q.im + s.im * q.re;
}

QS_INLINE void qs_add_phase_overlaps(qs_overlaps *sums, qs_amplitude ket, qs_amplitude bra) {
    sums->z = sums->z + bra.re * ket.im - bra.im * ket.re;
}

#endif
