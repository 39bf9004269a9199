/* Overlaps reading, simulating and writing, by passing a ring of row blocks among three threads. */
#ifndef QS_CLI_STREAM_PIPELINE_H
#define QS_CLI_STREAM_PIPELINE_H

#include "row_block.h"

enum { CLI_READ, CLI_SIMULATE, CLI_WRITE, CLI_TASKS };

typedef cli_status cli_task(void *context, cli_row_block *block);

/* Passes each row block through the three tasks in order, until reading returns a block without
 * rows. Simulating runs on the caller's thread, and reading and writing each get a new thread. The
 * first failure sets `stop` and ends all three. */
cli_status cli_pipeline_run(cli_task *const tasks[CLI_TASKS], void *context, cli_row_block *ring,
                            size_t n_blocks, atomic_bool *stop);

#endif
