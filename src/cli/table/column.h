/* Reads weights that run down a CSV file, as NumPy, pandas, R and MATLAB write a vector.
 *
 * The list may have a heading. Each of its entries is a row with a number, which may follow a name,
 * an index that counts from 0 or 1, or an index and a name. */
#ifndef QS_CLI_TABLE_COLUMN_H
#define QS_CLI_TABLE_COLUMN_H

#include "layout.h"

/* If the file is such a list, this sets `table->transposed`. It then replaces the layout from
 * cli_layout_find with one that starts at the first entry and has no header. */
cli_status cli_column_find(cli_table *table, cli_layout *layout);

/* Reads the whole list, and makes the table one row of its numbers, with any names as the header.
 * `cells` is the number of cells in each entry. */
cli_status cli_column_transpose(cli_table *table, size_t cells);

#endif
