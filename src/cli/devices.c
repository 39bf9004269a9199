/* `qshard devices`: prints the devices that each backend finds. */
#include "commands.h"
#include "inventory.h"
#include "json.h"

#include <inttypes.h>
#include <stdio.h>

static void print_table(const cli_inventory *inventory) {
    const double gibibyte = 1 << 30;
    printf("%-10s  %10s  %-7s  %-6s  %s\n", "Device", "Memory", "Float64", "In all", "Description");
    for (size_t i = 0; i < inventory->n_devices; i++) {
        const qs_device_info *info = &inventory->devices[i].info;
        printf("%-10s  %6.1f GiB  %-7s  %-6s  %s\n", info->name, (double)info->memory / gibibyte,
               info->float64 ? "yes" : "no", info->in_all ? "yes" : "no", info->description);
    }
    if (inventory->n_absences > 0)
        putchar('\n');
    for (size_t i = 0; i < inventory->n_absences; i++) {
        const cli_absence *absence = &inventory->absences[i];
        printf("No %s device: %s\n", absence->backend, absence->reason.message);
    }
}

static void print_device_json(const cli_device *device) {
    printf("{\"name\": ");
    cli_json_string(device->info.name);
    printf(", \"backend\": ");
    cli_json_string(device->backend);
    printf(", \"description\": ");
    cli_json_string(device->info.description);
    printf(", \"memory\": %" PRIu64 ", \"float64\": ", device->info.memory);
    cli_json_bool(device->info.float64);
    printf(", \"in_all\": ");
    cli_json_bool(device->info.in_all);
    putchar('}');
}

static void print_absence_json(const cli_absence *absence) {
    printf("{\"backend\": ");
    cli_json_string(absence->backend);
    printf(", \"reason\": ");
    cli_json_string(absence->reason.message);
    putchar('}');
}

static void print_json(const cli_inventory *inventory) {
    printf("{\n  \"devices\": [");
    for (size_t i = 0; i < inventory->n_devices; i++) {
        printf("%s\n    ", i ? "," : "");
        print_device_json(&inventory->devices[i]);
    }
    printf("\n  ],\n  \"missing\": [");
    for (size_t i = 0; i < inventory->n_absences; i++) {
        printf("%s\n    ", i ? "," : "");
        print_absence_json(&inventory->absences[i]);
    }
    printf("\n  ]\n}\n");
}

cli_status cli_devices(const cli_arguments *args) {
    cli_inventory inventory;
    cli_status status = cli_inventory_take(&inventory);
    if (status == CLI_OK)
        (args->given & CLI_JSON ? print_json : print_table)(&inventory);
    cli_inventory_release(&inventory);
    return status;
}
