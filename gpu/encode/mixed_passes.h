/* Encodes the passes of a mixed program, with their stages. */
#ifndef QS_GPU_ENCODE_MIXED_PASSES_H
#define QS_GPU_ENCODE_MIXED_PASSES_H

#include "gpu/encode/mixed.h"

typedef struct qs_mixed_encoder {
    const qs_mixed_program *program;
    qs_precision precision;
    unsigned group_bits, tile_wires;
    size_t most_table_reals; /* in the tables of factors of one sweep */
    unsigned most_depth;     /* the most trained stages in a pass */
    unsigned tables[3];      /* where each qs_table is in the scratch */
    /* The scratch's constant table has only the entries of the stages' ops. Those of op i begin at
     * copies[i]. */
    const unsigned *copies;
    qs_gpu_constants *constants;
    qs_error *err;
} qs_mixed_encoder;

/* Appends the passes for a range of the ops. */
qs_status qs_gpu_add_mixed_passes(const qs_mixed_encoder *self, qs_mixed_range range,
                                  qs_gpu_mixed_sweep *sweep);

/* Gives a pass without ops, whose tile has the lowest wires. */
qs_status qs_gpu_empty_mixed_pass(const qs_mixed_encoder *self, qs_gpu_mixed_pass *out);

#endif
