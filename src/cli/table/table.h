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
    size_t max_kept; /* reading stops after the row that takes `kept` past this size */
} cli_rows;

/* What the user has said of the first row of a CSV file. */
typedef enum cli_header { CLI_HEADER_AUTO, CLI_HEADER_YES, CLI_HEADER_NO } cli_header;

typedef struct cli_table_options {
    const cli_names *sought; /* a header is known by having some of these names */
    const atomic_bool *stop; /* as in cli_source */
    const char *encoding;    /* of CSV, by its name in iconv; NULL for UTF-8 */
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
    /* Gives `state` back, however far `open` came. */
    void (*close)(cli_table *table);
} cli_format;

extern const cli_format cli_csv_format, cli_npy_format;

struct cli_table {
    cli_source source;
    cli_table_options options;
    const cli_format *format;
    void *state;

    cli_names header;  /* empty if there is none */
    size_t header_row; /* its number or, if `turned`, that of the first entry */
    size_t n_columns;
    bool flat;       /* an array of one axis, which serves as one column or as one row */
    bool turned;     /* a column of CSV that serves as a row; any names beside it are its header */
    bool spare_zero; /* whether that column starts with a 0 that may be its heading from pandas */
    double share;    /* how much of the file has been read, from 0 to 1; 0 if that is unknown */

    /* The column for each value of a row, and then for each kept cell. */
    size_t *columns;
    size_t n_values, n_kept;
};

/* The first bytes tell the format. Close `out` whether or not this succeeds. */
cli_status cli_table_open(const char *path, const cli_table_options *options, cli_table *out);
void cli_table_close(cli_table *table);

/* In a list of weights by name that has a fault, the first entry passes for a header. */
#define CLI_ADVICE_ON_LISTS                                                                        \
    "; weights need a row of numbers under their names, or a name and then a number in each row"

#define CLI_ADVICE_ON_COMMENTS "; if the row is a comment, delete it or start it with '# '"

/* What messages call the place of one value. */
static inline const char *cli_table_field(const cli_table *table) {
    return table->turned ? "entry" : "column";
}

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
