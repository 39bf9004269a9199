/* Sums whose rounding error does not grow with the number of terms. The includer defines what
 * angle_math.h lists. */
#ifndef QS_KERNEL_COMPENSATED_SUM_H
#define QS_KERNEL_COMPENSATED_SUM_H

#ifndef QS_KERNEL
#include "kernel/angle_math.h"
#endif

/* The exact sum is very nearly value + correction. */
typedef struct qs_compensated_sum {
    real value, correction;
} qs_compensated_sum;

QS_INLINE qs_compensated_sum qs_compensated_zero(void) {
    const qs_compensated_sum zero = {qs_splat(0), qs_splat(0)};
    return zero;
}

/* Kahan's summation, in four operations. It loses the correction of a term that is larger than the
 * sum so far, which is harmless within one sum over a state. */
QS_INLINE void qs_kahan_add(qs_compensated_sum *sum, real term) {
    const real corrected = term + sum->correction, rounded = sum->value + corrected;
    sum->correction = corrected - (rounded - sum->value);
    sum->value = rounded;
}

/* Knuth's two-sum, in ten operations, which keeps twice the digits of a real for terms of any size.
 * It serves for partial gradients, which may be large and cancel. */
QS_INLINE void qs_two_sum_add(qs_compensated_sum *sum, real term) {
    const real rounded = sum->value + term, taken = rounded - sum->value;
    const real correction = sum->correction + ((sum->value - (rounded - taken)) + (term - taken));
    sum->value = rounded + correction;
    sum->correction = correction - (sum->value - rounded);
}

#endif
