/* What both kinds of shortcut need: a place for the fixed rows, which run as a call within the
 * call, and launches from the shortcuts' module. */
#ifndef QS_GPU_RUNTIME_FIXED_ROWS_H
#define QS_GPU_RUNTIME_FIXED_ROWS_H

#include "gpu/encode/shortcut.h"
#include "gpu/runtime/launcher.h"

/* Reserves `count` reals at the end of a scratch of `*reals` reals, and returns their offset, which
 * is aligned for a view. */
unsigned qs_gpu_take_reals(size_t *reals, size_t count);

/* The fixed rows' arrays and their own scratch, as ranges of the chunk's scratch, by role and in
 * reals. Where a range is empty, the fixed rows get the chunk's own buffer. */
typedef struct qs_fixed_rows {
    unsigned offsets[QS_SCRATCH + 1];
    size_t counts[QS_SCRATCH + 1];
} qs_fixed_rows;

/* Reserves the inputs, the scratch, and any other ranges whose `counts` the caller has set. */
void qs_fixed_rows_place(qs_fixed_rows *self, const qs_gpu_shortcut *shortcut,
                         const qs_gpu_limits *limits, size_t *reals);

/* In the next three functions, `to` has the shortcut's code. */
qs_status qs_fixed_rows_write_inputs(const qs_launcher *to, const qs_fixed_rows *self);

/* Runs the fixed rows with a function of launch.h. */
qs_status qs_fixed_rows_run(const qs_launcher *to, const qs_fixed_rows *self,
                            qs_status (*launch)(const qs_pipeline_slot *, const qs_gpu_code *,
                                                const qs_slice *, qs_error *));

/* Launches qs_add_arrays, for which it sets `lane_bits`. */
qs_status qs_gpu_add_arrays(const qs_launcher *to, qs_parts_arguments args);

#define QS_LAUNCH_SHORTCUT(to, kernel, items, args)                                                \
    qs_pipeline_slot_launch((to)->slot, qs_gpu_shortcut_module((to)->code->module.precision),      \
                            kernel, qs_divide_up(items, (size_t)1 << QS_SHORTCUT_GROUP_BITS),      \
                            args, sizeof *(args), (to)->err)

/* Whether a shortcut multiplies on tensor cores. */
static inline bool qs_gpu_uses_tensor_cores(const qs_gpu_shortcut *shortcut,
                                            const qs_gpu_limits *limits) {
    return limits->tensor_cores && shortcut->code.module.precision == QS_FLOAT32;
}

/* The time of one more launch, as the work that the sweeps would do meanwhile. */
static inline double qs_gpu_launch_work(const qs_gpu_limits *limits) {
    return 5e5 * limits->compute_units;
}

#endif
