/* Detects row names that have no heading, as R's write.table and pandas' index_label=False write
 * them. */
#ifndef QS_CLI_TABLE_ROW_NAMES_H
#define QS_CLI_TABLE_ROW_NAMES_H

#include "layout.h"

/* If the first rows each have one cell more than the header, decides whether the first cell is a
 * row name. If it is, the table and the layout gain a first column with an empty heading, and the
 * bound columns move right. Refuses the file if the extra cell could be either the first or the
 * last. */
cli_status cli_row_names_find(cli_table *table, cli_layout *layout);

#endif
