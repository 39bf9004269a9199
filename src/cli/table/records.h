/* Splits a CSV file into rows and cells with libcsv, one row at a time. */
#ifndef QS_CLI_TABLE_RECORDS_H
#define QS_CLI_TABLE_RECORDS_H

#include "source.h"

#include <csv.h>

enum { CLI_MAX_ROW_BYTES = 4 << 20 };

typedef struct cli_records {
    cli_source *source;
    char delimiter; /* a space stands for any number of consecutive spaces */
    bool strict;    /* whether quotes that do not pair up are an error */
    bool partial;   /* whether the source is only the start of a file, and may end in mid-row */

    /* These fields describe the current row. */
    size_t row;               /* its number, from 1; blank rows count, as in a spreadsheet */
    size_t count;             /* the number of its cells; 0 after the last row */
    size_t filled;            /* `count`, less the blank cells at the row's end */
    cli_buffer text, offsets; /* the zero-terminated cells, and a size_t offset for each */
    bool stray_quote;         /* whether its quotes would be an error under `strict` */
    bool marked;              /* whether it starts with # or %, as a comment does */
    bool opens_quoted;        /* whether its first cell has quotes */
    bool ends_quoted;         /* whether its last cell is "" */
    size_t spare_spaces;      /* the delimiting spaces beyond one between each two cells */
    size_t spare_at;          /* how many cells precede the last spare space */
    size_t quotes;            /* the quotation marks in it, if it opens with one */

    /* The numbers of the first blank row that was skipped, and of the first that had a delimiter or
     * "" in it. Each is 0 until there is such a row, and the caller may reset either to 0. */
    size_t blank_row, delimiters_row;

    struct csv_parser parser;
    cli_status status;   /* the first failure in libcsv's callbacks */
    size_t indented_row; /* the last row that started with a delimiting space */
    bool spaced_mark;    /* whether the row is `marked`, and white space follows the mark */
    bool complete, after_return;
} cli_records;

/* The caller must release `out`, even after a failure. */
void cli_records_start(cli_source *source, char delimiter, cli_records *out);
void cli_records_release(cli_records *records);

/* Moves to the next row that is not blank. */
cli_status cli_records_next(cli_records *records);

static inline char *cli_records_cell(const cli_records *records, size_t column) {
    return records->text.data + ((const size_t *)records->offsets.data)[column];
}

#endif
