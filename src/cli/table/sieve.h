/* Tells the rows of data in a CSV file from all its other rows.
 *
 * Results must line up with rows, so a row that could be data or not is refused, never guessed at.
 */
#ifndef QS_CLI_TABLE_SIEVE_H
#define QS_CLI_TABLE_SIEVE_H

#include "layout.h"

typedef struct cli_sieve {
    const cli_table *table;
    const cli_layout *layout;
    cli_records *records;
    size_t first_column, last_column; /* of those that are bound */

    /* Rows that are remembered by their numbers, and are 0 until there is one. */
    size_t first_data_row;
    size_t data_row;              /* the latest row of data */
    size_t wide_row, even_row;    /* data with spare cells at its end, and without */
    size_t marked_row, plain_row; /* data that starts as a comment does, and that does not */
    size_t summary_row;           /* the first row of data with a label such as "Mean" */
    size_t rival_row;             /* a comment among the data that may be another header */
} cli_sieve;

/* Keeps its arguments. The table's columns must be bound, and `records` at the start of the file.
 */
void cli_sieve_start(const cli_table *table, const cli_layout *layout, cli_records *records,
                     cli_sieve *out);

/* Moves the records to the next row of data, which has a cell for each column, or to the end. */
cli_status cli_sieve_next(cli_sieve *sieve);

#endif
