/* Writes the instructions of a program's sweeps. */
#ifndef QS_GPU_ENCODE_EMITTER_H
#define QS_GPU_ENCODE_EMITTER_H

#include "gpu/encode/encode.h"

/* It starts all zero after `layout`. */
typedef struct qs_gpu_emitter {
    qs_gpu_code *code;
    const qs_tiling *tiling;
    qs_gpu_tables *tables;
    qs_error *err;
    qs_layout layout;               /* of the state, after what has been written so far */
    QS_ARRAY(uint32_t) block_gates; /* as in qs_block_arguments, of all sweeps so far */

    qs_schedule schedule;
    QS_ARRAY(qs_instruction) instructions;
    uint32_t staged[QS_STAGED_GATES], n_staged;
} qs_gpu_emitter;

/* An instruction for each bit of a position, and above those for each bit of an index. */
qs_status qs_gpu_emit_starts(qs_gpu_emitter *self);

/* `returns` says whether the state is to end in the layout that it starts in. Otherwise nothing
 * reads what a backward sweep leaves. */
qs_status qs_gpu_emit_sweep(qs_gpu_emitter *self, const qs_pass *pass, bool returns,
                            qs_bytecode *out);

void qs_gpu_emitter_free(qs_gpu_emitter *self);

#endif
