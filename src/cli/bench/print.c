#include "bench/print.h"

#include "arguments.h"
#include "json.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static double peak_share(const cli_workload *workload, const cli_speed *speed) {
    return speed->resident_rows_per_second * workload->fmas_per_row / speed->peak_fma_per_second;
}

static int device_column_width(const cli_contenders *contenders) {
    size_t width = strlen("Device");
    for (size_t i = 0; i < contenders->count; i++) {
        size_t length = strlen(contenders->items[i].devices);
        width = length > width ? length : width;
    }
    return (int)width;
}

void cli_print_table(const cli_workload *workload, const cli_step *step,
                     const cli_contenders *contenders) {
    size_t rows = step->inputs.rows;
    printf("%s, %zu row%s, %s%s\n\n", workload->name, rows, rows == 1 ? "" : "s",
           cli_precision_name(step->precision),
           contenders->count > 1 ? ": values and gradients agree" : "");

    int width = device_column_width(contenders);
    printf("%-*s  %10s  %9s  %15s  %10s  %s\n", width, "Device", "First call", "Rows/s",
           "Resident rows/s", "Of peak", "Description");
    for (size_t i = 0; i < contenders->count; i++) {
        const cli_contender *contender = &contenders->items[i];
        const cli_speed *speed = &contender->speed;
        char share[32] = "-";
        if (!isnan(workload->fmas_per_row))
            snprintf(share, sizeof share, "%.1f%%", 100 * peak_share(workload, speed));
        printf("%-*s  %7.1f ms  %9.2e  %15.2e  %10s  %s\n", width, contender->devices,
               1e3 * speed->first_call_seconds, speed->rows_per_second,
               speed->resident_rows_per_second, share, contender->description);
    }
}

static void print_field(const char *key, double value) {
    printf(",\n      \"%s\": ", key);
    cli_json_measurement(value);
}

static void print_result_json(const cli_workload *workload, const cli_contender *contender) {
    const cli_speed *speed = &contender->speed;
    printf("    {\n      \"device\": ");
    cli_json_string(contender->devices);
    printf(",\n      \"description\": ");
    cli_json_string(contender->description);
    print_field("first_call_seconds", speed->first_call_seconds);
    print_field("rows_per_second", speed->rows_per_second);
    print_field("resident_rows_per_second", speed->resident_rows_per_second);
    print_field("ceiling_fma_per_second", speed->peak_fma_per_second);
    print_field("ceiling_share", peak_share(workload, speed));
    printf("\n    }");
}

void cli_print_json(const cli_workload *workload, const cli_step *step,
                    const cli_contenders *contenders) {
    printf("{\n  \"workload\": ");
    cli_json_string(workload->name);
    printf(",\n  \"rows\": %zu,\n  \"precision\": ", step->inputs.rows);
    cli_json_string(cli_precision_name(step->precision));
    printf(",\n  \"results\": [");
    for (size_t i = 0; i < contenders->count; i++) {
        printf("%s\n", i ? "," : "");
        print_result_json(workload, &contenders->items[i]);
    }
    printf("\n  ]\n}\n");
}
