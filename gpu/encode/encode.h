/* Encodes a program for the GPU. It chooses the module of kernels, writes the constant data, and
 * fills in the kernels' arguments. No device is needed for that. */
#ifndef QS_GPU_ENCODE_ENCODE_H
#define QS_GPU_ENCODE_ENCODE_H

#include "gpu/driver.h"
#include "gpu/encode/constants.h"
#include "gpu/encode/exchange.h"
#include "gpu/records.h"

/* The dense op of an untiled pass. The pass always multiplies the ket by the prepared matrix. */
typedef struct qs_gpu_untiled {
    qs_product_arguments product;
    unsigned use; /* its qs_matrix_use, in the constant data */
    bool checked, trained, undoes_bra;
} qs_gpu_untiled;

/* One launch of QS_KERNEL_FORWARD or QS_KERNEL_ADJOINT with these `arguments`, or an untiled pass
 * if the kernel is QS_KERNEL_MULTIPLY. */
typedef struct qs_gpu_pass {
    qs_gpu_kernel kernel;
    union {
        qs_pass_arguments arguments;
        qs_gpu_untiled untiled;
    };
} qs_gpu_pass;

/* The bytecode's uses of the matrices of one angle program. Constant matrices count as shared. */
typedef struct qs_gpu_quads {
    unsigned uses, count; /* an array of qs_matrix_use in the constant data */
    unsigned n_checked;   /* the first so many include every forward use that is not constant */
    /* The sets of three generator overlaps: those of the angle program's trained quaternions, and
     * then QS_QUAD_OVERLAPS for each trained matrix. */
    unsigned n_overlaps;
} qs_gpu_quads;

/* An encoded program, apart from its constant data. Arguments that depend on the number of rows are
 * zero here, and qs_gpu_lay_out sets them for each chunk. */
typedef struct qs_gpu_code {
    const qs_program *program;
    const struct qs_gpu_shortcut *shortcut; /* NULL in an ordinary code; see shortcut.h */
    qs_gpu_module module;
    qs_gpu_shape shape;
    bool capped; /* whether the executor has a memory cap */
    qs_angles_arguments shared_angles, row_angles;
    qs_gpu_quads quads[2];      /* shared, and then per-row */
    unsigned most_weight_edges; /* of any one weight, in both angle programs; only with dense ops */
    qs_block_arguments blocks;
    qs_sweep_arguments sweep;
    unsigned n_accumulators; /* of each work-group; see qs_sweep_arguments */
    qs_embed_arguments embed;
    qs_readout_arguments readout;
    QS_ARRAY(qs_gpu_pass) passes; /* there is only one unless states are stored */
    size_t first_backward;        /* the readouts' kernels run before this pass */
    size_t final_ket_pass;        /* the pass that writes or reads kept states */

    /* This is NULL unless the program is mixed (mixed.h). Then the code has only a module, angle
     * programs and a readout, and several codes share the rest. They differ in the next fields. */
    struct qs_gpu_mixed *mixed;
    bool by_linearity;
    unsigned checkpoints, tail_checkpoints; /* for each row, and by linearity for each output */
} qs_gpu_code;

/* `code` and `constants` must be all zero, except for code->capped. Work-groups have 2^group_bits
 * work-items. The caller frees constants->items and code->passes.items, even after a failure. */
qs_status qs_gpu_encode(const qs_program *program, qs_precision precision, unsigned group_bits,
                        qs_gpu_code *code, qs_gpu_constants *constants, qs_error *err);

/* Encodes only the two angle programs of a code that has its program and its module. */
qs_status qs_gpu_encode_angles(qs_gpu_code *code, qs_gpu_constants *constants, qs_error *err);

#endif
