/* Shorthand for launching the kernels of an encoded program on a pipeline slot, with a number of
 * work-groups or of work-items. A launch of zero does nothing. */
#ifndef QS_GPU_RUNTIME_LAUNCHER_H
#define QS_GPU_RUNTIME_LAUNCHER_H

#include "gpu/encode/encode.h"
#include "gpu/runtime/pipeline_slot.h"

typedef struct qs_launcher {
    const qs_pipeline_slot *slot;
    const qs_gpu_code *code;
    qs_error *err;
} qs_launcher;

#define QS_LAUNCH_GROUPS(to, kernel, groups, args)                                                 \
    qs_pipeline_slot_launch((to)->slot, (to)->code->module, kernel, groups, args, sizeof *(args),  \
                            (to)->err)

#define QS_LAUNCH_ITEMS(to, kernel, items, args)                                                   \
    QS_LAUNCH_GROUPS(to, kernel, qs_divide_up(items, (size_t)1 << (to)->code->module.group_bits),  \
                     args)

#endif
