/* Inspects the first rows of a CSV file, after its columns are bound and before any row is read. */
#ifndef QS_CLI_TABLE_FIRST_ROWS_H
#define QS_CLI_TABLE_FIRST_ROWS_H

#include "decimal_mark.h"
#include "layout.h"
#include "table.h"

/* Finds the decimal mark, if the first rows show it. If they start with row names, the table gains
 * a column for those. Refuses data above the header, which would be lost as a title, and a first
 * row that may be either a header or data. */
cli_status cli_first_rows_inspect(cli_table *table, cli_layout *layout, cli_decimal_mark *out);

#endif
