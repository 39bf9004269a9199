/* Part of the SIMD body: the expectations of Pauli strings on a state or a tile.
 *
 * One Walsh-Hadamard transform, W(f)[z] = sum_i (-1)^dot(z, i) * f[i], serves any number of
 * diagonal terms. It is done in the bra's memory, on the real and imaginary parts at once. If the
 * real part at i is |ket[i]|^2, the real part at z becomes the expectation of the Z string z, and
 * at 0 the squared norm. If the imaginary part at z is the weight of that Z string, the imaginary
 * parts become the diagonal of the weighted sum of the strings, which times the ket is the bra.
 *
 * Every other term takes one loop over the state. */
#ifndef QS_CPU_SIMD_PAULI_TERMS_H
#define QS_CPU_SIMD_PAULI_TERMS_H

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

/* Returns <ket|P|ket> for the term's Pauli string P, without its coefficient. Unless `bra` is NULL,
 * it adds weight * P|ket> to the bra. The term's masks apply to the numbers of vectors. In a tile,
 * P also flips the bits `x_lanes` of a lane's number. */
QS_INLINE real measure_term(const qs_program_term *term, uint32_t x_lanes, size_t size,
                            const qs_amplitude *ket, qs_amplitude *bra, real weight) {
    const real_bits partners = lane_numbers() ^ (scalar_bits)x_lanes;
    real total = {0}, value = {0};
    for (uint32_t i = 0; i < size; i++) {
        const scalar sign = qs_dot(i, term->z) ? -1 : 1;
        const qs_amplitude from = x_lanes ? permute(ket[i ^ term->x], partners) : ket[i ^ term->x];
        const real re = sign * (term->imaginary ? -from.im : from.re);
        const real im = sign * (term->imaginary ? from.re : from.im);
        value += ket[i].re * re + ket[i].im * im;
        if (i % QS_TERMS_PER_CARRY == 0) {
            total += value;
            value = (real){0};
        }
        if (bra) {
            bra[i].re += weight * re;
            bra[i].im += weight * im;
        }
    }
    return total + value;
}

#endif
