/* The table that a run writes: what it holds, and what its columns are called. */
#ifndef QS_CLI_STREAM_SHEET_H
#define QS_CLI_STREAM_SHEET_H

#include "arguments.h"
#include "model.h"

typedef enum cli_content {
    CLI_VALUES,        /* a line for each row, with its outputs and any derivatives */
    CLI_PROBABILITIES, /* a line for each likely outcome of each row */
    CLI_COUNTS         /* a line for each outcome that a row's shots gave */
} cli_content;

typedef struct cli_sheet {
    const cli_arguments *args;
    const cli_model *model;
    cli_content content;
    unsigned n_bits;
    size_t n_outputs;           /* what the library gives for a row: its outputs, or its shots */
    size_t n_inputs, n_weights; /* by which each output is differentiated; none for `run` */
    bool *is_input;             /* for each of those, in the order declared */
} cli_sheet;

/* Gives the model's circuit its outputs. The caller frees out->is_input. */
cli_status cli_sheet_plan(const cli_arguments *args, const cli_model *model, bool gradients,
                          cli_sheet *out);

/* The numbers in a line of CLI_VALUES. */
static inline size_t cli_sheet_width(const cli_sheet *sheet) {
    return sheet->n_outputs * (1 + sheet->n_inputs + sheet->n_weights);
}

/* The bytes of one row's inputs. */
static inline size_t cli_sheet_input_bytes(const cli_sheet *sheet) {
    return sheet->model->inputs.count * cli_real_size(sheet->args->precision);
}

/* The bytes of one row's outputs or shots, and of their derivatives by any one parameter. */
static inline size_t cli_sheet_output_bytes(const cli_sheet *sheet) {
    const size_t real = cli_real_size(sheet->args->precision);
    return sheet->n_outputs * (sheet->content == CLI_COUNTS ? sizeof(uint64_t) : real);
}

/* Calls `take` with the heading of each column, after those that are kept. */
cli_status cli_sheet_headings(const cli_sheet *sheet, void (*take)(void *context, const char *text),
                              void *context);

/* Writes `count` digits, the most significant first, and a zero byte. */
void cli_spell_bits(uint64_t bits, unsigned count, char out[QS_MAX_WIRES + 1]);

#endif
