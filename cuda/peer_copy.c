#include "cuda/peer_copy.h"

enum { RELAY_BYTES = 1 << 20 };

static void close_relay(qs_cuda_peer *peer) {
    if (peer->relay)
        qs_cuda_driver.close(peer->relay);
    peer->relay = NULL;
}

/* A failure is ignored, because it costs only speed. The usual causes are that the hardware has no
 * peer access, and that another library has enabled it already. */
static void enable_access(const qs_cuda_context *from, const qs_cuda_context *to) {
    (void)QS_CUDA_CALL_IN(from, NULL, cuCtxEnablePeerAccess, qs_cuda_handle(to), 0);
}

void qs_cuda_peer_connect(qs_cuda_peer *peer, const qs_gpu_queue *remote,
                          const qs_gpu_queue *source) {
    if (peer->source_context == source->context)
        return;
    close_relay(peer);
    peer->source = source->device;
    peer->source_context = source->context;
    if (remote->device != source->device) {
        enable_access(remote->context, source->context);
        enable_access(source->context, remote->context);
    }
}

/* Whether the memory is from cuMemAlloc. The driver has no attribute that says so, but only such
 * memory is capable of legacy IPC. The answer is also false for memory that the graph under capture
 * has yet to allocate. */
static bool is_plain_allocation(const qs_cuda_context *context, uint64_t address) {
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE;
    unsigned plain = 0;
    void *answer = &plain;
    return QS_CUDA_CALL_IN(context, NULL, cuPointerGetAttributes, 1, &attribute, &answer,
                           address) == QS_OK &&
           plain;
}

static qs_status order_after(qs_gpu_queue *later, qs_gpu_queue *earlier, qs_error *err) {
    QS_TRY(qs_cuda_driver.mark(earlier, err));
    return qs_cuda_driver.follow(later, earlier, err);
}

/* Copies at most RELAY_BYTES. The relay's stream forks from `remote` and joins it again, so only
 * one piece at a time uses the host buffer. */
static qs_status relay_piece(const qs_cuda_peer *peer, qs_gpu_queue *remote, qs_cuda_peer_copy copy,
                             qs_error *err) {
    const qs_gpu_buffer on_source = {.address = copy.source_address},
                        on_remote = {.address = copy.remote_address};
    void *host = peer->buffer.data;
    if (copy.to_source)
        QS_TRY(qs_cuda_driver.download(remote, host, on_remote, copy.bytes, err));
    QS_TRY(order_after(peer->relay, remote, err));
    QS_TRY(copy.to_source ? qs_cuda_driver.upload(peer->relay, on_source, host, copy.bytes, err)
                          : qs_cuda_driver.download(peer->relay, host, on_source, copy.bytes, err));
    QS_TRY(order_after(remote, peer->relay, err));
    return copy.to_source ? QS_OK : qs_cuda_driver.upload(remote, on_remote, host, copy.bytes, err);
}

/* If the list of devices repeats a GPU, the remote GPU may be the source GPU, which needs no relay.
 * It is relayed all the same, so that a machine with one GPU can test this code. */
static qs_status relay(qs_cuda_peer *peer, qs_gpu_queue *remote, qs_cuda_peer_copy copy,
                       qs_error *err) {
    qs_gpu_limits limits;
    if (!peer->relay)
        QS_TRY(qs_cuda_driver.open(peer->source, &peer->relay, &limits, err));
    if (!peer->buffer.data)
        QS_TRY(qs_cuda_driver.pin(remote, RELAY_BYTES, &peer->buffer, err));
    for (size_t done = 0; done < copy.bytes; done += RELAY_BYTES) {
        qs_cuda_peer_copy piece = copy;
        piece.source_address += done;
        piece.remote_address += done;
        piece.bytes = qs_min(RELAY_BYTES, copy.bytes - done);
        QS_TRY(relay_piece(peer, remote, piece, err));
    }
    return QS_OK;
}

qs_status qs_cuda_peer_transfer(qs_cuda_peer *peer, qs_gpu_queue *remote, qs_cuda_peer_copy copy,
                                qs_error *err) {
    const uint64_t to = copy.to_source ? copy.source_address : copy.remote_address;
    const uint64_t from = copy.to_source ? copy.remote_address : copy.source_address;
    CUcontext source_context = qs_cuda_handle(peer->source_context),
              remote_context = qs_cuda_handle(remote->context);
    if (!copy.capturing)
        return QS_CUDA_CALL_IN(remote->context, err, cuMemcpyPeerAsync, to,
                               copy.to_source ? source_context : remote_context, from,
                               copy.to_source ? remote_context : source_context, copy.bytes,
                               remote->stream);
    if (is_plain_allocation(peer->source_context, copy.source_address))
        return QS_CUDA_CALL_IN(remote->context, err, cuMemcpyAsync, to, from, copy.bytes,
                               remote->stream);
    return relay(peer, remote, copy, err);
}

void qs_cuda_peer_close(qs_cuda_peer *peer, qs_gpu_queue *remote) {
    close_relay(peer);
    if (peer->buffer.data)
        qs_cuda_driver.unpin(remote, peer->buffer);
}
