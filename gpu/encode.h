/* Writes a program as the tables that the kernels interpret. */
#ifndef QS_GPU_ENCODE_H
#define QS_GPU_ENCODE_H

#include "gpu/driver.h"
#include "gpu/exchange.h"

/* Of the arguments, those that depend on a chunk's rows are still zero. */
typedef struct qs_gpu_code {
    const qs_program *program;
    qs_gpu_module module;
    qs_gpu_shape shape;
    qs_tape_arguments shared_tape, row_tape;
    qs_sweep_arguments sweep;
} qs_gpu_code;

typedef QS_ARRAY(uint32_t) qs_gpu_tables;

/* `tables` starts empty, and the caller frees it even after a failure. */
qs_status qs_gpu_encode(const qs_program *program, qs_precision precision, unsigned group_bits,
                        qs_gpu_code *code, qs_gpu_tables *tables, qs_error *err);

#endif
