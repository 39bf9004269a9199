/* Factors the rotation blocks of a complex state, once for each chunk. Factored, a block takes
 * about half the arithmetic.
 *
 * With D(a) = diag(a, conj(a)), a quaternion has the Euler decomposition
 *
 *     w - i(xX + yY + zZ) = D(last) (c - isX) D(first),
 *
 * where |first| = |last| = 1, and c and s are the real numbers in
 *
 *     w - iz = c * first * last,    x + iy = s * first * conj(last).
 *
 * The D(first) of all register bits multiply into one diagonal matrix, `before`, and the D(last)
 * into another, `after`. Each c - isX is divided by the larger of c and s. That leaves a shear,
 * which costs one multiply-add for each real, and `after` is scaled to make up for the
 * divisions. */
#if QS_REGISTER_BITS == 4 && !QS_REAL

/* A ratio is s / c if s <= c, and otherwise -c / s. Its sign bit tells which, even for a zero. */
typedef struct __attribute__((aligned(16))) factored_block {
    real ratios[QS_REGISTER_BITS];
    stored_amplitude before[REGISTERS], after[REGISTERS];
} factored_block;
QS_ASSERT(the_host_reserves_a_block, sizeof(factored_block) == QS_BLOCK_REALS * sizeof(real));

/* Each part of the result can replace the same part of `a` in its register. Without fma, NVIDIA's
 * compiler fuses the other product, and then has to move registers. */
QS_INLINE qs_amplitude product(qs_amplitude a, qs_amplitude b) {
    const qs_amplitude result = {fma(a.re, b.re, -a.im * b.im), fma(a.im, b.re, a.re * b.im)};
    return result;
}

QS_INLINE qs_amplitude conjugate_if(bool wanted, qs_amplitude a) {
    a.im = wanted ? -a.im : a.im;
    return a;
}

/* Returns (re + i im) / |re + i im|. A number too small for that division is also too small to
 * affect the rotation, so any direction will do. */
QS_INLINE qs_amplitude direction(real re, real im) {
    const real length = sqrt(re * re + im * im);
    const bool tiny = length < 0x1p-60F;
    const qs_amplitude result = {tiny ? 1 : re / length, tiny ? 0 : im / length};
    return result;
}

/* Either square root of a number on the unit circle. */
QS_INLINE qs_amplitude unit_root(qs_amplitude a) {
    return a.re < 0 ? direction(a.im, 1 - a.re) : direction(1 + a.re, a.im);
}

QS_INLINE qs_amplitude with_length(real length, qs_amplitude nearly_unit) {
    const qs_amplitude unit = direction(nearly_unit.re, nearly_unit.im);
    const qs_amplitude result = {length * unit.re, length * unit.im};
    return result;
}

/* The Euler decomposition of one rotation of a block. */
typedef struct block_part {
    real ratio;
    qs_amplitude first, last;
} block_part;

#if QS_DOUBLE
#define LEAST_NORMAL 0x1p-1022
#else
#define LEAST_NORMAL 0x1p-126F
#endif

QS_INLINE block_part find_block_part(qs_quaternion u) {
    /* The twin in a tangent circuit turns by so little that the squares of x and y could underflow,
     * and its direction matters all the same. */
    const real largest = fmax(fmax(fabs(u.x), fabs(u.y)), LEAST_NORMAL);
    const real x = u.x / largest, y = u.y / largest;
    const real cosine = sqrt(u.w * u.w + u.z * u.z), sine = largest * sqrt(x * x + y * y);
    const qs_amplitude both = direction(u.w, -u.z);
    block_part part;
    part.ratio = sine > cosine ? -(cosine / sine) : sine / cosine;
    part.first = unit_root(product(both, direction(x, y)));
    part.last = product(both, conjugate_if(true, part.first));
    return part;
}

/* Stores entry j of both diagonals of a block, given the part of each register bit. */
QS_INLINE void store_block(QS_GLOBAL real *scratch, unsigned number, unsigned j,
                           QS_LOCAL const block_part *parts) {
    QS_GLOBAL factored_block *block = (QS_GLOBAL factored_block *)scratch + number;
    qs_amplitude before = {1, 0}, after = {1, 0};
    real growth = 1; /* the factor by which the shears multiply a squared norm */
    EACH_REGISTER_BIT (bit) {
        const block_part part = parts[bit];
        before = product(before, conjugate_if(j >> bit & 1, part.first));
        after = product(after, conjugate_if(j >> bit & 1, part.last));
        growth += growth * part.ratio * part.ratio;
        if (j == 0)
            block->ratios[bit] = part.ratio;
    }
    store_amplitude(block->before, j, with_length(1, before));
    store_amplitude(block->after, j, with_length(1 / sqrt(growth), after));
}

#endif
