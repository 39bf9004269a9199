/* Turns the passes of a wide circuit's tiling into launches of the sweep kernels. */
#ifndef QS_GPU_ENCODE_WIDE_PASSES_H
#define QS_GPU_ENCODE_WIDE_PASSES_H

#include "gpu/encode/emitter.h"
#include "gpu/encode/terms.h"

/* Appends a launch to the emitter's code for each pass that has work to do. The first launch gets
 * `first_flags`, and begins in the emitter's current layout. */
qs_status qs_gpu_add_wide_passes(qs_gpu_emitter *emitter, qs_gpu_term_encoder *terms,
                                 unsigned first_flags);

#endif
