/* A growable array of bytes. */
#ifndef QS_CLI_TABLE_BUFFER_H
#define QS_CLI_TABLE_BUFFER_H

#include "failure.h"

/* Initialise a buffer to zero. The owner frees `data`. */
typedef struct cli_buffer {
    char *data;
    size_t size, capacity;
} cli_buffer;

/* Makes room for `more` bytes after the first `size`. */
cli_status cli_buffer_reserve(cli_buffer *buffer, size_t more);

cli_status cli_buffer_append(cli_buffer *buffer, const void *bytes, size_t count);

#endif
