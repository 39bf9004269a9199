/* Lays out and launches the kernels for dense ops: the prepare and finish parts of their matrices,
 * and the products of untiled passes. */
#ifndef QS_GPU_RUNTIME_DENSE_H
#define QS_GPU_RUNTIME_DENSE_H

#include "gpu/runtime/launcher.h"
#include "gpu/runtime/scratch.h"

/* The reals of scratch that these kernels need for a chunk, beside the matrices and outer products
 * of the bytecode. It never falls as `rows` rises. */
size_t qs_gpu_dense_reals(const qs_gpu_code *code, size_t rows);

/* Prepares and checks the bytecode's matrices, once both angle programs have their values. */
qs_status qs_gpu_prepare_quads(const qs_launcher *to, const qs_gpu_chunk *chunk);

/* Sets the edges of the bytecode's matrices, once their outer products are added up. */
qs_status qs_gpu_finish_quads(const qs_launcher *to, const qs_gpu_chunk *chunk);

/* Runs an untiled pass, from preparing its matrix to setting the edges. */
qs_status qs_gpu_run_untiled(const qs_launcher *to, const qs_gpu_chunk *chunk,
                             const qs_gpu_untiled *op);

#endif
