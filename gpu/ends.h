/* The kernels that work on stored states outside their sweeps. */
#ifndef QS_GPU_ENDS_H
#define QS_GPU_ENDS_H

#include "gpu/launch.h"

typedef struct qs_launcher {
    const qs_gpu_frame *frame;
    const qs_gpu_code *code;
    qs_error *err;
} qs_launcher;

#define QS_LAUNCH_GROUPS(to, kernel, groups, args)                                                 \
    qs_gpu_frame_launch((to)->frame, (to)->code->module, kernel, groups, args, sizeof *(args),     \
                        (to)->err)

#define QS_LAUNCH_ITEMS(to, kernel, items, args)                                                   \
    QS_LAUNCH_GROUPS(to, kernel, qs_divide_up(items, (size_t)1 << (to)->frame->limits.group_bits), \
                     args)

/* Sets the kets from the embeddings, and the embeddings' edges from the bras. */
qs_status qs_gpu_embed(const qs_launcher *to, qs_embed_arguments args);
qs_status qs_gpu_unembed(const qs_launcher *to, qs_embed_arguments args);

/* Sets the readouts' outputs, once the norms are known, and gives their cotangents to the bras. */
qs_status qs_gpu_read_out(const qs_launcher *to, qs_readout_arguments args);

/* Uses up the kets. */
qs_status qs_gpu_draw(const qs_launcher *to, qs_readout_arguments args, qs_draws draws);

#endif
