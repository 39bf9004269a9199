/* Encodes dense ops. An op that fits in a quad is an instruction of the bytecode
 * (kernels/quads.cl), and any other has an untiled pass (kernels/products.cl). */
#ifndef QS_GPU_ENCODE_DENSE_H
#define QS_GPU_ENCODE_DENSE_H

#include "gpu/encode/encode.h"

/* An op with one target shares its quads with another register bit, which a condition might tell
 * apart. */
static inline bool qs_gpu_fits_quad(const qs_op *op) {
    return op->n_targets == QS_QUAD_BITS || (op->n_targets == 1 && !op->n_conditions);
}

/* The caller sets the fields up to `err`, and zeroes the others. Arrays of two are indexed by an
 * op's `per_row`. */
typedef struct qs_gpu_dense_encoder {
    qs_gpu_code *code;
    qs_gpu_constants *constants;
    qs_error *err;

    unsigned constant_entries, operands[2]; /* in the constant data */
    QS_ARRAY(qs_matrix_use) uses[2];        /* those of the bytecode so far */
    unsigned n_trained[2];                  /* the uses among those that have a gradient */
} qs_gpu_dense_encoder;

/* Writes the entries of all matrices, and sets `most_weight_edges`. It must come before the other
 * functions. */
qs_status qs_gpu_begin_dense(qs_gpu_dense_encoder *self);

/* Adds a use by the bytecode of one of the program's ops, and gives the instruction's `number` and
 * its qs_quad_op. `swapped` says that the op's first target is on the higher of the two register
 * bits. All forward uses must come before the backward ones. */
qs_status qs_gpu_add_quad_use(qs_gpu_dense_encoder *self, const qs_op *op, bool backward,
                              bool swapped, unsigned *number, qs_quad_op *out);

/* Appends the launches of an untiled pass to the code. */
qs_status qs_gpu_add_untiled(qs_gpu_dense_encoder *self, const qs_tiling *tiling,
                             const qs_pass *pass);

/* After the last pass, writes the uses of the bytecode. */
qs_status qs_gpu_finish_dense(qs_gpu_dense_encoder *self);

void qs_gpu_dense_encoder_free(qs_gpu_dense_encoder *self);

#endif
