/* Overlaps reading, simulating and writing, over a ring of blocks. */
#ifndef QS_CLI_STREAM_PIPELINE_H
#define QS_CLI_STREAM_PIPELINE_H

#include "block.h"

enum { CLI_READ, CLI_SIMULATE, CLI_WRITE, CLI_STAGES };

typedef cli_status cli_stage(void *context, cli_block *block);

/* Passes blocks through the stages in order, until reading leaves one without rows. Simulating has
 * the caller's thread, and the others one each. The first failure sets `stop` and ends them all. */
cli_status cli_pipeline_run(cli_stage *const stages[CLI_STAGES], void *context, cli_block *ring,
                            size_t n_blocks, atomic_bool *stop);

#endif
