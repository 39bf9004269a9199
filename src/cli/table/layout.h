/* Works out, from the start of a CSV file, what parts its cells and where its header is. */
#ifndef QS_CLI_TABLE_LAYOUT_H
#define QS_CLI_TABLE_LAYOUT_H

#include "names.h"
#include "records.h"
#include "table.h"

enum { CLI_MAX_HEADER_ROW = 100 }; /* among the rows that are not blank */

typedef struct cli_layout {
    char delimiter;
    bool has_header;
    size_t row;           /* the header or, without one, the first row of data */
    size_t count, filled; /* the cells of that row, as in cli_records */
    bool named;           /* whether the header has one of the names sought */
    bool in_comment;      /* whether that row starts as a comment does */
    bool ends_in_space;   /* whether that row ends with a spare delimiting space */
    bool row_names;       /* whether each row of data starts with a cell that the header lacks */
} cli_layout;

/* Of two delimiters that serve equally well, the earlier is taken. */
#define CLI_DELIMITERS ",;\t| "

/* The header is the row with most of the names `sought`. If none has any, it is the first row,
 * unless that is data. This takes nothing from `source` but a byte-order mark. */
cli_status cli_layout_find(cli_source *source, const cli_table_options *options, cli_layout *out);

/* Starts on the rows that cli_layout_find saw, and leaves `source` as it is. `view` is scratch. */
void cli_layout_preview(const cli_source *source, char delimiter, cli_source *view,
                        cli_records *out);

/* How many cells of the present row are numbers. */
size_t cli_count_numbers(const cli_records *records);

/* How many of the table's values would be numbers, if each lay `shift` cells further right. */
size_t cli_count_values(const cli_table *table, const cli_records *records, size_t shift);

/* Whether the numbers of the present row are 0, 1, 2 and so on, as pandas heads columns that have
 * no names. */
bool cli_counts_from_zero(const cli_records *records);

/* Whether the present row has a cell for each column, and nothing beyond them. */
static inline bool cli_layout_fits(const cli_layout *layout, const cli_records *records) {
    return records->count >= layout->filled &&
           records->filled <= (layout->has_header ? layout->count : layout->filled);
}

#endif
