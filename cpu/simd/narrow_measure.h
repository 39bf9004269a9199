/* Part of the SIMD body: the outputs of a narrow circuit, with one row in each lane, and the bra
 * that the backward sweep begins with. For expectations, that bra is the sum over terms P of
 * cotangent * P|ket>. */
#ifndef QS_CPU_SIMD_NARROW_MEASURE_H
#define QS_CPU_SIMD_NARROW_MEASURE_H

#include "cpu/simd/narrow_readout.h"
#include "cpu/simd/shuffles.h"
#include "cpu/simd/term_groups.h"

/* The context of a term_access. */
typedef struct row_terms {
    const qs_program *program;
    const real *cotangents;
    real *outputs;
} row_terms;

static inline real row_factor(const void *context, size_t term) {
    const row_terms *self = context;
    return qs_splat(self->program->terms.items[term].coefficient);
}

static inline real row_cotangent(const void *context, uint32_t expectation) {
    const row_terms *self = context;
    return self->cotangents[self->program->expectations.items[expectation].column];
}

static inline void add_to_row_output(const void *context, uint32_t expectation, real value) {
    const row_terms *self = context;
    self->outputs[self->program->expectations.items[expectation].column] += value;
}

/* Does the work of measure_diagonal where no bra is wanted. The imaginary parts are then free, so
 * packed[i] holds the probabilities of both i and i + size / 2, which halves the transform. Its
 * last butterfly, over the highest bit, is done for each term separately. */
static real measure_diagonal_alone(const row_terms *rows, const stored_amplitude *ket,
                                   stored_amplitude *packed) {
    const qs_program *program = rows->program;
    const size_t count = ((size_t)1 << program->n_bits) / 2;
    for (size_t i = 0; i < count; i++)
        put(&packed[i], (qs_amplitude){qs_squared(get(&ket[i])), qs_squared(get(&ket[count + i]))});
    transform(packed, count);
    for (size_t t = 0; t < program->n_diagonal; t++) {
        const qs_program_term *term = &program->terms.items[t];
        const qs_amplitude halves = get(&packed[term->z & (count - 1)]);
        add_to_row_output(rows, term->expectation,
                          qs_splat(term->coefficient) *
                              (term->z & count ? halves.re - halves.im : halves.re + halves.im));
    }
    return packed[0].re + get(packed).im;
}

enum { SMALL_BITS = 4 };

QS_INLINE void transform_in_registers(real *v, unsigned bits) {
    const size_t count = (size_t)1 << bits;
    EACH_UNROLLED (b, bits) {
        EACH_UNROLLED (i, count) {
            if (i >> b & 1)
                continue;
            const real low = v[i], high = v[i | 1U << b];
            v[i] = low + high;
            v[i | 1U << b] = low - high;
        }
    }
}

/* Does the work of measure_diagonal for a state of up to SMALL_BITS. `bits` is a constant once this
 * is inlined, so each of the two transforms stays in the registers. */
QS_INLINE real measure_small_diagonal(const row_terms *rows, const stored_amplitude *ket,
                                      stored_amplitude *bra, unsigned bits) {
    const size_t size = (size_t)1 << bits, n_terms = rows->program->n_diagonal;
    const qs_program_term *terms = rows->program->terms.items;
    real v[1 << SMALL_BITS], by_mask[1 << SMALL_BITS];
    EACH_UNROLLED (i, size)
        v[i] = qs_squared(get(&ket[i]));
    transform_in_registers(v, bits);
    const real norm = v[0];
    EACH_UNROLLED (i, size)
        by_mask[i] = v[i];
    for (size_t t = 0; t < n_terms; t++)
        add_to_row_output(rows, terms[t].expectation, row_factor(rows, t) * by_mask[terms[t].z]);
    if (!rows->cotangents)
        return norm;

    EACH_UNROLLED (i, size)
        by_mask[i] = (real){0};
    for (size_t t = 0; t < n_terms; t++)
        by_mask[terms[t].z] += row_factor(rows, t) * row_cotangent(rows, terms[t].expectation);
    EACH_UNROLLED (i, size)
        v[i] = by_mask[i];
    transform_in_registers(v, bits);
    EACH_UNROLLED (i, size) {
        const qs_amplitude a = get(&ket[i]);
        put(&bra[i], (qs_amplitude){v[i] * a.re, v[i] * a.im});
    }
    return norm;
}

/* Adds the diagonal terms to the outputs, and returns the squared norm. If there are cotangents, it
 * sets the bra to those terms' part; otherwise the bra is scratch memory. */
static real measure_diagonal(const row_terms *rows, const stored_amplitude *ket,
                             stored_amplitude *bra) {
    const qs_program *program = rows->program;
    const size_t size = (size_t)1 << program->n_bits;
    if (!program->n_diagonal) {
        qs_compensated_sum norm = qs_compensated_zero();
        for (size_t i = 0; i < size; i++)
            qs_kahan_add(&norm, qs_squared(get(&ket[i])));
        if (rows->cotangents)
            memset(bra, 0, size * sizeof *bra);
        return norm.value;
    }
    if (program->n_bits == 2)
        return measure_small_diagonal(rows, ket, bra, 2);
    if (program->n_bits == 3)
        return measure_small_diagonal(rows, ket, bra, 3);
    if (program->n_bits == SMALL_BITS)
        return measure_small_diagonal(rows, ket, bra, SMALL_BITS);
    if (!rows->cotangents && !REAL_STATE)
        return measure_diagonal_alone(rows, ket, bra);
    const diagonal_job job = {.terms = program->terms.items,
                              .count = program->n_diagonal,
                              .size = size,
                              .ket = ket,
                              .bra = bra,
                              .sets_bra = rows->cotangents};
    return measure_diagonal_terms(
        &job, (term_access){rows, row_factor, row_cotangent, add_to_row_output});
}

/* Does for the other terms what measure_diagonal does, but adds to the bra. It is not inlined, so
 * that its loops do not compete for registers with the sweeps. */
__attribute__((noinline)) static void measure_term_groups(const row_terms *rows,
                                                          const qs_term_groups *groups,
                                                          const stored_amplitude *ket,
                                                          stored_amplitude *bra) {
    for (size_t g = 0; g < groups->list.count; g++) {
        const term_job job = {.group = &groups->list.items[g],
                              .terms = rows->program->terms.items,
                              .keys = groups->keys.items,
                              .ket = ket,
                              .bra = rows->cotangents ? bra : NULL};
        measure_term_group(&job, (term_access){rows, row_factor, row_cotangent, add_to_row_output});
    }
}

/* Sets all outputs and, unless `cotangents` is NULL, the bra. */
static void measure(const qs_program *program, const qs_term_groups *groups,
                    const stored_amplitude *ket, stored_amplitude *bra, const real *cotangents,
                    real *outputs) {
    const qs_expectation *expectations = program->expectations.items;
    for (size_t e = 0; e < program->expectations.count; e++)
        outputs[expectations[e].column] = (real){0};
    const row_terms rows = {program, cotangents, outputs};
    const real norm = measure_diagonal(&rows, ket, bra);
    if (groups->list.count)
        measure_term_groups(&rows, groups, ket, bra);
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
