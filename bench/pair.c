/* Two devices together, against each alone. */
#include "claims.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 7 };
static const double run_seconds = 0.1;

static cli_status compete(const bench_setting *setting, bench_runner *runners, size_t count) {
    cli_status status = bench_contest(setting, runners, count, ROUNDS, run_seconds);
    if (status != CLI_OK)
        return status;
    bench_print_title(setting);
    for (size_t i = 0; i < count; i++)
        bench_print_runner(&runners[i]);
    return CLI_OK;
}

cli_status bench_twin(const bench_setting *setting) {
    bench_setting single = *setting;
    single.options.max_workers = 1;
    bench_runner runners[] = {{.devices = "cpu"}, {.devices = "cpu,cpu"}};
    cli_status status = compete(&single, runners, 2);
    if (status == CLI_OK)
        printf("  cpu,cpu is %.2f times as fast as cpu\n", runners[0].seconds / runners[1].seconds);
    return status;
}

cli_status bench_pair(const bench_setting *setting) {
    const char *both = setting->options.devices, *comma = both ? strchr(both, ',') : NULL;
    if (!comma || strchr(comma + 1, ','))
        return CLI_REFUSE("'pair' needs two devices, as in --devices cpu,opencl:0");
    char first[64];
    snprintf(first, sizeof first, "%.*s", (int)(comma - both), both);

    bench_runner runners[] = {{.devices = first}, {.devices = comma + 1}, {.devices = both}};
    cli_status status = compete(setting, runners, 3);
    if (status != CLI_OK)
        return status;
    double a = 1 / runners[0].seconds, b = 1 / runners[1].seconds;
    printf("  The slower is %.2f as fast as the faster; together they reach %.1f%% of the sum\n",
           fmin(a, b) / fmax(a, b), 100 / runners[2].seconds / (a + b));
    return CLI_OK;
}
