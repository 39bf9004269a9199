#include "cuda/part_launch.h"

#include "cuda/graph_cache.h"
#include "gpu/runtime/launcher.h"

qs_status qs_cuda_part_record(const qs_cuda_part *self, qs_cuda_event event, qs_error *err) {
    return QS_CUDA_CALL_IN(self->stream_state->queue->context, err, cuEventRecord,
                           self->stream_state->events[event], self->stream);
}

/* Copies from the source GPU to a remote part's memory. */
static qs_status fetch(const qs_cuda_part *self, uint64_t to, uint64_t from, size_t bytes,
                       qs_error *err) {
    const qs_cuda_peer_copy copy = {.source_address = from,
                                    .remote_address = to,
                                    .bytes = bytes,
                                    .capturing = self->call->capturing};
    return qs_cuda_peer_transfer(&self->stream_state->peer, self->stream_state->queue, copy, err);
}

qs_status qs_cuda_part_send(const qs_cuda_part *self, uint64_t to, uint64_t from, size_t bytes,
                            qs_error *err) {
    const qs_cuda_peer_copy copy = {.source_address = to,
                                    .remote_address = from,
                                    .bytes = bytes,
                                    .to_source = true,
                                    .capturing = self->call->capturing};
    return qs_cuda_peer_transfer(&self->stream_state->peer, self->stream_state->queue, copy, err);
}

/* A pipeline slot that owns nothing, through which the GPU runtime launches kernels on the part's
 * memory and the caller's arrays. Its queue is a copy of the stream state's, with the part's
 * stream. */
typedef struct borrowed_slot {
    qs_pipeline_slot slot;
    qs_gpu_queue queue;
    const qs_gpu_code *code;
    const qs_slice *chunk;
} borrowed_slot;

static void borrow_slot(const qs_cuda_part *self, borrowed_slot *out) {
    out->queue = *self->stream_state->queue;
    out->queue.stream = self->stream;
    out->slot = (qs_pipeline_slot){
        .driver = &qs_cuda_driver, .queue = &out->queue, .limits = self->executor->slots->limits};
    out->slot.buffers[QS_CONSTANT_DATA] = self->plan->constants;
    out->code = self->code;
}

static qs_status issue(const void *context, qs_gpu_queue *queue, qs_error *err) {
    const borrowed_slot *borrowed = context;
    qs_pipeline_slot slot = borrowed->slot;
    slot.queue = queue;
    return qs_gpu_launch_chunk(&slot, borrowed->code, borrowed->chunk, err);
}

qs_status qs_cuda_part_accumulate(const qs_cuda_part *self, uint64_t sum, uint64_t terms,
                                  qs_accumulate_arguments args, qs_error *err) {
    borrowed_slot borrowed;
    borrow_slot(self, &borrowed);
    borrowed.slot.buffers[QS_INPUTS].address = terms;
    borrowed.slot.buffers[QS_WEIGHT_GRADS].address = sum;
    borrowed.slot.buffers[QS_SCRATCH].address = qs_cuda_part_sum(self, QS_CUDA_CORRECTION);
    args.n_weights = self->assigned->slice.program->n_weights;
    const size_t groups =
        qs_divide_up(args.n_weights, (size_t)1 << borrowed.code->module.group_bits);
    return qs_pipeline_slot_launch(&borrowed.slot, borrowed.code->module, QS_KERNEL_ACCUMULATE,
                                   groups, &args, sizeof args, err);
}

/* Queues one chunk. If the call asks for the gradient of shared weights, the chunk's sum goes to
 * `sum`. */
static qs_status run_chunk(const qs_cuda_part *self, const qs_slice *chunk, uint64_t sum,
                           qs_error *err) {
    const qs_arrays arrays = qs_slice_arrays(chunk);
    const uint64_t copies = self->memory + self->sums_bytes;
    borrowed_slot borrowed;
    borrow_slot(self, &borrowed);
    borrowed.chunk = chunk;
    qs_gpu_buffer *buffers = borrowed.slot.buffers;
    for (qs_array_role role = QS_INPUTS; role < QS_ARRAYS; role++)
        buffers[role].address =
            self->on_source ? (uintptr_t)arrays.data[role] : copies + arrays.offsets[role];
    buffers[QS_KEPT_STATES].address = self->on_source ? (uintptr_t)chunk->kept.data : 0;
    if (self->weight_bytes)
        buffers[QS_WEIGHT_GRADS].address = sum;
    buffers[QS_SCRATCH].address =
        qs_round_up(copies + (self->on_source ? 0 : arrays.total), QS_CUDA_ALIGNMENT);

    for (qs_array_role role = QS_INPUTS; !self->on_source && role < QS_OUTPUTS; role++)
        if (arrays.data[role])
            QS_TRY(fetch(self, buffers[role].address, (uintptr_t)arrays.data[role],
                         arrays.bytes[role], err));
    const qs_gpu_commands commands =
        qs_pipeline_slot_commands(&borrowed.slot, borrowed.code, chunk, issue, &borrowed);
    QS_TRY(self->call->capturing
               ? issue(&borrowed, &borrowed.queue, err)
               : qs_cuda_replay(self->stream_state->queue, &borrowed.queue, &commands, err));
    for (qs_array_role role = QS_OUTPUTS; !self->on_source && role < QS_ARRAYS; role++)
        if (arrays.data[role])
            QS_TRY(qs_cuda_part_send(self, (uintptr_t)arrays.data[role], buffers[role].address,
                                     arrays.bytes[role], err));
    return QS_OK;
}

/* Only the source part keeps states, but it clears the tags of all the call's rows. */
static qs_status clear_tags(const qs_cuda_part *self, qs_error *err) {
    const qs_program *program = self->assigned->slice.program;
    if (!self->on_source || !self->call->kept.data || qs_program_has_backward(program))
        return QS_OK;
    /* A sweep that is the only pass writes the tag of each of its rows, which saves this launch. */
    const qs_gpu_code *code = &self->plan->code;
    if (!code->module.stored && !self->code->shortcut &&
        self->assigned->slice.rows == self->call->rows)
        return QS_OK;
    borrowed_slot borrowed;
    borrow_slot(self, &borrowed);
    borrowed.slot.buffers[QS_KEPT_STATES].address = (uintptr_t)self->call->kept.data;
    const qs_tag_arguments args = {(unsigned)self->call->rows, program->n_bits};
    const qs_launcher to = {&borrowed.slot, code, err};
    return QS_LAUNCH_ITEMS(&to, QS_KERNEL_CLEAR_TAGS, self->call->rows, &args);
}

qs_status qs_cuda_part_run(const qs_cuda_part *self, uint64_t sum, qs_error *err) {
    const qs_slice *slice = &self->assigned->slice;
    const bool timed = self->call->timed && slice->rows && !self->stream_state->timed_rows;
    QS_TRY(clear_tags(self, err));
    if (timed)
        QS_TRY(qs_cuda_part_record(self, QS_EVENT_BEGIN, err));
    for (size_t first = 0; first < slice->rows; first += self->chunk_rows) {
        const qs_slice chunk =
            qs_slice_part(slice, first, qs_min(self->chunk_rows, slice->rows - first));
        /* The first chunk writes `sum` and later chunks are added to it, so the correction exists
         * from the third chunk on. */
        QS_TRY(
            run_chunk(self, &chunk, first ? qs_cuda_part_sum(self, QS_CUDA_CHUNK_SUM) : sum, err));
        const qs_accumulate_arguments one_more = {
            .count = 1, .has_sum = true, .has_remainder = first > self->chunk_rows};
        if (first && self->weight_bytes)
            QS_TRY(qs_cuda_part_accumulate(self, sum, qs_cuda_part_sum(self, QS_CUDA_CHUNK_SUM),
                                           one_more, err));
    }
    if (timed) {
        QS_TRY(qs_cuda_part_record(self, QS_EVENT_END, err));
        self->stream_state->timed_rows = slice->rows;
        self->stream_state->timed_profile = self->call->profile;
    }
    return QS_OK;
}
