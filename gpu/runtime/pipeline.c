/* The chunk pipeline, which runs calls whose arrays are in host memory. Each chunk takes this path:
 *
 *   qs_gpu_submit:   caller's arrays -> pinned memory -> device -> kernels -> pinned memory
 *   qs_gpu_collect:  wait, then pinned memory -> caller's arrays
 *
 * Each chunk in flight has its own pipeline slot, so one chunk's copies overlap another's
 * kernels. */
#include "base/clock.h"
#include "gpu/runtime/shortcut.h"

/* A chunk copies 1 / CHUNKS_PER_CALL of the call's bytes, but between LEAST_BYTES and MOST_BYTES.
 * Small chunks overlap better and need less pinned memory, which is slow to allocate, but every
 * chunk has a fixed overhead. A timed call measures the speed on data that is already on the
 * device, so its chunks may be as large as TIMED_BYTES. */
enum { LEAST_BYTES = 1 << 20, MOST_BYTES = 4 << 20, TIMED_BYTES = 256 << 20, CHUNKS_PER_CALL = 4 };

/* A shortcut may need larger chunks, to make up for what it does once in each. */
enum { SHORTCUT_BYTES = 64 << 20 };

/* A chunk should take about this long at most, so that a call can be cancelled promptly. */
static const double CHUNK_SECONDS = 0.02;

/* The best number of rows for a chunk if memory is no limit. Where possible it is a whole number of
 * waves, a wave being the rows that the device holds at once. */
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

/* The most rows that a shortcut may want in a chunk. Where the copies take longer than even the
 * sweeps, larger chunks would only overlap less. */
static size_t most_rows(const qs_pipeline_slot *slot, const qs_slice *whole) {
    qs_slice resident = *whole;
    resident.stopwatch = &(double){0};
    if (qs_gpu_estimate(slot->device, &resident).per_row <
        qs_gpu_estimate(slot->device, whole).per_row)
        return 0;
    const size_t bytes = qs_min(SHORTCUT_BYTES, slot->limits.max_allocation);
    return qs_min(whole->rows, bytes / qs_slice_row_bytes(whole));
}

/* Such a circuit gets a single pipeline slot: its copies are negligible beside its kernels, and its
 * states are too large to allocate once for each slot. */
static bool has_large_states(const qs_gpu_code *code) {
    enum { LARGE_MIXED_BITS = 10 };
    return code->mixed ? code->program->n_bits >= LARGE_MIXED_BITS : code->module.wide;
}

qs_status qs_gpu_begin(qs_executor *opaque_executor, qs_plan *opaque_plan, const qs_slice *whole,
                       qs_chunking *out, qs_error *err) {
    qs_gpu_executor *executor = qs_gpu_executor_of(opaque_executor);
    qs_gpu_plan *plan = (qs_gpu_plan *)opaque_plan;
    const qs_gpu_limits *limits = &executor->slots->limits;
    const qs_slice one = qs_slice_part(whole, 0, 1);
    const size_t row_bytes = qs_slice_row_bytes(whole);
    const size_t shared_bytes = qs_slice_arrays(&one).total - row_bytes;
    qs_gpu_choice chosen = {0};
    size_t room = 0;
    for (;;) {
        const size_t one_row =
            shared_bytes + row_bytes + qs_gpu_scratch_bytes(&plan->code, limits, 1);
        QS_TRY(qs_gpu_admit(executor, plan, one_row, &room, err));
        out->slots = whole->stopwatch || has_large_states(&plan->code) ||
                             room / QS_MAX_PIPELINE_SLOTS < one_row
                         ? 1
                         : QS_MAX_PIPELINE_SLOTS;
        room /= out->slots;
        const qs_gpu_demand demand = {
            .rows = qs_min(whole->rows, wanted_rows(executor->slots, &plan->code, whole)),
            .most_rows = most_rows(executor->slots, whole),
            .room = room - shared_bytes,
            .row_bytes = row_bytes};
        chosen = qs_gpu_choose(plan, limits, demand);
        /* Building kernels takes seconds. So it comes after the memory cap has had its chance to
         * refuse the call, and before any rows are timed. If the device cannot run the kernels in
         * work-groups of this size, the loop tries half the size. */
        const qs_status loaded =
            qs_gpu_load_code(executor->slots->driver, executor->slots->queue, chosen.code, err);
        if (loaded == QS_OK)
            break;
        QS_TRY(loaded == QS_ERR_LIMIT
                   ? qs_gpu_replan(executor, plan, plan->code.module.group_bits - 1, err)
                   : loaded);
    }

    if (qs_cap_is_set(executor->cap) && room != executor->slot_room)
        qs_gpu_reset(opaque_executor);
    executor->slot_room = room;
    executor->code = chosen.code;
    out->rows = chosen.rows;
    executor->overlapping = out->slots > 1 && out->rows < whole->rows;
    executor->leader = NULL;
    return QS_OK;
}

typedef struct chunk_in_flight {
    const qs_pipeline_slot *slot;
    const qs_gpu_code *code;
    qs_slice *chunk;
    qs_arrays arrays;
} chunk_in_flight;

/* Opens the slot and makes its buffers large enough for the chunk, within `room` bytes. */
static qs_status prepare_slot(qs_pipeline_slot *slot, size_t room, const chunk_in_flight *self,
                              qs_error *err) {
    QS_TRY(qs_pipeline_slot_open(slot, err));
    QS_TRY(qs_gpu_load_code(slot->driver, slot->queue, self->code, err));
    const size_t scratch = qs_gpu_scratch_bytes(self->code, &slot->limits, self->chunk->rows);
    size_t held = qs_max(scratch, slot->capacities[QS_SCRATCH]);
    for (unsigned role = 0; role < QS_ARRAYS; role++)
        held += qs_max(self->arrays.bytes[role], slot->capacities[role]);
    /* Other programs may have left the slot with larger buffers than this one needs. */
    if (held > room)
        qs_pipeline_slot_free_memory(slot);

    for (unsigned role = 0; role < QS_ARRAYS; role++)
        QS_TRY(qs_pipeline_slot_reserve(slot, role, self->arrays.bytes[role], err));
    QS_TRY(qs_pipeline_slot_reserve(slot, QS_SCRATCH, scratch, err));
    return qs_pipeline_slot_reserve_pinned(slot, self->arrays.total, err);
}

static char *pinned_of(const chunk_in_flight *self, qs_array_role role) {
    return (char *)self->slot->pinned.data + self->arrays.offsets[role];
}

/* Copies one array between the caller's memory and pinned memory, and flags the chunk if the array
 * holds NaN or infinity. */
static void copy_and_check(const chunk_in_flight *self, void *to, const void *from,
                           qs_array_role role) {
    qs_slice *chunk = self->chunk;
    if (self->arrays.data[role])
        chunk->not_finite |= !qs_reals_copy(to, from, self->arrays.bytes[role],
                                            qs_slice_precision(chunk, role), chunk->threads);
}

static qs_status upload(const chunk_in_flight *self, qs_error *err) {
    const qs_pipeline_slot *slot = self->slot;
    for (qs_array_role role = QS_INPUTS; role < QS_OUTPUTS; role++)
        if (self->arrays.bytes[role])
            QS_TRY(slot->driver->upload(slot->queue, slot->buffers[role], pinned_of(self, role),
                                        self->arrays.bytes[role], err));
    return QS_OK;
}

static qs_status download(const chunk_in_flight *self, qs_error *err) {
    const qs_pipeline_slot *slot = self->slot;
    for (qs_array_role role = QS_OUTPUTS; role < QS_ARRAYS; role++)
        if (self->arrays.bytes[role])
            QS_TRY(slot->driver->download(slot->queue, pinned_of(self, role), slot->buffers[role],
                                          self->arrays.bytes[role], err));
    return QS_OK;
}

/* The next two functions are of type qs_gpu_issue. Their `queue` is always the slot's own. */
static qs_status issue_kernels(const void *context, qs_gpu_queue *queue, qs_error *err) {
    const chunk_in_flight *self = context;
    (void)queue;
    return qs_gpu_launch_chunk(self->slot, self->code, self->chunk, err);
}

static qs_status issue_all(const void *context, qs_gpu_queue *queue, qs_error *err) {
    QS_TRY(upload(context, err));
    QS_TRY(issue_kernels(context, queue, err));
    return download(context, err);
}

static qs_status replay(const chunk_in_flight *self, qs_gpu_issue *issue, qs_error *err) {
    const qs_pipeline_slot *slot = self->slot;
    if (!slot->driver->replay)
        return issue(self, slot->queue, err);
    const qs_gpu_commands commands =
        qs_pipeline_slot_commands(slot, self->code, self->chunk, issue, self);
    return slot->driver->replay(slot->queue, &commands, err);
}

/* Adds the time of the kernels alone, without the copies, to the chunk's stopwatch. */
static qs_status run_timed(const chunk_in_flight *self, qs_error *err) {
    const qs_pipeline_slot *slot = self->slot;
    QS_TRY(upload(self, err));
    QS_TRY(slot->driver->wait(slot->queue, err));
    const double began = qs_seconds();
    QS_TRY(replay(self, issue_kernels, err));
    QS_TRY(slot->driver->wait(slot->queue, err));
    *self->chunk->stopwatch += qs_seconds() - began;
    return download(self, err);
}

/* Runs the chunk's kernels only after those of the previous chunk. If the chunks shared the device
 * instead, each chunk's last small kernels would wait behind the other chunks' sweeps. All chunks
 * would then end together, and the device would be idle during their copies. */
static qs_status run_after_previous(qs_gpu_executor *executor, const chunk_in_flight *self,
                                    qs_error *err) {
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
    const chunk_in_flight self = {slot, executor->code, chunk, qs_slice_arrays(chunk)};
    QS_TRY(prepare_slot(slot, executor->slot_room, &self, err));
    slot->buffers[QS_CONSTANT_DATA] = plan->constants;
    for (qs_array_role role = QS_INPUTS; role < QS_OUTPUTS; role++)
        copy_and_check(&self, pinned_of(&self, role), self.arrays.data[role], role);
    if (chunk->stopwatch)
        return run_timed(&self, err);
    return executor->overlapping ? run_after_previous(executor, &self, err)
                                 : replay(&self, issue_all, err);
}

qs_status qs_gpu_collect(qs_executor *executor, const qs_plan *plan, unsigned slot_index,
                         qs_slice *chunk, qs_error *err) {
    const qs_pipeline_slot *slot = &qs_gpu_executor_of(executor)->slots[slot_index];
    const chunk_in_flight self = {slot, &((const qs_gpu_plan *)plan)->code, chunk,
                                  qs_slice_arrays(chunk)};
    QS_TRY(slot->driver->wait(slot->queue, err));
    for (qs_array_role role = QS_OUTPUTS; role < QS_ARRAYS; role++)
        copy_and_check(&self, self.arrays.data[role], pinned_of(&self, role), role);
    for (size_t w = 0; chunk->weight_sums && w < chunk->program->n_weights; w++)
        chunk->weight_sums[w] += qs_real_at(pinned_of(&self, QS_WEIGHT_GRADS), w, chunk->precision);
    return QS_OK;
}
