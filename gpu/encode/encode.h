/* Writes a program as the tables that the kernels interpret. */
#ifndef QS_GPU_ENCODE_ENCODE_H
#define QS_GPU_ENCODE_ENCODE_H

#include "gpu/driver.h"
#include "gpu/encode/exchange.h"
#include "gpu/encode/tables.h"

typedef struct qs_gpu_pass {
    qs_gpu_kernel kernel;
    qs_pass_arguments arguments;
} qs_gpu_pass;

/* Of the arguments, those that depend on a chunk's rows are still zero. */
typedef struct qs_gpu_code {
    const qs_program *program;
    qs_gpu_module module;
    qs_gpu_shape shape;
    bool capped; /* whether its engine has a max_memory */
    qs_angles_arguments shared_angles, row_angles;
    qs_block_arguments blocks;
    qs_sweep_arguments sweep;
    unsigned n_lines; /* of a group's sums */
    qs_embed_arguments embed;
    qs_readout_arguments readout;
    QS_ARRAY(qs_gpu_pass) passes; /* a launch each; there is one where states are not stored */
    size_t first_backward;        /* the readouts come before this pass */
} qs_gpu_code;

/* `code` and `tables` start all zero, but for `capped`. The caller frees the tables and the code's
 * passes, even after a failure. */
qs_status qs_gpu_encode(const qs_program *program, qs_precision precision, unsigned group_bits,
                        qs_gpu_code *code, qs_gpu_tables *tables, qs_error *err);

#endif
