/* The stream state: the streams, events and memory that a CUDA executor keeps for queued calls.
 * Those calls return without waiting, so their work may still be running at any later time. */
#ifndef QS_CUDA_STREAM_STATE_H
#define QS_CUDA_STREAM_STATE_H

#include "cuda/peer_copy.h"
#include "gpu/runtime/executor.h"

typedef enum qs_cuda_event {
    QS_EVENT_FORK, /* the caller's stream has reached the call, so the inputs are ready */
    QS_EVENT_JOIN, /* this GPU's part is done, and its results are on the source GPU */
    /* `buffer` is free for the next call. Every launch of a captured graph records this too. */
    QS_EVENT_FREE,
    QS_EVENT_BEGIN, /* this event and the next enclose the rows that are being timed */
    QS_EVENT_END,
    QS_CUDA_EVENTS
} qs_cuda_event;

typedef struct qs_cuda_stream_state {
    qs_gpu_queue *queue; /* has the modules and the graph cache, and runs remote parts */
    /* This queue does no work. It waits for every call that is not captured, on whichever stream
     * that ran, so waiting for this queue waits for all of those calls. */
    qs_gpu_queue *tracker;
    CUevent events[QS_CUDA_EVENTS];
    qs_cuda_peer peer;    /* for calls whose source GPU is another */
    qs_gpu_buffer buffer; /* the memory of a part, laid out as in cuda/part.h */
    size_t buffer_bytes;
    /* Earlier buffers, which are kept because freeing one would wait for the GPU. */
    QS_ARRAY(qs_gpu_buffer) outgrown;
    size_t outgrown_bytes;
    qs_gpu_buffer scale_program; /* of a tangent, once a call has needed it */
    bool captured; /* whether a graph of the caller's may use the memory at any time */
    /* These describe the part that is being timed. If there is none, `timed_rows` is 0. */
    size_t timed_rows, timed_profile;
} qs_cuda_stream_state;

/* Gives the executor's stream state, and creates whatever it still lacks. */
qs_status qs_cuda_stream_state_open(qs_gpu_executor *executor, qs_cuda_stream_state **out,
                                    qs_error *err);

/* Grows the buffer to at least `bytes`, if it is smaller. A new buffer is no larger than `room`. */
qs_status qs_cuda_stream_state_reserve(qs_gpu_executor *executor, size_t bytes, size_t room,
                                       qs_error *err);

/* Says that a graph of the caller's uses the buffer. The buffer is then kept until the executor is
 * closed, and counts as lasting memory under the cap. */
void qs_cuda_stream_state_freeze(qs_gpu_executor *executor);

/* The first three do the stream state's share of `reset`, `held` and `close` in qs_backend. The
 * last implements `poll` of qs_streams. */
void qs_cuda_stream_state_reset(qs_executor *executor);
size_t qs_cuda_stream_state_held(qs_executor *executor);
void qs_cuda_stream_state_close(qs_executor *executor);
double qs_cuda_stream_state_poll(qs_executor *executor, size_t *profile);

#endif
