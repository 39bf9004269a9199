/* Compares two devices together with each of them alone. */
#include "claims.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 7 };
static const double turn_seconds = 0.1;

static cli_status compete(const bench_setting *setting, bench_contender *contenders, size_t count) {
    cli_status status = bench_race_once(setting, contenders, count, ROUNDS, turn_seconds);
    if (status != CLI_OK)
        return status;
    bench_print_title(setting);
    for (size_t i = 0; i < count; i++)
        bench_print_contender(&contenders[i]);
    return CLI_OK;
}

cli_status bench_twin(const bench_setting *setting) {
    bench_setting single = *setting;
    single.options.max_workers = 1;
    bench_contender contenders[] = {{.devices = "cpu"}, {.devices = "cpu,cpu"}};
    cli_status status = compete(&single, contenders, 2);
    if (status == CLI_OK)
        printf("  cpu,cpu is %.2f times as fast as cpu\n",
               contenders[0].seconds / contenders[1].seconds);
    return status;
}

cli_status bench_pair(const bench_setting *setting) {
    const char *both = setting->options.devices, *comma = both ? strchr(both, ',') : NULL;
    if (!comma || strchr(comma + 1, ','))
        return CLI_REFUSE("'pair' needs two devices, as in --devices cpu,opencl:0");
    char first[64];
    snprintf(first, sizeof first, "%.*s", (int)(comma - both), both);

    bench_contender contenders[] = {{.devices = first}, {.devices = comma + 1}, {.devices = both}};
    cli_status status = compete(setting, contenders, 3);
    if (status != CLI_OK)
        return status;
    double a = 1 / contenders[0].seconds, b = 1 / contenders[1].seconds;
    printf("  The slower is %.2f as fast as the faster; together they reach %.1f%% of the sum\n",
           fmin(a, b) / fmax(a, b), 100 / contenders[2].seconds / (a + b));
    return CLI_OK;
}
