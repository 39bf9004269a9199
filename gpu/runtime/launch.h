/* Launches, in order, the kernels that take one chunk of rows from inputs to outputs and
 * gradients. */
#ifndef QS_GPU_RUNTIME_LAUNCH_H
#define QS_GPU_RUNTIME_LAUNCH_H

#include "gpu/runtime/launcher.h"
#include "gpu/runtime/scratch.h"

/* Queues the kernels and does not wait for them. If the weights are shared, the weights' gradient
 * that they write is the sum over this chunk's rows only. */
qs_status qs_gpu_launch_chunk(const qs_pipeline_slot *slot, const qs_gpu_code *code,
                              const qs_slice *chunk, qs_error *err);

/* The shortcuts use these parts of that. The first does it all, but as if the code were ordinary.
 * The other two do what comes before and after the readouts, for a code with stored states. */
qs_status qs_gpu_launch_sweeps(const qs_pipeline_slot *slot, const qs_gpu_code *code,
                               const qs_slice *chunk, qs_error *err);
qs_status qs_gpu_launch_forward(const qs_pipeline_slot *slot, const qs_gpu_code *code,
                                const qs_slice *chunk, qs_error *err);
qs_status qs_gpu_launch_backward(const qs_pipeline_slot *slot, const qs_gpu_code *code,
                                 const qs_slice *chunk, qs_error *err);

/* Mixed programs use the next three parts. This one computes the nodes of both angle programs. */
qs_status qs_gpu_evaluate(const qs_launcher *to, const qs_gpu_chunk *self);

/* The arguments of a launch with these numbers of work-items for the shared angle program and for
 * each row, and in `groups` its number of work-groups. */
qs_both_angles_arguments qs_gpu_both_angles(const qs_launcher *to, const qs_gpu_chunk *self,
                                            size_t shared, size_t per_row, size_t *groups);

/* Takes the edges back through the nodes, and adds them up into the gradients. */
qs_status qs_gpu_write_gradients(const qs_launcher *to, qs_gpu_chunk *self);

#endif
