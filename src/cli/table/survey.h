/* Looks over the start of a CSV file whose columns are bound, before any row is read. */
#ifndef QS_CLI_TABLE_SURVEY_H
#define QS_CLI_TABLE_SURVEY_H

#include "decimal_mark.h"
#include "layout.h"
#include "table.h"

/* Finds what the first rows show of the decimal mark, and whether they start with row names, for
 * which it gives the table one more column. Refuses data that would be lost as a title, and a first
 * row that could be a header as well as data. */
cli_status cli_survey(cli_table *table, cli_layout *layout, cli_decimal_mark *out);

#endif
