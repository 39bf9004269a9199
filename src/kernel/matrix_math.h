/* The prepare and finish parts for the matrices of dense ops, for every backend. The includer
 * defines what angle_math.h lists.
 *
 * Prepare evaluates each entry, and then checks each matrix as base/unitarity.h describes. A
 * backend puts NaN into a matrix that fails, so that the row's outputs are NaN. Finish turns the
 * entries' slopes, which compile/program.h defines, into edges. */
#ifndef QS_KERNEL_MATRIX_MATH_H
#define QS_KERNEL_MATRIX_MATH_H

#ifndef QS_KERNEL
#include "base/unitarity.h"
#include "kernel/gate_math.h"
#endif

/* Returns sum + a b. */
QS_INLINE qs_amplitude qs_add_times(qs_amplitude sum, qs_amplitude a, qs_amplitude b) {
    const qs_amplitude result = {sum.re + a.re * b.re - a.im * b.im,
                                 sum.im + a.re * b.im + a.im * b.re};
    return result;
}

/* Returns sum + conj(a) b. */
QS_INLINE qs_amplitude qs_add_conjugate_times(qs_amplitude sum, qs_amplitude a, qs_amplitude b) {
    const qs_amplitude result = {sum.re + a.re * b.re + a.im * b.im,
                                 sum.im + a.re * b.im - a.im * b.re};
    return result;
}

/* Evaluates one entry. `operands` are the angle program's `entries`. */
QS_INLINE qs_amplitude qs_entry_value(const qs_angles_view *angles,
                                      QS_GLOBAL const qs_operand *operands, size_t entry) {
    const qs_amplitude value = {qs_operand_value(angles, operands[2 * entry]),
                                qs_operand_value(angles, operands[2 * entry + 1])};
    return value;
}

QS_INLINE void qs_part_finish(const qs_angles_view *angles, qs_operand part, real slope) {
    if (part.edge != QS_NONE)
        angles->edges[part.edge * angles->stride] =
            qs_splat(2 * angles->numbers[part.number]) * slope;
}

/* Sets the edges of a trained entry. The derivatives by its real and imaginary parts are twice
 * those parts of its slope. */
QS_INLINE void qs_entry_finish(const qs_angles_view *angles, QS_GLOBAL const qs_operand *operands,
                               size_t entry, qs_amplitude slope) {
    qs_part_finish(angles, operands[2 * entry], slope.re);
    qs_part_finish(angles, operands[2 * entry + 1], slope.im);
}

QS_INLINE qs_amplitude qs_probe_entry(unsigned probe, unsigned index) {
    const qs_amplitude value = {qs_splat(qs_probe_part(probe, index, 0)),
                                qs_splat(qs_probe_part(probe, index, 1))};
    return value;
}

/* The squared distance of `back`, which is entry `index` of adjoint(M) (M v), from that entry of
 * the probe v. The matrix passes if this is at most QS_PROBE_TOLERANCE squared, which NaN is not.
 */
QS_INLINE real qs_probe_miss(qs_amplitude back, unsigned probe, unsigned index) {
    const qs_amplitude own = qs_probe_entry(probe, index);
    return (back.re - own.re) * (back.re - own.re) + (back.im - own.im) * (back.im - own.im);
}

#ifndef QS_KERNEL
/* The amplitudes of scratch memory that qs_matrices_prepare_all needs. */
static inline size_t qs_probe_size_of(const qs_angle_program *angles) {
    size_t size = 0;
    for (size_t m = 0; m < angles->matrices.count; m++)
        size = qs_max(size, (size_t)2 * QS_PROBES << angles->matrices.items[m].bits);
    return size;
}

/* Evaluates one matrix from its operands, checks it, and spoils it in the lanes where it fails.
 * Each row, while it is in the cache, gives one entry of M v and that entry's terms of adjoint(M)
 * (M v). */
static inline void qs_matrix_prepare(const qs_angles_view *angles, const qs_operand *operands,
                                     qs_amplitude *entries, unsigned size, qs_amplitude *scratch) {
    const qs_amplitude zero = {qs_splat(0), qs_splat(0)};
    qs_amplitude *probes = scratch, *back = scratch + (size_t)QS_PROBES * size;
    for (unsigned i = 0; i < QS_PROBES * size; i++) {
        probes[i] = qs_probe_entry(i % QS_PROBES, i / QS_PROBES);
        back[i] = zero;
    }
    for (size_t first = 0; first < (size_t)size * size; first += size) {
        qs_amplitude *row = entries + first, image[QS_PROBES] = {0};
        for (size_t c = 0; c < size; c++)
            row[c] = qs_entry_value(angles, operands, first + c);
        for (size_t c = 0; c < size; c++)
            for (size_t p = 0; p < QS_PROBES; p++)
                image[p] = qs_add_times(image[p], row[c], probes[c * QS_PROBES + p]);
        for (size_t c = 0; c < size; c++)
            for (size_t p = 0; p < QS_PROBES; p++)
                back[c * QS_PROBES + p] =
                    qs_add_conjugate_times(back[c * QS_PROBES + p], row[c], image[p]);
    }
    for (unsigned i = 0; i < QS_PROBES * size; i++) {
        const real miss = qs_probe_miss(back[i], i % QS_PROBES, i / QS_PROBES);
        for (int l = 0; l < QS_LANES; l++)
            if (!(QS_LANE(miss, l) <= QS_PROBE_TOLERANCE * QS_PROBE_TOLERANCE))
                QS_LANE(entries->re, l) = NAN;
    }
}

/* Evaluates and checks all the matrices of an angle program, on one thread. */
static inline void qs_matrices_prepare_all(const qs_angle_program *program,
                                           const qs_angles_view *angles, qs_amplitude *entries,
                                           qs_amplitude *scratch) {
    for (size_t m = 0; m < program->matrices.count; m++) {
        const qs_angle_matrix matrix = program->matrices.items[m];
        qs_matrix_prepare(angles, program->entries.items + 2 * (size_t)matrix.first,
                          entries + matrix.first, 1U << matrix.bits, scratch);
    }
}
#endif

#endif
