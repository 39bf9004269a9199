/* Sizes the row blocks, and divides --max-memory between them and the simulator. */
#ifndef QS_CLI_STREAM_BUDGET_H
#define QS_CLI_STREAM_BUDGET_H

#include "output_layout.h"

enum { CLI_MAX_BLOCKS = 4 }; /* one each to read, simulate and write, and one to spare */

typedef struct cli_budget {
    size_t n_blocks;
    size_t rows, kept_bytes; /* the rows, and the bytes of kept text, in each row block */
    size_t simulator_bytes;  /* the simulator's max_memory */
} cli_budget;

cli_budget cli_budget_choose(const cli_output_layout *layout);

/* Fails with a message that says what --max-memory must be for the simulator's part of it to reach
 * `simulator` bytes. */
cli_status cli_budget_refuse(const cli_output_layout *layout, size_t simulator);

#endif
