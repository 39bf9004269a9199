/* What a simulator says of its last call. */
#ifndef QS_CLI_BENCH_REPORT_H
#define QS_CLI_BENCH_REPORT_H

#include "failure.h"

/* Fails if a device gave up. The results are then right, but the time is not that of the devices
 * that were asked for. */
cli_status cli_report_check(qs_simulator *simulator);

/* The rows that each device has run, over many calls. Starts as zeros; the owner frees `entries`.
 */
typedef struct cli_tally {
    qs_shard *entries;
    size_t count;
} cli_tally;

/* Adds the last call. The first time that a device gives up, this says so. */
cli_status cli_report_add(qs_simulator *simulator, cli_tally *tally);

/* Names the devices that ran rows: "cpu", or "cuda:0 (97%) + cpu (3%)". */
cli_status cli_report_describe(qs_simulator *simulator, char *text, size_t size);

#endif
