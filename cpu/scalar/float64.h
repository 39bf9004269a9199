/* Defines what the arithmetic in src/kernel needs from its includer, for one row at a time in
 * float64. */
#ifndef QS_CPU_SCALAR_FLOAT64_H
#define QS_CPU_SCALAR_FLOAT64_H

#include <math.h>

typedef double real, scalar;
enum { QS_LANES = 1 };
#define QS_LANE(value, lane) (value)
#define qs_splat(number) (number)
#define qs_abs(value) fabs(value)
#define qs_sincos(angle, cosine, sine) sincos(angle, sine, cosine)

#include "kernel/start_math.h"

#endif
