/* A row block: the rows that the command reads, simulates and writes at once, with their
 * results. */
#ifndef QS_CLI_STREAM_ROW_BLOCK_H
#define QS_CLI_STREAM_ROW_BLOCK_H

#include "budget.h"
#include "data_reader.h"

typedef struct cli_row_block {
    cli_rows rows;
    cli_provenance provenance;
    uint64_t first_row; /* counted from 0, over all files */
    void *outputs, *input_grads, *weight_grads;
} cli_row_block;

/* Release `out` whether or not this succeeds. */
cli_status cli_row_block_make(const cli_output_layout *layout, const cli_budget *budget,
                              cli_row_block *out);
void cli_row_block_release(cli_row_block *block);

/* Runs the row block. `call` supplies the weights and the progress callback. If the library finds
 * an error in a row, the message gives that row's number in its file. */
cli_status cli_row_block_simulate(const cli_output_layout *layout, qs_simulator *simulator,
                                  qs_batch call, cli_row_block *block);

/* Calls `take` with each number in a row's line of CLI_VALUES: first the outputs, and then each
 * output's derivatives by the parameters in the order declared. */
static inline void cli_row_block_each_value(const cli_output_layout *layout,
                                            const cli_row_block *block, size_t row,
                                            void (*take)(void *context, double value),
                                            void *context) {
    const qs_precision precision = block->rows.precision;
    const size_t first = row * layout->n_outputs,
                 n_parameters = layout->n_inputs + layout->n_weights;
    for (size_t i = 0; i < layout->n_outputs; i++)
        take(context, cli_real_at(block->outputs, first + i, precision));
    size_t input = first * layout->n_inputs, weight = first * layout->n_weights;
    for (size_t i = 0; i < layout->n_outputs; i++)
        for (size_t k = 0; k < n_parameters; k++)
            take(context, layout->is_input[k]
                              ? cli_real_at(block->input_grads, input++, precision)
                              : cli_real_at(block->weight_grads, weight++, precision));
}

/* A line of CLI_PROBABILITIES or CLI_COUNTS. */
typedef struct cli_outcome {
    size_t next; /* the index of the next probability or shot to look at */
    char bits[QS_MAX_WIRES + 1];
    double probability;
    uint64_t count;
} cli_outcome;

/* Advances to a row's next outcome in ascending order, and returns false after the last. Start with
 * an `outcome` of zeros. The first call sorts the row's shots in place. */
bool cli_row_block_next_outcome(const cli_output_layout *layout, const cli_row_block *block,
                                size_t row, cli_outcome *outcome);

#endif
