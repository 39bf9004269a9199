/* A table of numbers in a CSV or NPY file, which is read one row block at a time.
 *
 * Open the table, bind its columns, read until no rows come back, and close it. */
#ifndef QS_CLI_TABLE_TABLE_H
#define QS_CLI_TABLE_TABLE_H

#include "names.h"
#include "reals.h"
#include "source.h"

/* Room for rows, which the caller provides. */
typedef struct cli_rows {
    qs_precision precision;
    size_t capacity, count;
    void *values;    /* [capacity][the bound columns] */
    size_t *numbers; /* [capacity]: each row's number in a CSV file */
    size_t first;    /* the number of the first row in an NPY file */
    cli_buffer kept; /* the kept cells, row by row, each with its zero byte */
    size_t max_kept; /* reading stops after the row that takes `kept` past this size */
} cli_rows;

/* What the user has said of the first row of a CSV file. */
typedef enum cli_header { CLI_HEADER_AUTO, CLI_HEADER_YES, CLI_HEADER_NO } cli_header;

typedef struct cli_table_options {
    const cli_names *sought; /* the header is the row that has most of these names */
    const atomic_bool *stop; /* as in cli_source */
    const char *encoding;    /* the encoding of CSV, as iconv names it; NULL for UTF-8 */
    cli_header header;
    /* Whether the file is one list of numbers, as weights are. A column of CSV, or an array of any
     * shape, is then read as one row. */
    bool vector;
} cli_table_options;

typedef struct cli_table cli_table;

typedef struct cli_format {
    /* Sets `header` or `n_columns`, and `state`. */
    cli_status (*open)(cli_table *table);
    /* Called once, when the columns are bound. */
    cli_status (*start)(cli_table *table);
    cli_status (*read)(cli_table *table, cli_rows *rows);
    /* Frees `state`, even if `open` failed halfway. */
    void (*close)(cli_table *table);
} cli_format;

extern const cli_format cli_csv_format, cli_npy_format;

struct cli_table {
    cli_source source;
    cli_table_options options;
    const cli_format *format;
    void *state;

    cli_names header;  /* empty if there is none */
    size_t header_row; /* the header's row number or, if `transposed`, the first entry's */
    size_t n_columns;
    bool flat;            /* whether it is an array of one axis, to read as a column or a row */
    bool transposed;      /* whether it is a column of CSV, read as a row under its names */
    bool may_skip_zero;   /* whether that column starts with a 0 that may be pandas' heading */
    double fraction_read; /* the fraction of the file that has been read; 0 if unknown */

    /* columns[i] is the column of value i, and columns[n_values + k] is that of kept cell k. */
    size_t *columns;
    size_t n_values, n_kept;
};

/* Opens a table, whose format is recognised from its first bytes. Close `out` whether or not the
 * call succeeds. */
cli_status cli_table_open(const char *path, const cli_table_options *options, cli_table *out);
void cli_table_close(cli_table *table);

/* If a list of named weights is malformed, its first entry is taken for a header. This advice ends
 * the message that results. */
#define CLI_ADVICE_ON_LISTS                                                                        \
    "; weights need a row of numbers under their names, or a name and then a number in each row"

#define CLI_ADVICE_ON_COMMENTS "; if the row is a comment, delete it or start it with '# '"

/* Returns the word that messages use for the position of one value. */
static inline const char *cli_table_field(const cli_table *table) {
    return table->transposed ? "entry" : "column";
}

typedef struct cli_request {
    const cli_names *values;     /* the columns to read, by name; without a header, all in order */
    const cli_names *candidates; /* `values`, and any other names that a column may have */
    const cli_names *kept;       /* the columns to copy as text */
    const char *noun;            /* what a value is to the circuit: "input" or "weight" */
    const char *advice;          /* if not NULL, ends the message about a missing column */
} cli_request;

cli_status cli_table_bind(cli_table *table, const cli_request *request);

/* Fills `rows`, but stops early if the kept text passes rows->max_kept. Values from NPY may be NaN
 * or infinite. */
cli_status cli_table_read(cli_table *table, cli_rows *rows);

#endif
