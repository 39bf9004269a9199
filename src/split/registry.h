/* The registry: the table of backends, and the devices that each has found. A new backend needs an
 * entry in the table in registry.c. Any thread may call these functions. */
#ifndef QS_SPLIT_REGISTRY_H
#define QS_SPLIT_REGISTRY_H

#include "device/device.h"

/* The indices of the backends that other code needs by name. */
enum { QS_BACKEND_CPU, QS_BACKEND_CUDA };

/* Finds the backend whose name is the `length` characters at `name`, as an index for
 * qs_backend_name. */
bool qs_registry_find(const char *name, size_t length, size_t *backend);

/* Gives a backend's devices, which the backend looks for when it is first asked. If there are none,
 * this fails and says why. */
qs_status qs_registry_devices(size_t backend, const qs_device **devices, unsigned *count,
                              qs_error *err);

/* Gives one of a backend's devices, or fails with the reason that it is missing. */
qs_status qs_registry_device(size_t backend, unsigned long index, const qs_device **out,
                             qs_error *err);

/* Fails for a device that this process cannot use, having inherited it through a fork. */
qs_status qs_registry_check(const qs_device *device, qs_error *err);

/* Whether the device belongs to the CPU backend. An OpenCL device that runs on the host does
 * not. */
bool qs_is_cpu(const qs_device *device);

/* Whether opening the device keeps every other process from using it. */
bool qs_is_exclusive(const qs_device *device);

/* Whether "all" includes the device. It does not if an earlier device is the same hardware. */
bool qs_registry_in_all(size_t backend, const qs_device *device);

#endif
