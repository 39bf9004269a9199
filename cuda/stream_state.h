/* What an engine keeps for calls that do not wait: a stream, events, and one block of memory. The
 * work of such calls may still be running at any later time. */
#ifndef QS_CUDA_STREAM_STATE_H
#define QS_CUDA_STREAM_STATE_H

#include "cuda/peer.h"
#include "gpu/runtime/executor.h"

typedef enum qs_cuda_event {
    QS_EVENT_FORK, /* the caller's stream has the data ready */
    QS_EVENT_JOIN, /* this card's part is done, and its results are home */
    QS_EVENT_FREE, /* the block is not in use; graphs record it too, each time they run */
    QS_EVENT_START,
    QS_EVENT_END,
    QS_CUDA_EVENTS
} qs_cuda_event;

typedef struct qs_cuda_stream_state {
    qs_gpu_queue *queue;
    qs_gpu_queue *watch; /* waits for the work of every call, on whatever stream, and does none */
    CUevent events[QS_CUDA_EVENTS];
    qs_cuda_peer peer; /* for calls whose data is elsewhere */
    qs_gpu_buffer block;
    size_t block_bytes;
    QS_ARRAY(qs_gpu_buffer) outgrown; /* earlier blocks: freeing one would wait */
    size_t outgrown_bytes;
    bool captured;                  /* a caller's graph may use its memory at any time */
    size_t timed_rows, timed_label; /* what lies between START and END, until it is polled */
} qs_cuda_stream_state;

/* Makes an engine's berth if it has none. */
qs_status qs_cuda_stream_state_open(qs_gpu_executor *executor, qs_cuda_stream_state **out,
                                    qs_error *err);

/* Makes the block at least `bytes` large, and at most `room`. */
qs_status qs_cuda_stream_state_reserve(qs_gpu_executor *executor, size_t bytes, size_t room,
                                       qs_error *err);

/* From now on the block stays, and counts against the cap for good. */
void qs_cuda_stream_state_capture(qs_gpu_executor *executor);

/* Parts of qs_backend's `reset`, `held` and `close`, and qs_streams' `poll`. */
void qs_cuda_stream_state_reset(qs_executor *executor);
size_t qs_cuda_stream_state_held(qs_executor *executor);
void qs_cuda_stream_state_close(qs_executor *executor);
double qs_cuda_stream_state_poll(qs_executor *executor, size_t *label);

#endif
