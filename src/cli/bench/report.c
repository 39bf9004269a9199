#include "bench/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GAVE_UP "%s gave up, and left its rows to the other devices: %s"

static cli_status take(qs_simulator *simulator, cli_tally *out) {
    out->count = qs_simulator_report(simulator, NULL, 0);
    out->entries = calloc(out->count + 1, sizeof *out->entries);
    if (!out->entries)
        return CLI_FAIL("no memory for the report");
    qs_simulator_report(simulator, out->entries, out->count);
    return CLI_OK;
}

cli_status cli_report_check(qs_simulator *simulator) {
    cli_tally r;
    cli_status status = take(simulator, &r);
    for (size_t i = 0; r.entries && i < r.count; i++)
        if (r.entries[i].failure[0])
            status = CLI_FAIL(GAVE_UP, r.entries[i].device, r.entries[i].failure);
    free(r.entries);
    return status;
}

static cli_status add_entry(cli_tally *tally, const qs_shard *entry) {
    size_t i = 0;
    while (i < tally->count && strcmp(tally->entries[i].device, entry->device) != 0)
        i++;
    if (i == tally->count) {
        qs_shard *entries = reallocarray(tally->entries, i + 1, sizeof *entries);
        if (!entries)
            return CLI_FAIL("no memory for the report");
        tally->entries = entries;
        entries[tally->count++] = (qs_shard){0};
        memcpy(entries[i].device, entry->device, sizeof entry->device);
    }
    qs_shard *sum = &tally->entries[i];
    sum->rows += entry->rows;
    if (entry->failure[0] && !sum->failure[0]) {
        cli_say(GAVE_UP, entry->device, entry->failure);
        memcpy(sum->failure, entry->failure, sizeof entry->failure);
    }
    return CLI_OK;
}

cli_status cli_report_add(qs_simulator *simulator, cli_tally *tally) {
    cli_tally r;
    cli_status status = take(simulator, &r);
    for (size_t i = 0; status == CLI_OK && i < r.count; i++)
        status = add_entry(tally, &r.entries[i]);
    free(r.entries);
    return status;
}

cli_status cli_report_describe(qs_simulator *simulator, char *text, size_t size) {
    cli_tally r = {0};
    const cli_status status = cli_report_add(simulator, &r);
    size_t total = 0;
    for (size_t i = 0; i < r.count; i++)
        total += r.entries[i].rows;
    text[0] = '\0';
    for (size_t i = 0; i < r.count; i++) {
        const qs_shard *entry = &r.entries[i];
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
    return status;
}
