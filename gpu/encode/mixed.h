/* Encodes a mixed program (compile/mixed/mixed.h) for the GPU, as passes that consist of stages.
 * gpu/mixed_records.h describes those. */
#ifndef QS_GPU_ENCODE_MIXED_H
#define QS_GPU_ENCODE_MIXED_H

#include "compile/mixed/mixed.h"
#include "gpu/encode/encode.h"
#include "gpu/mixed_records.h"

/* Some sums that give slopes. `destinations` is as in qs_mixed_add_arguments. */
typedef struct qs_gpu_slope_sums {
    unsigned width, destinations;
} qs_gpu_slope_sums;

/* The pass of an op of contractions has one stage without ops, so launching it copies a state. */
typedef struct qs_gpu_mixed_pass {
    const qs_mixed_op *contractions; /* NULL in any other pass */
    uint64_t order;                  /* as in qs_mixed_rows */
    unsigned stages, n_stages;       /* an array of qs_mixed_stage in the constant data */
    bool has_ops, trained;
    unsigned first_trained, last_trained, depth; /* `depth` counts the trained stages */
    qs_gpu_slope_sums sums[2];                   /* shared, and then per-row */
} qs_gpu_mixed_pass;

/* The passes for a range of a program's ops. */
typedef struct qs_gpu_mixed_sweep {
    QS_ARRAY(qs_gpu_mixed_pass) passes;
    /* The passes before which a call needs the ket, in rising order: the trained ones, and a last
     * one if the final ket is needed. That may be passes.count. */
    QS_ARRAY(uint32_t) stops;
    size_t first_visited;      /* the bra goes back to before this pass; passes.count if nowhere */
    bool keeps_bra;            /* whether that bra is needed afterwards */
    unsigned depth, widths[2]; /* the greatest of any pass */
} qs_gpu_mixed_sweep;

enum { QS_GPU_MIXED_CODES = 8 };

/* Arguments that depend on the number of rows are zero here. */
typedef struct qs_gpu_mixed {
    /* The last pass of `whole` is never one of contractions, and is always a stop. By linearity,
     * the rows take only `head`, and the outputs' observables take `tail`. */
    qs_gpu_mixed_sweep whole, head, tail;
    qs_gpu_mixed_pass empty; /* has no op; its order serves the kernels outside the passes too */
    unsigned team_bits;
    qs_mixed_rows rows;
    qs_mixed_table_arguments tables;
    qs_mixed_terms terms, terms_by_index;
    unsigned sums, contractions; /* in the constant data */
    qs_gpu_slope_sums start_sums;

    /* These codes have ever more checkpoints. The plan's own code is a copy of the first. */
    qs_gpu_code codes[QS_GPU_MIXED_CODES];
    unsigned n_codes;
    qs_gpu_code linear; /* its `mixed` is NULL if the program cannot go by linearity */
} qs_gpu_mixed;

/* Does for a mixed program what qs_gpu_encode does for a pure one. The caller frees
 * constants->items, and code->mixed with qs_gpu_mixed_free, even after a failure. */
qs_status qs_gpu_encode_mixed(const qs_program *program, qs_precision precision,
                              unsigned group_bits, qs_gpu_code *code, qs_gpu_constants *constants,
                              qs_error *err);

/* Accepts NULL. */
void qs_gpu_mixed_free(qs_gpu_mixed *mixed);

/* The most stops that a backward sweep can serve with so many checkpoints, if no pass may run
 * forward more than `repeats` times before it goes backward. This is the binomial bound of Griewank
 * (compile/mixed/steps.h), in which the ket itself counts as one more checkpoint. */
static inline double qs_gpu_stops_served(unsigned checkpoints, unsigned repeats) {
    double stops = 1;
    for (unsigned r = 1; r <= repeats; r++)
        stops = stops * (checkpoints + 1 + r) / r;
    return stops;
}

#endif
