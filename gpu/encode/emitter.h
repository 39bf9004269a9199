/* The emitter, which writes the bytecode (gpu/bytecode.h) of a program's sweeps. */
#ifndef QS_GPU_ENCODE_EMITTER_H
#define QS_GPU_ENCODE_EMITTER_H

#include "gpu/encode/addresses.h"
#include "gpu/encode/dense.h"

/* A rotation block of the sweep that is being written. A register bit without a rotation has zeros
 * as its masks, which are on the indices of the whole state. */
typedef struct qs_gpu_emitted_block {
    size_t instruction;
    qs_layout layout;
    uint32_t x_masks[QS_GPU_MANY_REGISTER_BITS], z_masks[QS_GPU_MANY_REGISTER_BITS];
} qs_gpu_emitted_block;

/* The caller sets the fields up to `layout`, and zeroes the others. */
typedef struct qs_gpu_emitter {
    qs_gpu_code *code;
    const qs_tiling *tiling;
    qs_gpu_constants *constants;
    qs_error *err;
    qs_gpu_dense_encoder *dense;
    qs_gpu_addresses *addresses;
    qs_layout layout;                     /* the state's layout after the instructions so far */
    QS_ARRAY(uint32_t) block_quaternions; /* see qs_block_arguments */
    QS_ARRAY(qs_joined_diagonal) joined;

    /* The sweep that is being written. `pending` is the list of its next flush. */
    qs_schedule schedule;
    QS_ARRAY(qs_instruction) instructions;
    QS_ARRAY(qs_gpu_emitted_block) blocks;
    uint32_t pending[QS_MOST_PENDING], n_pending;
} qs_gpu_emitter;

/* Writes the product ops as an array with one instruction for each bit: first the bits of a
 * position in the current layout, and above those the remaining bits of an index. A bit that stays
 * |0> has QS_DO_NOTHING. */
qs_status qs_gpu_emit_product_ops(qs_gpu_emitter *self);

/* Writes the bytecode of a forward or backward pass, which begins in the current layout. If
 * `restores_layout`, the states end in that layout too. Otherwise the caller must not read the
 * states that a backward pass leaves. */
qs_status qs_gpu_emit_sweep(qs_gpu_emitter *self, const qs_pass *pass, bool restores_layout,
                            qs_bytecode *out);

/* Does the same for a pass that the caller has put into `schedule`, whose first stage has the
 * current layout. The states end in the last stage's layout, and may be read if `keeps_states`. */
qs_status qs_gpu_emit_schedule(qs_gpu_emitter *self, const qs_pass *pass, bool keeps_states,
                               qs_bytecode *out);

/* Records that the next launch holds the final ket, whose order `count` words describe, and writes
 * the tag for keeping that ket. */
qs_status qs_gpu_emit_kept_tag(qs_gpu_emitter *self, const uint32_t *order, size_t count);

void qs_gpu_emitter_free(qs_gpu_emitter *self);

#endif
