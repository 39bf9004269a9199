/* Writes a sheet in one format. Failed writes show when the destination is flushed. */
#ifndef QS_CLI_STREAM_WRITER_H
#define QS_CLI_STREAM_WRITER_H

#include "block.h"

#include <stdio.h>

typedef struct cli_writer {
    cli_status (*begin)(const cli_sheet *sheet, FILE *file);
    /* Gives the number of lines that the block made. */
    uint64_t (*write)(const cli_sheet *sheet, const cli_block *block, FILE *file);
    /* Optional. It needs a file that can be written in any order. */
    cli_status (*end)(const cli_sheet *sheet, uint64_t lines, FILE *file);
} cli_writer;

extern const cli_writer cli_csv_writer, cli_npy_writer;

#endif
