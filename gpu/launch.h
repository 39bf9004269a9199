/* The kernels that take one chunk of rows from inputs to gradients, and the scratch that they
 * share. */
#ifndef QS_GPU_LAUNCH_H
#define QS_GPU_LAUNCH_H

#include "gpu/encode.h"
#include "gpu/frame.h"

enum { QS_GPU_GROUPS_PER_UNIT = 8 }; /* a few waves of groups, so that all units end together */

/* The rows that a device is likely to hold at once. A chunk of whole waves leaves no unit idle. */
size_t qs_gpu_wave_rows(const qs_gpu_code *code, const qs_gpu_limits *limits);

/* Refuses a circuit that is too large for even one row. */
qs_status qs_gpu_check_size(const qs_gpu_code *code, const qs_gpu_limits *limits, qs_error *err);

size_t qs_gpu_scratch_bytes(const qs_gpu_code *code, const qs_gpu_limits *limits, size_t rows);

/* The most rows, from 1 up to `wanted`, for a chunk whose scratch fits in `room` bytes beside
 * `row_bytes` for each row. */
size_t qs_gpu_fit_rows(const qs_gpu_code *code, const qs_gpu_limits *limits, size_t wanted,
                       size_t room, size_t row_bytes);

/* Starts the kernels. For shared weights they leave this chunk's sum as the weights' gradient. */
qs_status qs_gpu_launch_chunk(const qs_gpu_frame *frame, const qs_gpu_code *code, size_t rows,
                              qs_error *err);

#endif
