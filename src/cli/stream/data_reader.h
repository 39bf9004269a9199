/* Reads the values of the circuit's parameters: first the weights file, and then each data file in
 * turn. */
#ifndef QS_CLI_STREAM_DATA_READER_H
#define QS_CLI_STREAM_DATA_READER_H

#include "arguments.h"
#include "model.h"
#include "table/table.h"

typedef struct cli_data_reader {
    const cli_arguments *args;
    const cli_model *model;
    const atomic_bool *stop;
    void *weights; /* one row, in the precision of the run */

    char *const *files;
    size_t n_files, n_opened;
    cli_table table; /* the file being read, if `table.format` is set */
    bool bound;      /* whether the columns of `table` are bound */
    bool served;     /* if there are no data files, whether the single row has been returned */

    double bytes;                 /* the size of all data files; NaN if one is a pipe */
    double bytes_before, reached; /* bytes of finished files; fraction of all data read */
} cli_data_reader;

/* Where the rows of a row block came from. */
typedef struct cli_provenance {
    const char *file; /* NULL if there is no data */
    bool npy;
    double from, to; /* the fraction of all data read before and after them; NaN if unknown */
} cli_provenance;

/* Decides which of the model's parameters are inputs, and reads the weights. `stop` has the meaning
 * that cli_source gives it. Close `out` whether or not the call succeeds. */
cli_status cli_data_reader_open(const cli_arguments *args, cli_model *model,
                                const atomic_bool *stop, cli_data_reader *out);
void cli_data_reader_close(cli_data_reader *reader);

/* Reads the next rows, which all come from one file. After the last row, rows->count is 0. If there
 * are no data files, there is a single row without values. */
cli_status cli_data_reader_read(cli_data_reader *reader, cli_rows *rows,
                                cli_provenance *provenance);

#endif
