/* Part of the SIMD body: the expectations of diagonal Pauli strings on a state or a tile.
 *
 * One Walsh-Hadamard transform, W(f)[z] = sum_i (-1)^dot(z, i) * f[i], serves any number of
 * diagonal terms. It is done in the bra's memory, on the real and imaginary parts at once. If the
 * real part at i is |ket[i]|^2, the real part at z becomes the expectation of the Z string z, and
 * at 0 the squared norm. If the imaginary part at z is the weight of that Z string, the imaginary
 * parts become the diagonal of the weighted sum of the strings, which times the ket is the bra.
 *
 * term_groups.h measures the other terms. */
#ifndef QS_CPU_SIMD_DIAGONAL_TERMS_H
#define QS_CPU_SIMD_DIAGONAL_TERMS_H

#include "cpu/simd/amplitudes.h"
#include "kernel/start_math.h"

QS_INLINE void butterfly(qs_amplitude *a, qs_amplitude *b) {
    const qs_amplitude sum = {a->re + b->re, a->im + b->im};
    *b = (qs_amplitude){a->re - b->re, a->im - b->im};
    *a = sum;
}

/* The Walsh-Hadamard transform in place, over two bits of the index in each loop. */
static void transform(qs_amplitude *v, size_t size) {
    size_t step = 1;
    for (; 4 * step <= size; step *= 4) {
        for (size_t base = 0; base < size; base += 4 * step) {
            for (size_t i = base; i < base + step; i++) {
                qs_amplitude a = v[i], b = v[i + step], c = v[i + 2 * step], d = v[i + 3 * step];
                butterfly(&a, &b);
                butterfly(&c, &d);
                butterfly(&a, &c);
                butterfly(&b, &d);
                v[i] = a;
                v[i + step] = b;
                v[i + 2 * step] = c;
                v[i + 3 * step] = d;
            }
        }
    }
    for (size_t i = 0; i < size - step; i++)
        butterfly(&v[i], &v[i + step]);
}

/* Comes before the transform. The caller then adds the terms' weights to the imaginary parts. */
static void load_probabilities(const qs_amplitude *ket, qs_amplitude *bra, size_t size) {
    for (size_t i = 0; i < size; i++)
        bra[i] = (qs_amplitude){qs_squared(ket[i]), {0}};
}

/* Comes after the transform, and turns the diagonal in the imaginary parts into the bra. */
static void apply_diagonal(const qs_amplitude *ket, qs_amplitude *bra, size_t size) {
    for (size_t i = 0; i < size; i++)
        bra[i] = (qs_amplitude){bra[i].im * ket[i].re, bra[i].im * ket[i].im};
}

#endif
