/* Launches the kernels that work on stored states outside the sweeps: those for embeddings,
 * readouts and shots. */
#ifndef QS_GPU_RUNTIME_STORED_H
#define QS_GPU_RUNTIME_STORED_H

#include "gpu/runtime/launcher.h"

/* Sets the stored kets from the embeddings. */
qs_status qs_gpu_embed(const qs_launcher *to, qs_embed_arguments args);
/* Sets the edges of the embeddings' amplitudes from the stored bras. */
qs_status qs_gpu_unembed(const qs_launcher *to, qs_embed_arguments args);

/* Writes the readouts' outputs and, if there are bras, pulls the outputs' cotangents back to them.
 * The squared norms must already be in the scratch. */
qs_status qs_gpu_read_out(const qs_launcher *to, qs_readout_arguments args);

/* Draws shots. The probability trees overwrite the stored kets. */
qs_status qs_gpu_draw(const qs_launcher *to, qs_readout_arguments args, qs_draws draws);

#endif
