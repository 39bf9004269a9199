/* Part of the SIMD body: the expectations of diagonal Pauli strings on a state or a tile.
 *
 * One Walsh-Hadamard transform, W(f)[z] = sum_i (-1)^dot(z, i) * f[i], serves any number of
 * diagonal terms. If f[i] is |ket[i]|^2, then W(f)[z] is the expectation of the Z string z, and
 * W(f)[0] the squared norm. If f[z] is the weight of that Z string, then W(f) is the diagonal of
 * the weighted sum of the strings, which times the ket is the bra.
 *
 * Both transforms are done in the bra's memory. A complex state has the probabilities in the real
 * parts and the weights in the imaginary parts, so that one transform serves both. A real state
 * takes one after the other.
 *
 * term_groups.h measures the other terms. */
#ifndef QS_CPU_SIMD_DIAGONAL_TERMS_H
#define QS_CPU_SIMD_DIAGONAL_TERMS_H

#include "cpu/simd/amplitudes.h"
#include "kernel/start_math.h"

/* What differs between narrow and wide plans. Each caller passes constant functions, which are then
 * inlined. */
typedef struct term_access {
    const void *context;
    /* Gives a term's coefficient, with the signs that depend on the lane or the tile. */
    real (*factor)(const void *context, size_t term);
    real (*cotangent)(const void *context, uint32_t expectation);
    void (*add_to_output)(const void *context, uint32_t expectation, real value);
} term_access;

/* One loop of a transform covers this many bits of the index, which takes eight vectors. */
enum { TRANSFORM_BITS = REAL_STATE ? 3 : 2 };

QS_INLINE void butterfly(qs_amplitude *a, qs_amplitude *b) {
    const qs_amplitude sum = {a->re + b->re, a->im + b->im};
    *b = (qs_amplitude){a->re - b->re, a->im - b->im};
    *a = sum;
}

/* Transforms over `bits` bits of the index, of which the lowest has the value `step`. `bits` is a
 * constant once this is inlined, so that the butterflies work on registers. */
QS_INLINE void transform_bits(stored_amplitude *v, size_t size, size_t step, unsigned bits) {
    const unsigned count = 1U << bits;
    for (size_t base = 0; base < size; base += step << bits) {
        for (size_t i = base; i < base + step; i++) {
            qs_amplitude set[1 << TRANSFORM_BITS];
#pragma GCC unroll 8
            for (unsigned j = 0; j < count; j++)
                set[j] = get(&v[i + j * step]);
#pragma GCC unroll 3
            for (unsigned b = 0; b < bits; b++) {
#pragma GCC unroll 8
                for (unsigned j = 0; j < count; j++)
                    if (!(j >> b & 1))
                        butterfly(&set[j], &set[j | 1U << b]);
            }
#pragma GCC unroll 8
            for (unsigned j = 0; j < count; j++)
                put(&v[i + j * step], set[j]);
        }
    }
}

/* The Walsh-Hadamard transform in place. */
static void transform(stored_amplitude *v, size_t size) {
    size_t step = 1;
    for (; step << TRANSFORM_BITS <= size; step <<= TRANSFORM_BITS)
        transform_bits(v, size, step, TRANSFORM_BITS);
    for (; step < size; step *= 2)
        transform_bits(v, size, step, 1);
}

static void load_probabilities(const stored_amplitude *ket, stored_amplitude *bra, size_t size) {
    for (size_t i = 0; i < size; i++)
        bra[i] = (stored_amplitude){.re = qs_squared(get(&ket[i]))};
}

/* The part of an element that holds a weight, and after the transform the diagonal. */
QS_INLINE real *weight_in(stored_amplitude *element) {
#if QS_PARTS == 1
    return &element->re;
#else
    return &element->im;
#endif
}

/* Turns the diagonal into the bra. */
static void apply_diagonal(const stored_amplitude *ket, stored_amplitude *bra, size_t size) {
    for (size_t i = 0; i < size; i++) {
        const real diagonal = *weight_in(&bra[i]);
        const qs_amplitude a = get(&ket[i]);
        put(&bra[i], (qs_amplitude){diagonal * a.re, diagonal * a.im});
    }
}

/* The diagonal terms are the first `count` of `terms`. */
typedef struct diagonal_job {
    const qs_program_term *terms;
    size_t count;
    unsigned lane_bits; /* 0 in a narrow plan */
    size_t size;        /* of the states, in vectors */
    const stored_amplitude *ket;
    stored_amplitude *bra; /* this is only scratch memory unless `sets_bra` */
    bool sets_bra;
} diagonal_job;

QS_INLINE void add_weights(const diagonal_job *job, term_access access) {
    for (size_t t = 0; t < job->count; t++)
        *weight_in(&job->bra[job->terms[t].z >> job->lane_bits]) +=
            access.factor(access.context, t) *
            access.cotangent(access.context, job->terms[t].expectation);
}

/* Adds the terms to the outputs, and returns the squared norm. */
QS_INLINE real measure_diagonal_terms(const diagonal_job *job, term_access access) {
    load_probabilities(job->ket, job->bra, job->size);
    if (job->sets_bra && !REAL_STATE)
        add_weights(job, access);
    transform(job->bra, job->size);
    const real norm = job->bra[0].re;
    for (size_t t = 0; t < job->count; t++)
        access.add_to_output(access.context, job->terms[t].expectation,
                             access.factor(access.context, t) *
                                 job->bra[job->terms[t].z >> job->lane_bits].re);
    if (job->sets_bra && REAL_STATE) {
        memset(job->bra, 0, job->size * sizeof *job->bra);
        add_weights(job, access);
        transform(job->bra, job->size);
    }
    if (job->sets_bra)
        apply_diagonal(job->ket, job->bra, job->size);
    return norm;
}

#endif
