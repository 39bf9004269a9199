/* The file or stream that receives the results. An existing file is replaced only after all results
 * are written. */
#ifndef QS_CLI_STREAM_DESTINATION_H
#define QS_CLI_STREAM_DESTINATION_H

#include "failure.h"

#include <stdio.h>

typedef struct cli_destination {
    const char *name; /* for messages */
    FILE *file;
    char *target, *temporary; /* NULL for standard output, a pipe or a device */
} cli_destination;

/* A `path` of NULL or "-" means standard output. A process may have only one destination at a time,
 * and must open it before starting any thread. Close `out` whether or not the call succeeds. */
cli_status cli_destination_open(const char *path, cli_destination *out);

/* Flushes the stream, and fails if any write to it has failed. */
cli_status cli_destination_flush(cli_destination *destination);

/* Renames the temporary file to the target if `status` is CLI_OK, and otherwise removes it. Returns
 * the final status. */
cli_status cli_destination_close(cli_destination *destination, cli_status status);

/* Whether the results would go to the regular file `source`, where "-" is standard input. */
bool cli_destination_is_source(const char *path, const char *source);

#endif
