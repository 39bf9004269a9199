/* Where the parameters' values come from: the weights file, and the data files in turn. */
#ifndef QS_CLI_STREAM_FEED_H
#define QS_CLI_STREAM_FEED_H

#include "arguments.h"
#include "model.h"
#include "table/table.h"

typedef struct cli_feed {
    const cli_arguments *args;
    const cli_model *model;
    const atomic_bool *stop;
    void *weights; /* one row, in the precision of the run */

    char *const *files;
    size_t n_files, n_opened;
    cli_table table; /* the file being read, if `table.format` is set */
    bool bound;      /* whether its columns are */
    bool served;     /* with no files: whether the one row has been given */

    double bytes;                 /* of all files; NaN if one is a pipe */
    double bytes_before, reached; /* those of the earlier files; the share of all that is read */
} cli_feed;

/* What a block of rows was read from. */
typedef struct cli_provenance {
    const char *file; /* NULL if there is no data */
    bool npy;
    double from, to; /* shares of all the data; NaN if unknown */
} cli_provenance;

/* Settles which of the model's parameters are inputs, and reads the weights. `stop` is as in
 * cli_source. Close `out` whether or not this succeeds. */
cli_status cli_feed_open(const cli_arguments *args, cli_model *model, const atomic_bool *stop,
                         cli_feed *out);
void cli_feed_close(cli_feed *feed);

/* The next rows, all from one file; none after the last. With no files there is one, of no values.
 */
cli_status cli_feed_read(cli_feed *feed, cli_rows *rows, cli_provenance *provenance);

#endif
