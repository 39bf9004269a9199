/* The interface of an output format. A failed write is detected when the destination is flushed. */
#ifndef QS_CLI_STREAM_WRITER_H
#define QS_CLI_STREAM_WRITER_H

#include "row_block.h"

#include <stdio.h>

typedef struct cli_writer {
    cli_status (*begin)(const cli_output_layout *layout, FILE *file);
    /* Writes one row block, and returns the number of lines written. */
    uint64_t (*write)(const cli_output_layout *layout, const cli_row_block *block, FILE *file);
    /* This may be NULL. A format that has it needs a seekable file. */
    cli_status (*end)(const cli_output_layout *layout, uint64_t lines, FILE *file);
} cli_writer;

extern const cli_writer cli_csv_writer, cli_npy_writer;

#endif
