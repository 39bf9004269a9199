/* The order of the work of a queued call. The source part runs on the caller's stream. Each remote
 * part runs on its own stream, which forks from the caller's stream and joins it again:
 *
 *   caller's stream:  FORK, the source part's rows, wait for each JOIN, add the remote sums
 *   remote stream:    wait for FORK, the remote part's rows, send its sum, JOIN
 *
 * FORK and JOIN are events of qs_cuda_event, and the sums are gradients of shared weights. After a
 * failure, every stream that has forked is still joined, so that no work outlasts the caller's
 * stream and a capture can be ended. */
#include "cuda/enqueue.h"

#include "cuda/part_launch.h"
#include "cuda/tangent.h"

static qs_status wait_for_event(const qs_cuda_part *self, const qs_cuda_part *other,
                                qs_cuda_event event, qs_error *err) {
    return QS_CUDA_CALL_IN(self->stream_state->queue->context, err, cuStreamWaitEvent, self->stream,
                           other->stream_state->events[event], 0);
}

/* Calls on different streams share the executor's buffer, and so do the replays of a captured
 * graph. The next two functions give a part exclusive use of that buffer, through QS_EVENT_FREE. In
 * a capture the wait and the record are external, which makes each a node that acts at every launch
 * of the graph. */
static qs_status acquire_memory(const qs_cuda_part *self, qs_error *err) {
    if (!self->uses_own_memory)
        return QS_OK;
    return QS_CUDA_CALL_IN(self->stream_state->queue->context, err, cuStreamWaitEvent, self->stream,
                           self->stream_state->events[QS_EVENT_FREE],
                           self->call->capturing ? CU_EVENT_WAIT_EXTERNAL : CU_EVENT_WAIT_DEFAULT);
}

static qs_status release_memory(const qs_cuda_part *self, qs_error *err) {
    if (!self->uses_own_memory)
        return QS_OK;
    return QS_CUDA_CALL_IN(self->stream_state->queue->context, err, cuEventRecordWithFlags,
                           self->stream_state->events[QS_EVENT_FREE], self->stream,
                           self->call->capturing ? CU_EVENT_RECORD_EXTERNAL
                                                 : CU_EVENT_RECORD_DEFAULT);
}

/* Queues a remote part's rows, and the copy of its gradient sum to `source_sum` on the source
 * GPU. */
static qs_status run_remote(const qs_cuda_part *self, const qs_cuda_part *source,
                            uint64_t source_sum, qs_error *err) {
    qs_cuda_peer_connect(&self->stream_state->peer, self->stream_state->queue,
                         source->stream_state->queue);
    QS_TRY(acquire_memory(self, err));
    QS_TRY(qs_cuda_part_run(self, qs_cuda_part_sum(self, QS_CUDA_PART_SUMS), err));
    if (!self->weight_bytes)
        return QS_OK;
    return qs_cuda_part_send(self, source_sum, qs_cuda_part_sum(self, QS_CUDA_PART_SUMS),
                             self->weight_bytes, err);
}

/* The first failure of a call. After it, the call goes on only to join the streams. */
typedef struct first_failure {
    qs_status status;
    qs_error *err; /* NULL after a failure, so that its message is kept */
} first_failure;

/* Returns whether a step succeeded. The first failure is kept, with the name of the part's
 * device. */
static bool check(first_failure *failure, const qs_cuda_part *self, qs_status status) {
    if (status != QS_OK && failure->status == QS_OK) {
        qs_error_prefix(failure->err, self->assigned->device->info.name);
        *failure = (first_failure){status, NULL};
    }
    return status == QS_OK;
}

/* Checks a step that orders the streams. If such a step fails, only waiting on the host can keep
 * the part's work from outlasting the caller's stream. A stream under capture cannot be waited
 * for. */
static void check_or_wait(first_failure *failure, const qs_cuda_part *self, qs_status status) {
    if (!check(failure, self, status) && !self->call->capturing)
        (void)QS_CUDA_CALL_IN(self->stream_state->queue->context, NULL, cuStreamSynchronize,
                              self->stream);
}

/* Forks and queues each remote part that has rows. Returns how many have forked, and moves them to
 * parts[1], parts[2] and so on. */
static size_t fork_parts(qs_cuda_part *parts, first_failure *failure) {
    const qs_cuda_part *source = parts;
    size_t forked = 0;
    for (size_t i = 1; i < source->call->n_parts && failure->status == QS_OK; i++) {
        if (!parts[i].assigned->slice.rows)
            continue;
        const qs_cuda_part *remote = &parts[forked + 1];
        parts[forked + 1] = parts[i];
        if ((forked ||
             check(failure, source, qs_cuda_part_record(source, QS_EVENT_FORK, failure->err))) &&
            check(failure, remote, wait_for_event(remote, source, QS_EVENT_FORK, failure->err)))
            check(failure, remote,
                  run_remote(remote, source, qs_cuda_part_sum(source, QS_CUDA_PART_SUMS + forked++),
                             failure->err));
    }
    return forked;
}

/* Ends a part's work: releases its memory, records QS_EVENT_JOIN, and makes the tracker queue wait
 * for that event. Returns whether the event was recorded. A capture does not involve the tracker,
 * so there the source part needs no event and the result is true. */
static bool end_part(const qs_cuda_part *self, first_failure *failure) {
    const qs_cuda_stream_state *stream_state = self->stream_state;
    check_or_wait(failure, self, release_memory(self, failure->err));
    if (self->on_source && self->call->capturing)
        return true;
    const qs_status recorded = qs_cuda_part_record(self, QS_EVENT_JOIN, failure->err);
    check_or_wait(failure, self,
                  recorded != QS_OK || self->call->capturing
                      ? recorded
                      : QS_CUDA_CALL_IN(stream_state->queue->context, failure->err,
                                        cuStreamWaitEvent, stream_state->tracker->stream,
                                        stream_state->events[QS_EVENT_JOIN], 0));
    return recorded == QS_OK;
}

qs_status qs_cuda_enqueue(const qs_queued_call *call, qs_error *err) {
    qs_cuda_part parts[QS_MAX_PARTS];
    const qs_cuda_part *source = parts;
    first_failure failure = {QS_OK, err};
    size_t i = 0;
    do {
        parts[i] = qs_cuda_part_of(call, i);
        if (!check(&failure, &parts[i], qs_cuda_part_prepare(&parts[i], err)))
            return failure.status;
    } while (++i < call->n_parts);
    for (i = 0; call->capturing && i < call->n_parts; i++) {
        qs_cap_freeze(parts[i].executor->cap);
        if (parts[i].uses_own_memory)
            qs_cuda_stream_state_freeze(parts[i].executor);
    }
    if (!check(&failure, source, acquire_memory(source, err)))
        return failure.status;

    const uint64_t sum = (uintptr_t)call->weight_sum;
    check(&failure, source, qs_cuda_tangent_load(source, err));
    const size_t forked = fork_parts(parts, &failure);
    if (failure.status == QS_OK)
        check(&failure, source, qs_cuda_part_run(source, sum, err));
    for (i = 1; i <= forked; i++)
        if (end_part(&parts[i], &failure))
            check_or_wait(&failure, &parts[i],
                          wait_for_event(source, &parts[i], QS_EVENT_JOIN, failure.err));

    /* Add the remote parts' sums to the source part's. If no part had rows, this writes zeros. */
    const size_t source_rows = source->assigned->slice.rows;
    const qs_accumulate_arguments others = {.count = (unsigned)forked,
                                            .has_sum = source_rows > 0,
                                            .has_remainder = source_rows > source->chunk_rows};
    if (failure.status == QS_OK && source->weight_bytes && (forked || !source_rows))
        check(&failure, source,
              qs_cuda_part_accumulate(source, sum, qs_cuda_part_sum(source, QS_CUDA_PART_SUMS),
                                      others, err));
    if (failure.status == QS_OK)
        check(&failure, source, qs_cuda_tangent_store(source, err));
    end_part(source, &failure);
    return failure.status;
}
