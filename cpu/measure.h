/* Part of the SIMD body: outputs, and the bra that their cotangents fold into. */
#ifndef QS_CPU_MEASURE_H
#define QS_CPU_MEASURE_H

#include "cpu/vector.h"
#include "run/gate_math.h"

QS_INLINE void butterfly(qs_amplitude *a, qs_amplitude *b) {
    const qs_amplitude sum = {a->re + b->re, a->im + b->im};
    *b = (qs_amplitude){a->re - b->re, a->im - b->im};
    *a = sum;
}

/* The Walsh-Hadamard transform, two bits to a pass. */
static void transform(qs_amplitude *v, size_t size) {
    size_t step = 1;
    for (; 4 * step <= size; step *= 4) {
        for (size_t block = 0; block < size; block += 4 * step) {
            for (size_t i = block; i < block + step; i++) {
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

/* One transform serves all diagonal terms, however many. In the real parts of the bra it turns the
 * probabilities into every Z string's expectation; in the imaginary parts it turns the terms'
 * weights into the diagonal of their sum. These two come before it and after. */
static void load_probabilities(const qs_amplitude *ket, qs_amplitude *bra, size_t size) {
    for (size_t i = 0; i < size; i++)
        bra[i] = (qs_amplitude){ket[i].re * ket[i].re + ket[i].im * ket[i].im, {0}};
}

static void apply_diagonal(const qs_amplitude *ket, qs_amplitude *bra, size_t size) {
    for (size_t i = 0; i < size; i++)
        bra[i] = (qs_amplitude){bra[i].im * ket[i].re, bra[i].im * ket[i].im};
}

QS_INLINE qs_amplitude permute(qs_amplitude value, real_bits from) {
    return (qs_amplitude){shuffle(value.re, from), shuffle(value.im, from)};
}

/* Gives a term's value but for its coefficient, and adds its image with a weight to the bra, unless
 * that is NULL. The term also flips the bits `x_lanes` of a lane's number. */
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

/* For a row in each lane: sets the outputs and, unless `cotangents` is NULL, the bra. */
static void measure(const qs_program *program, const qs_amplitude *ket, qs_amplitude *bra,
                    const real *cotangents, real *outputs) {
    const size_t size = (size_t)1 << program->n_bits;
    const qs_program_term *terms = program->terms.items;
    load_probabilities(ket, bra, size);
    for (size_t t = 0; cotangents && t < program->n_diagonal; t++)
        bra[terms[t].z].im += qs_splat(terms[t].coefficient) * cotangents[terms[t].output];
    transform(bra, size);
    const real norm = bra[0].re;
    memset(outputs, 0, program->n_outputs * sizeof *outputs);
    for (size_t t = 0; t < program->n_diagonal; t++)
        outputs[terms[t].output] += qs_splat(terms[t].coefficient) * bra[terms[t].z].re;
    if (cotangents)
        apply_diagonal(ket, bra, size);

    for (size_t t = program->n_diagonal; t < program->terms.count; t++) {
        const real coefficient = qs_splat(terms[t].coefficient);
        const real weight = cotangents ? coefficient * cotangents[terms[t].output] : coefficient;
        outputs[terms[t].output] +=
            coefficient * measure_term(&terms[t], 0, size, ket, cotangents ? bra : NULL, weight);
    }
    for (size_t o = 0; o < program->n_outputs; o++)
        outputs[o] = outputs[o] / norm + qs_splat(program->offsets.items[o]);
}

#endif
