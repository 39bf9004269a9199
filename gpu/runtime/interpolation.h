/* Runs a chunk by interpolation (encode/interpolation.c). */
#ifndef QS_GPU_RUNTIME_INTERPOLATION_H
#define QS_GPU_RUNTIME_INTERPOLATION_H

#include "gpu/runtime/fixed_rows.h"

size_t qs_gpu_interpolation_reals(const qs_gpu_shortcut *shortcut, const qs_gpu_limits *limits,
                                  size_t rows);

/* Estimates the time of a chunk, as the qs_program.work with which the sweeps would take as
 * long. */
double qs_gpu_interpolation_work(const qs_gpu_shortcut *shortcut, const qs_gpu_limits *limits,
                                 size_t rows);

/* `to` has the shortcut's code. */
qs_status qs_gpu_interpolate(const qs_launcher *to, size_t rows);

#endif
