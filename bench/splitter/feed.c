/* Compares the rate on data that starts and ends on the host with that on data on the device. */
#include "claims.h"

#include <stdio.h>

enum { ROUNDS = 3 };
static const double turn_seconds = 0.1;

cli_status bench_feed(const bench_setting *setting) {
    const char *device = setting->options.devices;
    if (!device)
        return CLI_REFUSE("'feed' needs a device, as in --devices cuda:0");
    bench_contender contenders[] = {{.devices = device, .origin = CLI_RESIDENT},
                                    {.devices = device, .origin = CLI_FROM_HOST}};
    cli_status status = bench_race_once(setting, contenders, 2, ROUNDS, turn_seconds);
    if (status != CLI_OK)
        return status;
    bench_print_title(setting);
    bench_print_contender(&contenders[0]);
    bench_print_contender(&contenders[1]);
    printf("  Host data reaches %.1f%% of the resident rate\n",
           100 * contenders[0].seconds / contenders[1].seconds);
    return CLI_OK;
}
