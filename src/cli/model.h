/* A circuit from an OpenQASM file, and the names of its parameters. */
#ifndef QS_CLI_MODEL_H
#define QS_CLI_MODEL_H

#include "table/names.h"
#include "table/source.h"

typedef struct cli_model {
    cli_source source; /* its window holds the file's whole text */
    qs_circuit *circuit;
    cli_names parameters, inputs, weights; /* each in the order declared */
} cli_model;

/* Every parameter is a weight at first. Release `out` whether or not this succeeds. */
cli_status cli_model_read(const char *path, cli_model *out);
void cli_model_release(cli_model *model);

/* Turns the named parameters and vectors into inputs. Call this at most once for a model. */
cli_status cli_model_choose_inputs(cli_model *model, const cli_names *names);

/* Call this where columns bind to the inputs by position. It refuses a list from --inputs whose
 * order is not the circuit's, since the columns might then follow either order. */
cli_status cli_model_check_order(const cli_model *model, const cli_names *listed);

#endif
