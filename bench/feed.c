/* Data that starts and ends on the host, against data that is already on the device. */
#include "claims.h"

#include <stdio.h>

enum { ROUNDS = 3 };
static const double run_seconds = 0.1;

cli_status bench_feed(const bench_setting *setting) {
    const char *device = setting->options.devices;
    if (!device)
        return CLI_REFUSE("'feed' needs a device, as in --devices cuda:0");
    bench_runner runners[] = {{.devices = device, .origin = CLI_RESIDENT},
                              {.devices = device, .origin = CLI_FROM_HOST}};
    cli_status status = bench_contest(setting, runners, 2, ROUNDS, run_seconds);
    if (status != CLI_OK)
        return status;
    bench_print_title(setting);
    bench_print_runner(&runners[0]);
    bench_print_runner(&runners[1]);
    printf("  Host data reaches %.1f%% of the resident rate\n",
           100 * runners[0].seconds / runners[1].seconds);
    return CLI_OK;
}
