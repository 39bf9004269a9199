/* Short ways to start one of a code's kernels on a frame. */
#ifndef QS_GPU_LAUNCHER_H
#define QS_GPU_LAUNCHER_H

#include "gpu/encode.h"
#include "gpu/frame.h"

typedef struct qs_launcher {
    const qs_gpu_frame *frame;
    const qs_gpu_code *code;
    qs_error *err;
} qs_launcher;

#define QS_LAUNCH_GROUPS(to, kernel, groups, args)                                                 \
    qs_gpu_frame_launch((to)->frame, (to)->code->module, kernel, groups, args, sizeof *(args),     \
                        (to)->err)

#define QS_LAUNCH_ITEMS(to, kernel, items, args)                                                   \
    QS_LAUNCH_GROUPS(to, kernel, qs_divide_up(items, (size_t)1 << (to)->code->module.group_bits),  \
                     args)

#endif
