/* The devices that each backend finds on this machine. */
#ifndef QS_CLI_INVENTORY_H
#define QS_CLI_INVENTORY_H

#include "failure.h"

typedef struct cli_device {
    const char *backend;
    size_t index; /* among the backend's devices */
    qs_device_info info;
} cli_device;

/* A backend that has no device. */
typedef struct cli_absence {
    const char *backend;
    qs_error reason;
} cli_absence;

/* Both lists are in the library's order. */
typedef struct cli_inventory {
    cli_device *devices;
    size_t n_devices;
    cli_absence *absences;
    size_t n_absences;
} cli_inventory;

/* Release `out` whether or not this succeeds. */
cli_status cli_inventory_take(cli_inventory *out);
void cli_inventory_release(cli_inventory *inventory);

bool cli_inventory_has_gpu(const cli_inventory *inventory);

#endif
