/* Lays out the scratch, in which a chunk's kernels pass data to each other, and finds how many rows
 * a chunk may then have. gpu/records.h gives the layout within each array. */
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
    /* The launches of qs_add_up. They add up the accumulators of shared quaternions over all
     * work-groups, a wide circuit's other accumulators over each row's work-groups, and the per-row
     * edges of shared weights over the rows. */
    qs_sum_arguments group_sums, row_sums, edge_sums;
    qs_weight_arguments weights;
    /* The work-groups of a sweep, and the numbers of arrays that `row_sums` and `edge_sums` add
     * up. */
    size_t groups, row_accumulators, weight_edges;
    unsigned dense;            /* in the scratch: the part that runtime/dense.c lays out */
    size_t reals, small_reals; /* the size of the scratch, with and without the stored states */
    unsigned pass_flags;       /* those that every pass gets for this number of rows */
    bool has_kept;             /* whether the sweeps write or read kept states */
} qs_gpu_chunk;

qs_gpu_chunk qs_gpu_lay_out(const qs_gpu_code *code, const qs_gpu_limits *limits, size_t rows);

/* Lays out only the angle programs and the sums of the weights' edges, after `reserved` reals. */
qs_gpu_chunk qs_gpu_lay_out_angles(const qs_gpu_code *code, size_t rows, size_t reserved);

/* A wave is as many work-groups as the device runs at once. A launch has up to this many
 * work-groups for each compute unit, which is a few waves, so that all units finish at about the
 * same time. */
enum { QS_GPU_GROUPS_PER_UNIT = 8 };

/* The rows of one wave. A chunk of whole waves leaves no compute unit idle. */
size_t qs_gpu_wave_rows(const qs_gpu_code *code, const qs_gpu_limits *limits);

/* Refuses a circuit that is too large for even one row. */
qs_status qs_gpu_check_size(const qs_gpu_code *code, const qs_gpu_limits *limits, qs_error *err);

size_t qs_gpu_scratch_bytes(const qs_gpu_code *code, const qs_gpu_limits *limits, size_t rows);

/* Returns the most rows, from 1 up to `wanted`, for which the scratch and another `row_bytes` for
 * each row fit in `room` bytes. */
size_t qs_gpu_fit_rows(const qs_gpu_code *code, const qs_gpu_limits *limits, size_t wanted,
                       size_t room, size_t row_bytes);

#endif
