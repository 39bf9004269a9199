#include "cuda/peer.h"

enum { RELAY_BYTES = 1 << 20 };

static void close_relay(qs_cuda_peer *peer) {
    if (peer->relay)
        qs_cuda_driver.close(peer->relay);
    peer->relay = NULL;
}

/* A failure costs only speed. The usual ones say that the hardware has no such path, or that
 * another library has enabled it already. */
static void enable_access(const qs_cuda_context *from, const qs_cuda_context *to) {
    (void)QS_CUDA_CALL_IN(from, NULL, cuCtxEnablePeerAccess, qs_cuda_handle(to), 0);
}

void qs_cuda_peer_connect(qs_cuda_peer *peer, const qs_gpu_queue *away, const qs_gpu_queue *home) {
    if (peer->home_context == home->context)
        return;
    close_relay(peer);
    peer->home = home->device;
    peer->home_context = home->context;
    if (away->device != home->device) {
        enable_access(away->context, home->context);
        enable_access(home->context, away->context);
    }
}

/* The driver has no attribute that says "from cuMemAlloc", but this one holds for no other memory.
 * It is false also for memory that the graph under capture has yet to allocate. */
static bool is_plain_allocation(const qs_cuda_context *context, uint64_t address) {
    CUpointer_attribute question = CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE;
    unsigned plain = 0;
    void *answer = &plain;
    return QS_CUDA_CALL_IN(context, NULL, cuPointerGetAttributes, 1, &question, &answer, address) ==
               QS_OK &&
           plain;
}

static qs_status order_after(qs_gpu_queue *later, qs_gpu_queue *earlier, qs_error *err) {
    QS_TRY(qs_cuda_driver.mark(earlier, err));
    return qs_cuda_driver.follow(later, earlier, err);
}

/* The relay forks from `away` and joins it again, so the pieces take turns at the buffer. */
static qs_status relay_piece(const qs_cuda_peer *peer, qs_gpu_queue *away, qs_cuda_peer_copy copy,
                             qs_error *err) {
    const qs_gpu_buffer at_home = {.address = copy.at_home}, own = {.address = copy.away};
    void *host = peer->buffer.data;
    if (copy.homeward)
        QS_TRY(qs_cuda_driver.download(away, host, own, copy.bytes, err));
    QS_TRY(order_after(peer->relay, away, err));
    QS_TRY(copy.homeward ? qs_cuda_driver.upload(peer->relay, at_home, host, copy.bytes, err)
                         : qs_cuda_driver.download(peer->relay, host, at_home, copy.bytes, err));
    QS_TRY(order_after(away, peer->relay, err));
    return copy.homeward ? QS_OK : qs_cuda_driver.upload(away, own, host, copy.bytes, err);
}

/* A GPU that is listed twice could do without this. It is no exception, so that a machine with one
 * GPU can test the relay. */
static qs_status relay(qs_cuda_peer *peer, qs_gpu_queue *away, qs_cuda_peer_copy copy,
                       qs_error *err) {
    qs_gpu_limits limits;
    if (!peer->relay)
        QS_TRY(qs_cuda_driver.open(peer->home, &peer->relay, &limits, err));
    if (!peer->buffer.data)
        QS_TRY(qs_cuda_driver.pin(away, RELAY_BYTES, &peer->buffer, err));
    for (size_t done = 0; done < copy.bytes; done += RELAY_BYTES) {
        qs_cuda_peer_copy piece = copy;
        piece.at_home += done;
        piece.away += done;
        piece.bytes = qs_min(RELAY_BYTES, copy.bytes - done);
        QS_TRY(relay_piece(peer, away, piece, err));
    }
    return QS_OK;
}

qs_status qs_cuda_peer_transfer(qs_cuda_peer *peer, qs_gpu_queue *away, qs_cuda_peer_copy copy,
                                qs_error *err) {
    const uint64_t to = copy.homeward ? copy.at_home : copy.away;
    const uint64_t from = copy.homeward ? copy.away : copy.at_home;
    CUcontext home = qs_cuda_handle(peer->home_context), own = qs_cuda_handle(away->context);
    if (!copy.capturing)
        return QS_CUDA_CALL_IN(away->context, err, cuMemcpyPeerAsync, to,
                               copy.homeward ? home : own, from, copy.homeward ? own : home,
                               copy.bytes, away->stream);
    if (is_plain_allocation(peer->home_context, copy.at_home))
        return QS_CUDA_CALL_IN(away->context, err, cuMemcpyAsync, to, from, copy.bytes,
                               away->stream);
    return relay(peer, away, copy, err);
}

void qs_cuda_peer_close(qs_cuda_peer *peer, qs_gpu_queue *away) {
    close_relay(peer);
    if (peer->buffer.data)
        qs_cuda_driver.unpin(away, peer->buffer);
}
