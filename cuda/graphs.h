/* Commands that come again run as one CUDA graph, for the cost of about one launch. */
#ifndef QS_CUDA_GRAPHS_H
#define QS_CUDA_GRAPHS_H

#include "cuda/queue.h"

/* Runs the commands on `target`, whose stream is not being captured. `owner` is on the same card,
 * and keeps the graph. */
qs_status qs_cuda_replay(qs_gpu_queue *owner, qs_gpu_queue *target, const qs_gpu_commands *commands,
                         qs_error *err);

/* These two add to the end of the graph that a queue is recording. */
qs_status qs_cuda_record_copy(qs_gpu_queue *queue, CUDA_MEMCPY3D copy, qs_error *err);
qs_status qs_cuda_record_kernel(qs_gpu_queue *queue, const CUDA_KERNEL_NODE_PARAMS *kernel,
                                qs_error *err);

void qs_cuda_forget_graphs(qs_gpu_queue *queue);

#endif
