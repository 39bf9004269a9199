/* Chooses how a mixed program runs, and launches the kernels for one chunk of it. */
#ifndef QS_GPU_RUNTIME_MIXED_H
#define QS_GPU_RUNTIME_MIXED_H

#include "gpu/runtime/shortcut.h"

/* These do the work of qs_gpu_choose and of qs_gpu_launch_chunk. */
qs_gpu_choice qs_gpu_choose_mixed(const qs_gpu_code *code, const qs_gpu_limits *limits,
                                  qs_gpu_demand demand);
qs_status qs_gpu_launch_mixed(const qs_pipeline_slot *slot, const qs_gpu_code *code,
                              const qs_slice *chunk, qs_error *err);

/* Does for a mixed program what qs_slice_work does, but allows for linearity. `grain` rows fill the
 * device. */
double qs_gpu_mixed_work(const qs_slice *whole, unsigned compute_units, size_t grain);

#endif
