/* Prepare and finish in plain float64, where they are too small a part of the work for SIMD: for
 * the shared tape, and for the rows of a wide circuit. */
#ifndef QS_CPU_SCALAR_H
#define QS_CPU_SCALAR_H

#include "run/slice.h"

typedef struct qs_scalar_tape {
    const qs_program *program;
    const qs_tape *tape;
    double *memory; /* [qs_scalar_tape_size]; it starts with w, x, y and z of each gate */
} qs_scalar_tape;

size_t qs_scalar_tape_size(const qs_program *program, const qs_tape *tape);

/* The row tape's memory for a qs_start_view. */
double *qs_scalar_start_memory(qs_scalar_tape self);

/* Makes the gates and the embeddings of a slice's first row. */
void qs_scalar_prepare(qs_scalar_tape self, const qs_slice *slice);

/* `sums` has three for each trained gate. Any trained embeddings have their slopes. */
void qs_scalar_finish(qs_scalar_tape self, const double *sums);

double qs_scalar_gradient(qs_scalar_tape self, unsigned source);

#endif
