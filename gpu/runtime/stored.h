/* The kernels that work on stored states outside their sweeps. */
#ifndef QS_GPU_RUNTIME_STORED_H
#define QS_GPU_RUNTIME_STORED_H

#include "gpu/runtime/launcher.h"

/* Sets the kets from the embeddings, and the embeddings' edges from the bras. */
qs_status qs_gpu_embed(const qs_launcher *to, qs_embed_arguments args);
qs_status qs_gpu_unembed(const qs_launcher *to, qs_embed_arguments args);

/* Sets the readouts' outputs, once the norms are known, and gives their cotangents to the bras. */
qs_status qs_gpu_read_out(const qs_launcher *to, qs_readout_arguments args);

/* Uses up the kets. */
qs_status qs_gpu_draw(const qs_launcher *to, qs_readout_arguments args, qs_draws draws);

#endif
