#include "cuda/stand_in/streams.h"

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus) {
    ENTER(0);
    FIND(stream, self, stream_of(hStream));
    if (!self->capture)
        *captureStatus = CU_STREAM_CAPTURE_STATUS_NONE;
    else if (self->capture->spoilt)
        *captureStatus = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    else
        *captureStatus = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return CUDA_SUCCESS;
}

/* It concerns only the thread, and cannot fail. */
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    const CUstreamCaptureMode before = caller.mode;
    caller.mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode) {
    ENTER(NO_CAPTURE);
    FIND(stream, self, stream_of(hStream));
    REQUIRE(self->head.id, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
            "the default stream cannot be captured");
    REQUIRE(!self->capture, CUDA_ERROR_ILLEGAL_STATE, "the stream is in a capture");
    REQUIRE(mode != CU_STREAM_CAPTURE_MODE_RELAXED, CUDA_ERROR_NOT_SUPPORTED,
            "the stand-in takes every capture as THREAD_LOCAL");
    caller.capture = self->capture = object_new(GRAPH, sizeof(graph));
    self->capture->origin = self;
    self->last_captured = 0;
    return CUDA_SUCCESS;
}

static void graph_free(graph *self) {
    free(self->tasks.items);
    object_free(&self->head);
}

/* Whether the end follows all work. */
static bool is_joined(const graph *self) {
    bool *reached = calloc(self->tasks.count + 1, sizeof *reached);
    if (!reached)
        give_up("the host lacks memory");
    bool joined = true;
    reached[self->end] = true;
    for (size_t i = self->tasks.count; i-- > 0;) {
        const task *t = &self->tasks.items[i];
        if (reached[t->number])
            reached[t->after[0]] = reached[t->after[1]] = true;
        else
            joined &= t->kind == MARK;
    }
    free(reached);
    return joined;
}

static CUresult check_capture(const graph *self) {
    TRY(caller.fault);
    if (self->spoilt)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    REQUIRE(is_joined(self), CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "a stream is left unjoined");
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph) {
    ENTER(ALWAYS_ACTS);
    FIND(stream, self, stream_of(hStream));
    graph *made = caller.capture;
    REQUIRE(made && made->origin == self, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED,
            "this thread began no capture on the stream");
    made->end = self->last_captured;
    made->origin = NULL;
    caller.capture = NULL;
    for (object *o = objects; o; o = o->next)
        if (o->kind == STREAM && ((stream *)o)->capture == made)
            ((stream *)o)->capture = NULL;

    const CUresult result = check_capture(made);
    *phGraph = result == CUDA_SUCCESS ? as_pointer(made->head.id) : NULL;
    if (result != CUDA_SUCCESS)
        graph_free(made);
    return result;
}

CUresult cuGraphCreate(CUgraph *phGraph, unsigned flags) {
    ENTER(0);
    REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE, "the flags must be 0");
    const graph *made = object_new(GRAPH, sizeof *made);
    *phGraph = as_pointer(made->head.id);
    return CUDA_SUCCESS;
}

/* A node's handle is its task's number. */
CUresult graph_add(CUgraphNode *made, CUgraph handle, const CUgraphNode *after, size_t count,
                   task item) {
    FIND(graph, self, object_of(GRAPH, handle));
    REQUIRE(count <= 1 && (count ? (uintptr_t)*after : 0) == self->end, CUDA_ERROR_NOT_SUPPORTED,
            "the stand-in builds no graph but a chain");
    item.gpu = current_gpu();
    item.after[0] = self->end;
    self->end = task_list_add(&self->tasks, item);
    *made = as_pointer(self->end);
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                     unsigned long long flags) {
    ENTER(NO_CAPTURE);
    FIND(graph, source, object_of(GRAPH, hGraph));
    REQUIRE(flags == 0, CUDA_ERROR_NOT_SUPPORTED, "the stand-in knows no flags");
    graph *made = object_new(EXECUTABLE, sizeof *made);
    for (size_t i = 0; i < source->tasks.count; i++)
        (void)task_list_add(&made->tasks, source->tasks.items[i]);
    made->end = source->end;
    *phGraphExec = as_pointer(made->head.id);
    return CUDA_SUCCESS;
}

static CUresult check_memory(const task *t) {
    for (unsigned i = 0; i < N_BUFFERS; i++)
        REQUIRE(!t->memory[i] || object_with_id(MEMORY, t->memory[i]), CUDA_ERROR_INVALID_VALUE,
                "the graph uses memory that was freed");
    REQUIRE(!t->external || object_with_id(EVENT, t->event), CUDA_ERROR_INVALID_HANDLE,
            "the graph uses an event that was destroyed");
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
    ENTER(0);
    FIND(graph, self, object_of(EXECUTABLE, hGraphExec));
    FIND(stream, on, stream_of(hStream));
    REQUIRE(!on->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "called during a capture");
    for (size_t i = 0; i < self->tasks.count; i++)
        TRY(check_memory(&self->tasks.items[i]));

    /* The tasks follow this mark in number too, and those that waited for none wait for it. */
    TRY(stream_add(on, (task){.kind = MARK, .after = {0, self->last_launch}}));
    const task_number start = on->last;
    for (size_t i = 0; i < self->tasks.count; i++) {
        task item = self->tasks.items[i];
        item.after[0] += start;
        item.after[1] += start;
        event *marked = item.external ? object_with_id(EVENT, item.event) : NULL;
        if (item.external == AWAITS)
            item.after[1] = marked->mark;
        const task_number number = work_add(item);
        if (item.external == RECORDS)
            marked->mark = number;
    }
    self->last_launch = on->last = start + self->end;
    stream_note_busy(on);
    current_counts()->graph_launches++;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph hGraph) {
    ENTER(ALWAYS_ACTS);
    FIND(graph, self, object_of(GRAPH, hGraph));
    graph_free(self);
    return caller.fault;
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
    ENTER(ALWAYS_ACTS);
    FIND(graph, self, object_of(EXECUTABLE, hGraphExec));
    graph_free(self);
    return caller.fault;
}
