/* Chooses the devices, and the set of devices, that a benchmark compares. */
#ifndef QS_CLI_BENCH_CONTENDERS_H
#define QS_CLI_BENCH_CONTENDERS_H

#include "bench/measure.h"
#include "inventory.h"

/* One device, or several together. */
typedef struct cli_contender {
    const char *devices; /* in the syntax of qs_options.devices */
    bool automatic;      /* whether `devices` is "auto" */
    char description[256];
    cli_speed speed;
} cli_contender;

typedef struct cli_contenders {
    cli_contender *items;
    size_t count;
} cli_contenders;

/* The contenders are each device that `list` names, alone and in the inventory's order, and then
 * `list` itself, unless it is a single device. For "all" and "auto", the single devices are all
 * that support the precision, and a GPU appears under each backend that sees it.
 *
 * The library must have accepted `list`. The result keeps pointers into `list` and `inventory`. The
 * caller frees out->items. */
cli_status cli_contenders_choose(const cli_inventory *inventory, const char *list,
                                 qs_precision precision, cli_contenders *out);

#endif
