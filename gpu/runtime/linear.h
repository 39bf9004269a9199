/* Runs a chunk by a program's linear form (encode/linear.c). */
#ifndef QS_GPU_RUNTIME_LINEAR_H
#define QS_GPU_RUNTIME_LINEAR_H

#include "compile/linear.h"
#include "gpu/runtime/fixed_rows.h"

size_t qs_gpu_linear_reals(const qs_gpu_shortcut *shortcut, const qs_gpu_limits *limits,
                           size_t rows);

qs_linear_rates qs_gpu_linear_rates(const qs_gpu_shortcut *shortcut, const qs_gpu_limits *limits);

/* In both of these, `to` has the shortcut's code. */
qs_status qs_gpu_launch_linear(const qs_launcher *to, const qs_slice *chunk);

/* Runs one of that code's untiled passes, which is M's. */
qs_status qs_gpu_run_linear_pass(const qs_launcher *to, size_t rows, bool backward);

#endif
