/* Part of the SIMD body: outputs, and the bra that their cotangents fold into. */
#ifndef QS_CPU_SIMD_MEASURE_H
#define QS_CPU_SIMD_MEASURE_H

#include "cpu/simd/lane_readout.h"
#include "cpu/simd/sweep.h"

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
        bra[i] = (qs_amplitude){qs_squared(ket[i]), {0}};
}

static void apply_diagonal(const qs_amplitude *ket, qs_amplitude *bra, size_t size) {
    for (size_t i = 0; i < size; i++)
        bra[i] = (qs_amplitude){bra[i].im * ket[i].re, bra[i].im * ket[i].im};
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

/* Without a bra to make, the probabilities of two indices share an amplitude, which halves the
 * transform. Its step over the highest bit is left to each term. */
static real measure_diagonal_alone(const qs_program *program, const qs_amplitude *ket,
                                   qs_amplitude *x_masks, real *outputs) {
    const size_t count = ((size_t)1 << program->n_bits) / 2;
    for (size_t i = 0; i < count; i++)
        x_masks[i] = (qs_amplitude){qs_squared(ket[i]), qs_squared(ket[count + i])};
    transform(x_masks, count);
    for (size_t t = 0; t < program->n_diagonal; t++) {
        const qs_program_term *term = &program->terms.items[t];
        const qs_amplitude x_mask = x_masks[term->z & (count - 1)];
        outputs[program->expectations.items[term->expectation].column] +=
            qs_splat(term->coefficient) *
            (term->z & count ? x_mask.re - x_mask.im : x_mask.re + x_mask.im);
    }
    return x_masks[0].re + x_masks[0].im;
}

/* For a row in each lane, as are the rest: adds the diagonal terms to the outputs and, unless
 * `cotangents` is NULL, sets the bra. Gives the squared norm. */
static real measure_diagonal(const qs_program *program, const qs_amplitude *ket, qs_amplitude *bra,
                             const real *cotangents, real *outputs) {
    const size_t size = (size_t)1 << program->n_bits;
    const qs_program_term *terms = program->terms.items;
    const qs_expectation *expectations = program->expectations.items;
    if (!program->n_diagonal) {
        qs_compensated_sum norm = qs_compensated_zero();
        for (size_t i = 0; i < size; i++)
            qs_kahan_add(&norm, qs_squared(ket[i]));
        if (cotangents)
            memset(bra, 0, size * sizeof *bra);
        return norm.value;
    }
    if (!cotangents)
        return measure_diagonal_alone(program, ket, bra, outputs);
    load_probabilities(ket, bra, size);
    for (size_t t = 0; t < program->n_diagonal; t++)
        bra[terms[t].z].im +=
            qs_splat(terms[t].coefficient) * cotangents[expectations[terms[t].expectation].column];
    transform(bra, size);
    const real norm = bra[0].re;
    for (size_t t = 0; t < program->n_diagonal; t++)
        outputs[expectations[terms[t].expectation].column] +=
            qs_splat(terms[t].coefficient) * bra[terms[t].z].re;
    apply_diagonal(ket, bra, size);
    return norm;
}

/* Sets all outputs and, unless `cotangents` is NULL, the bra. */
static void measure(const qs_program *program, const qs_amplitude *ket, qs_amplitude *bra,
                    const real *cotangents, real *outputs) {
    const size_t size = (size_t)1 << program->n_bits;
    const qs_program_term *terms = program->terms.items;
    const qs_expectation *expectations = program->expectations.items;
    for (size_t e = 0; e < program->expectations.count; e++)
        outputs[expectations[e].column] = (real){0};
    const real norm = measure_diagonal(program, ket, bra, cotangents, outputs);
    for (size_t t = program->n_diagonal; t < program->terms.count; t++) {
        const uint32_t column = expectations[terms[t].expectation].column;
        const real coefficient = qs_splat(terms[t].coefficient);
        const real weight = cotangents ? coefficient * cotangents[column] : coefficient;
        outputs[column] +=
            coefficient * measure_term(&terms[t], 0, size, ket, cotangents ? bra : NULL, weight);
    }
    for (size_t e = 0; e < program->expectations.count; e++)
        outputs[expectations[e].column] =
            outputs[expectations[e].column] / norm + qs_splat(expectations[e].offset);

    for (size_t r = 0; r < program->readouts.count; r++) {
        const qs_readout *readout = &program->readouts.items[r];
        if (program->outputs_state)
            read_state(readout, ket, bra, norm, cotangents, outputs);
        else
            read_probabilities(readout, program->n_bits, ket, bra, norm, cotangents, outputs);
    }
}

#endif
