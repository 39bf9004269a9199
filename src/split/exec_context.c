#include "split/exec_context.h"

#include "split/registry.h"

#include <stdlib.h>

static qs_status add_worker(qs_exec_context *exec, const qs_device *device, qs_worker **out,
                            qs_error *err) {
    const qs_settings *settings = exec->settings;
    size_t n_executors = 0;
    for (size_t i = 0; i < settings->choice.count; i++)
        n_executors += settings->choice.devices[i] == device;
    QS_TRY(qs_array_reserve(&exec->workers, 1, err));
    QS_TRY(qs_worker_create(device, settings->max_memory, qs_max(1, n_executors), settings->account,
                            qs_circuit_n_weights(settings->circuit), out, err));
    exec->workers.items[exec->workers.count++] = *out;
    return QS_OK;
}

/* In a forked child, "all" does without the GPUs that only the parent can use. A GPU that the user
 * named is an error there. */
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
                                 qs_worker_set *set, qs_error *err) {
    const qs_choice_kind kind = exec->settings->choice.kind;
    set->count = 0;
    for (size_t i = 0; i < exec->workers.count; i++) {
        qs_worker *worker = exec->workers.items[i];
        const qs_device_info *info = &worker->device->info;
        if (!worker->listed || worker->status != QS_OK)
            continue;
        if (precision == QS_FLOAT32 || info->float64)
            set->workers[set->count++] = worker;
        else if (kind == QS_CHOSE_LIST || kind == QS_CHOSE_SHARES)
            return qs_fail(err, QS_ERR_DEVICE, "%s (%s) has no float64; use float32 on it",
                           info->name, info->description);
    }
    return QS_OK;
}

size_t qs_exec_find_profile(qs_exec_context *exec, const qs_slice *whole, qs_call_kind kind) {
    bool is_new = false;
    const size_t profile = qs_profiles_find(&exec->profiles, whole, kind, &is_new);
    for (size_t i = 0; is_new && i < exec->workers.count; i++)
        exec->workers.items[i]->speeds[profile] = (qs_speed){0};
    return profile;
}

size_t qs_exec_take_memory_needed(qs_exec_context *exec) {
    size_t needed = 0;
    for (size_t i = 0; i < exec->workers.count; i++)
        needed = qs_max(needed, qs_cap_take_needed(exec->workers.items[i]->cap));
    return needed;
}
