/* Copies between the caller's arrays on one GPU, the home, and our own memory on another.
 *
 * cuMemcpyPeerAsync takes any memory, but cannot be captured. cuMemcpyAsync can be captured, but
 * from another GPU it reaches only memory of cuMemAlloc: a memory pool (cudaMallocAsync) or a
 * mapped range (PyTorch's expandable segments) is open only to the GPUs that its owner has named.
 * So in a capture such memory is relayed through the host, with each GPU copying its own side. */
#ifndef QS_CUDA_PEER_H
#define QS_CUDA_PEER_H

#include "cuda/queue.h"

/* What the other GPU keeps for those copies. It is all zero at first. */
typedef struct qs_cuda_peer {
    const qs_device *home;
    qs_cuda_context *home_context;
    qs_gpu_queue *relay;  /* a queue on the home, once a capture has needed one */
    qs_gpu_pinned buffer; /* which the relay passes through */
} qs_cuda_peer;

typedef struct qs_cuda_peer_copy {
    uint64_t at_home, away;
    size_t bytes;
    bool homeward, capturing;
} qs_cuda_peer_copy;

/* In these functions `away` is always the same queue of the other GPU. */

/* Makes the GPU of the queue `home` the home. Where the two GPUs can reach each other's memory it
 * enables that; elsewhere the driver copies through the host. */
void qs_cuda_peer_connect(qs_cuda_peer *peer, const qs_gpu_queue *away, const qs_gpu_queue *home);

/* Queues a copy in the order of `away`. */
qs_status qs_cuda_peer_transfer(qs_cuda_peer *peer, qs_gpu_queue *away, qs_cuda_peer_copy copy,
                                qs_error *err);

void qs_cuda_peer_close(qs_cuda_peer *peer, qs_gpu_queue *away);

#endif
