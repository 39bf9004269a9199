/* The layout of the output of `run` and `grad`: what its lines hold, and the headings of its
 * columns. */
#ifndef QS_CLI_STREAM_OUTPUT_LAYOUT_H
#define QS_CLI_STREAM_OUTPUT_LAYOUT_H

#include "arguments.h"
#include "model.h"

typedef enum cli_content {
    CLI_VALUES,        /* a line for each row, with its outputs and any derivatives */
    CLI_PROBABILITIES, /* a line for each likely outcome of each row */
    CLI_COUNTS         /* a line for each outcome that a row's shots gave */
} cli_content;

typedef struct cli_output_layout {
    const cli_arguments *args;
    const cli_model *model;
    cli_content content;
    unsigned n_bits;
    size_t n_outputs;           /* the outputs, or the shots, that the library returns for a row */
    size_t n_inputs, n_weights; /* the parameters to differentiate by; 0 for `run` */
    bool *is_input; /* one flag for each parameter, in the order declared; NULL for `run` */
} cli_output_layout;

/* Adds the requested outputs to the model's circuit, and fills in `out`. The caller frees
 * out->is_input. */
cli_status cli_output_layout_make(const cli_arguments *args, const cli_model *model, bool gradients,
                                  cli_output_layout *out);

/* Returns how many numbers a line of CLI_VALUES has. */
static inline size_t cli_line_width(const cli_output_layout *layout) {
    return layout->n_outputs * (1 + layout->n_inputs + layout->n_weights);
}

/* The bytes of one row's inputs. */
static inline size_t cli_row_input_bytes(const cli_output_layout *layout) {
    return layout->model->inputs.count * cli_real_size(layout->args->precision);
}

/* The bytes of one row's outputs or shots. Their derivatives by any one parameter take as many. */
static inline size_t cli_row_output_bytes(const cli_output_layout *layout) {
    const size_t real = cli_real_size(layout->args->precision);
    return layout->n_outputs * (layout->content == CLI_COUNTS ? sizeof(uint64_t) : real);
}

/* Calls `take` with the heading of each column, except the kept columns that precede them. */
cli_status cli_output_headings(const cli_output_layout *layout,
                               void (*take)(void *context, const char *text), void *context);

/* Writes the low `count` bits as binary digits, the most significant first, and then a zero
 * byte. */
void cli_spell_bits(uint64_t bits, unsigned count, char out[QS_MAX_WIRES + 1]);

#endif
