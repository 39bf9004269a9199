/* Prepare and finish for the shared tape: once in a call, so in plain float64. */
#ifndef QS_CPU_SHARED_H
#define QS_CPU_SHARED_H

#include "compile/program.h"
#include "run/device.h"

/* How many doubles the two functions below work in. */
size_t qs_cpu_shared_size(const qs_program *program);

/* Leaves w, x, y and z of each gate at the start of `memory`. */
void qs_cpu_shared_prepare(const qs_program *program, const void *weights, qs_precision precision,
                           double *memory);

/* Adds to `weight_sums` the gradient that a call's totals come to. */
void qs_cpu_shared_finish(const qs_program *program, const double *totals, double *memory,
                          double *weight_sums);

#endif
