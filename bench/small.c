/* The cost of a small step. As JSON it comes with its arrays, for a peer to repeat and check. */
#include "claims.h"
#include "json.h"

#include <stdio.h>

enum { ROUNDS = 10 };
static const double run_seconds = 0.02;

static void print_array(const cli_step *step, const char *key, const qs_matrix *array) {
    printf(",\n \"%s\": [", key);
    for (size_t i = 0; i < array->rows * array->columns; i++)
        printf("%s%.17g", i ? ", " : "", cli_step_element(step, array, i));
    printf("]");
}

static void print_json(const cli_step *step, const bench_runner *runner) {
    printf("{\"seconds\": ");
    cli_json_measurement(runner->seconds);
    printf(",\n \"devices\": ");
    cli_json_string(runner->used);
    print_array(step, "inputs", &step->inputs);
    print_array(step, "weights", &step->weights);
    print_array(step, "cotangents", &step->cotangents);
    print_array(step, "outputs", &step->reference.outputs);
    print_array(step, "weight_grads", &step->reference.weight_grads);
    printf("}\n");
}

cli_status bench_small(const bench_setting *setting) {
    bench_runner runner = {.devices = setting->options.devices};
    cli_step step;
    cli_status status = cli_step_make(&setting->workload, setting->rows, setting->precision, &step);
    if (status == CLI_OK)
        status = bench_enter(setting, &step, &runner, 1);
    double first_call = runner.seconds;
    if (status == CLI_OK)
        status = bench_race(&runner, 1, ROUNDS, run_seconds);

    if (status == CLI_OK && setting->json) {
        print_json(&step, &runner);
    } else if (status == CLI_OK) {
        bench_print_title(setting);
        bench_print_runner(&runner);
        printf("  The first call took %.1f us\n", 1e6 * first_call);
    }
    bench_retire(&runner, 1);
    cli_step_release(&step);
    return status;
}
