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
    size_t row;            /* as a spreadsheet numbers it; blank ones count */
    size_t count;          /* of its cells; 0 after the last row */
    size_t filled;         /* likewise, less the blank ones at its end */
    cli_buffer text, cuts; /* the cells, each with its zero byte, and a size_t for each start */
    bool stray_quote;      /* whether it would have been refused if `strict` */

    struct csv_parser parser;
    cli_status status; /* of the callbacks */
    bool complete, quoted, after_return;
} cli_records;

/* Release `out` whatever becomes of it. */
void cli_records_start(cli_source *source, char delimiter, cli_records *out);
void cli_records_release(cli_records *records);

/* Moves to the next row that is not blank. */
cli_status cli_records_next(cli_records *records);

static inline char *cli_records_cell(const cli_records *records, size_t column) {
    return records->text.data + ((const size_t *)records->cuts.data)[column];
}

#endif
