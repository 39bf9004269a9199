#include "cuda/stand_in/streams.h"

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags) {
    ENTER(0);
    event *made = object_new(EVENT, sizeof *made);
    made->timed = !(Flags & CU_EVENT_DISABLE_TIMING);
    *phEvent = as_pointer(made->head.id);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent) {
    ENTER(ALWAYS_ACTS);
    FIND(event, self, object_of(EVENT, hEvent));
    object_free(&self->head);
    return caller.fault;
}

static CUresult record(CUevent hEvent, CUstream hStream, unsigned flags) {
    FIND(event, self, object_of(EVENT, hEvent));
    FIND(stream, on, stream_of(hStream));
    if (flags == CU_EVENT_RECORD_EXTERNAL) {
        REQUIRE(on->capture, CUDA_ERROR_ILLEGAL_STATE, "an external record needs a capture");
        return stream_add(on, (task){.kind = MARK, .event = self->head.id, .external = RECORDS});
    }
    TRY(stream_add(on, (task){.kind = MARK, .event = on->capture ? 0 : self->head.id}));
    self->mark = on->capture ? on->last_captured : on->last;
    self->capture = on->capture ? on->capture->head.id : 0;
    self->queried = false;
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
    ENTER(0);
    return record(hEvent, hStream, CU_EVENT_RECORD_DEFAULT);
}

CUresult cuEventRecordWithFlags(CUevent hEvent, CUstream hStream, unsigned flags) {
    ENTER(0);
    return record(hEvent, hStream, flags);
}

/* Waiting for an event of a capture draws the stream into it. */
static CUresult join_capture(stream *waiting, const event *awaited) {
    graph *capture = object_with_id(GRAPH, awaited->capture);
    REQUIRE(capture && capture->origin, CUDA_ERROR_INVALID_VALUE,
            "the event is from a capture that has ended");
    REQUIRE(waiting->head.id, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
            "the default stream cannot be captured");
    REQUIRE(!waiting->capture || waiting->capture == capture, CUDA_ERROR_STREAM_CAPTURE_MERGE,
            "the event is from another capture");
    if (!waiting->capture)
        waiting->last_captured = 0;
    waiting->capture = capture;
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags) {
    ENTER(0);
    FIND(stream, waiting, stream_of(hStream));
    FIND(event, awaited, object_of_any_gpu(EVENT, hEvent));
    if (Flags == CU_EVENT_WAIT_EXTERNAL) {
        REQUIRE(waiting->capture, CUDA_ERROR_ILLEGAL_STATE, "an external wait needs a capture");
        return stream_add(waiting,
                          (task){.kind = MARK, .event = awaited->head.id, .external = AWAITS});
    }
    if (awaited->capture)
        TRY(join_capture(waiting, awaited));
    else
        REQUIRE(!waiting->capture || !awaited->mark, CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
                "the event is from outside the capture");
    return stream_add(waiting, (task){.kind = MARK, .after = {0, awaited->mark}});
}

static CUresult check_not_captured(const event *self) {
    REQUIRE(!self->capture, CUDA_ERROR_CAPTURED_EVENT, "the event was recorded in a capture");
    return CUDA_SUCCESS;
}

/* Work is never found done at the first try, and always at the second, so that polling ends. */
CUresult cuEventQuery(CUevent hEvent) {
    ENTER(NO_CAPTURE);
    FIND(event, self, object_of(EVENT, hEvent));
    TRY(check_not_captured(self));
    if (self->queried || work_is_done(self->mark))
        return work_finish(self->mark);
    self->queried = true;
    return CUDA_ERROR_NOT_READY;
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd) {
    ENTER(NO_CAPTURE);
    FIND(event, start, object_of(EVENT, hStart));
    FIND(event, end, object_of(EVENT, hEnd));
    TRY(check_not_captured(start));
    TRY(check_not_captured(end));
    REQUIRE(start->timed && end->timed && start->mark && end->mark, CUDA_ERROR_INVALID_HANDLE,
            "an event has no time");
    if (!work_is_done(start->mark) || !work_is_done(end->mark))
        return CUDA_ERROR_NOT_READY;
    *pMilliseconds = (float)(1e3 * (end->seconds - start->seconds));
    return CUDA_SUCCESS;
}
