/* Where a chunk's kernels keep what they pass to each other, and how many rows that allows. */
#ifndef QS_GPU_RUNTIME_SCRATCH_H
#define QS_GPU_RUNTIME_SCRATCH_H

#include "gpu/encode/encode.h"

/* The arguments of every kernel, for one chunk. */
typedef struct qs_gpu_chunk {
    qs_angles_arguments shared_angles, row_angles;
    qs_block_arguments blocks;
    qs_sweep_arguments sweep;
    qs_embed_arguments embed;
    qs_readout_arguments readout;
    qs_sum_arguments group_sums, row_sums, edge_sums;
    qs_weight_arguments weights;
    size_t groups, row_lines, weight_edges;
    size_t reals, small_reals; /* in the scratch, and of those the ones before the states */
} qs_gpu_chunk;

qs_gpu_chunk qs_gpu_lay_out(const qs_gpu_code *code, const qs_gpu_limits *limits, size_t rows);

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

#endif
