/* The driver interface of gpu/driver.h for CUDA. Each queue is one stream. */
#ifndef QS_CUDA_QUEUE_H
#define QS_CUDA_QUEUE_H

#include "cuda/context.h"

/* An entry of the graph cache: a sequence of commands that the queue has seen. */
typedef struct qs_cuda_graph {
    qs_gpu_commands commands;
    CUgraphExec exec;   /* NULL until the sequence comes a second time */
    uint64_t last_used; /* the queue's `n_replays` at the last use; 0 for an empty entry */
} qs_cuda_graph;

enum { QS_CUDA_GRAPHS = 16 };

struct qs_gpu_queue {
    const qs_device *device;
    qs_cuda_context *context;
    CUstream stream;
    CUevent mark;                              /* NULL until it is first needed */
    const CUfunction *kernels[QS_GPU_MODULES]; /* NULL until loaded */
    qs_cuda_graph graphs[QS_CUDA_GRAPHS];
    uint64_t n_replays;
    CUgraph recording;     /* if not NULL, copies and launches go into it and not to the stream */
    CUgraphNode last_node; /* of `recording` */
};

extern const qs_gpu_driver qs_cuda_driver;

#endif
