/* The program `splitter`, which measures what the manual claims for choosing devices and dividing
 * rows among them. Each subcommand prints a ratio of times that one process has measured. */
#include "arguments.h"
#include "claims.h"

#include <stdio.h>
#include <string.h>

enum {
    MILLION = 1 << 20,
    MAX_WORKLOADS = 3,
    COMMON_OPTIONS = CLI_ROWS | CLI_PRECISION | CLI_MAX_MEMORY,
    DEVICE_OPTIONS = CLI_DEVICES | CLI_MAX_WORKERS
};

static const struct claim {
    const char *name, *summary;
    cli_status (*measure)(const bench_setting *setting);
    unsigned options; /* those that it takes beside COMMON_OPTIONS */
    size_t rows;
    const char *workloads[MAX_WORKLOADS + 1];
} claims[] = {
    {"twin", "cpu,cpu against cpu, with one thread each", bench_twin, 0, 16384, {"layers-8"}},
    {"auto",
     "auto against the best single device, from 1 row up to --rows",
     bench_auto,
     CLI_MAX_WORKERS,
     MILLION,
     {"moons", "layers-8", "layers-12"}},
    {"pair",
     "the two --devices together against the sum of their rates",
     bench_pair,
     DEVICE_OPTIONS,
     16384,
     {"layers-8"}},
    {"feed",
     "data on the host against data already on the --devices",
     bench_feed,
     DEVICE_OPTIONS,
     MILLION,
     {"layers-12", "layers-8"}},
    {"small",
     "a small step; with --json, its arrays too",
     bench_small,
     DEVICE_OPTIONS | CLI_JSON,
     200,
     {"moons"}},
    {"scale",
     "the time and memory of --rows against ten times as many",
     bench_scale,
     DEVICE_OPTIONS,
     MILLION / 4,
     {"layers-8"}},
};

enum { N_CLAIMS = sizeof claims / sizeof *claims };

static void print_help(void) {
    printf("Usage: splitter CLAIM [WORKLOAD...] [OPTIONS]\n\n"
           "The workloads and options are those of `qshard bench`. Claims, with their defaults:\n");
    for (const struct claim *claim = claims; claim < claims + N_CLAIMS; claim++) {
        printf("  %-6s %s\n        ", claim->name, claim->summary);
        for (const char *const *name = claim->workloads; *name; name++)
            printf(" %s", *name);
        printf(" --rows %zu\n", claim->rows);
    }
}

static cli_status measure(const struct claim *claim, const char *workload,
                          const cli_arguments *args) {
    bench_setting setting = {
        .rows = args->given & CLI_ROWS ? args->rows : claim->rows,
        .precision = args->given & CLI_PRECISION ? args->precision : QS_FLOAT32,
        .options = args->simulator,
        .json = args->given & CLI_JSON,
    };
    cli_status status = cli_workload_build(workload, &setting.workload);
    if (status == CLI_OK)
        status = claim->measure(&setting);
    qs_circuit_destroy(setting.workload.circuit);
    if (status == CLI_OK && (fflush(stdout) != 0 || ferror(stdout)))
        return CLI_FAIL("cannot write to standard output");
    return status;
}

static cli_status measure_each(const struct claim *claim, const cli_arguments *args) {
    cli_status status = cli_arguments_allow(args, COMMON_OPTIONS | claim->options, SIZE_MAX);
    for (size_t i = 0; status == CLI_OK && i < args->n_operands; i++)
        status = measure(claim, args->operands[i], args);
    for (size_t i = 0; status == CLI_OK && args->n_operands == 0 && claim->workloads[i]; i++)
        status = measure(claim, claim->workloads[i], args);
    return status;
}

static cli_status dispatch(const cli_arguments *args) {
    if (args->given & CLI_HELP) {
        print_help();
        return CLI_OK;
    }
    if (!args->command)
        return CLI_REFUSE("no claim was given");
    for (const struct claim *claim = claims; claim < claims + N_CLAIMS; claim++)
        if (strcmp(args->command, claim->name) == 0)
            return measure_each(claim, args);
    return CLI_REFUSE("unknown claim '%s'", args->command);
}

int main(int argc, char **argv) {
    cli_arguments args;
    cli_status status = cli_arguments_parse(argc, argv, &args);
    if (status == CLI_OK)
        status = dispatch(&args);
    if (status == CLI_WRONG_CALL)
        fputs("Try 'splitter --help'.\n", stderr);
    return (int)status;
}
