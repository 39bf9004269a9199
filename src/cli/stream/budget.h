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

/* Fails with a message that says what --max-memory must be for the simulator's part of it to reach
 * `simulator` bytes. */
cli_status cli_budget_refuse(const cli_sheet *sheet, size_t simulator);

#endif
