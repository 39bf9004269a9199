#include "split/worker.h"

#include <stdlib.h>

qs_status qs_worker_create(const qs_device *device, size_t max_memory, size_t n_executors,
                           qs_account *account, size_t n_weights, qs_worker **out, qs_error *err) {
    qs_worker *worker = calloc(1, sizeof *worker + n_weights * sizeof(double));
    if (!worker)
        return qs_fail_memory(err, "a simulator's devices");
    const qs_status status = qs_cap_create(max_memory, n_executors, &worker->cap, err);
    if (status != QS_OK) {
        free(worker);
        return status;
    }
    worker->device = device;
    worker->idle = (qs_idle_entry){.device = device, .account = account};
    worker->weight_sums = (double *)(worker + 1);
    *out = worker;
    return QS_OK;
}

static bool is_plan_for(const qs_worker_plan_entry *entry, const qs_slice *whole) {
    return entry->precision == whole->precision &&
           qs_modes_equal(entry->mode, whole->program->mode);
}

qs_plan *qs_worker_find_plan(const qs_worker *worker, const qs_slice *whole) {
    for (size_t i = 0; i < worker->plans.count; i++)
        if (is_plan_for(&worker->plans.items[i], whole))
            return worker->plans.items[i].plan;
    return NULL;
}

/* Releases every plan except `kept`, which may be NULL. Returns whether it released any. */
static bool release_plans(qs_worker *worker, const qs_plan *kept) {
    const qs_backend *backend = worker->device->backend;
    const size_t count = worker->plans.count;
    backend->reset(worker->executor);
    worker->plans.count = 0;
    for (size_t i = 0; i < count; i++) {
        const qs_worker_plan_entry entry = worker->plans.items[i];
        if (entry.plan == kept)
            worker->plans.items[worker->plans.count++] = entry;
        else
            backend->release(worker->executor, entry.plan);
    }
    return worker->plans.count < count;
}

bool qs_worker_make_room(qs_worker *worker, const qs_slice *whole) {
    qs_idle_take(&worker->idle);
    return (worker->executor && qs_cap_may_release_plans(worker->cap) &&
            release_plans(worker, qs_worker_find_plan(worker, whole))) ||
           qs_idle_release(NULL, worker->device);
}

void qs_worker_end_use(qs_worker *worker) {
    qs_idle_offer(&worker->idle, worker->executor);
}

void qs_worker_destroy(qs_worker *worker) {
    qs_helper_stop(&worker->helper);
    qs_idle_take(&worker->idle);
    if (worker->executor) {
        release_plans(worker, NULL);
        worker->device->backend->close(worker->executor);
    }
    qs_cap_destroy(worker->cap);
    free(worker->plans.items);
    free(worker->finished.items);
    free(worker);
}

static atomic_bool gpu_is_open;

bool qs_any_gpu_is_open(void) {
    return gpu_is_open;
}

qs_status qs_worker_open(qs_worker *worker) {
    const qs_device *device = worker->device;
    qs_idle_take(&worker->idle);
    if (worker->executor)
        return QS_OK;
    QS_TRY(device->backend->open(device, worker->cap, &worker->executor, &worker->error));
    if (!device->is_host)
        gpu_is_open = true;
    return QS_OK;
}

qs_status qs_worker_plan(qs_worker *worker, const qs_slice *whole, qs_call_kind kind,
                         qs_plan **out) {
    const qs_backend *backend = worker->device->backend;
    QS_TRY(qs_worker_open(worker));
    *out = qs_worker_find_plan(worker, whole);
    /* The memory for rows that an earlier call left may take the room that a new plan, or another
     * kind of call, is allowed under the cap. */
    if (qs_cap_is_set(worker->cap) && (!*out || kind != worker->last_kind))
        backend->reset(worker->executor);
    worker->last_kind = kind;
    if (*out)
        return QS_OK;
    QS_TRY(qs_array_reserve(&worker->plans, 1, &worker->error));
    QS_TRY(backend->plan(worker->executor, whole->program, whole->precision, out, &worker->error));
    worker->plans.items[worker->plans.count++] =
        (qs_worker_plan_entry){whole->program->mode, whole->precision, *out};
    return QS_OK;
}

qs_status qs_worker_status(const qs_worker *worker, qs_status status, qs_error *err) {
    if (status != QS_OK)
        qs_error_set(err, "%s: %s", worker->device->info.name, worker->error.message);
    return status;
}
