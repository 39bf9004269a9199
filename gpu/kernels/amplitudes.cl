/* What the sweeps do to one amplitude or one pair, in a complex or in a real state.
 *
 * A module for real states keeps the type qs_amplitude. But no real part there depends on an
 * imaginary part, and none of those is stored, so the compiler drops them with all their
 * arithmetic. Its rotations are about Y, and its phases are sign flips (compile/program.h). */

#define PARTS (QS_REAL ? 1 : 2) /* the reals of an amplitude in memory */

/* An amplitude in global memory, aligned for one wide load. */
typedef struct __attribute__((aligned(PARTS * sizeof(real)))) stored_amplitude {
    real parts[PARTS];
} stored_amplitude;

QS_INLINE qs_amplitude load_amplitude(QS_GLOBAL const stored_amplitude *state, size_t index) {
    const stored_amplitude stored = state[index];
    const qs_amplitude a = {stored.parts[0], QS_REAL ? 0 : stored.parts[PARTS - 1]};
    return a;
}

QS_INLINE void store_amplitude(QS_GLOBAL stored_amplitude *state, size_t index, qs_amplitude a) {
    stored_amplitude stored;
    stored.parts[PARTS - 1] = a.im;
    stored.parts[0] = a.re;
    state[index] = stored;
}

/* Returns Re(conj(a) b). */
QS_INLINE real inner(qs_amplitude a, qs_amplitude b) {
    return QS_REAL ? a.re * b.re : a.re * b.re + a.im * b.im;
}

/* The remaining functions do what those of kernel/gate_math.h do. */

QS_INLINE qs_amplitude stay(qs_amplitude a, qs_quaternion u) {
    const qs_amplitude scaled = {u.w * a.re, 0};
    return QS_REAL ? scaled : qs_stay(a, u);
}

QS_INLINE qs_amplitude rise(qs_amplitude a, qs_quaternion u) {
    const qs_amplitude scaled = {u.y * a.re, 0};
    return QS_REAL ? scaled : qs_rise(a, u);
}

QS_INLINE void rotate_pair(qs_amplitude *p, qs_amplitude *q, qs_quaternion u) {
#if QS_REAL
    const real a = p->re, b = q->re;
    p->re = fma(u.w, a, -u.y * b);
    q->re = fma(u.w, b, u.y * a);
#else
    qs_rotate(p, q, u);
#endif
}

QS_INLINE void add_pair_overlaps(qs_overlaps *overlaps, qs_amplitude p, qs_amplitude q,
                                 qs_amplitude r, qs_amplitude s) {
#if QS_REAL
    overlaps->y = overlaps->y - r.re * q.re + s.re * p.re;
#else
    qs_add_pair_overlaps(overlaps, p, q, r, s);
#endif
}
