/* A queue's cache of CUDA graphs, which runs a recurring sequence of commands for the cost of about
 * one launch.
 *
 * A sequence is issued directly the first time, recorded as a graph the second time, and launched
 * as that graph from then on. A new sequence evicts the least recently used one. */
#ifndef QS_CUDA_GRAPH_CACHE_H
#define QS_CUDA_GRAPH_CACHE_H

#include "cuda/queue.h"

/* Runs the commands on `target`, whose stream must not be under capture. The cache is that of
 * `owner`, which is a queue of the same GPU and may be `target` itself. */
qs_status qs_cuda_replay(qs_gpu_queue *owner, qs_gpu_queue *target, const qs_gpu_commands *commands,
                         qs_error *err);

/* These two functions append a node to the graph that the queue is recording. */
qs_status qs_cuda_record_copy(qs_gpu_queue *queue, CUDA_MEMCPY3D copy, qs_error *err);
qs_status qs_cuda_record_kernel(qs_gpu_queue *queue, const CUDA_KERNEL_NODE_PARAMS *kernel,
                                qs_error *err);

void qs_cuda_clear_graphs(qs_gpu_queue *queue);

#endif
