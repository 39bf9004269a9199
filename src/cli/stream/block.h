/* Rows on their way through: as they were read, and with their results. */
#ifndef QS_CLI_STREAM_BLOCK_H
#define QS_CLI_STREAM_BLOCK_H

#include "budget.h"
#include "feed.h"

typedef struct cli_block {
    cli_rows rows;
    cli_provenance provenance;
    uint64_t first_row; /* counted from 0, over all files */
    void *outputs, *input_grads, *weight_grads;
} cli_block;

/* Release `out` whether or not this succeeds. */
cli_status cli_block_make(const cli_sheet *sheet, const cli_budget *budget, cli_block *out);
void cli_block_release(cli_block *block);

/* Runs the block. `call` has the weights, and the callback for progress. An error that the library
 * finds in a row is told by that row's place in its file. */
cli_status cli_block_simulate(const cli_sheet *sheet, qs_simulator *simulator, qs_batch call,
                              cli_block *block);

/* Calls `take` with each number of a row's line of CLI_VALUES. */
static inline void cli_block_each_value(const cli_sheet *sheet, const cli_block *block, size_t row,
                                        void (*take)(void *context, double value), void *context) {
    const qs_precision precision = block->rows.precision;
    const size_t first = row * sheet->n_outputs, n_parameters = sheet->n_inputs + sheet->n_weights;
    for (size_t i = 0; i < sheet->n_outputs; i++)
        take(context, cli_real_at(block->outputs, first + i, precision));
    size_t input = first * sheet->n_inputs, weight = first * sheet->n_weights;
    for (size_t i = 0; i < sheet->n_outputs; i++)
        for (size_t k = 0; k < n_parameters; k++)
            take(context, sheet->is_input[k]
                              ? cli_real_at(block->input_grads, input++, precision)
                              : cli_real_at(block->weight_grads, weight++, precision));
}

/* A line of CLI_PROBABILITIES or CLI_COUNTS. */
typedef struct cli_outcome {
    size_t next; /* where the search goes on */
    char bits[QS_MAX_WIRES + 1];
    double probability;
    uint64_t count;
} cli_outcome;

/* Steps through a row's outcomes in order, from an `outcome` of zeros. It sorts the row's shots. */
bool cli_block_next_outcome(const cli_sheet *sheet, const cli_block *block, size_t row,
                            cli_outcome *outcome);

#endif
