/* Picks the subcommand, and turns its outcome into the exit status. */
#include "commands.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    DEVICE_OPTIONS = CLI_DEVICES | CLI_MAX_WORKERS | CLI_MAX_MEMORY | CLI_PRECISION | CLI_VERBOSE,
    TABLE_OPTIONS = CLI_WEIGHTS | CLI_OUTPUT_FILE | CLI_EXPVAL | CLI_PROBS | CLI_STATE |
                    CLI_INPUTS | CLI_COLUMNS | CLI_KEEP | CLI_ENCODING | CLI_HEADER
};

static const struct command {
    const char *name;
    cli_status (*run)(const cli_arguments *args);
    unsigned options;
    size_t max_operands;
} commands[] = {
    {"devices", cli_devices, CLI_JSON, 0},
    {"run", cli_run, DEVICE_OPTIONS | TABLE_OPTIONS | CLI_SHOTS | CLI_SEED, SIZE_MAX},
    {"grad", cli_grad, DEVICE_OPTIONS | TABLE_OPTIONS, SIZE_MAX},
    {"bench", cli_bench, DEVICE_OPTIONS | CLI_JSON | CLI_ROWS | CLI_INPUTS | CLI_EXPVAL, 1},
};

static cli_status dispatch(const cli_arguments *args) {
    if (args->given & CLI_HELP) {
        cli_help();
        return CLI_OK;
    }
    if (args->given & CLI_VERSION) {
        printf("qshard %s\n", qs_version());
        return CLI_OK;
    }
    if (!args->command)
        return CLI_REFUSE("no command was given");

    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        const struct command *command = &commands[i];
        if (strcmp(args->command, command->name) != 0)
            continue;
        cli_status status = cli_arguments_allow(args, command->options, command->max_operands);
        return status == CLI_OK ? command->run(args) : status;
    }
    return CLI_REFUSE("unknown command '%s'", args->command);
}

/* A stream remembers a failed write, so one check here covers every printf of the command. */
static cli_status finish_output(void) {
    if (fflush(stdout) != 0)
        return CLI_FAIL("cannot write to standard output: %s", strerror(errno));
    if (ferror(stdout))
        return CLI_FAIL("cannot write to standard output");
    return CLI_OK;
}

int main(int argc, char **argv) {
    cli_arguments args;
    cli_status status = cli_arguments_parse(argc, argv, &args);
    if (status == CLI_OK)
        status = dispatch(&args);
    if (status == CLI_OK)
        status = finish_output();
    cli_arguments_release(&args);
    if (status == CLI_WRONG_CALL)
        fputs("Try 'qshard --help'.\n", stderr);
    return (int)status;
}
