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

/* The sums that a backward sweep gives an angle program are three generator overlaps for each
 * trained quaternion, and then the real and imaginary parts of each trained entry's slope. This is
 * the number of the first of those parts for an entry. */
static inline size_t qs_first_slope(const qs_angle_program *angles, size_t entry) {
    return QS_AXES * (size_t)angles->n_trained + 2 * entry;
}

static inline size_t qs_backward_sums(const qs_angle_program *angles) {
    return qs_first_slope(angles, angles->n_trained_entries);
}

/* The number of weights that the per-row angle program loads and has gradients for. A matrix may
 * have millions of shared weights, so those are left out unless that program needs some. */
static inline uint32_t qs_weights_in_rows(const qs_program *program) {
    return program->mode.row_weights || program->row_angles.reads_weights ? program->n_weights : 0;
}

size_t qs_scalar_angles_size(const qs_program *program, const qs_angle_program *angles);

/* The part of the per-row angle program's memory that a qs_start_view uses. */
double *qs_scalar_start_memory(qs_scalar_angles self);

/* The entries of the matrices that qs_scalar_prepare has computed, in the slice's precision. */
const void *qs_scalar_entries(qs_scalar_angles self, qs_precision precision);

/* Computes the quaternions, the matrices and the embeddings for the first row of a slice. */
void qs_scalar_prepare(qs_scalar_angles self, const qs_slice *slice);

/* Runs the angle program backward. `sums` has its qs_backward_sums. If
 * embeddings are trained, qs_cpu_unembed must have been called. */
void qs_scalar_finish(qs_scalar_angles self, const double *sums);

/* After qs_scalar_finish, returns the gradient of an input or a weight. Sources number the inputs
 * first, and then the weights. */
double qs_scalar_gradient(qs_scalar_angles self, unsigned source);

/* After qs_scalar_finish, adds the gradient of each weight to its element of `sums`. */
void qs_scalar_add_weight_gradients(qs_scalar_angles self, double *sums);

#endif
