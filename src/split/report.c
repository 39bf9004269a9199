#include "split/report.h"

#include <stdlib.h>
#include <string.h>

void qs_report_clear(qs_report *report) {
    report->shards.count = report->failures.count = 0;
}

void qs_report_free(qs_report *report) {
    free(report->shards.items);
    free(report->failures.items);
}

static qs_shard public_form(qs_report_entry entry) {
    qs_shard shard = {.first_row = entry.shard.range.first,
                      .rows = entry.shard.range.rows,
                      .seconds = entry.shard.seconds};
    memcpy(shard.device, entry.device->info.name, sizeof shard.device);
    return shard;
}

qs_status qs_report_shard(qs_report *report, const qs_device *device, qs_timed_range shard,
                          qs_error *err) {
    return qs_array_push(&report->shards, err, (qs_report_entry){device, shard});
}

qs_status qs_report_failure(qs_report *report, const qs_worker *worker, qs_error *err) {
    qs_shard shard = public_form((qs_report_entry){.device = worker->device});
    const char *message = worker->error.message;
    memcpy(shard.failure, message, strnlen(message, sizeof shard.failure - 1));
    return qs_array_push(&report->failures, err, shard);
}

static int by_first_row(const void *left, const void *right) {
    const size_t a = ((const qs_report_entry *)left)->shard.range.first;
    const size_t b = ((const qs_report_entry *)right)->shard.range.first;
    return (a > b) - (a < b);
}

void qs_report_sort(qs_report *report) {
    if (report->shards.count > 1)
        qsort(report->shards.items, report->shards.count, sizeof(qs_report_entry), by_first_row);
}

size_t qs_report_copy(const qs_report *report, qs_shard *shards, size_t capacity) {
    const size_t ran = report->shards.count, count = ran + report->failures.count;
    for (size_t i = 0; i < qs_min(capacity, count); i++)
        shards[i] =
            i < ran ? public_form(report->shards.items[i]) : report->failures.items[i - ran];
    return count;
}
