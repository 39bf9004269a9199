/* A list of numbers that runs down a CSV file, as NumPy, pandas, R and MATLAB write a vector.
 *
 * It may have a heading. Each number may follow a name, or an index that counts from 0 or 1. */
#ifndef QS_CLI_TABLE_COLUMN_H
#define QS_CLI_TABLE_COLUMN_H

#include "layout.h"

/* If the file is such a list, sets `table->turned`, and replaces the layout from cli_layout_find
 * with one that starts at the first number and has no header. */
cli_status cli_column_find(cli_table *table, cli_layout *layout);

/* Reads the whole list, and makes the table one row of those numbers, with any names as its header.
 * `cells` is how many cells each entry has. */
cli_status cli_column_turn(cli_table *table, size_t cells);

#endif
