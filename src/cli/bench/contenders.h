/* Which devices a benchmark sets side by side. */
#ifndef QS_CLI_BENCH_CONTENDERS_H
#define QS_CLI_BENCH_CONTENDERS_H

#include "bench/measure.h"
#include "inventory.h"

/* One device, or several together. */
typedef struct cli_contender {
    const char *devices; /* as qs_options takes them */
    bool automatic;      /* whether that is "auto" */
    char description[256];
    cli_speed speed;
} cli_contender;

typedef struct cli_contenders {
    cli_contender *items;
    size_t count;
} cli_contenders;

/* Each device that `list` names, alone and in the inventory's order; then `list` itself, unless it
 * is one device. For "all" and "auto" that is every device with the precision, under each API that
 * sees it.
 *
 * The library must have accepted `list`. This keeps pointers into it and into `inventory`.
 * The caller frees out->items. */
cli_status cli_contenders_choose(const cli_inventory *inventory, const char *list,
                                 qs_precision precision, cli_contenders *out);

#endif
