/* Takes a chunk in host memory to the device and back, through a frame's pinned memory. */
#include "base/clock.h"
#include "gpu/engine.h"

/* What one chunk may copy. Small chunks overlap better, and pinned memory is slow to get; each has
 * a cost of its own, though. A timed call stands for data that is on the device already. */
enum { LEAST_BYTES = 1 << 20, MOST_BYTES = 4 << 20, TIMED_BYTES = 256 << 20, CHUNKS_PER_CALL = 4 };

static const double CHUNK_SECONDS = 0.02; /* so that a call can soon be cancelled */

static size_t wanted_rows(const qs_gpu_frame *frame, const qs_gpu_code *code,
                          const qs_slice *whole) {
    const size_t row_bytes = qs_slice_row_bytes(whole);
    if (whole->stopwatch)
        return qs_min(TIMED_BYTES, frame->limits.max_allocation) / row_bytes;
    const size_t bytes = qs_min(
        qs_max(qs_divide_up(whole->rows, CHUNKS_PER_CALL) * row_bytes, LEAST_BYTES), MOST_BYTES);
    const size_t wave = qs_gpu_wave_rows(code, &frame->limits);
    const qs_estimate best = qs_gpu_estimate(frame->device, whole);
    const size_t rows = qs_min(bytes / row_bytes, (size_t)(CHUNK_SECONDS / best.per_row) + wave);
    return rows < wave || rows >= whole->rows ? rows : rows / wave * wave;
}

qs_status qs_gpu_begin(qs_engine *opaque_engine, qs_plan *opaque_plan, const qs_slice *whole,
                       qs_chunking *out, qs_error *err) {
    qs_gpu_engine *engine = qs_gpu_engine_of(opaque_engine);
    qs_gpu_plan *plan = (qs_gpu_plan *)opaque_plan;
    const qs_gpu_limits *limits = &engine->frames->limits;
    const qs_slice one = qs_slice_part(whole, 0, 1);
    const size_t row_bytes = qs_slice_row_bytes(whole);
    const size_t shared_bytes = qs_slice_arrays(&one).total - row_bytes;
    size_t one_row = 0, room = 0;
    for (;;) {
        one_row = shared_bytes + row_bytes + qs_gpu_scratch_bytes(&plan->code, limits, 1);
        QS_TRY(qs_gpu_admit(engine, plan, one_row, &room, err));
        /* Building kernels takes seconds: after any refusal, and before the rows are timed. */
        const qs_status loaded =
            engine->frames->driver->load(engine->frames->queue, plan->code.module, err);
        if (loaded == QS_OK)
            break;
        QS_TRY(loaded == QS_ERR_LIMIT
                   ? qs_gpu_replan(engine, plan, plan->code.module.group_bits - 1, err)
                   : loaded);
    }

    /* Beside a wide circuit's work its copies are nothing, and its states are too large to treble.
     */
    out->tracks = whole->stopwatch || plan->code.module.wide || room / QS_MAX_TRACKS < one_row
                      ? 1
                      : QS_MAX_TRACKS;
    room /= out->tracks;
    if (engine->cap.max_memory && room != engine->frame_room)
        qs_gpu_reset(opaque_engine);
    engine->frame_room = room;
    out->rows = qs_gpu_fit_rows(
        &plan->code, limits, qs_min(whole->rows, wanted_rows(engine->frames, &plan->code, whole)),
        room - shared_bytes, row_bytes);
    engine->overlapping = out->tracks > 1 && out->rows < whole->rows;
    engine->leader = NULL;
    return QS_OK;
}

typedef struct trip {
    const qs_gpu_frame *frame;
    const qs_gpu_code *code;
    qs_slice *chunk;
    qs_arrays arrays;
} trip;

static qs_status make_ready(qs_gpu_frame *frame, size_t room, const trip *self, qs_error *err) {
    QS_TRY(qs_gpu_frame_open(frame, err));
    QS_TRY(frame->driver->load(frame->queue, self->code->module, err));
    const size_t scratch = qs_gpu_scratch_bytes(self->code, &frame->limits, self->chunk->rows);
    size_t held = qs_max(scratch, frame->capacities[QS_SCRATCH]);
    for (unsigned role = 0; role < QS_ARRAYS; role++)
        held += qs_max(self->arrays.bytes[role], frame->capacities[role]);
    if (held > room) /* other programs have left it with larger buffers than this one needs */
        qs_gpu_frame_empty(frame);

    for (unsigned role = 0; role < QS_ARRAYS; role++)
        QS_TRY(qs_gpu_frame_reserve(frame, role, self->arrays.bytes[role], err));
    QS_TRY(qs_gpu_frame_reserve(frame, QS_SCRATCH, scratch, err));
    return qs_gpu_frame_reserve_pinned(frame, self->arrays.total, err);
}

static char *pinned_of(const trip *self, qs_array_role role) {
    return (char *)self->frame->pinned.data + self->arrays.offsets[role];
}

static void copy(const trip *self, void *to, const void *from, qs_array_role role) {
    qs_slice *chunk = self->chunk;
    if (self->arrays.data[role])
        chunk->not_finite |= !qs_reals_copy(to, from, self->arrays.bytes[role],
                                            qs_slice_precision(chunk, role), chunk->threads);
}

static qs_status upload(const trip *self, qs_error *err) {
    const qs_gpu_frame *frame = self->frame;
    for (qs_array_role role = QS_INPUTS; role < QS_OUTPUTS; role++)
        if (self->arrays.bytes[role])
            QS_TRY(frame->driver->upload(frame->queue, frame->buffers[role], pinned_of(self, role),
                                         self->arrays.bytes[role], err));
    return QS_OK;
}

static qs_status download(const trip *self, qs_error *err) {
    const qs_gpu_frame *frame = self->frame;
    for (qs_array_role role = QS_OUTPUTS; role < QS_ARRAYS; role++)
        if (self->arrays.bytes[role])
            QS_TRY(frame->driver->download(frame->queue, pinned_of(self, role),
                                           frame->buffers[role], self->arrays.bytes[role], err));
    return QS_OK;
}

/* For these two, the queue is the frame's. */
static qs_status issue_kernels(const void *context, qs_gpu_queue *queue, qs_error *err) {
    const trip *self = context;
    (void)queue;
    return qs_gpu_launch_chunk(self->frame, self->code, self->chunk, err);
}

static qs_status issue_all(const void *context, qs_gpu_queue *queue, qs_error *err) {
    QS_TRY(upload(context, err));
    QS_TRY(issue_kernels(context, queue, err));
    return download(context, err);
}

static qs_status replay(const trip *self, qs_gpu_issue *issue, qs_error *err) {
    const qs_gpu_frame *frame = self->frame;
    if (!frame->driver->replay)
        return issue(self, frame->queue, err);
    const qs_gpu_commands commands =
        qs_gpu_frame_commands(frame, self->code, self->chunk, issue, self);
    return frame->driver->replay(frame->queue, &commands, err);
}

static qs_status run_timed(const trip *self, qs_error *err) {
    const qs_gpu_frame *frame = self->frame;
    QS_TRY(upload(self, err));
    QS_TRY(frame->driver->wait(frame->queue, err));
    const double start = qs_seconds();
    QS_TRY(replay(self, issue_kernels, err));
    QS_TRY(frame->driver->wait(frame->queue, err));
    *self->chunk->stopwatch += qs_seconds() - start;
    return download(self, err);
}

/* The chunks' kernels take turns. Left to share the device, each chunk's last small kernels would
 * queue behind the others' sweeps; all would end together, and leave it idle while they copy. */
static qs_status run_in_turn(qs_gpu_engine *engine, const trip *self, qs_error *err) {
    const qs_gpu_frame *frame = self->frame;
    QS_TRY(upload(self, err));
    if (engine->leader)
        QS_TRY(frame->driver->follow(frame->queue, engine->leader, err));
    QS_TRY(replay(self, issue_kernels, err));
    QS_TRY(frame->driver->mark(frame->queue, err));
    engine->leader = frame->queue;
    return download(self, err);
}

qs_status qs_gpu_submit(qs_engine *opaque_engine, const qs_plan *opaque_plan, unsigned track,
                        qs_slice *chunk, qs_error *err) {
    qs_gpu_engine *engine = qs_gpu_engine_of(opaque_engine);
    const qs_gpu_plan *plan = (const qs_gpu_plan *)opaque_plan;
    qs_gpu_frame *frame = &engine->frames[track];
    const trip self = {frame, &plan->code, chunk, qs_slice_arrays(chunk)};
    QS_TRY(make_ready(frame, engine->frame_room, &self, err));
    frame->buffers[QS_TABLES] = plan->tables;
    for (qs_array_role role = QS_INPUTS; role < QS_OUTPUTS; role++)
        copy(&self, pinned_of(&self, role), self.arrays.data[role], role);
    if (chunk->stopwatch)
        return run_timed(&self, err);
    return engine->overlapping ? run_in_turn(engine, &self, err) : replay(&self, issue_all, err);
}

qs_status qs_gpu_collect(qs_engine *engine, const qs_plan *plan, unsigned track, qs_slice *chunk,
                         qs_error *err) {
    const qs_gpu_frame *frame = &qs_gpu_engine_of(engine)->frames[track];
    const trip self = {frame, &((const qs_gpu_plan *)plan)->code, chunk, qs_slice_arrays(chunk)};
    QS_TRY(frame->driver->wait(frame->queue, err));
    for (qs_array_role role = QS_OUTPUTS; role < QS_ARRAYS; role++)
        copy(&self, self.arrays.data[role], pinned_of(&self, role), role);
    for (size_t w = 0; chunk->weight_sums && w < chunk->program->n_weights; w++)
        chunk->weight_sums[w] += qs_real_at(pinned_of(&self, QS_WEIGHT_GRADS), w, chunk->precision);
    return QS_OK;
}
