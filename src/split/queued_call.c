#include "split/queued_call.h"

#include "base/clock.h"
#include "split/batch.h"
#include "split/shares.h"

/* A GPU that could not be opened is avoided for this long, because an attempt to open it may take
 * longer than a call. */
static const double RETRY_SECONDS = 10;

const qs_device *qs_first_host_only_device(const qs_choice *choice) {
    for (size_t i = 0; choice->kind != QS_CHOSE_AUTO && i < choice->count; i++)
        if (!choice->devices[i]->backend->streams)
            return choice->devices[i];
    return NULL;
}

static void *weight_sum_of(const qs_gpu_call *call) {
    return qs_mode_sums_weights(call->program->mode) ? call->batch->weight_grads.data : NULL;
}

static qs_status check_pointer(const qs_gpu_call *call, const char *name, const void *pointer,
                               qs_error *err) {
    return qs_about(name, call->source->backend->streams->check_pointer(call->source, pointer, err),
                    err);
}

qs_status qs_queued_check_memory(const qs_gpu_call *call, qs_error *err) {
    if (!call->place->scratch && call->place->scratch_bytes)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "scratch is NULL, but scratch_bytes is %zu; it must be 0",
                       call->place->scratch_bytes);
    if (call->capturing) /* memory that the graph will allocate does not exist yet */
        return QS_OK;
    const qs_batch *given = call->tangent ? call->tangent->outer : call->batch;
    const qs_slice whole = qs_slice_of(given, call->program);
    qs_arrays arrays = qs_slice_arrays(&whole);
    arrays.data[QS_WEIGHT_GRADS] = given->weight_grads.data;
    for (qs_array_role role = QS_INPUTS; role < QS_ARRAYS; role++)
        if (arrays.bytes[role] && arrays.data[role])
            QS_TRY(check_pointer(call, qs_array_names[role], arrays.data[role], err));
    if (call->batch->kept && call->batch->kept->row_bytes && whole.rows)
        QS_TRY(check_pointer(call, "kept", call->batch->kept->data, err));
    return call->place->scratch ? check_pointer(call, "scratch", call->place->scratch, err) : QS_OK;
}

/* The workers that share the rows, and their parts. The source GPU always has parts[0], even if it
 * is not in the set. */
typedef struct call_parts {
    qs_worker *source;
    qs_worker_set set;
    qs_worker_set absent; /* the listed workers that could not be opened */
    qs_part parts[QS_MAX_PARTS];
    qs_part *part_of[QS_MAX_CHOSEN]; /* the part of each worker in the set */
    qs_queued_call queued;
} call_parts;

static qs_status add_part(call_parts *self, qs_worker *worker, const qs_gpu_call *call,
                          qs_error *err) {
    const qs_slice whole = qs_slice_of(call->batch, call->program);
    if (call->capturing && (!qs_worker_find_plan(worker, &whole) ||
                            (qs_cap_is_set(worker->cap) && worker->last_kind != QS_QUEUED_CALL)))
        return qs_fail(err, QS_ERR_ARGUMENT, "%s: " QS_UNPREPARED_CAPTURE,
                       worker->device->info.name);
    qs_part *part = &self->parts[self->queued.n_parts++];
    *part = (qs_part){.device = worker->device, .slice = qs_slice_part(&whole, 0, 0)};
    QS_TRY(
        qs_worker_status(worker, qs_worker_plan(worker, &whole, QS_QUEUED_CALL, &part->plan), err));
    part->executor = worker->executor;
    return QS_OK;
}

/* Whether a worker's GPU cannot be opened. A capture must not open anything, so it goes by what
 * earlier calls found. */
static bool is_absent(qs_worker *worker, bool capturing) {
    if (worker->executor)
        return false;
    if (capturing)
        return worker->avoid_until > 0;
    if (worker->avoid_until > qs_seconds())
        return true;
    if (qs_worker_open(worker) == QS_OK)
        return false;
    worker->avoid_until = qs_seconds() + RETRY_SECONDS;
    return true;
}

/* Removes from the set any GPU that cannot be opened, because it is too old or another process
 * holds it. The others take its rows, as in a call on host memory. If no GPU would be left, the set
 * stays whole, and the call fails with the first worker's reason. */
static void leave_out_absent(call_parts *self, bool capturing) {
    size_t kept = 0;
    for (size_t i = 0; i < self->set.count; i++) {
        qs_worker *worker = self->set.workers[i];
        if (worker != self->source && is_absent(worker, capturing))
            self->absent.workers[self->absent.count++] = worker;
        else
            self->set.workers[kept++] = worker;
    }
    if (kept)
        self->set.count = kept;
    else
        self->absent.count = 0;
}

/* Chooses the workers, and gives each a part that has a plan but no rows yet. */
static qs_status assemble(call_parts *self, qs_exec_context *exec, const qs_gpu_call *call,
                          qs_error *err) {
    const qs_choice_kind kind = exec->settings->choice.kind;
    qs_worker *source = NULL;
    QS_TRY(qs_exec_worker_on(exec, call->source, &source, err));
    self->set.workers[0] = self->source = source;
    self->set.count = 1;
    self->absent.count = 0;
    if (kind != QS_CHOSE_AUTO)
        QS_TRY(qs_exec_usable_workers(exec, call->batch->precision, &self->set, err));
    if (kind != QS_CHOSE_SHARES)
        leave_out_absent(self, call->capturing);
    self->queued = (qs_queued_call){.place = call->place,
                                    .capturing = call->capturing,
                                    .timed = self->set.count > 1 && kind != QS_CHOSE_SHARES &&
                                             !call->capturing,
                                    .rows = call->batch->outputs.rows,
                                    .kept = qs_kept_rows_of(call->batch, call->program, true),
                                    .parts = self->parts,
                                    .tangent = call->tangent ? &call->tangent->view : NULL,
                                    .tangent_bytes = call->tangent ? call->tangent->bytes : 0};

    QS_TRY(add_part(self, source, call, err));
    for (size_t i = 0; i < self->set.count; i++) {
        const bool is_source = self->set.workers[i] == source;
        self->part_of[i] = &self->parts[is_source ? 0 : self->queued.n_parts];
        if (!is_source)
            QS_TRY(add_part(self, self->set.workers[i], call, err));
    }
    return QS_OK;
}

static qs_status enqueue(qs_exec_context *exec, const qs_gpu_call *call, qs_error *err) {
    const qs_streams *streams = call->source->backend->streams;
    call_parts self;
    QS_TRY(assemble(&self, exec, call, err));
    if (call->tangent) {
        void *memory = NULL;
        QS_TRY(streams->place_tangent(&self.queued, &memory, err));
        qs_tangent_call_place(call->tangent, memory);
    }
    qs_slice whole = qs_slice_of(call->batch, call->program);
    self.queued.weight_sum = weight_sum_of(call);
    whole.kept = self.queued.kept;

    /* The call cannot wait to see how fast the GPUs are, so it uses the rates of earlier calls that
     * have ended by now. */
    const size_t profile = qs_exec_find_profile(exec, &whole, QS_QUEUED_CALL);
    for (size_t i = 0; self.queued.timed && i < self.set.count; i++) {
        qs_worker *worker = self.set.workers[i];
        size_t earlier = 0;
        const double rate = streams->poll(worker->executor, &earlier);
        qs_shares_learn(worker, earlier, rate);
    }
    self.queued.profile = profile;
    qs_shares_assign(exec, &self.set, profile, &whole, whole.rows, true);

    qs_report_clear(&exec->report);
    for (size_t i = 0, first = 0; i < self.set.count; i++) {
        const qs_timed_range shard = {.range = {first, self.set.workers[i]->consumer.assigned}};
        self.part_of[i]->slice = qs_slice_part(&whole, first, shard.range.rows);
        first += shard.range.rows;
        if (shard.range.rows)
            QS_TRY(qs_report_shard(&exec->report, self.set.workers[i]->device, shard, err));
    }
    for (size_t i = 0; i < self.absent.count; i++)
        QS_TRY(qs_report_failure(&exec->report, self.absent.workers[i], err));
    return streams->enqueue(&self.queued, err);
}

qs_status qs_queued_run(qs_exec_context *exec, const qs_gpu_call *call, qs_error *err) {
    if (call->capturing && call->batch->shots && !call->batch->shots->seeded)
        return qs_fail(
            err, QS_ERR_ARGUMENT,
            "shots without a seed cannot be captured, since every replay would draw the "
            "same ones; draw them outside the graph, or give a seed to have them repeat");
    const qs_status status = enqueue(exec, call, err);
    if (status != QS_ERR_MEMORY || call->capturing)
        return status;
    const qs_slice whole = qs_slice_of(call->batch, call->program);
    bool has_freed = false;
    for (size_t i = 0; i < exec->workers.count; i++)
        has_freed |= qs_worker_make_room(exec->workers.items[i], &whole);
    return has_freed ? enqueue(exec, call, err) : status;
}

qs_status qs_queued_scratch_bytes(qs_exec_context *exec, const qs_gpu_call *call, size_t *bytes,
                                  qs_error *err) {
    call_parts self;
    QS_TRY(assemble(&self, exec, call, err));
    *bytes = call->source->backend->streams->scratch_bytes(&self.queued);
    return QS_OK;
}
