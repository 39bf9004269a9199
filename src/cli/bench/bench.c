/* `qshard bench`: runs a workload on each contender, checks it against the first, and times it. */
#include "bench/agreement.h"
#include "bench/print.h"
#include "bench/report.h"
#include "commands.h"

#include <stdlib.h>
#include <string.h>

typedef struct bench {
    qs_options options;
    cli_workload workload;
    cli_inventory inventory;
    cli_contenders contenders;
    cli_step step;
} bench;

static const char *default_devices(void) {
    const char *list = getenv("QSHARD_DEVICES");
    return list && *list ? list : "all";
}

static cli_status create_simulator(const bench *b, const char *devices, qs_simulator **out) {
    qs_options options = b->options;
    options.devices = devices;
    qs_error err;
    return cli_check(qs_simulator_create(b->workload.circuit, &options, out, &err), &err);
}

/* Creating a simulator makes the library validate the list of devices, and opens no device. */
static cli_status check_list(const bench *b) {
    qs_simulator *simulator = NULL;
    cli_status status = create_simulator(b, b->options.devices, &simulator);
    qs_simulator_destroy(simulator);
    return status;
}

static cli_status choose_workload(const cli_arguments *args, cli_workload *out) {
    const char *name = args->n_operands > 0 ? args->operands[0] : CLI_DEFAULT_WORKLOAD;
    if (strpbrk(name, "./") || strcmp(name, "-") == 0)
        return cli_workload_read(name, args, out);
    if (args->given & (CLI_INPUTS | CLI_EXPVAL))
        return CLI_REFUSE("%s is for a circuit in a file, and '%s' is none",
                          args->given & CLI_INPUTS ? "--inputs" : "--expval", name);
    return cli_workload_build(name, out);
}

static cli_status set_up(const cli_arguments *args, bench *b) {
    const char *list = args->simulator.devices ? args->simulator.devices : default_devices();
    qs_precision precision = args->given & CLI_PRECISION ? args->precision : QS_FLOAT32;

    cli_status status = choose_workload(args, &b->workload);
    if (status == CLI_OK)
        status = check_list(b);
    if (status == CLI_OK)
        status = cli_inventory_take(&b->inventory);
    if (status == CLI_OK)
        status = cli_contenders_choose(&b->inventory, list, precision, &b->contenders);
    if (status != CLI_OK)
        return status;

    size_t rows = args->rows;
    if (!(args->given & CLI_ROWS))
        rows = cli_workload_default_rows(&b->workload, cli_inventory_has_gpu(&b->inventory));
    return cli_step_make(&b->workload, rows, precision, &b->step);
}

/* Runs the batch until "auto" has chosen its devices, and puts their names in the description. */
static cli_status await_choice(qs_simulator *simulator, const qs_batch *batch,
                               cli_contender *contender) {
    cli_status status = cli_measure_warm_up(simulator, batch);
    if (status == CLI_OK)
        status = cli_measure_settle(simulator, batch);
    if (status == CLI_OK)
        status =
            cli_report_describe(simulator, contender->description, sizeof contender->description);
    return status;
}

/* Each simulator is destroyed before the next is created, so that each contender has the machine to
 * itself. */
static cli_status run_contender(const bench *b, cli_contender *contender) {
    const cli_contender *first = &b->contenders.items[0];
    qs_batch batch =
        cli_step_batch(&b->step, contender == first ? &b->step.reference : &b->step.trial);

    qs_simulator *simulator = NULL;
    cli_status status = create_simulator(b, contender->devices, &simulator);
    if (status == CLI_OK)
        status = cli_measure_calls(simulator, &batch, CLI_FROM_HOST, CLI_ONE_CALL,
                                   &contender->speed.first_call_seconds);
    if (status == CLI_OK && contender->automatic)
        status = await_choice(simulator, &batch, contender);
    if (status == CLI_OK && contender != first)
        status = cli_check_agreement(&b->step, first->devices, contender->devices);
    if (status == CLI_OK)
        status = cli_measure_rates(simulator, &batch, &contender->speed);
    qs_simulator_destroy(simulator);
    return status;
}

cli_status cli_bench(const cli_arguments *args) {
    bench b = {.options = args->simulator};
    cli_status status = set_up(args, &b);
    for (size_t i = 0; status == CLI_OK && i < b.contenders.count; i++) {
        if (args->given & CLI_VERBOSE)
            cli_say("timing %s", b.contenders.items[i].devices);
        status = run_contender(&b, &b.contenders.items[i]);
    }

    if (status == CLI_OK && args->given & CLI_JSON)
        cli_print_json(&b.workload, &b.step, &b.contenders);
    else if (status == CLI_OK)
        cli_print_table(&b.workload, &b.step, &b.contenders);

    cli_step_release(&b.step);
    free(b.contenders.items);
    cli_inventory_release(&b.inventory);
    qs_circuit_destroy(b.workload.circuit);
    return status;
}
