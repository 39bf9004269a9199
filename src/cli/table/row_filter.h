/* Separates the rows of data in a CSV file from titles, headers, comments and blank rows.
 *
 * Each result must line up with its row, so a row that may or may not be data is refused. */
#ifndef QS_CLI_TABLE_ROW_FILTER_H
#define QS_CLI_TABLE_ROW_FILTER_H

#include "layout.h"

typedef struct cli_row_filter {
    const cli_table *table;
    const cli_layout *layout;
    cli_records *records;
    size_t first_column, last_column; /* the range of the columns that hold values */

    /* The numbers of rows that were seen earlier. Each is 0 until there is such a row. */
    size_t data_row;           /* the latest row of data */
    size_t wide_row, even_row; /* data with spare cells at its end, and data without any */
    size_t marked_row;         /* data whose label starts with # or % */
    size_t other_row;          /* other data, or a comment below the header */
    size_t other_header_row;   /* a comment among the data that may head other columns */
    size_t ordinary_row;       /* data with no label such as "Mean" */
    size_t summary_row;        /* the first row with such a label since `ordinary_row` */

    /* Sets of summary words, with a bit for each: all that were seen in labels, and those that were
     * seen above an ordinary row. */
    unsigned words_seen, words_in_data;
} cli_row_filter;

/* The filter keeps the three pointers. The table's columns must be bound, and `records` must be at
 * the start of the file. */
void cli_row_filter_start(const cli_table *table, const cli_layout *layout, cli_records *records,
                          cli_row_filter *out);

/* Advances the records to the next row of data, which has a cell for each column, or to the end. */
cli_status cli_row_filter_next(cli_row_filter *filter);

#endif
