/* The backends, and the devices that each has found. */
#ifndef QS_RUN_REGISTRY_H
#define QS_RUN_REGISTRY_H

#include "run/device.h"

/* Finds the backend whose name is the `length` characters at `name`, as an index for
 * qs_backend_name. */
bool qs_registry_find(const char *name, size_t length, size_t *backend);

/* A backend looks for its devices once, when first asked. With none it fails, and says why. */
qs_status qs_registry_devices(size_t backend, const qs_device **devices, unsigned *count,
                              qs_error *err);

/* False if "all" reaches the same hardware through an earlier backend. */
bool qs_registry_in_all(size_t backend, const qs_device *device);

#endif
