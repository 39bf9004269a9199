/* Takes a chunk in host memory to the device and back, through a frame's pinned memory. */
#include "base/clock.h"
#include "gpu/runtime/executor.h"

/* What one chunk may copy. Small chunks overlap better, and pinned memory is slow to get; each has
 * a cost of its own, though. A timed call stands for data that is on the device already. */
enum { LEAST_BYTES = 1 << 20, MOST_BYTES = 4 << 20, TIMED_BYTES = 256 << 20, CHUNKS_PER_CALL = 4 };

static const double CHUNK_SECONDS = 0.02; /* so that a call can soon be cancelled */

static size_t wanted_rows(const qs_pipeline_slot *slot, const qs_gpu_code *code,
                          const qs_slice *whole) {
    const size_t row_bytes = qs_slice_row_bytes(whole);
    if (whole->stopwatch)
        return qs_min(TIMED_BYTES, slot->limits.max_allocation) / row_bytes;
    const size_t bytes = qs_min(
        qs_max(qs_divide_up(whole->rows, CHUNKS_PER_CALL) * row_bytes, LEAST_BYTES), MOST_BYTES);
    const size_t wave = qs_gpu_wave_rows(code, &slot->limits);
    const qs_estimate best = qs_gpu_estimate(slot->device, whole);
    const size_t rows = qs_min(bytes / row_bytes, (size_t)(CHUNK_SECONDS / best.per_row) + wave);
    return rows < wave || rows >= whole->rows ? rows : rows / wave * wave;
}

qs_status qs_gpu_begin(qs_executor *opaque_executor, qs_plan *opaque_plan, const qs_slice *whole,
                       qs_chunking *out, qs_error *err) {
    qs_gpu_executor *executor = qs_gpu_executor_of(opaque_executor);
    qs_gpu_plan *plan = (qs_gpu_plan *)opaque_plan;
    const qs_gpu_limits *limits = &executor->slots->limits;
    const qs_slice one = qs_slice_part(whole, 0, 1);
    const size_t row_bytes = qs_slice_row_bytes(whole);
    const size_t shared_bytes = qs_slice_arrays(&one).total - row_bytes;
    size_t one_row = 0, room = 0;
    for (;;) {
        one_row = shared_bytes + row_bytes + qs_gpu_scratch_bytes(&plan->code, limits, 1);
        QS_TRY(qs_gpu_admit(executor, plan, one_row, &room, err));
        /* Building kernels takes seconds: after any refusal, and before the rows are timed. */
        const qs_status loaded =
            executor->slots->driver->load(executor->slots->queue, plan->code.module, err);
        if (loaded == QS_OK)
            break;
        QS_TRY(loaded == QS_ERR_LIMIT
                   ? qs_gpu_replan(executor, plan, plan->code.module.group_bits - 1, err)
                   : loaded);
    }

    /* Beside a wide circuit's work its copies are nothing, and its states are too large to treble.
     */
    out->slots =
        whole->stopwatch || plan->code.module.wide || room / QS_MAX_PIPELINE_SLOTS < one_row
            ? 1
            : QS_MAX_PIPELINE_SLOTS;
    room /= out->slots;
    if (qs_cap_is_set(executor->cap) && room != executor->slot_room)
        qs_gpu_reset(opaque_executor);
    executor->slot_room = room;
    out->rows = qs_gpu_fit_rows(
        &plan->code, limits, qs_min(whole->rows, wanted_rows(executor->slots, &plan->code, whole)),
        room - shared_bytes, row_bytes);
    executor->overlapping = out->slots > 1 && out->rows < whole->rows;
    executor->leader = NULL;
    return QS_OK;
}

typedef struct trip {
    const qs_pipeline_slot *slot;
    const qs_gpu_code *code;
    qs_slice *chunk;
    qs_arrays arrays;
} trip;

static qs_status make_ready(qs_pipeline_slot *slot, size_t room, const trip *self, qs_error *err) {
    QS_TRY(qs_pipeline_slot_open(slot, err));
    QS_TRY(slot->driver->load(slot->queue, self->code->module, err));
    const size_t scratch = qs_gpu_scratch_bytes(self->code, &slot->limits, self->chunk->rows);
    size_t held = qs_max(scratch, slot->capacities[QS_SCRATCH]);
    for (unsigned role = 0; role < QS_ARRAYS; role++)
        held += qs_max(self->arrays.bytes[role], slot->capacities[role]);
    if (held > room) /* other programs have left it with larger buffers than this one needs */
        qs_pipeline_slot_empty(slot);

    for (unsigned role = 0; role < QS_ARRAYS; role++)
        QS_TRY(qs_pipeline_slot_reserve(slot, role, self->arrays.bytes[role], err));
    QS_TRY(qs_pipeline_slot_reserve(slot, QS_SCRATCH, scratch, err));
    return qs_pipeline_slot_reserve_pinned(slot, self->arrays.total, err);
}

static char *pinned_of(const trip *self, qs_array_role role) {
    return (char *)self->slot->pinned.data + self->arrays.offsets[role];
}

static void copy(const trip *self, void *to, const void *from, qs_array_role role) {
    qs_slice *chunk = self->chunk;
    if (self->arrays.data[role])
        chunk->not_finite |= !qs_reals_copy(to, from, self->arrays.bytes[role],
                                            qs_slice_precision(chunk, role), chunk->threads);
}

static qs_status upload(const trip *self, qs_error *err) {
    const qs_pipeline_slot *slot = self->slot;
    for (qs_array_role role = QS_INPUTS; role < QS_OUTPUTS; role++)
        if (self->arrays.bytes[role])
            QS_TRY(slot->driver->upload(slot->queue, slot->buffers[role], pinned_of(self, role),
                                        self->arrays.bytes[role], err));
    return QS_OK;
}

static qs_status download(const trip *self, qs_error *err) {
    const qs_pipeline_slot *slot = self->slot;
    for (qs_array_role role = QS_OUTPUTS; role < QS_ARRAYS; role++)
        if (self->arrays.bytes[role])
            QS_TRY(slot->driver->download(slot->queue, pinned_of(self, role), slot->buffers[role],
                                          self->arrays.bytes[role], err));
    return QS_OK;
}

/* For these two, the queue is the frame's. */
static qs_status issue_kernels(const void *context, qs_gpu_queue *queue, qs_error *err) {
    const trip *self = context;
    (void)queue;
    return qs_gpu_launch_chunk(self->slot, self->code, self->chunk, err);
}

static qs_status issue_all(const void *context, qs_gpu_queue *queue, qs_error *err) {
    QS_TRY(upload(context, err));
    QS_TRY(issue_kernels(context, queue, err));
    return download(context, err);
}

static qs_status replay(const trip *self, qs_gpu_issue *issue, qs_error *err) {
    const qs_pipeline_slot *slot = self->slot;
    if (!slot->driver->replay)
        return issue(self, slot->queue, err);
    const qs_gpu_commands commands =
        qs_pipeline_slot_commands(slot, self->code, self->chunk, issue, self);
    return slot->driver->replay(slot->queue, &commands, err);
}

static qs_status run_timed(const trip *self, qs_error *err) {
    const qs_pipeline_slot *slot = self->slot;
    QS_TRY(upload(self, err));
    QS_TRY(slot->driver->wait(slot->queue, err));
    const double start = qs_seconds();
    QS_TRY(replay(self, issue_kernels, err));
    QS_TRY(slot->driver->wait(slot->queue, err));
    *self->chunk->stopwatch += qs_seconds() - start;
    return download(self, err);
}

/* The chunks' kernels take turns. Left to share the device, each chunk's last small kernels would
 * queue behind the others' sweeps; all would end together, and leave it idle while they copy. */
static qs_status run_in_turn(qs_gpu_executor *executor, const trip *self, qs_error *err) {
    const qs_pipeline_slot *slot = self->slot;
    QS_TRY(upload(self, err));
    if (executor->leader)
        QS_TRY(slot->driver->follow(slot->queue, executor->leader, err));
    QS_TRY(replay(self, issue_kernels, err));
    QS_TRY(slot->driver->mark(slot->queue, err));
    executor->leader = slot->queue;
    return download(self, err);
}

qs_status qs_gpu_submit(qs_executor *opaque_executor, const qs_plan *opaque_plan,
                        unsigned slot_index, qs_slice *chunk, qs_error *err) {
    qs_gpu_executor *executor = qs_gpu_executor_of(opaque_executor);
    const qs_gpu_plan *plan = (const qs_gpu_plan *)opaque_plan;
    qs_pipeline_slot *slot = &executor->slots[slot_index];
    const trip self = {slot, &plan->code, chunk, qs_slice_arrays(chunk)};
    QS_TRY(make_ready(slot, executor->slot_room, &self, err));
    slot->buffers[QS_TABLES] = plan->tables;
    for (qs_array_role role = QS_INPUTS; role < QS_OUTPUTS; role++)
        copy(&self, pinned_of(&self, role), self.arrays.data[role], role);
    if (chunk->stopwatch)
        return run_timed(&self, err);
    return executor->overlapping ? run_in_turn(executor, &self, err)
                                 : replay(&self, issue_all, err);
}

qs_status qs_gpu_collect(qs_executor *executor, const qs_plan *plan, unsigned slot_index,
                         qs_slice *chunk, qs_error *err) {
    const qs_pipeline_slot *slot = &qs_gpu_executor_of(executor)->slots[slot_index];
    const trip self = {slot, &((const qs_gpu_plan *)plan)->code, chunk, qs_slice_arrays(chunk)};
    QS_TRY(slot->driver->wait(slot->queue, err));
    for (qs_array_role role = QS_OUTPUTS; role < QS_ARRAYS; role++)
        copy(&self, self.arrays.data[role], pinned_of(&self, role), role);
    for (size_t w = 0; chunk->weight_sums && w < chunk->program->n_weights; w++)
        chunk->weight_sums[w] += qs_real_at(pinned_of(&self, QS_WEIGHT_GRADS), w, chunk->precision);
    return QS_OK;
}
