#include "split/host_threads.h"

#include "split/registry.h"

/* One thread cannot copy rows as fast as a GPU computes a light circuit. So the GPUs together get
 * one thread for every CORES_PER_COPY_THREAD cores, and each gets from 1 to MAX_COPY_THREADS. */
enum { MAX_COPY_THREADS = 4, CORES_PER_COPY_THREAD = 4 };

size_t qs_host_threads(const qs_exec_context *exec, const qs_worker_set *set,
                       const qs_worker *worker) {
    const qs_settings *settings = exec->settings;
    size_t cpus = 0;
    for (size_t i = 0; i < set->count; i++)
        cpus += qs_is_cpu(set->workers[i]->device);
    const size_t gpus = set->count - cpus;
    size_t copying = settings->cores / (CORES_PER_COPY_THREAD * qs_max(1, gpus));
    copying = qs_max(1, qs_min(copying, qs_min(MAX_COPY_THREADS, settings->max_threads)));
    if (!qs_is_cpu(worker->device))
        return copying;
    const size_t spare = settings->cores - qs_min(settings->cores, gpus * copying);
    return qs_max(1, qs_min(settings->max_threads, spare / qs_max(1, cpus)));
}

qs_estimate qs_worker_estimate(const qs_exec_context *exec, const qs_worker_set *set,
                               const qs_worker *worker, const qs_slice *whole) {
    qs_slice own = *whole;
    own.threads = qs_host_threads(exec, set, worker);
    return worker->device->backend->estimate(worker->device, &own);
}
