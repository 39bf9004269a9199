#include "bench/contenders.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

/* Whether the entry of a device list that begins at `entry` has this name. */
static bool entry_is(const char *entry, const char *name) {
    size_t length = strcspn(entry, ":=," BLANKS);
    return length == strlen(name) && strncmp(entry, name, length) == 0;
}

static bool entry_takes(const char *entry, const cli_device *device) {
    if (entry_is(entry, "all"))
        return device->info.in_all;
    if (!entry_is(entry, device->backend))
        return false;
    const char *rest = entry + strlen(device->backend);
    return *rest != ':' || strtoul(rest + 1, NULL, 10) == device->index;
}

static const char *skip_separators(const char *list) {
    return list + strspn(list, "," BLANKS);
}

/* Returns how many entries of the list include the device. */
static size_t count_entries(const char *list, const cli_device *device) {
    size_t count = 0;
    for (const char *entry = skip_separators(list); *entry;
         entry = skip_separators(entry + strcspn(entry, ",")))
        count += entry_takes(entry, device);
    return count;
}

static void describe_device(cli_contender *together, const char *name) {
    size_t used = strlen(together->description);
    snprintf(together->description + used, sizeof together->description - used, "%s%s",
             used ? " + " : "", name);
}

cli_status cli_contenders_choose(const cli_inventory *inventory, const char *list,
                                 qs_precision precision, cli_contenders *out) {
    *out = (cli_contenders){.items = calloc(inventory->n_devices + 1, sizeof *out->items)};
    if (!out->items)
        return CLI_FAIL("no memory for the list of devices");

    cli_contender together = {.devices = list,
                              .automatic = entry_is(skip_separators(list), "auto")};
    bool all = together.automatic || entry_is(skip_separators(list), "all");
    size_t n_together = 0;
    for (size_t i = 0; i < inventory->n_devices; i++) {
        const qs_device_info *info = &inventory->devices[i].info;
        size_t count = count_entries(list, &inventory->devices[i]);
        if (count == 0 && !all)
            continue;
        if (all && precision == QS_FLOAT64 && !info->float64) {
            cli_say("%s is left out: it has no float64", info->name);
            continue;
        }
        cli_contender *alone = &out->items[out->count++];
        alone->devices = info->name;
        snprintf(alone->description, sizeof alone->description, "%s", info->description);
        for (size_t k = 0; k < count; k++)
            describe_device(&together, info->name);
        n_together += count;
    }
    if (all || n_together > 1)
        out->items[out->count++] = together;
    return CLI_OK;
}
