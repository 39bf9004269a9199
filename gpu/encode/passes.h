/* Turns the passes of a tiling into launches of the sweep kernels. */
#ifndef QS_GPU_ENCODE_PASSES_H
#define QS_GPU_ENCODE_PASSES_H

#include "gpu/encode/encode.h"

/* Fills in code->passes and writes their bytecode and terms. The code must already have its module,
 * its shape, and the counts in code->sweep. */
qs_status qs_gpu_encode_passes(qs_gpu_code *code, const qs_tiling *tiling,
                               qs_gpu_constants *constants, qs_error *err);

#endif
