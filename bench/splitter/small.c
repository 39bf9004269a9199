/* Times a small step. The JSON includes the arrays, so that moons_step.py can repeat the step. */
#include "claims.h"
#include "json.h"

#include <stdio.h>

enum { ROUNDS = 10 };
static const double turn_seconds = 0.02;

static void print_array(const cli_step *step, const char *key, const qs_matrix *array) {
    printf(",\n \"%s\": [", key);
    for (size_t i = 0; i < array->rows * array->columns; i++)
        printf("%s%.17g", i ? ", " : "", cli_step_element(step, array, i));
    printf("]");
}

static void print_json(const cli_step *step, const bench_contender *contender) {
    printf("{\"seconds\": ");
    cli_json_measurement(contender->seconds);
    printf(",\n \"devices\": ");
    cli_json_string(contender->used);
    print_array(step, "inputs", &step->inputs);
    print_array(step, "weights", &step->weights);
    print_array(step, "cotangents", &step->cotangents);
    print_array(step, "outputs", &step->reference.outputs);
    print_array(step, "weight_grads", &step->reference.weight_grads);
    printf("}\n");
}

cli_status bench_small(const bench_setting *setting) {
    bench_contender contender = {.devices = setting->options.devices};
    cli_step step;
    cli_status status = cli_step_make(&setting->workload, setting->rows, setting->precision, &step);
    if (status == CLI_OK)
        status = bench_prepare(setting, &step, &contender, 1);
    double first_call = contender.seconds;
    if (status == CLI_OK)
        status = bench_race(&contender, 1, ROUNDS, turn_seconds);

    if (status == CLI_OK && setting->json) {
        print_json(&step, &contender);
    } else if (status == CLI_OK) {
        bench_print_title(setting);
        bench_print_contender(&contender);
        printf("  The first call took %.1f us\n", 1e6 * first_call);
    }
    bench_release(&contender, 1);
    cli_step_release(&step);
    return status;
}
