/* Writes the instructions and terms of a tiling's passes. */
#ifndef QS_GPU_ENCODE_PASSES_H
#define QS_GPU_ENCODE_PASSES_H

#include "gpu/encode/encode.h"

/* Completes a code that has its module and shape, all but its tapes. */
qs_status qs_gpu_encode_passes(qs_gpu_code *code, const qs_tiling *tiling, qs_gpu_tables *tables,
                               qs_error *err);

#endif
