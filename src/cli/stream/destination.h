/* Where the results go. A file is replaced only once all of them are written. */
#ifndef QS_CLI_STREAM_DESTINATION_H
#define QS_CLI_STREAM_DESTINATION_H

#include "failure.h"

#include <stdio.h>

typedef struct cli_destination {
    const char *name; /* for messages */
    FILE *file;
    char *target, *temporary; /* NULL for standard output, a pipe or a device */
} cli_destination;

/* NULL and "-" are standard output. A process has one at a time, and opens it before it starts
 * threads. Close `out` whether or not this succeeds. */
cli_status cli_destination_open(const char *path, cli_destination *out);

/* Sends on what has been written, and fails if any write did. */
cli_status cli_destination_flush(cli_destination *destination);

/* Puts the file in place if `status` is CLI_OK, and otherwise removes it. Gives the new status. */
cli_status cli_destination_close(cli_destination *destination, cli_status status);

/* Whether the results would go to the regular file `source`, where "-" is standard input. */
bool cli_destination_is_source(const char *path, const char *source);

#endif
