#include "gpu/pipeline.h"

#include "base/clock.h"
#include "run/batch.h"

#include <string.h>

/* What one chunk may copy. Small chunks overlap better, and pinned memory is slow to get. A timed
 * call stands for data that is on the device already, which needs neither. */
enum { STREAMED_BYTES = 8 << 20, TIMED_BYTES = 256 << 20 };

/* An array that a chunk copies to or from the device, through a frame's pinned memory. */
typedef struct transfer {
    const void *source;
    void *target; /* neither is set for a shared weights' gradient, which is added, not copied */
    size_t offset, bytes;
} transfer;

typedef struct transfers {
    transfer of[QS_GPU_BUFFERS];
    size_t bytes;
} transfers;

typedef struct stream {
    const qs_gpu_code *code;
    qs_gpu_buffer tables;
    const qs_slice *slice;
    size_t chunk_rows;
    qs_error *err;
} stream;

static transfers transfers_of(const qs_gpu_code *code, const qs_slice *part) {
    const qs_program *program = code->program;
    const size_t size = qs_real_size(code->module.precision);
    const size_t inputs = part->rows * program->n_inputs * size;
    const size_t outputs = part->rows * program->n_outputs * size;
    const size_t weights = (program->mode.row_weights ? part->rows : 1) * program->n_weights * size;
    transfers all = {
        .of = {[QS_ROLE_INPUTS] = {.source = part->inputs, .bytes = inputs},
               [QS_ROLE_WEIGHTS] = {.source = part->weights, .bytes = weights},
               [QS_ROLE_COTANGENTS] = {.source = part->cotangents,
                                       .bytes = part->cotangents ? outputs : 0},
               [QS_ROLE_OUTPUTS] = {.target = part->outputs, .bytes = outputs},
               [QS_ROLE_INPUT_GRADS] = {.target = part->input_grads,
                                        .bytes = part->input_grads ? inputs : 0},
               [QS_ROLE_WEIGHT_GRADS] = {.target = part->weight_grads,
                                         .bytes = program->mode.weight_grads ? weights : 0}}};
    for (size_t role = 0; role < QS_GPU_BUFFERS; role++) {
        all.of[role].offset = all.bytes;
        all.bytes += all.of[role].bytes;
    }
    return all;
}

static qs_slice chunk_of(const stream *self, size_t index) {
    const size_t first = index * self->chunk_rows;
    return qs_slice_part(self->slice, self->code->program, self->code->module.precision, first,
                         qs_min(self->chunk_rows, self->slice->rows - first));
}

static qs_status make_ready(const stream *self, qs_gpu_frame *frame, const transfers *all,
                            size_t rows) {
    QS_TRY(qs_gpu_frame_open(frame, self->err));
    QS_TRY(frame->driver->load(frame->queue, self->code->module, self->err));
    for (qs_gpu_role role = QS_ROLE_INPUTS; role <= QS_ROLE_WEIGHT_GRADS; role++)
        QS_TRY(qs_gpu_frame_reserve(frame, role, all->of[role].bytes, self->err));
    QS_TRY(qs_gpu_frame_reserve_pinned(frame, all->bytes, self->err));
    frame->buffers[QS_ROLE_TABLES] = self->tables;
    return qs_gpu_reserve_scratch(frame, self->code, rows, self->err);
}

static qs_status compute(const stream *self, qs_gpu_frame *frame, size_t rows) {
    if (!self->slice->stopwatch)
        return qs_gpu_launch_chunk(frame, self->code, rows, self->err);
    QS_TRY(frame->driver->wait(frame->queue, self->err));
    const double start = qs_seconds();
    QS_TRY(qs_gpu_launch_chunk(frame, self->code, rows, self->err));
    QS_TRY(frame->driver->wait(frame->queue, self->err));
    *self->slice->stopwatch += qs_seconds() - start;
    return QS_OK;
}

static qs_status submit(const stream *self, qs_gpu_frame *frame, size_t index) {
    const qs_slice part = chunk_of(self, index);
    const transfers all = transfers_of(self->code, &part);
    QS_TRY(make_ready(self, frame, &all, part.rows));
    char *pinned = frame->pinned.data;
    for (qs_gpu_role role = QS_ROLE_INPUTS; role <= QS_ROLE_COTANGENTS; role++) {
        const transfer *up = &all.of[role];
        if (!up->bytes)
            continue;
        memcpy(pinned + up->offset, up->source, up->bytes);
        QS_TRY(frame->driver->upload(frame->queue, frame->buffers[role], pinned + up->offset,
                                     up->bytes, self->err));
    }
    QS_TRY(compute(self, frame, part.rows));
    for (qs_gpu_role role = QS_ROLE_OUTPUTS; role <= QS_ROLE_WEIGHT_GRADS; role++)
        if (all.of[role].bytes)
            QS_TRY(frame->driver->download(frame->queue, pinned + all.of[role].offset,
                                           frame->buffers[role], all.of[role].bytes, self->err));
    return QS_OK;
}

static qs_status collect(const stream *self, qs_gpu_frame *frame, size_t index) {
    const qs_slice part = chunk_of(self, index);
    const transfers all = transfers_of(self->code, &part);
    const char *pinned = frame->pinned.data;
    QS_TRY(frame->driver->wait(frame->queue, self->err));
    for (qs_gpu_role role = QS_ROLE_OUTPUTS; role <= QS_ROLE_WEIGHT_GRADS; role++)
        if (all.of[role].target)
            memcpy(all.of[role].target, pinned + all.of[role].offset, all.of[role].bytes);
    for (size_t w = 0; part.weight_sums && w < self->code->program->n_weights; w++)
        part.weight_sums[w] += qs_real_at(pinned + all.of[QS_ROLE_WEIGHT_GRADS].offset, w,
                                          self->code->module.precision);
    return QS_OK;
}

static size_t choose_chunk_rows(const qs_gpu_code *code, const qs_gpu_limits *limits,
                                const qs_slice *slice) {
    qs_slice one = *slice, none = *slice;
    one.rows = 1;
    none.rows = 0;
    const size_t row_bytes = transfers_of(code, &one).bytes - transfers_of(code, &none).bytes;
    const size_t budget =
        qs_min(slice->stopwatch ? TIMED_BYTES : STREAMED_BYTES, limits->max_allocation);
    const size_t most = qs_min(qs_max(1, budget / row_bytes), qs_gpu_max_rows(code, limits));
    /* Equal chunks, so that the last does not leave the device mostly idle. */
    return qs_divide_up(slice->rows, qs_divide_up(slice->rows, most));
}

static qs_status run_chunks(const stream *self, qs_gpu_frame *frames) {
    const size_t chunks = qs_divide_up(self->slice->rows, self->chunk_rows);
    const size_t ring = self->slice->stopwatch ? 1 : qs_min(chunks, QS_GPU_FRAMES);
    for (size_t turn = 0; turn < chunks + ring; turn++) {
        qs_gpu_frame *frame = &frames[turn % ring];
        if (turn >= ring)
            QS_TRY(collect(self, frame, turn - ring));
        if (turn < chunks)
            QS_TRY(submit(self, frame, turn));
    }
    return QS_OK;
}

qs_status qs_gpu_stream(qs_gpu_frame frames[QS_GPU_FRAMES], const qs_gpu_code *code,
                        qs_gpu_buffer tables, const qs_slice *slice, qs_error *err) {
    const stream self = {code, tables, slice, choose_chunk_rows(code, &frames->limits, slice), err};
    const qs_status status = run_chunks(&self, frames);
    for (size_t i = 0; status != QS_OK && i < QS_GPU_FRAMES; i++)
        if (frames[i].queue)
            (void)frames[i].driver->wait(frames[i].queue, NULL);
    return status;
}
