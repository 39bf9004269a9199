/* Measures how a step's time grows with a circuit, and what each start and output adds to it. */
#include "arguments.h"
#include "clock.h"
#include "recipe.h"
#include "support/race.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 3,
    GPU_FACTOR = 32, /* a GPU gets this many times the rows that the CPU does */
    OPTIONS = CLI_DEVICES | CLI_MAX_WORKERS | CLI_PRECISION | CLI_MAX_MEMORY | CLI_ROWS
};
static const double turn_seconds = 0.03;

/* Six layers on n wires. A layer has 3n gates. */
#define LAYERS(n) .wires = (n), .gates = 18 * (n)

/* Each comparison times a recipe against a base: a recipe with the same numbers of wires and gates,
 * and with the default start and output. */
static const struct comparison {
    const char *name;
    size_t rows;
    bench_recipe recipe;
    size_t base_gates;   /* 0 for the recipe's number of gates */
    unsigned base_wires; /* 0 for the recipe's number of wires */
    bool tenth_of_rows;  /* whether the base runs a tenth of the rows */
    size_t shots;        /* if not 0, times sampling against a base without gradients */
} comparisons[] = {
    {"gates-10", 32, .recipe = {.wires = 10, .gates = 100000}, .base_gates = 10000},
    {"gates-16", 16, .recipe = {.wires = 16, .gates = 2880}, .base_gates = 288},
    {"rows-16", 160, .recipe = {LAYERS(16)}, .tenth_of_rows = true},
    {"wires-24", 1, .recipe = {LAYERS(24)}, .base_wires = 20},
    {"amplitudes-10", 512, .recipe = {LAYERS(10), .amplitudes = true}},
    {"amplitudes-20", 1, .recipe = {LAYERS(20), .amplitudes = true}},
    {"probs-10", 512, .recipe = {LAYERS(10), .output = BENCH_PROBS, .size = 3}},
    {"probs-20", 1, .recipe = {LAYERS(20), .output = BENCH_PROBS, .size = 3}},
    {"state-10", 512, .recipe = {LAYERS(10), .output = BENCH_STATE}},
    {"state-20", 1, .recipe = {LAYERS(20), .output = BENCH_STATE}},
    {"terms-10", 512, .recipe = {LAYERS(10), .output = BENCH_HAMILTONIAN, .size = 2000}},
    {"terms-20", 1, .recipe = {LAYERS(20), .output = BENCH_HAMILTONIAN, .size = 2000}},
    {"unitary2-10", 512, .recipe = {LAYERS(10), .unitary_wires = 2}},
    {"unitary4-10", 512, .recipe = {LAYERS(10), .unitary_wires = 4}},
    {"shots-10", 512, .recipe = {LAYERS(10)}, .shots = 1000},
    {"shots-20", 1, .recipe = {LAYERS(20)}, .shots = 1000},
};

enum { N_COMPARISONS = sizeof comparisons / sizeof *comparisons };

typedef struct variant {
    bench_setting setting;
    cli_step step;
    uint64_t *outcomes;
    double first_seconds; /* from a circuit to the end of its first call */
} variant;

static cli_status prepare_variant(const bench_recipe *recipe, variant *self,
                                  bench_contender *contender) {
    cli_workload *workload = &self->setting.workload;
    workload->input_grads = recipe->amplitudes;
    cli_status status = bench_recipe_build(recipe, &workload->circuit);
    if (status == CLI_OK)
        status = cli_step_make(workload, self->setting.rows, self->setting.precision, &self->step);
    const double began = cli_now();
    if (status == CLI_OK)
        status = bench_prepare(&self->setting, &self->step, contender, 1);
    self->first_seconds = cli_now() - began;
    return status;
}

/* Changes the batch to compute only the outputs or, if `shots` is not 0, only samples. */
static cli_status drop_gradients(variant *self, qs_batch *batch, size_t shots) {
    static const qs_shots seeded = {.seeded = true};
    *batch = (qs_batch){batch->precision, batch->inputs, batch->weights, batch->outputs,
                        .shots = shots ? &seeded : NULL};
    if (!shots)
        return CLI_OK;
    self->outcomes = calloc(batch->outputs.rows, shots * sizeof *self->outcomes);
    batch->outputs = (qs_matrix){self->outcomes, batch->outputs.rows, shots};
    return self->outcomes ? CLI_OK : CLI_FAIL("no memory for the shots");
}

static cli_status race(const struct comparison *what, variant *variants,
                       bench_contender *contenders) {
    const bench_recipe recipes[] = {
        {.wires = what->base_wires ? what->base_wires : what->recipe.wires,
         .gates = what->base_gates ? what->base_gates : what->recipe.gates},
        what->recipe};
    cli_status status = CLI_OK;
    for (size_t i = 0; status == CLI_OK && i < 2; i++) {
        status = prepare_variant(&recipes[i], &variants[i], &contenders[i]);
        if (status == CLI_OK && what->shots)
            status = drop_gradients(&variants[i], &contenders[i].batch, i * what->shots);
    }
    return status == CLI_OK ? bench_race(contenders, 2, ROUNDS, turn_seconds) : status;
}

static cli_status compare(const struct comparison *what, const cli_arguments *args) {
    const char *devices = args->given & CLI_DEVICES ? args->simulator.devices : "cpu";
    const size_t usual_rows = what->rows * (strcmp(devices, "cpu") == 0 ? 1 : GPU_FACTOR);
    const bench_setting setting = {.rows = args->given & CLI_ROWS ? args->rows : usual_rows,
                                   .precision =
                                       args->given & CLI_PRECISION ? args->precision : QS_FLOAT32,
                                   .options = args->simulator};
    variant variants[] = {{.setting = setting}, {.setting = setting}};
    bench_contender contenders[] = {{.devices = devices, .origin = CLI_RESIDENT},
                                    {.devices = devices, .origin = CLI_RESIDENT}};
    if (what->tenth_of_rows)
        variants[0].setting.rows = (setting.rows + 9) / 10;
    const cli_status status = race(what, variants, contenders);
    if (status == CLI_OK)
        printf("%-14s %6zu rows  base %.3e s  this %.3e s  ratio %6.2f  first call %.3f s\n",
               what->name, setting.rows, contenders[0].seconds, contenders[1].seconds,
               contenders[1].seconds / contenders[0].seconds, variants[1].first_seconds);
    bench_release(contenders, 2);
    for (variant *self = variants; self < variants + 2; self++) {
        qs_circuit_destroy(self->setting.workload.circuit);
        cli_step_release(&self->step);
        free(self->outcomes);
    }
    return status == CLI_OK && fflush(stdout) != 0 ? CLI_FAIL("cannot write the figures") : status;
}

static cli_status compare_named(const char *name, const cli_arguments *args) {
    for (size_t i = 0; i < N_COMPARISONS; i++)
        if (strcmp(name, comparisons[i].name) == 0)
            return compare(&comparisons[i], args);
    return CLI_REFUSE("unknown comparison '%s'; try 'costs --help'", name);
}

static cli_status dispatch(const cli_arguments *args) {
    if (args->given & CLI_HELP) {
        printf("Usage: costs [COMPARISON...] [OPTIONS]\n\nThe options are those of `qshard bench`, "
               "and the device is cpu unless given. By default it makes all comparisons:\n");
        for (size_t i = 0; i < N_COMPARISONS; i++)
            printf("  %s\n", comparisons[i].name);
        return CLI_OK;
    }
    cli_status status = cli_arguments_allow(args, OPTIONS, SIZE_MAX);
    if (status == CLI_OK && args->command)
        status = compare_named(args->command, args);
    for (size_t i = 0; status == CLI_OK && i < args->n_operands; i++)
        status = compare_named(args->operands[i], args);
    for (size_t i = 0; status == CLI_OK && !args->command && i < N_COMPARISONS; i++)
        status = compare(&comparisons[i], args);
    return status;
}

int main(int argc, char **argv) {
    cli_arguments args;
    const cli_status status = cli_arguments_parse(argc, argv, &args);
    return (int)(status == CLI_OK ? dispatch(&args) : status);
}
