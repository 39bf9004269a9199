/* Which parameters are inputs, and which weights. */
#ifndef QS_CLI_STREAM_ROLES_H
#define QS_CLI_STREAM_ROLES_H

#include "model.h"
#include "table/table.h"

/* The inputs are the parameters that the table's header names, if `named` is true, and otherwise
 * those that it does not. */
cli_status cli_roles_from_header(cli_model *model, const cli_table *table, bool named);

/* Refuses data whose header names a weight, which might then be meant as an input. */
cli_status cli_roles_check_data(const cli_model *model, const cli_table *data);

#endif
