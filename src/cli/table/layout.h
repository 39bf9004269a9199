/* Finds the delimiter and the header of a CSV file from its first rows. */
#ifndef QS_CLI_TABLE_LAYOUT_H
#define QS_CLI_TABLE_LAYOUT_H

#include "names.h"
#include "records.h"
#include "table.h"

enum { CLI_MAX_HEADER_ROW = 100 }; /* counting only rows that are not blank */

typedef struct cli_layout {
    char delimiter;
    bool has_header;
    size_t row;           /* the number of the header or, without one, of the first row of data */
    size_t count, filled; /* the cells of that row, as in cli_records */
    bool named;           /* whether the header has one of the names sought */
    bool in_comment;      /* whether that row starts as a comment does */
    bool ends_in_space;   /* whether that row ends with a spare delimiting space */
    bool row_names;       /* whether each row of data starts with a cell that the header lacks */
} cli_layout;

/* If two delimiters fit equally well, the earlier in this list is chosen. */
#define CLI_DELIMITERS ",;\t| "

/* The header is the row with most of the names in options->sought. If no row has any, the header is
 * the first row, unless that is data. This consumes nothing from `source` but a byte-order mark. */
cli_status cli_layout_find(cli_source *source, const cli_table_options *options, cli_layout *out);

/* Starts reading the rows that cli_layout_find saw, without consuming them from `source`. `view`
 * must live as long as `out`. */
void cli_layout_preview(const cli_source *source, char delimiter, cli_source *view,
                        cli_records *out);

/* Returns how many cells of the current row are numbers. */
size_t cli_count_numbers(const cli_records *records);

/* Returns how many of the bound columns would hold numbers in the current row, if each lay `shift`
 * cells further right. */
size_t cli_count_values(const cli_table *table, const cli_records *records, size_t shift);

/* Whether the numbers of the current row are 0, 1, 2 and so on, as pandas heads columns that have
 * no names. */
bool cli_counts_from_zero(const cli_records *records);

/* Whether the current row has a cell for each column, and nothing beyond them. */
static inline bool cli_layout_fits(const cli_layout *layout, const cli_records *records) {
    return records->count >= layout->filled &&
           records->filled <= (layout->has_header ? layout->count : layout->filled);
}

#endif
