/* The values and slopes of the operators in angle expressions, for the host and for the kernels. */
#ifndef QS_BASE_OPERATORS_H
#define QS_BASE_OPERATORS_H

#ifdef QS_KERNEL
/* Kernels cannot include qshard.h, which fixes these values for good. */
enum {
    QS_ADD,
    QS_SUBTRACT,
    QS_MULTIPLY,
    QS_DIVIDE,
    QS_POWER,
    QS_NEGATE,
    QS_SIN,
    QS_COS,
    QS_TAN,
    QS_ASIN,
    QS_ACOS,
    QS_ATAN,
    QS_EXP,
    QS_LOG,
    QS_SQRT,
    QS_TANH
};
#else
#include "qshard.h"

#include <math.h>

#define QS_FUNCTION static inline
typedef double qs_number;
typedef uint64_t qs_uint64;
#endif

/* The library's own operators, which have no slopes. QS_BIT gives the bit of a basis state, which
 * rounding may have moved a little, and makes NaN of the rest. QS_MAGNITUDE is the absolute value,
 * and QS_SIGN gives -1, 0 or 1. */
enum { QS_BIT = QS_TANH + 1, QS_MAGNITUDE, QS_SIGN };

/* An operator of one argument ignores `b`. */
QS_FUNCTION qs_number qs_operator_value(unsigned op, qs_number a, qs_number b) {
    switch (op) {
    case QS_ADD:
        return a + b;
    case QS_SUBTRACT:
        return a - b;
    case QS_MULTIPLY:
        return a * b;
    case QS_DIVIDE:
        return a / b;
    case QS_POWER:
        return pow(a, b);
    case QS_NEGATE:
        return -a;
    case QS_SIN:
        return sin(a);
    case QS_COS:
        return cos(a);
    case QS_TAN:
        return tan(a);
    case QS_ASIN:
        return asin(a);
    case QS_ACOS:
        return acos(a);
    case QS_ATAN:
        return atan(a);
    case QS_EXP:
        return exp(a);
    case QS_LOG:
        return log(a);
    case QS_TANH:
        return tanh(a);
    case QS_BIT:
        return fabs(a) < 1e-6F ? 0 : fabs(a - 1) < 1e-6F ? 1 : NAN;
    case QS_MAGNITUDE:
        return fabs(a);
    case QS_SIGN:
        return (qs_number)((a > 0) - (a < 0));
    default:
        return sqrt(a);
    }
}

/* The derivative by `a`, where the operator gave `value`. */
QS_FUNCTION qs_number qs_operator_slope_a(unsigned op, qs_number a, qs_number b, qs_number value) {
    switch (op) {
    case QS_ADD:
    case QS_SUBTRACT:
        return 1;
    case QS_MULTIPLY:
        return b;
    case QS_DIVIDE:
        return 1 / b;
    case QS_POWER:
        return b == 0 ? 0 : b * pow(a, b - 1);
    case QS_NEGATE:
        return -1;
    case QS_SIN:
        return cos(a);
    case QS_COS:
        return -sin(a);
    case QS_TAN:
        return 1 + value * value;
    case QS_ASIN:
        return 1 / sqrt((1 - a) * (1 + a));
    case QS_ACOS:
        return -1 / sqrt((1 - a) * (1 + a));
    case QS_ATAN:
        return 1 / (1 + a * a);
    case QS_EXP:
        return value;
    case QS_LOG:
        return 1 / a;
    case QS_TANH: {
        /* This is 1 / cosh(a)^2 in a form that cannot overflow. 1 - value^2 would lose all its
         * digits where the value rounds to 1. */
        const qs_number decay = exp(-2 * fabs(a));
        return 4 * decay / ((1 + decay) * (1 + decay));
    }
    default:
        return 1 / (2 * value);
    }
}

/* The derivative by `b`, for an operator of two arguments. */
QS_FUNCTION qs_number qs_operator_slope_b(unsigned op, qs_number a, qs_number b, qs_number value) {
    switch (op) {
    case QS_ADD:
        return 1;
    case QS_SUBTRACT:
        return -1;
    case QS_MULTIPLY:
        return a;
    case QS_DIVIDE:
        return -value / b;
    default:
        return a == 0 ? 0 : value * log(a);
    }
}

#endif
