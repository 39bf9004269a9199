/* The report of a call: which device ran which rows, and which devices failed. */
#ifndef QS_SPLIT_REPORT_H
#define QS_SPLIT_REPORT_H

#include "split/worker.h"

/* A call may have many shards, so they are kept in this form, which is far smaller than
 * qs_shard. */
typedef struct qs_report_entry {
    const qs_device *device;
    qs_timed_range shard;
} qs_report_entry;

/* A report that is all zero is empty. */
typedef struct qs_report {
    QS_ARRAY(qs_report_entry) shards;
    QS_ARRAY(qs_shard) failures;
} qs_report;

void qs_report_clear(qs_report *report);
void qs_report_free(qs_report *report);

/* These add a shard, and a worker that failed with its message. */
qs_status qs_report_shard(qs_report *report, const qs_device *device, qs_timed_range shard,
                          qs_error *err);
qs_status qs_report_failure(qs_report *report, const qs_worker *worker, qs_error *err);

/* Puts the shards in the order of their rows. */
void qs_report_sort(qs_report *report);

/* Copies the report out, as qs_simulator_report describes. */
size_t qs_report_copy(const qs_report *report, qs_shard *shards, size_t capacity);

#endif
