/* Which device ran which rows of a call. A call may have many shards, so they are kept small. */
#ifndef QS_SPLIT_REPORT_H
#define QS_SPLIT_REPORT_H

#include "split/worker.h"

typedef struct qs_report_entry {
    const qs_device *device;
    qs_finished shard;
} qs_report_entry;

/* It starts all zero. */
typedef struct qs_report {
    QS_ARRAY(qs_report_entry) shards;
    QS_ARRAY(qs_shard) failures;
} qs_report;

void qs_report_clear(qs_report *report);
void qs_report_free(qs_report *report);

qs_status qs_report_shard(qs_report *report, const qs_device *device, qs_finished shard,
                          qs_error *err);
qs_status qs_report_failure(qs_report *report, const qs_worker *worker, qs_error *err);

/* Puts the shards in the order of their rows. */
void qs_report_sort(qs_report *report);

/* As qs_simulator_report. */
size_t qs_report_copy(const qs_report *report, qs_shard *shards, size_t capacity);

#endif
