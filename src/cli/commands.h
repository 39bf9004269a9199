/* The subcommands of `qshard`. Each prints to standard output, and main checks that stream for
 * write errors. */
#ifndef QS_CLI_COMMANDS_H
#define QS_CLI_COMMANDS_H

#include "arguments.h"

void cli_help(void);
cli_status cli_devices(const cli_arguments *args);
cli_status cli_run(const cli_arguments *args);
cli_status cli_grad(const cli_arguments *args);
cli_status cli_bench(const cli_arguments *args);

#endif
