#include "split/registry.h"

#include "base/array.h"
#include "base/fork.h"
#include "base/signals.h"
#include "cpu/backend.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#ifdef QS_WITH_CUDA
#include "cuda/backend.h"
#define CUDA_BACKEND (&qs_cuda_backend)
#else
#define CUDA_BACKEND NULL
#endif

#ifdef QS_WITH_OPENCL
#include "cl/backend.h"
#define OPENCL_BACKEND (&qs_opencl_backend)
#else
#define OPENCL_BACKEND NULL
#endif

/* If several backends see the same hardware, "all" takes the one that comes first here. */
static const struct {
    const char *name;
    const qs_backend *backend; /* NULL if it was not built */
    bool numbered;             /* whether its devices' names end in ":0", ":1" and so on */
    const char *needs;         /* what a build needs to include the backend */
} backends[] = {
    [QS_BACKEND_CPU] = {"cpu", &qs_cpu_backend, false, NULL},
    [QS_BACKEND_CUDA] = {"cuda", CUDA_BACKEND, true,
                         "QSHARD_CUDA=ON and nvcc, and with QSHARD_NATIVE=ON also NVIDIA's driver"},
    {"opencl", OPENCL_BACKEND, true, "QSHARD_OPENCL=ON and the OpenCL headers"},
};

/* The result of one backend's search for devices. */
typedef struct discovery {
    bool searched;
    unsigned generation; /* the fork generation of the process that searched */
    qs_status status;
    qs_error reason;
    qs_device devices[QS_MAX_DEVICES];
    unsigned count;
} discovery;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static discovery found_by[QS_COUNT(backends)];

/* A driver may fork while it searches under the lock, so a fork must not wait for the lock. The
 * child gets a new lock instead. */
static void renew_lock(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    (void)pthread_atfork(NULL, NULL, renew_lock);
}

const char *qs_backend_name(size_t index) {
    return index < QS_COUNT(backends) ? backends[index].name : NULL;
}

bool qs_registry_find(const char *name, size_t length, size_t *backend) {
    for (size_t i = 0; i < QS_COUNT(backends); i++) {
        if (strlen(backends[i].name) == length && memcmp(backends[i].name, name, length) == 0) {
            *backend = i;
            return true;
        }
    }
    return false;
}

/* A driver may install signal handlers as it loads, so the process's own are put back
 * afterwards. */
static qs_status discover(size_t backend, discovery *found) {
    const qs_backend *functions = backends[backend].backend;
    if (backend == QS_BACKEND_CPU) /* it loads no driver */
        return functions->discover(found->devices, &found->count, &found->reason);
    qs_signals signals;
    qs_signals_save(&signals);
    qs_signals_defer(&signals);
    const qs_status status = functions->discover(found->devices, &found->count, &found->reason);
    qs_signals_restore(&signals);
    return status;
}

static qs_status search(size_t backend, discovery *found) {
    const char *name = backends[backend].name;
    if (!backends[backend].backend)
        return qs_fail(&found->reason, QS_ERR_DEVICE,
                       "this qshard was built without %s, which needs %s", name,
                       backends[backend].needs);
    QS_TRY(discover(backend, found));
    for (unsigned i = 0; i < found->count; i++) {
        qs_device *device = &found->devices[i];
        device->backend = backends[backend].backend;
        device->index = i;
        if (backends[backend].numbered)
            (void)snprintf(device->info.name, sizeof device->info.name, "%s:%u", name, i);
        else
            (void)snprintf(device->info.name, sizeof device->info.name, "%s", name);
    }
    return QS_OK;
}

qs_status qs_registry_devices(size_t backend, const qs_device **devices, unsigned *count,
                              qs_error *err) {
    discovery *found = &found_by[backend];
    (void)pthread_mutex_lock(&lock);
    const bool inherited = found->searched && found->generation != qs_fork_generation();
    if (!found->searched || (inherited && backend == QS_BACKEND_CPU)) {
        found->searched = true;
        found->generation = qs_fork_generation();
        found->status = search(backend, found);
    } else if (inherited && found->status == QS_OK) {
        /* The driver's threads do not exist in a forked child, so any call into the driver may
         * hang, even one that only frees. */
        found->status = qs_fail(&found->reason, QS_ERR_DEVICE,
                                "%s does not work in a process that was forked after its parent "
                                "used it; start the process with spawn, not fork, or use \"cpu\"",
                                backends[backend].name);
    }
    const qs_status status = found->status;
    (void)pthread_mutex_unlock(&lock);

    *devices = found->devices;
    *count = status == QS_OK ? found->count : 0;
    if (status != QS_OK)
        return qs_fail(err, status, "%s", found->reason.message);
    return QS_OK;
}

qs_status qs_registry_device(size_t backend, unsigned long index, const qs_device **out,
                             qs_error *err) {
    const char *name = backends[backend].name;
    const qs_device *devices = NULL;
    unsigned count = 0;
    qs_error reason;
    const qs_status status = qs_registry_devices(backend, &devices, &count, &reason);
    if (status != QS_OK)
        return qs_fail(err, status, "device %s:%lu is missing: %s", name, index, reason.message);
    if (index >= count)
        return qs_fail(err, QS_ERR_DEVICE,
                       "device %s:%lu is missing: %s has %u device%s, numbered from 0", name, index,
                       name, count, count == 1 ? "" : "s");
    *out = &devices[index];
    return QS_OK;
}

qs_status qs_registry_check(const qs_device *device, qs_error *err) {
    size_t backend = 0;
    while (backend + 1 < QS_COUNT(backends) && backends[backend].backend != device->backend)
        backend++;
    const qs_device *devices = NULL;
    unsigned count = 0;
    const qs_status status = qs_registry_devices(backend, &devices, &count, err);
    if (status != QS_OK)
        qs_error_prefix(err, device->info.name);
    return status;
}

bool qs_is_cpu(const qs_device *device) {
    return device->backend == &qs_cpu_backend;
}

bool qs_is_exclusive(const qs_device *device) {
#ifdef QS_WITH_CUDA
    return device->backend == CUDA_BACKEND && qs_cuda_is_exclusive(device);
#else
    (void)device;
    return false;
#endif
}

static bool same_hardware(const qs_device *a, const qs_device *b) {
    static const uint8_t unknown[sizeof a->uuid];
    return (a->is_host && b->is_host) || (memcmp(a->uuid, unknown, sizeof unknown) != 0 &&
                                          memcmp(a->uuid, b->uuid, sizeof unknown) == 0);
}

bool qs_registry_in_all(size_t backend, const qs_device *device) {
    for (size_t earlier = 0; earlier <= backend; earlier++) {
        const qs_device *devices = NULL;
        unsigned count = 0;
        (void)qs_registry_devices(earlier, &devices, &count, NULL);
        for (unsigned i = 0; i < count && &devices[i] != device; i++)
            if (same_hardware(&devices[i], device))
                return false;
    }
    return true;
}

qs_status qs_backend_devices(const char *backend, qs_device_info *devices, size_t capacity,
                             size_t *count, qs_error *err) {
    QS_REQUIRE(count);
    *count = 0;
    QS_REQUIRE(backend);
    if (capacity)
        QS_REQUIRE(devices);
    size_t index = 0;
    if (!qs_registry_find(backend, strlen(backend), &index))
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "unknown backend \"%.100s\"; it must be one that qs_backend_name gives, "
                       "such as cuda or opencl",
                       backend);
    const qs_device *found = NULL;
    unsigned n_found = 0;
    QS_TRY(qs_registry_devices(index, &found, &n_found, err));
    for (size_t i = 0; i < n_found && i < capacity; i++) {
        devices[i] = found[i].info;
        devices[i].in_all = qs_registry_in_all(index, &found[i]);
    }
    *count = n_found;
    return QS_OK;
}
