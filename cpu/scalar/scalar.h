/* Prepare and finish in plain float64, where they are too small a part of the work for SIMD: for
 * the shared tape, and for the rows of a wide circuit. */
#ifndef QS_CPU_SCALAR_SCALAR_H
#define QS_CPU_SCALAR_SCALAR_H

#include "device/slice.h"

typedef struct qs_scalar_angles {
    const qs_program *program;
    const qs_angle_program *angles;
    double *memory; /* [qs_scalar_angles_size]; it starts with w, x, y and z of each gate */
} qs_scalar_angles;

size_t qs_scalar_angles_size(const qs_program *program, const qs_angle_program *angles);

/* The row tape's memory for a qs_start_view. */
double *qs_scalar_start_memory(qs_scalar_angles self);

/* Makes the gates and the embeddings of a slice's first row. */
void qs_scalar_prepare(qs_scalar_angles self, const qs_slice *slice);

/* `sums` has three for each trained gate. Any trained embeddings have their slopes. */
void qs_scalar_finish(qs_scalar_angles self, const double *sums);

double qs_scalar_gradient(qs_scalar_angles self, unsigned source);

#endif
