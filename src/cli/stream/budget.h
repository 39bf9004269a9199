/* Sizes the blocks of rows, and divides --max-memory between them and the simulator. */
#ifndef QS_CLI_STREAM_BUDGET_H
#define QS_CLI_STREAM_BUDGET_H

#include "sheet.h"

enum { CLI_MAX_BLOCKS = 4 }; /* one each to read, simulate and write, and one to spare */

typedef struct cli_budget {
    size_t n_blocks;
    size_t rows, kept_bytes; /* in each block */
    size_t simulator_bytes;  /* the simulator's max_memory */
} cli_budget;

cli_budget cli_budget_plan(const cli_sheet *sheet);

/* Fails with the library's `message` about memory. If the simulator's part of --max-memory was too
 * small, it says what the whole must be. */
cli_status cli_budget_refuse(const cli_sheet *sheet, const char *message);

#endif
