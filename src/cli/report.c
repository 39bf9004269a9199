#include "report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct report {
    qs_shard *entries;
    size_t count;
} report;

static cli_status take(qs_simulator *simulator, report *out) {
    out->count = qs_simulator_report(simulator, NULL, 0);
    out->entries = calloc(out->count + 1, sizeof *out->entries);
    if (!out->entries)
        return CLI_FAIL("no memory for the report");
    qs_simulator_report(simulator, out->entries, out->count);
    return CLI_OK;
}

cli_status cli_report_check(qs_simulator *simulator) {
    report r;
    cli_status status = take(simulator, &r);
    for (size_t i = 0; r.entries && i < r.count; i++)
        if (r.entries[i].failure[0])
            status = CLI_FAIL("%s gave up, and left its rows to the other devices: %s",
                              r.entries[i].device, r.entries[i].failure);
    free(r.entries);
    return status;
}

/* Moves the rows of each device into its first entry, and gives the rows of all. */
static size_t gather(report *r) {
    size_t total = 0;
    for (qs_shard *entry = r->entries; entry < r->entries + r->count; entry++) {
        qs_shard *first = r->entries;
        while (strcmp(first->device, entry->device) != 0)
            first++;
        size_t rows = entry->rows;
        entry->rows = 0;
        first->rows += rows;
        total += rows;
    }
    return total;
}

cli_status cli_report_describe(qs_simulator *simulator, char *text, size_t size) {
    report r;
    cli_status status = take(simulator, &r);
    if (status != CLI_OK)
        return status;
    size_t total = gather(&r);
    text[0] = '\0';
    for (const qs_shard *entry = r.entries; entry < r.entries + r.count; entry++) {
        if (entry->rows == 0)
            continue;
        size_t used = strlen(text);
        if (entry->rows == total)
            snprintf(text, size, "%s", entry->device);
        else
            snprintf(text + used, size - used, "%s%s (%.3g%%)", used ? " + " : "", entry->device,
                     100 * (double)entry->rows / (double)total);
    }
    free(r.entries);
    return CLI_OK;
}
