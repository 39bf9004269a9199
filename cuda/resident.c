/* The home works in place, on the caller's stream. Each other part works on a stream of its own,
 * which forks from the caller's and joins it again, and copies its rows there and back.
 *
 * A part's memory holds, in this order: arrays of one real for each weight, if their gradient is a
 * sum; away from home, a chunk's arrays; and the kernels' scratch. */
#include "cuda/resident.h"

#include "cuda/context.h"
#include "cuda/graphs.h"
#include "cuda/recover.h"
#include "cuda/stream_state.h"

enum { ALIGNMENT = 256 };

/* The arrays for a sum of gradients. At home there is a SUM for each other part; away, one. */
enum { REMAINDER, CHUNK_SUM, SUMS };

typedef struct job {
    const qs_queued_call *call;
    const qs_part *part;
    qs_gpu_executor *executor;
    qs_gpu_plan *plan;
    qs_cuda_stream_state *stream_state;
    bool home, own_memory;
    size_t weight_bytes;           /* 0 unless the gradient is a sum */
    size_t sums_bytes;             /* of all the arrays for that sum */
    size_t fixed_bytes, row_bytes; /* beside the scratch, with room to align both parts */
    uint64_t memory;
    size_t chunk_rows;
    CUstream stream;
} job;

static job job_of(const qs_queued_call *call, size_t index) {
    const qs_part *part = &call->parts[index];
    const qs_arrays none = qs_slice_arrays(
        &(qs_slice){.program = part->slice.program, .precision = part->slice.precision});
    job self = {.call = call,
                .part = part,
                .executor = qs_gpu_executor_of(part->executor),
                .plan = (qs_gpu_plan *)part->plan,
                .home = index == 0,
                .own_memory = index > 0 || !call->place->scratch,
                .weight_bytes = none.bytes[QS_WEIGHT_GRADS],
                .row_bytes = index > 0 ? qs_slice_row_bytes(&part->slice) : 0};
    self.sums_bytes = self.weight_bytes * (SUMS + (self.home ? call->n_parts - 1 : 1));
    self.fixed_bytes = 2 * (size_t)ALIGNMENT + self.sums_bytes + (self.home ? 0 : none.total);
    return self;
}

static size_t rows_within(const job *self, size_t bytes) {
    return qs_gpu_fit_rows(&self->plan->code, &self->executor->slots->limits, self->call->rows,
                           bytes - self->fixed_bytes, self->row_bytes);
}

static size_t bytes_for(const job *self, size_t rows) {
    return self->fixed_bytes + rows * self->row_bytes +
           qs_gpu_scratch_bytes(&self->plan->code, &self->executor->slots->limits, rows);
}

/* Enough for all of the call's rows, whatever its share: shares change from call to call, and a
 * capture could not allocate for a larger one. */
static size_t best_bytes(const job *self, size_t room) {
    enum { COPIED_BYTES = 256 << 20 };
    const size_t most = self->home ? room : qs_max(bytes_for(self, 1), qs_min(room, COPIED_BYTES));
    return bytes_for(self, rows_within(self, most));
}

size_t qs_cuda_scratch_bytes(const qs_queued_call *call) {
    const job home = job_of(call, 0);
    return best_bytes(&home, SIZE_MAX);
}

/* The most of its own memory that any part needs for one row. Every part asks that of its cap, so
 * that the first refusal names a size which does for all. */
static size_t most_for_one_row(const qs_queued_call *call) {
    size_t most = 0;
    for (size_t i = 0; i < call->n_parts; i++) {
        const job part = job_of(call, i);
        most = qs_max(most, part.own_memory ? bytes_for(&part, 1) : 0);
    }
    return most;
}

/* Finds the job's memory. In a capture it does with what there is. */
static qs_status find_memory(job *self, size_t *bytes, qs_error *err) {
    const qs_cuda_place *place = self->call->place;
    const qs_cuda_stream_state *stream_state = self->stream_state;
    const size_t one_row = bytes_for(self, 1);
    const bool cannot_grow =
        self->call->capturing || (stream_state->captured && qs_cap_is_set(self->executor->cap));
    const size_t asked =
        qs_cap_is_set(self->executor->cap) && !cannot_grow ? most_for_one_row(self->call) : 0;
    size_t room = 0;
    if (!self->own_memory) {
        self->memory = (uintptr_t)place->scratch;
        *bytes = place->scratch_bytes;
        QS_TRY(qs_check_one_row(one_row, *bytes, "scratch_bytes", err));
        return qs_gpu_admit(self->executor, self->plan, asked, &room, err);
    }
    if (cannot_grow && stream_state->block_bytes < one_row)
        return qs_fail(err, QS_ERR_MEMORY,
                       "one row needs %zu bytes, and under max_memory a captured graph keeps the "
                       "simulator at %zu; make the largest call before capturing",
                       one_row, stream_state->block_bytes);
    QS_TRY(qs_gpu_admit(self->executor, self->plan, asked, &room, err));
    if (!cannot_grow)
        QS_TRY(qs_cuda_stream_state_reserve(self->executor, best_bytes(self, room), room, err));
    self->memory = stream_state->block.address;
    *bytes = cannot_grow ? qs_min(stream_state->block_bytes, best_bytes(self, SIZE_MAX))
                         : best_bytes(self, room);
    return QS_OK;
}

/* A stream that has joined a capture stays in it until the caller ends that. */
static qs_status check_not_captured(const job *self, qs_error *err) {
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

/* Does all that can fail for want of something, and queues nothing. */
static qs_status prepare(job *self, qs_error *err) {
    QS_TRY(qs_cuda_recover(self->executor, self->plan, err));
    const qs_cuda_stream_state *stream_state = self->executor->own;
    if (self->call->capturing &&
        (!stream_state || !qs_gpu_is_admitted(self->plan) ||
         (self->own_memory && stream_state->block_bytes < bytes_for(self, 1))))
        return qs_fail(err, QS_ERR_ARGUMENT, QS_UNPREPARED_CAPTURE);
    QS_TRY(qs_cuda_stream_state_open(self->executor, &self->stream_state, err));
    QS_TRY(qs_cuda_driver.load(self->stream_state->queue, self->plan->code.module, err));
    QS_TRY(check_not_captured(self, err));
    size_t bytes = 0;
    QS_TRY(find_memory(self, &bytes, err));
    self->memory = qs_round_up(self->memory, ALIGNMENT);
    self->chunk_rows = rows_within(self, bytes);
    self->stream = self->home ? self->call->place->stream : self->stream_state->queue->stream;
    return QS_OK;
}

static uint64_t sum_at(const job *self, size_t index) {
    return self->memory + index * self->weight_bytes;
}

static qs_status record(const job *self, qs_cuda_event event, qs_error *err) {
    return QS_CUDA_CALL_IN(self->stream_state->queue->context, err, cuEventRecord,
                           self->stream_state->events[event], self->stream);
}

static qs_status await(const job *self, const job *other, qs_cuda_event event, qs_error *err) {
    return QS_CUDA_CALL_IN(self->stream_state->queue->context, err, cuStreamWaitEvent, self->stream,
                           other->stream_state->events[event], 0);
}

/* These two copy between the home and a job that is away from it, on that job's stream. */
static qs_status fetch(const job *self, uint64_t to, uint64_t from, size_t bytes, qs_error *err) {
    const qs_cuda_peer_copy copy = {
        .at_home = from, .away = to, .bytes = bytes, .capturing = self->call->capturing};
    return qs_cuda_peer_transfer(&self->stream_state->peer, self->stream_state->queue, copy, err);
}

static qs_status send_home(const job *self, uint64_t to, uint64_t from, size_t bytes,
                           qs_error *err) {
    const qs_cuda_peer_copy copy = {.at_home = to,
                                    .away = from,
                                    .bytes = bytes,
                                    .homeward = true,
                                    .capturing = self->call->capturing};
    return qs_cuda_peer_transfer(&self->stream_state->peer, self->stream_state->queue, copy, err);
}

/* A frame over memory that it does not own. Its queue is a copy of the berth's, on the job's
 * stream. */
typedef struct loan {
    qs_pipeline_slot slot;
    qs_gpu_queue queue;
    const qs_gpu_code *code;
    const qs_slice *chunk;
} loan;

static void borrow(const job *self, loan *out) {
    out->queue = *self->stream_state->queue;
    out->queue.stream = self->stream;
    out->slot = (qs_pipeline_slot){
        .driver = &qs_cuda_driver, .queue = &out->queue, .limits = self->executor->slots->limits};
    out->slot.buffers[QS_TABLES] = self->plan->tables;
    out->code = &self->plan->code;
}

static qs_status issue(const void *context, qs_gpu_queue *queue, qs_error *err) {
    const loan *lent = context;
    qs_pipeline_slot slot = lent->slot;
    slot.queue = queue;
    return qs_gpu_launch_chunk(&slot, lent->code, lent->chunk, err);
}

static qs_status accumulate(const job *self, uint64_t sum, uint64_t terms,
                            qs_accumulate_arguments args, qs_error *err) {
    loan lent;
    borrow(self, &lent);
    lent.slot.buffers[QS_INPUTS].address = terms;
    lent.slot.buffers[QS_WEIGHT_GRADS].address = sum;
    lent.slot.buffers[QS_SCRATCH].address = sum_at(self, REMAINDER);
    args.n_weights = self->part->slice.program->n_weights;
    const size_t groups = qs_divide_up(args.n_weights, (size_t)1 << lent.code->module.group_bits);
    return qs_pipeline_slot_launch(&lent.slot, lent.code->module, QS_KERNEL_ACCUMULATE, groups,
                                   &args, sizeof args, err);
}

/* Leaves the chunk's sum of gradients, if there is one, at `sum`. */
static qs_status run_chunk(const job *self, const qs_slice *chunk, uint64_t sum, qs_error *err) {
    const qs_arrays arrays = qs_slice_arrays(chunk);
    const uint64_t copies = self->memory + self->sums_bytes;
    loan lent;
    borrow(self, &lent);
    lent.chunk = chunk;
    qs_gpu_buffer *buffers = lent.slot.buffers;
    for (qs_array_role role = QS_INPUTS; role < QS_ARRAYS; role++)
        buffers[role].address =
            self->home ? (uintptr_t)arrays.data[role] : copies + arrays.offsets[role];
    if (self->weight_bytes)
        buffers[QS_WEIGHT_GRADS].address = sum;
    buffers[QS_SCRATCH].address = qs_round_up(copies + (self->home ? 0 : arrays.total), ALIGNMENT);

    for (qs_array_role role = QS_INPUTS; !self->home && role < QS_OUTPUTS; role++)
        if (arrays.data[role])
            QS_TRY(fetch(self, buffers[role].address, (uintptr_t)arrays.data[role],
                         arrays.bytes[role], err));
    const qs_gpu_commands commands =
        qs_pipeline_slot_commands(&lent.slot, lent.code, chunk, issue, &lent);
    QS_TRY(self->call->capturing
               ? issue(&lent, &lent.queue, err)
               : qs_cuda_replay(self->stream_state->queue, &lent.queue, &commands, err));
    for (qs_array_role role = QS_OUTPUTS; !self->home && role < QS_ARRAYS; role++)
        if (arrays.data[role])
            QS_TRY(send_home(self, (uintptr_t)arrays.data[role], buffers[role].address,
                             arrays.bytes[role], err));
    return QS_OK;
}

static qs_status run_rows(const job *self, uint64_t sum, qs_error *err) {
    const qs_slice *slice = &self->part->slice;
    const bool timed = self->call->timed && slice->rows && !self->stream_state->timed_rows;
    if (timed)
        QS_TRY(record(self, QS_EVENT_START, err));
    for (size_t first = 0; first < slice->rows; first += self->chunk_rows) {
        const qs_slice chunk =
            qs_slice_part(slice, first, qs_min(self->chunk_rows, slice->rows - first));
        QS_TRY(run_chunk(self, &chunk, first ? sum_at(self, CHUNK_SUM) : sum, err));
        const qs_accumulate_arguments one_more = {
            .count = 1, .has_sum = true, .has_remainder = first > self->chunk_rows};
        if (first && self->weight_bytes)
            QS_TRY(accumulate(self, sum, sum_at(self, CHUNK_SUM), one_more, err));
    }
    if (timed) {
        QS_TRY(record(self, QS_EVENT_END, err));
        self->stream_state->timed_rows = slice->rows;
        self->stream_state->timed_label = self->call->label;
    }
    return QS_OK;
}

/* Calls on different streams take turns at the job's own memory, and so do replays of a graph: in a
 * capture the wait and the record are external, which makes each a node that acts at every launch.
 */
static qs_status begin_turn(const job *self, qs_error *err) {
    if (!self->own_memory)
        return QS_OK;
    return QS_CUDA_CALL_IN(self->stream_state->queue->context, err, cuStreamWaitEvent, self->stream,
                           self->stream_state->events[QS_EVENT_FREE],
                           self->call->capturing ? CU_EVENT_WAIT_EXTERNAL : CU_EVENT_WAIT_DEFAULT);
}

static qs_status end_turn(const job *self, qs_error *err) {
    if (!self->own_memory)
        return QS_OK;
    return QS_CUDA_CALL_IN(self->stream_state->queue->context, err, cuEventRecordWithFlags,
                           self->stream_state->events[QS_EVENT_FREE], self->stream,
                           self->call->capturing ? CU_EVENT_RECORD_EXTERNAL
                                                 : CU_EVENT_RECORD_DEFAULT);
}

static qs_status run_away(const job *self, const job *home, uint64_t home_sum, qs_error *err) {
    qs_cuda_peer_connect(&self->stream_state->peer, self->stream_state->queue,
                         home->stream_state->queue);
    QS_TRY(begin_turn(self, err));
    QS_TRY(run_rows(self, sum_at(self, SUMS), err));
    if (!self->weight_bytes)
        return QS_OK;
    return send_home(self, home_sum, sum_at(self, SUMS), self->weight_bytes, err);
}

/* The first failure of a call, after which steps go on only to tie the streams together again. */
typedef struct outcome {
    qs_status status;
    qs_error *err; /* NULL after a failure, which keeps its message */
} outcome;

static bool note(outcome *so_far, const job *self, qs_status status) {
    if (status != QS_OK && so_far->status == QS_OK) {
        qs_error_prefix(so_far->err, self->part->device->info.name);
        *so_far = (outcome){status, NULL};
    }
    return status == QS_OK;
}

/* If events fail, only waiting can keep the job's work from outlasting the caller's stream. */
static void tie(outcome *so_far, const job *self, qs_status status) {
    if (!note(so_far, self, status) && !self->call->capturing)
        (void)QS_CUDA_CALL_IN(self->stream_state->queue->context, NULL, cuStreamSynchronize,
                              self->stream);
}

/* Returns how many parts have forked, and puts them after the home in `jobs`. */
static size_t fork_parts(job *jobs, outcome *so_far) {
    const job *home = jobs;
    size_t forked = 0;
    for (size_t i = 1; i < home->call->n_parts && so_far->status == QS_OK; i++) {
        if (!jobs[i].part->slice.rows)
            continue;
        const job *away = &jobs[forked + 1];
        jobs[forked + 1] = jobs[i];
        if ((forked || note(so_far, home, record(home, QS_EVENT_FORK, so_far->err))) &&
            note(so_far, away, await(away, home, QS_EVENT_FORK, so_far->err)))
            note(so_far, away, run_away(away, home, sum_at(home, SUMS + forked++), so_far->err));
    }
    return forked;
}

/* Marks the end of a job's work, and says whether that succeeded. */
static bool end_job(const job *self, outcome *so_far) {
    const qs_cuda_stream_state *stream_state = self->stream_state;
    tie(so_far, self, end_turn(self, so_far->err));
    if (self->home && self->call->capturing)
        return true;
    const qs_status recorded = record(self, QS_EVENT_JOIN, so_far->err);
    tie(so_far, self,
        recorded != QS_OK || self->call->capturing
            ? recorded
            : QS_CUDA_CALL_IN(stream_state->queue->context, so_far->err, cuStreamWaitEvent,
                              stream_state->watch->stream, stream_state->events[QS_EVENT_JOIN], 0));
    return recorded == QS_OK;
}

qs_status qs_cuda_enqueue(const qs_queued_call *call, qs_error *err) {
    job jobs[QS_MAX_PARTS];
    const job *home = jobs;
    outcome so_far = {QS_OK, err};
    size_t i = 0;
    do {
        jobs[i] = job_of(call, i);
        if (!note(&so_far, &jobs[i], prepare(&jobs[i], err)))
            return so_far.status;
    } while (++i < call->n_parts);
    for (i = 0; call->capturing && i < call->n_parts; i++) {
        qs_cap_freeze(jobs[i].executor->cap);
        if (jobs[i].own_memory)
            qs_cuda_stream_state_capture(jobs[i].executor);
    }
    if (!note(&so_far, home, begin_turn(home, err)))
        return so_far.status;

    const uint64_t sum = (uintptr_t)call->weight_sum;
    const size_t forked = fork_parts(jobs, &so_far);
    if (so_far.status == QS_OK)
        note(&so_far, home, run_rows(home, sum, err));
    for (i = 1; i <= forked; i++)
        if (end_job(&jobs[i], &so_far))
            tie(&so_far, &jobs[i], await(home, &jobs[i], QS_EVENT_JOIN, so_far.err));

    const size_t home_rows = home->part->slice.rows;
    const qs_accumulate_arguments others = {.count = (unsigned)forked,
                                            .has_sum = home_rows > 0,
                                            .has_remainder = home_rows > home->chunk_rows};
    if (so_far.status == QS_OK && home->weight_bytes && (forked || !home_rows))
        note(&so_far, home, accumulate(home, sum, sum_at(home, SUMS), others, err));
    end_job(home, &so_far);
    return so_far.status;
}
