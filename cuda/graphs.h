/* Commands that come again run as one CUDA graph, for the cost of about one launch. */
#ifndef QS_CUDA_GRAPHS_H
#define QS_CUDA_GRAPHS_H

#include "cuda/queue.h"

/* Runs the commands on `target`. `owner` is on the same card; it keeps the graph, and lends its
 * stream to capture it. Neither stream is being captured. */
qs_status qs_cuda_replay(qs_gpu_queue *owner, qs_gpu_queue *target, const qs_gpu_commands *commands,
                         qs_error *err);

void qs_cuda_forget_graphs(qs_gpu_queue *queue);

#endif
