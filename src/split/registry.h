/* The backends, and the devices that each has found. */
#ifndef QS_SPLIT_REGISTRY_H
#define QS_SPLIT_REGISTRY_H

#include "device/device.h"

enum { QS_BACKEND_CPU, QS_BACKEND_CUDA };

/* Finds the backend whose name is the `length` characters at `name`, as an index for
 * qs_backend_name. */
bool qs_registry_find(const char *name, size_t length, size_t *backend);

/* A backend looks for its devices once, when first asked. With none it fails, and says why. */
qs_status qs_registry_devices(size_t backend, const qs_device **devices, unsigned *count,
                              qs_error *err);

/* One of a backend's devices, or the reason that it is missing. */
qs_status qs_registry_device(size_t backend, unsigned long index, const qs_device **out,
                             qs_error *err);

/* Fails for a device that this process cannot use, having inherited it through a fork. */
qs_status qs_registry_check(const qs_device *device, qs_error *err);

bool qs_is_cpu(const qs_device *device);

/* Whether opening the device keeps every other process from using it. */
bool qs_is_exclusive(const qs_device *device);

/* False if "all" reaches the same hardware through an earlier backend. */
bool qs_registry_in_all(size_t backend, const qs_device *device);

#endif
