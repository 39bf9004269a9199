/* Reads a simulator's report of its last call: the rows that each device ran, and any failures. */
#ifndef QS_CLI_BENCH_REPORT_H
#define QS_CLI_BENCH_REPORT_H

#include "failure.h"

/* Fails if a device gave up. The results are then right, but the time is not that of the devices
 * that were asked for. */
cli_status cli_report_check(qs_simulator *simulator);

/* The rows that each device has run, summed over many calls. Initialise it to zero. The owner frees
 * `entries`. */
typedef struct cli_tally {
    qs_shard *entries;
    size_t count;
} cli_tally;

/* Adds the last call to the tally. It prints a message the first time that each device gives up. */
cli_status cli_report_add(qs_simulator *simulator, cli_tally *tally);

/* Names the devices that ran rows: "cpu", or "cuda:0 (97%) + cpu (3%)". */
cli_status cli_report_describe(qs_simulator *simulator, char *text, size_t size);

#endif
