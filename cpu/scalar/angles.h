/* Runs an angle program in scalar float64. That serves where prepare and finish are too small a
 * part of the work to need SIMD: for the shared angle program, and for the rows of a wide
 * circuit. */
#ifndef QS_CPU_SCALAR_ANGLES_H
#define QS_CPU_SCALAR_ANGLES_H

#include "device/slice.h"

typedef struct qs_scalar_angles {
    const qs_program *program;
    const qs_angle_program *angles;
    double *memory; /* [qs_scalar_angles_size]; first come w, x, y and z of each quaternion */
} qs_scalar_angles;

size_t qs_scalar_angles_size(const qs_program *program, const qs_angle_program *angles);

/* The part of the per-row angle program's memory that a qs_start_view uses. */
double *qs_scalar_start_memory(qs_scalar_angles self);

/* Computes the quaternions and the embeddings for the first row of a slice. */
void qs_scalar_prepare(qs_scalar_angles self, const qs_slice *slice);

/* Runs the angle program backward. `overlaps` has three generator overlaps for each trained op. If
 * embeddings are trained, qs_cpu_unembed must have been called. */
void qs_scalar_finish(qs_scalar_angles self, const double *overlaps);

/* After qs_scalar_finish, returns the gradient of an input or a weight. Sources number the inputs
 * first, and then the weights. */
double qs_scalar_gradient(qs_scalar_angles self, unsigned source);

#endif
