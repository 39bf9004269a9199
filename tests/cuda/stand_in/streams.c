#include "cuda/stand_in/streams.h"

stream *stream_of(CUstream handle) {
    static stream defaults[N_GPUS];
    if ((uintptr_t)handle > 1) /* neither NULL nor CU_STREAM_LEGACY */
        return object_of(STREAM, handle);
    defaults[current_gpu()].head.gpu = current_gpu();
    return &defaults[current_gpu()];
}

void stream_note_busy(stream *self) {
    current_counts()->busy_streams += self->busy_epoch != machine.epoch + 1;
    self->busy_epoch = machine.epoch + 1;
}

CUresult stream_add(stream *self, task item) {
    item.gpu = self->head.gpu;
    if (self->capture) {
        if (self->capture->spoilt)
            return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
        item.after[0] = self->last_captured;
        self->last_captured = task_list_add(&self->capture->tasks, item);
        return CUDA_SUCCESS;
    }
    if (item.kind != MARK)
        stream_note_busy(self);
    item.after[0] = self->last;
    self->last = work_add(item);
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags) {
    ENTER(0);
    REQUIRE(Flags == CU_STREAM_NON_BLOCKING, CUDA_ERROR_NOT_SUPPORTED,
            "the stand-in lacks streams that wait for the default one");
    const stream *made = object_new(STREAM, sizeof *made);
    *phStream = as_pointer(made->head.id);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream hStream) {
    ENTER(ALWAYS_ACTS);
    FIND(stream, self, object_of(STREAM, hStream));
    REQUIRE(!self->capture, CUDA_ERROR_ILLEGAL_STATE, "the stream is in a capture");
    object_free(&self->head);
    return caller.fault;
}

static CUresult check_not_captured(const stream *self) {
    if (self->capture)
        self->capture->spoilt = true;
    REQUIRE(!self->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
            "it waits for a stream that another thread captures");
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream) {
    ENTER(ALWAYS_ACTS | NO_CAPTURE | BLOCKS);
    FIND(stream, self, stream_of(hStream));
    TRY(check_not_captured(self));
    TRY(work_finish(self->last));
    return caller.fault;
}

CUresult cuCtxSynchronize(void) {
    ENTER(ALWAYS_ACTS | NO_CAPTURE | BLOCKS);
    for (const object *o = objects; o; o = o->next)
        if (o->kind == STREAM && o->gpu == current_gpu())
            TRY(check_not_captured((const stream *)o));
    TRY(work_finish_gpu(current_gpu()));
    return caller.fault;
}

CUresult cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void *userData) {
    ENTER(0);
    FIND(stream, self, stream_of(hStream));
    return stream_add(self, (task){.kind = CALLBACK, .callback = {fn, userData}});
}
