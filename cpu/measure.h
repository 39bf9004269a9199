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
 * weights into the diagonal of their sum. Returns the squared norm. */
static real measure_diagonal(const qs_program *program, const qs_amplitude *ket, qs_amplitude *bra,
                             const real *cotangents, real *outputs) {
    const size_t size = (size_t)1 << program->n_bits;
    const qs_program_term *terms = program->terms.items;
    for (size_t i = 0; i < size; i++)
        bra[i] = (qs_amplitude){ket[i].re * ket[i].re + ket[i].im * ket[i].im, {0}};
    for (size_t t = 0; cotangents && t < program->n_diagonal; t++)
        bra[terms[t].z].im += qs_splat(terms[t].coefficient) * cotangents[terms[t].output];
    transform(bra, size);

    const real norm = bra[0].re;
    for (size_t t = 0; t < program->n_diagonal; t++)
        outputs[terms[t].output] += qs_splat(terms[t].coefficient) * bra[terms[t].z].re;
    for (size_t i = 0; cotangents && i < size; i++)
        bra[i] = (qs_amplitude){bra[i].im * ket[i].re, bra[i].im * ket[i].im};
    return norm;
}

static void measure_term(const qs_program_term *term, size_t size, const qs_amplitude *ket,
                         qs_amplitude *bra, const real *cotangents, real *outputs) {
    const real coefficient = qs_splat(term->coefficient);
    const real weight = cotangents ? coefficient * cotangents[term->output] : coefficient;
    real total = {0}, value = {0};
    for (uint32_t i = 0; i < size; i++) {
        const scalar sign = qs_dot(i, term->z) ? -1 : 1;
        const qs_amplitude from = ket[i ^ term->x];
        const real re = sign * (term->imaginary ? -from.im : from.re);
        const real im = sign * (term->imaginary ? from.re : from.im);
        value += ket[i].re * re + ket[i].im * im;
        if (i % QS_TERMS_PER_CARRY == 0) {
            total += value;
            value = (real){0};
        }
        if (cotangents) {
            bra[i].re += weight * re;
            bra[i].im += weight * im;
        }
    }
    outputs[term->output] += coefficient * (total + value);
}

/* Sets the outputs and, unless `cotangents` is NULL, the bra. */
static void measure(const qs_program *program, const qs_amplitude *ket, qs_amplitude *bra,
                    const real *cotangents, real *outputs) {
    memset(outputs, 0, program->n_outputs * sizeof *outputs);
    const real norm = measure_diagonal(program, ket, bra, cotangents, outputs);
    for (size_t t = program->n_diagonal; t < program->terms.count; t++)
        measure_term(&program->terms.items[t], (size_t)1 << program->n_bits, ket, bra, cotangents,
                     outputs);
    for (size_t o = 0; o < program->n_outputs; o++)
        outputs[o] = outputs[o] / norm + qs_splat(program->offsets.items[o]);
}

#endif
