/* Decides from a table's header which parameters are inputs, and which are weights. */
#ifndef QS_CLI_STREAM_ROLES_H
#define QS_CLI_STREAM_ROLES_H

#include "model.h"
#include "table/table.h"

/* If `named` is true, the inputs are the parameters that the table's header names. Otherwise they
 * are the parameters that it does not name. */
cli_status cli_roles_from_header(cli_model *model, const cli_table *table, bool named);

/* Refuses data whose header names a weight, since the user may have meant that parameter as an
 * input. */
cli_status cli_roles_check_data(const cli_model *model, const cli_table *data);

#endif
