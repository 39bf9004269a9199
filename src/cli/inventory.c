#include "inventory.h"

#include <stdlib.h>
#include <string.h>

static cli_status add_absence(cli_inventory *inventory, const char *backend, const qs_error *why) {
    cli_absence *grown = realloc(inventory->absences, (inventory->n_absences + 1) * sizeof *grown);
    if (!grown)
        return CLI_FAIL("no memory for the list of devices");
    grown[inventory->n_absences++] = (cli_absence){.backend = backend, .reason = *why};
    inventory->absences = grown;
    return CLI_OK;
}

static cli_status add_device(cli_inventory *inventory, cli_device device) {
    cli_device *grown = realloc(inventory->devices, (inventory->n_devices + 1) * sizeof *grown);
    if (!grown)
        return CLI_FAIL("no memory for the list of devices");
    grown[inventory->n_devices++] = device;
    inventory->devices = grown;
    return CLI_OK;
}

static cli_status add_backend(cli_inventory *inventory, const char *backend) {
    qs_error err;
    size_t capacity = 0;
    qs_status counted = qs_backend_devices(backend, NULL, 0, &capacity, &err);
    if (counted == QS_ERR_DEVICE)
        return add_absence(inventory, backend, &err);
    if (counted != QS_OK)
        return cli_check(counted, &err);

    qs_device_info *found = calloc(capacity, sizeof *found);
    if (!found)
        return CLI_FAIL("no memory for the list of devices");
    size_t count = 0;
    cli_status status = cli_check(qs_backend_devices(backend, found, capacity, &count, &err), &err);
    for (size_t i = 0; i < count && i < capacity && status == CLI_OK; i++)
        status = add_device(inventory, (cli_device){backend, i, found[i]});
    free(found);
    return status;
}

cli_status cli_inventory_take(cli_inventory *out) {
    *out = (cli_inventory){0};
    cli_status status = CLI_OK;
    for (size_t i = 0; qs_backend_name(i) && status == CLI_OK; i++)
        status = add_backend(out, qs_backend_name(i));
    return status;
}

void cli_inventory_release(cli_inventory *inventory) {
    free(inventory->devices);
    free(inventory->absences);
}

bool cli_inventory_has_gpu(const cli_inventory *inventory) {
    /* An OpenCL device that is really the CPU is not in "all". */
    for (size_t i = 0; i < inventory->n_devices; i++) {
        const cli_device *device = &inventory->devices[i];
        if (device->info.in_all && strcmp(device->backend, "cpu") != 0)
            return true;
    }
    return false;
}
