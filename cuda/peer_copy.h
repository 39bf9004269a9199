/* Copies between the caller's arrays on the source GPU and the library's memory on another GPU,
 * which is called the remote GPU.
 *
 * There are three ways to copy:
 *   - Outside a capture, cuMemcpyPeerAsync does it. That accepts any memory, but cannot be
 *     captured.
 *   - In a capture, cuMemcpyAsync does it if the caller's memory is from cuMemAlloc.
 *   - From another GPU, cuMemcpyAsync cannot reach a memory pool (cudaMallocAsync) or a mapped
 *     range (PyTorch's expandable segments), which are open only to the GPUs that their owner has
 *     named. So in a capture such memory is relayed through pinned host memory, and each GPU
 *     copies between its own memory and the host. */
#ifndef QS_CUDA_PEER_COPY_H
#define QS_CUDA_PEER_COPY_H

#include "cuda/queue.h"

/* What a remote GPU keeps for these copies. It is all zero at first. */
typedef struct qs_cuda_peer {
    const qs_device *source;
    qs_cuda_context *source_context;
    qs_gpu_queue *relay;  /* a queue on the source GPU; NULL until a capture needs it */
    qs_gpu_pinned buffer; /* the host memory that relayed copies pass through */
} qs_cuda_peer;

typedef struct qs_cuda_peer_copy {
    uint64_t source_address, remote_address;
    size_t bytes;
    bool to_source, capturing;
} qs_cuda_peer_copy;

/* For a given `peer`, `remote` must always be the same queue of the remote GPU. */

/* Makes the GPU of the queue `source` the source GPU. This enables peer access between the two GPUs
 * where the hardware has it. Without peer access, the driver copies through the host. */
void qs_cuda_peer_connect(qs_cuda_peer *peer, const qs_gpu_queue *remote,
                          const qs_gpu_queue *source);

/* Queues a copy in the stream order of `remote`. */
qs_status qs_cuda_peer_transfer(qs_cuda_peer *peer, qs_gpu_queue *remote, qs_cuda_peer_copy copy,
                                qs_error *err);

void qs_cuda_peer_close(qs_cuda_peer *peer, qs_gpu_queue *remote);

#endif
