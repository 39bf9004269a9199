/* The rows of a CSV file, one at a time, as libcsv splits them. */
#ifndef QS_CLI_TABLE_RECORDS_H
#define QS_CLI_TABLE_RECORDS_H

#include "source.h"

#include <csv.h>

enum { CLI_MAX_ROW_BYTES = 4 << 20 };

typedef struct cli_records {
    cli_source *source;
    char delimiter; /* a space stands for any number of them */
    bool strict;    /* whether quotes that do not pair up are an error */
    bool partial;   /* whether the source is only the start of a file, and may end in mid-row */

    /* The present row. */
    size_t row;               /* as a spreadsheet numbers it; blank ones count */
    size_t count;             /* of its cells; 0 after the last row */
    size_t filled;            /* likewise, less the blank ones at its end */
    cli_buffer text, offsets; /* the cells, each with its zero byte, and a size_t for each start */
    bool stray_quote;         /* whether it would have been refused if `strict` */
    bool marked;              /* whether it starts with # or %, as a comment does */
    bool opens_quoted;        /* whether its first cell has quotes */
    bool ends_quoted;         /* whether its last cell is "" */
    size_t spare_spaces;      /* the delimiting spaces beyond one between each two cells */
    size_t spare_at;          /* how many cells come before the last of those */
    size_t quotes;            /* the quotation marks in it, if it opens with one */

    /* The first blank row that was skipped, and the first such row with a delimiter in it. They are
     * 0 until there is one, and the caller may set them to 0 again. */
    size_t blank_row, delimiters_row;

    struct csv_parser parser;
    cli_status status;   /* of the callbacks */
    size_t indented_row; /* the last row that started with a space for a delimiter */
    bool spaced_mark;    /* whether the row is `marked`, and a space follows the mark */
    bool complete, after_return;
} cli_records;

/* Release `out` whatever becomes of it. */
void cli_records_start(cli_source *source, char delimiter, cli_records *out);
void cli_records_release(cli_records *records);

/* Moves to the next row that is not blank. */
cli_status cli_records_next(cli_records *records);

static inline char *cli_records_cell(const cli_records *records, size_t column) {
    return records->text.data + ((const size_t *)records->offsets.data)[column];
}

#endif
