#include "split/exec_context.h"

#include "split/registry.h"

#include <stdlib.h>

/* One thread cannot copy as fast as a GPU computes a light circuit. */
enum { MAX_COPY_THREADS = 4, CORES_PER_COPY_THREAD = 4 };

static qs_status add_worker(qs_exec_context *exec, const qs_device *device, qs_worker **out,
                            qs_error *err) {
    const qs_settings *settings = exec->settings;
    size_t listings = 0;
    for (size_t i = 0; i < settings->choice.count; i++)
        listings += settings->choice.devices[i] == device;
    QS_TRY(qs_array_reserve(&exec->workers, 1, err));
    QS_TRY(qs_worker_create(device, settings->max_memory, qs_max(1, listings), settings->account,
                            qs_circuit_n_weights(settings->circuit), out, err));
    exec->workers.items[exec->workers.count++] = *out;
    return QS_OK;
}

static qs_status add_listed_workers(qs_exec_context *exec, qs_error *err) {
    const qs_choice *choice = &exec->settings->choice;
    for (size_t i = 0; i < choice->count; i++) {
        if (qs_registry_check(choice->devices[i], err) != QS_OK) {
            if (choice->kind == QS_CHOSE_ALL)
                continue;
            return QS_ERR_DEVICE;
        }
        qs_worker *worker = NULL;
        QS_TRY(add_worker(exec, choice->devices[i], &worker, err));
        worker->listed = true;
        worker->share = choice->shares[i];
    }
    return QS_OK;
}

qs_status qs_exec_create(const qs_settings *settings, qs_exec_context **out, qs_error *err) {
    qs_exec_context *exec = calloc(1, sizeof *exec);
    if (!exec)
        return qs_fail_memory(err, "a simulator's devices");
    exec->settings = settings;
    exec->work_queue.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    const qs_status status = add_listed_workers(exec, err);
    if (status == QS_OK)
        *out = exec;
    else
        qs_exec_destroy(exec);
    return status;
}

void qs_exec_destroy(qs_exec_context *exec) {
    for (size_t i = 0; i < exec->workers.count; i++)
        qs_worker_destroy(exec->workers.items[i]);
    free(exec->workers.items);
    qs_report_free(&exec->report);
    free(exec);
}

qs_status qs_exec_worker_on(qs_exec_context *exec, const qs_device *device, qs_worker **out,
                            qs_error *err) {
    for (size_t i = 0; i < exec->workers.count; i++) {
        *out = exec->workers.items[i];
        if ((*out)->device == device)
            return QS_OK;
    }
    return add_worker(exec, device, out, err);
}

qs_status qs_exec_usable_workers(const qs_exec_context *exec, qs_precision precision,
                                 qs_worker_set *team, qs_error *err) {
    const qs_choice_kind kind = exec->settings->choice.kind;
    team->count = 0;
    for (size_t i = 0; i < exec->workers.count; i++) {
        qs_worker *worker = exec->workers.items[i];
        const qs_device_info *info = &worker->device->info;
        if (!worker->listed || worker->status != QS_OK)
            continue;
        if (precision == QS_FLOAT32 || info->float64)
            team->workers[team->count++] = worker;
        else if (kind == QS_CHOSE_LIST || kind == QS_CHOSE_SHARES)
            return qs_fail(err, QS_ERR_DEVICE, "%s (%s) has no float64; use float32 on it",
                           info->name, info->description);
    }
    return QS_OK;
}

size_t qs_exec_threads(const qs_exec_context *exec, const qs_worker_set *team,
                       const qs_worker *worker) {
    const qs_settings *settings = exec->settings;
    size_t cpus = 0;
    for (size_t i = 0; i < team->count; i++)
        cpus += qs_is_cpu(team->workers[i]->device);
    const size_t gpus = team->count - cpus;
    size_t copying = settings->cores / (CORES_PER_COPY_THREAD * qs_max(1, gpus));
    copying = qs_max(1, qs_min(copying, qs_min(MAX_COPY_THREADS, settings->max_threads)));
    if (!qs_is_cpu(worker->device))
        return copying;
    const size_t spare = settings->cores - qs_min(settings->cores, gpus * copying);
    return qs_max(1, qs_min(settings->max_threads, spare / qs_max(1, cpus)));
}

size_t qs_exec_find_profile(qs_exec_context *exec, const qs_slice *whole, qs_call_kind kind) {
    const unsigned size = (unsigned)__builtin_clzll(whole->rows | 1);
    const unsigned key = (((size << 2 | kind) << 1 | whole->precision) * QS_MODES) +
                         qs_mode_index(whole->program->mode);
    size_t found = 0;
    for (size_t i = 0; i < QS_MEMORIES; i++) {
        if (exec->memories[i].last_used && exec->memories[i].key == key) {
            exec->memories[i].last_used = ++exec->n_recalls;
            return i;
        }
        if (exec->memories[i].last_used < exec->memories[found].last_used)
            found = i;
    }
    exec->memories[found] = (qs_memory){.key = key, .last_used = ++exec->n_recalls};
    for (size_t i = 0; i < exec->workers.count; i++)
        exec->workers.items[i]->paces[found] = (qs_pace){0};
    return found;
}

size_t qs_exec_take_memory_needed(qs_exec_context *exec) {
    size_t needed = 0;
    for (size_t i = 0; i < exec->workers.count; i++)
        needed = qs_max(needed, qs_cap_take_needed(exec->workers.items[i]->cap));
    return needed;
}

qs_status qs_exec_peak_rate(qs_exec_context *exec, qs_precision precision, double *rate,
                            qs_error *err) {
    qs_worker_set team;
    QS_TRY(qs_exec_usable_workers(exec, precision, &team, err));
    *rate = 0;
    for (size_t i = 0; i < team.count; i++) {
        qs_worker *worker = team.workers[i];
        double own = 0;
        qs_status status = qs_worker_open(worker);
        if (status == QS_OK)
            status = worker->device->backend->peak_rate(worker->executor, precision,
                                                        qs_exec_threads(exec, &team, worker), &own,
                                                        &worker->error);
        QS_TRY(qs_worker_blame(worker, status, err));
        *rate += own;
    }
    return QS_OK;
}
