/* The kernels that take one chunk of rows from inputs to gradients, and the scratch that they
 * share. */
#ifndef QS_GPU_LAUNCH_H
#define QS_GPU_LAUNCH_H

#include "gpu/encode.h"
#include "gpu/frame.h"

enum { QS_GPU_GROUPS_PER_UNIT = 8 }; /* a few waves of groups, so that all units end together */

/* The most rows that a chunk may have, and at least one. */
size_t qs_gpu_max_rows(const qs_gpu_code *code, const qs_gpu_limits *limits);

/* Makes an idle frame's scratch large enough for a chunk. */
qs_status qs_gpu_reserve_scratch(qs_gpu_frame *frame, const qs_gpu_code *code, size_t rows,
                                 qs_error *err);

/* Starts the kernels. For shared weights they leave this chunk's sum as the weights' gradient. */
qs_status qs_gpu_launch_chunk(qs_gpu_frame *frame, const qs_gpu_code *code, size_t rows,
                              qs_error *err);

#endif
