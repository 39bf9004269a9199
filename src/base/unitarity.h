/* How a call checks that a matrix of parameters is unitary, for the host and for the kernels.
 *
 * Multiplying the matrix M by its adjoint would cost far more than applying it. So the check is
 * Freivalds': for each of a few fixed pseudo-random vectors v, the probes, every entry of
 * adjoint(M) (M v) - v must be small. */
#ifndef QS_BASE_UNITARITY_H
#define QS_BASE_UNITARITY_H

#ifndef QS_KERNEL
#include "base/operators.h"
#endif

enum { QS_PROBES = 2 };

/* The largest magnitude of such an entry. It is wide enough for a matrix made in float32. */
#define QS_PROBE_TOLERANCE 1e-4F

/* The real part (0) or the imaginary part (1) of one entry of a probe. Its magnitude is from 1/2 to
 * 1, so that no column of the matrix escapes the check, and float32 holds it exactly. */
QS_FUNCTION qs_number qs_probe_part(unsigned probe, unsigned index, unsigned part) {
    unsigned hash = (2 * (index * QS_PROBES + probe) + part + 1) * 0x9e3779b1U;
    hash = (hash ^ hash >> 15) * 0x85ebca6bU;
    const qs_number magnitude = (qs_number)(hash >> 15 | 0x10000U) / 0x20000;
    return hash >> 31 ? -magnitude : magnitude;
}

#endif
