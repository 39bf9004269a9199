/* A table of numbers in a CSV or NPY file, read a block of rows at a time.
 *
 * Open it, bind its columns, read until a block comes back empty, and close it. */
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
} cli_rows;

typedef struct cli_table cli_table;

typedef struct cli_format {
    /* Sets `header` or `n_columns`, and `state`. */
    cli_status (*open)(cli_table *table, const cli_names *sought);
    /* Called once, when the columns are bound. */
    cli_status (*start)(cli_table *table);
    cli_status (*read)(cli_table *table, cli_rows *rows);
    /* Gives `state` back, however far `open` came. */
    void (*close)(cli_table *table);
} cli_format;

extern const cli_format cli_csv_format, cli_npy_format;

struct cli_table {
    cli_source source;
    const cli_format *format;
    void *state;

    cli_names header;  /* empty if there is none */
    size_t header_row; /* its number */
    size_t n_columns;
    bool flat;    /* an array of one axis, which serves as one column or as one row */
    double share; /* how much of the file has been read, from 0 to 1; 0 if that is unknown */

    /* The column for each value of a row, and then for each kept cell. */
    size_t *columns;
    size_t n_values, n_kept;
};

/* The first bytes tell the format. A header is known by having some of the names `sought`.
 * `stop` is as in cli_source. Close `out` whether or not this succeeds. */
cli_status cli_table_open(const char *path, const cli_names *sought, const atomic_bool *stop,
                          cli_table *out);
void cli_table_close(cli_table *table);

typedef struct cli_request {
    const cli_names *values; /* the columns to read, by name; without a header, all in order */
    const cli_names *rivals; /* those, and any other names to which a column may belong */
    const cli_names *kept;   /* the columns to copy as text */
    const char *noun;        /* what a value is to the circuit: "input" or "weight" */
    const char *advice;      /* if not NULL, it follows the message that a value has no column */
} cli_request;

cli_status cli_table_bind(cli_table *table, const cli_request *request);

/* Fills `rows`, or stops sooner if the kept text grows large. Values from NPY may not be finite. */
cli_status cli_table_read(cli_table *table, cli_rows *rows);

#endif
