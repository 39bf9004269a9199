/* A circuit from an OpenQASM file, and the names of its parameters. */
#ifndef QS_CLI_MODEL_H
#define QS_CLI_MODEL_H

#include "table/names.h"
#include "table/source.h"

typedef struct cli_model {
    cli_source source; /* with the whole text in its window */
    qs_circuit *circuit;
    cli_names parameters, inputs, weights; /* each in the order declared */
} cli_model;

/* Every parameter is a weight at first. Release `out` whether or not this succeeds. */
cli_status cli_model_read(const char *path, cli_model *out);
void cli_model_release(cli_model *model);

/* Makes inputs of the parameters and vectors named. Call it at most once. */
cli_status cli_model_choose_inputs(cli_model *model, const cli_names *names);

/* For columns that feed the inputs by position. Refuses a list from --inputs in another order than
 * the circuit's, since the columns might then follow either. */
cli_status cli_model_check_order(const cli_model *model, const cli_names *listed);

#endif
