#include "cuda/part.h"

#include "cuda/reset_recovery.h"
#include "cuda/tangent.h"
#include "gpu/runtime/shortcut.h"

qs_cuda_part qs_cuda_part_of(const qs_queued_call *call, size_t index) {
    const qs_part *assigned = &call->parts[index];
    const qs_arrays without_rows = qs_slice_arrays(
        &(qs_slice){.program = assigned->slice.program, .precision = assigned->slice.precision});
    qs_cuda_part self = {.call = call,
                         .assigned = assigned,
                         .executor = qs_gpu_executor_of(assigned->executor),
                         .plan = (qs_gpu_plan *)assigned->plan,
                         .on_source = index == 0,
                         .uses_own_memory = index > 0 || !call->place->scratch,
                         .front_bytes = index == 0 ? qs_cuda_tangent_bytes(call) : 0,
                         .weight_bytes = without_rows.bytes[QS_WEIGHT_GRADS],
                         .row_bytes = index > 0 ? qs_slice_row_bytes(&assigned->slice) : 0};
    self.sums_bytes =
        self.weight_bytes * (QS_CUDA_PART_SUMS + (self.on_source ? call->n_parts - 1 : 1));
    self.fixed_bytes = 2 * (size_t)QS_CUDA_ALIGNMENT + self.front_bytes + self.sums_bytes +
                       (self.on_source ? 0 : without_rows.total);
    return self;
}

/* The code, and the most rows of a chunk, if the part has `bytes` of memory. */
static qs_gpu_choice choose_within(const qs_cuda_part *self, size_t bytes) {
    const size_t rows = self->call->rows;
    return qs_gpu_choose(self->plan, &self->executor->slots->limits,
                         (qs_gpu_demand){rows, rows, bytes - self->fixed_bytes, self->row_bytes});
}

static size_t bytes_for(const qs_cuda_part *self, qs_gpu_choice chunk) {
    return self->fixed_bytes + chunk.rows * self->row_bytes +
           qs_gpu_scratch_bytes(chunk.code, &self->executor->slots->limits, chunk.rows);
}

static size_t bytes_for_one_row(const qs_cuda_part *self) {
    return bytes_for(self, (qs_gpu_choice){&self->plan->code, 1});
}

/* The memory that serves the part best, within `room`. It is sized for all of the call's rows and
 * not for the part's share, because shares change from call to call and a capture could not
 * allocate for a larger one. A remote part takes at most COPIED_BYTES, unless one row needs
 * more. */
static size_t best_bytes(const qs_cuda_part *self, size_t room) {
    enum { COPIED_BYTES = 256 << 20 };
    const size_t most =
        self->on_source ? room : qs_max(bytes_for_one_row(self), qs_min(room, COPIED_BYTES));
    return qs_max(bytes_for_one_row(self), bytes_for(self, choose_within(self, most)));
}

size_t qs_cuda_scratch_bytes(const qs_queued_call *call) {
    const qs_cuda_part source = qs_cuda_part_of(call, 0);
    return best_bytes(&source, SIZE_MAX);
}

/* The most memory of the library's that any part needs for one row. Every part asks its cap for
 * this much, so that the first refusal names a size which is enough for all parts. */
static size_t most_for_one_row(const qs_queued_call *call) {
    size_t most = 0;
    for (size_t i = 0; i < call->n_parts; i++) {
        const qs_cuda_part part = qs_cuda_part_of(call, i);
        most = qs_max(most, part.uses_own_memory ? bytes_for_one_row(&part) : 0);
    }
    return most;
}

/* Sets `self->memory`, gives its size in `bytes`, and admits the plan. The executor's buffer cannot
 * grow during a capture, nor under a memory cap once a graph uses it. The part then makes do with
 * the buffer as it is. */
static qs_status find_memory(qs_cuda_part *self, size_t *bytes, qs_error *err) {
    const qs_cuda_place *place = self->call->place;
    const qs_cuda_stream_state *stream_state = self->stream_state;
    const size_t one_row = bytes_for_one_row(self);
    const bool cannot_grow =
        self->call->capturing || (stream_state->captured && qs_cap_is_set(self->executor->cap));
    const size_t asked =
        qs_cap_is_set(self->executor->cap) && !cannot_grow ? most_for_one_row(self->call) : 0;
    size_t room = 0;
    if (!self->uses_own_memory) {
        self->memory = (uintptr_t)place->scratch;
        *bytes = place->scratch_bytes;
        QS_TRY(qs_check_one_row(one_row, *bytes, "scratch_bytes", err));
        return qs_gpu_admit(self->executor, self->plan, asked, &room, err);
    }
    if (cannot_grow && stream_state->buffer_bytes < one_row)
        return qs_fail(err, QS_ERR_MEMORY,
                       "one row needs %zu bytes, and under max_memory a captured graph keeps the "
                       "simulator at %zu; make the largest call before capturing",
                       one_row, stream_state->buffer_bytes);
    QS_TRY(qs_gpu_admit(self->executor, self->plan, asked, &room, err));
    if (!cannot_grow)
        QS_TRY(qs_cuda_stream_state_reserve(self->executor, best_bytes(self, room), room, err));
    self->memory = stream_state->buffer.address;
    *bytes = cannot_grow ? qs_min(stream_state->buffer_bytes, best_bytes(self, SIZE_MAX))
                         : best_bytes(self, room);
    return QS_OK;
}

/* Refuses an ordinary call while the stream state's stream is in a capture. A stream that has
 * joined a capture stays in it until the caller ends the capture. */
static qs_status check_not_captured(const qs_cuda_part *self, qs_error *err) {
    const qs_gpu_queue *queue = self->stream_state->queue;
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    if (self->stream_state->captured && !self->call->capturing)
        QS_TRY(QS_CUDA_CALL_IN(queue->context, err, cuStreamIsCapturing, queue->stream, &capture));
    if (capture != CU_STREAM_CAPTURE_STATUS_NONE)
        return qs_fail(
            err, QS_ERR_ARGUMENT,
            "another stream is capturing a call of this simulator; end that capture first");
    return QS_OK;
}

qs_status qs_cuda_part_prepare(qs_cuda_part *self, qs_error *err) {
    QS_TRY(qs_cuda_recover(self->executor, self->plan, err));
    const qs_cuda_stream_state *stream_state = self->executor->backend_state;
    if (self->call->capturing &&
        (!stream_state || !qs_gpu_is_admitted(self->plan) ||
         (self->uses_own_memory && stream_state->buffer_bytes < bytes_for_one_row(self))))
        return qs_fail(err, QS_ERR_ARGUMENT, QS_UNPREPARED_CAPTURE);
    QS_TRY(qs_cuda_stream_state_open(self->executor, &self->stream_state, err));
    /* A capture cannot load modules, and may choose another code than the calls before it did. */
    QS_TRY(qs_gpu_load_plan(&qs_cuda_driver, self->stream_state->queue, self->plan, err));
    QS_TRY(check_not_captured(self, err));
    if (self->front_bytes)
        QS_TRY(qs_cuda_tangent_prepare(self, err));
    size_t bytes = 0;
    QS_TRY(find_memory(self, &bytes, err));
    self->front = qs_round_up(self->memory, QS_CUDA_ALIGNMENT);
    self->memory = self->front + self->front_bytes;
    const qs_gpu_choice chosen = choose_within(self, bytes);
    self->code = chosen.code;
    self->chunk_rows = chosen.rows;
    self->stream = self->on_source ? self->call->place->stream : self->stream_state->queue->stream;
    return QS_OK;
}
