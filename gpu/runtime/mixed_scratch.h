/* Lays out the scratch for a chunk of a mixed program. */
#ifndef QS_GPU_RUNTIME_MIXED_SCRATCH_H
#define QS_GPU_RUNTIME_MIXED_SCRATCH_H

#include "base/reals.h"
#include "gpu/encode/mixed.h"
#include "gpu/runtime/scratch.h"

/* The stored states of the rows that take one sweep, as offsets in the scratch. An offset is 0
 * where the sweep has no use for the state. */
typedef struct qs_mixed_states {
    const qs_gpu_mixed_sweep *sweep;
    qs_mixed_rows rows;
    uint64_t start; /* the initial ket, or 0 for the product state */
    uint64_t ket, bra;
    uint64_t checkpoints; /* these follow each other */
    unsigned n_checkpoints;
} qs_mixed_states;

typedef struct qs_mixed_chunk {
    qs_gpu_chunk base; /* has the angle programs, the weights' sums and the scratch's size */
    qs_mixed_table_arguments tables;
    qs_mixed_states own, tail; /* of the chunk's rows and, by linearity, of the observables */
    /* Each launch uses these for itself alone, so all sweeps share them. */
    uint64_t stack, shared_sums, row_sums;
    unsigned spare;
    size_t spare_size;    /* from row to row */
    unsigned total_parts; /* as `parts` in qs_mixed_state_arguments */
} qs_mixed_chunk;

qs_mixed_chunk qs_gpu_lay_out_mixed(const qs_gpu_code *code, const qs_gpu_limits *limits,
                                    size_t rows);

static inline size_t qs_mixed_reals(qs_mixed_rows rows) {
    return (size_t)rows.count << 2 * rows.n_wires;
}

static inline size_t qs_mixed_items(qs_mixed_rows rows) {
    return qs_mixed_reals(rows) / QS_MIXED_REGISTERS;
}

/* The parts of each of a row's sums (qs_mixed_parts). */
static inline unsigned qs_mixed_row_parts(qs_mixed_rows rows) {
    return 1U << 2 * (rows.n_wires - (rows.n_wires < QS_SPAN_WIRES ? 2 : QS_SPAN_WIRES));
}

/* The work-groups of qs_mixed_adjoint that the device holds at once. */
static inline size_t qs_mixed_wave(const qs_gpu_limits *limits) {
    return (size_t)QS_MIXED_RESIDENT_GROUPS * limits->compute_units;
}

/* The coefficients that a work-group holds at once in a pass. */
static inline size_t qs_mixed_portion_reals(const qs_gpu_code *code) {
    const size_t sets = QS_MIXED_SET_BYTES / qs_real_size(code->module.precision);
    return sets * QS_MIXED_REGISTERS << code->module.group_bits;
}

static inline size_t qs_mixed_portions(const qs_gpu_code *code, qs_mixed_rows rows) {
    return qs_divide_up(qs_mixed_reals(rows), qs_mixed_portion_reals(code));
}

/* The work-groups of a backward pass. */
static inline size_t qs_mixed_groups(const qs_gpu_code *code, const qs_gpu_limits *limits,
                                     qs_mixed_rows rows) {
    return qs_min(qs_mixed_portions(code, rows), qs_mixed_wave(limits));
}

#endif
