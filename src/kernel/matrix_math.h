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

#endif
