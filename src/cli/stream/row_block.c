#include "row_block.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TALLIED_BITS = 10 };

static const double least_probability = 1e-12;

static bool allocate(size_t rows, size_t row_bytes, void **out) {
    *out = malloc(rows * row_bytes + 1);
    return *out;
}

cli_status cli_row_block_make(const cli_output_layout *layout, const cli_budget *budget,
                              cli_row_block *out) {
    const size_t rows = budget->rows;
    const size_t inputs = cli_row_input_bytes(layout), outputs = cli_row_output_bytes(layout);
    *out = (cli_row_block){
        .rows = {layout->args->precision, .capacity = rows, .max_kept = budget->kept_bytes}};
    out->rows.numbers = malloc(rows * sizeof *out->rows.numbers);
    if (out->rows.numbers && allocate(rows, inputs, &out->rows.values) &&
        allocate(rows, outputs, &out->outputs) &&
        allocate(rows, outputs * layout->n_inputs, &out->input_grads) &&
        allocate(rows, outputs * layout->n_weights, &out->weight_grads))
        return CLI_OK;
    return CLI_FAIL("no memory for the results, which take %zu bytes for each row",
                    outputs * (1 + layout->n_inputs + layout->n_weights));
}

void cli_row_block_release(cli_row_block *block) {
    free(block->rows.numbers);
    free(block->rows.values);
    free(block->rows.kept.data);
    free(block->outputs);
    free(block->input_grads);
    free(block->weight_grads);
}

/* Reports a failed call. A bad row is named by its place in its file, not in the row block. */
static cli_status explain(const cli_output_layout *layout, const cli_row_block *block,
                          const qs_failure *failure, const char *message) {
    const cli_rows *rows = &block->rows;
    const char *file = block->provenance.file;
    const size_t row = failure->row;
    if (!failure->has_row || !file)
        return CLI_FAIL("%s", message);
    if (!block->provenance.npy)
        return CLI_FAIL("%s, row %zu: %s", file, rows->numbers[row], failure->row_message);

    const cli_names *inputs = &layout->model->inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        const double value = cli_real_at(rows->values, row * inputs->count + i, rows->precision);
        if (!isfinite(value))
            return CLI_FAIL("%s, row %zu, column %zu (from 0): %s is %s", file, rows->first + row,
                            i, inputs->items[i],
                            isnan(value) ? "not a number" : "too large for the precision");
    }
    return CLI_FAIL("%s, row %zu (from 0): %s", file, rows->first + row, failure->row_message);
}

cli_status cli_row_block_simulate(const cli_output_layout *layout, qs_simulator *simulator,
                                  qs_batch call, cli_row_block *block) {
    const cli_arguments *args = layout->args;
    const size_t rows = block->rows.count, n_outputs = layout->n_outputs;
    const qs_shots shots = {
        .seeded = args->given & CLI_SEED, .seed = args->seed, .first_row = block->first_row};
    call.precision = block->rows.precision;
    call.inputs = (qs_const_matrix){block->rows.values, rows, layout->model->inputs.count};
    call.outputs = (qs_matrix){block->outputs, rows, n_outputs};
    call.shots = layout->content == CLI_COUNTS ? &shots : NULL;
    if (layout->n_inputs)
        call.input_grads = (qs_matrix){block->input_grads, rows, n_outputs * layout->n_inputs};
    if (layout->n_weights)
        call.weight_grads = (qs_matrix){block->weight_grads, rows, n_outputs * layout->n_weights};

    qs_failure failure;
    call.failure = &failure;
    qs_error err;
    const qs_status status = layout->is_input ? qs_simulator_jacobian(simulator, &call, &err)
                                              : qs_simulator_run(simulator, &call, &err);
    if (status == QS_OK)
        return CLI_OK;
    if (failure.memory_needed)
        return cli_budget_refuse(layout, failure.memory_needed);
    /* A call is cancelled only by a failure in another thread, which has already printed its
     * message. */
    return status == QS_ERR_CANCELLED ? CLI_FAILED : explain(layout, block, &failure, err.message);
}

static int ascending(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Uses a counting sort where there are few possible outcomes, and qsort otherwise. */
static void sort_shots(uint64_t *shots, size_t count, unsigned n_bits) {
    const size_t outcomes = (size_t)1 << n_bits;
    if (n_bits > MAX_TALLIED_BITS || outcomes > 8 * count) {
        qsort(shots, count, sizeof *shots, ascending);
        return;
    }
    size_t tally[1 << MAX_TALLIED_BITS];
    memset(tally, 0, outcomes * sizeof *tally);
    for (size_t i = 0; i < count; i++)
        tally[shots[i]]++;
    for (size_t outcome = 0; outcome < outcomes; outcome++)
        for (size_t i = 0; i < tally[outcome]; i++)
            *shots++ = outcome;
}

bool cli_row_block_next_outcome(const cli_output_layout *layout, const cli_row_block *block,
                                size_t row, cli_outcome *outcome) {
    const size_t count = layout->n_outputs;
    while (layout->content == CLI_PROBABILITIES && outcome->next < count) {
        const size_t bits = outcome->next++;
        outcome->probability =
            cli_real_at(block->outputs, row * count + bits, block->rows.precision);
        if (outcome->probability > least_probability) {
            cli_spell_bits(bits, layout->n_bits, outcome->bits);
            return true;
        }
    }
    if (outcome->next == count)
        return false;

    uint64_t *shots = (uint64_t *)block->outputs + row * count;
    const size_t first = outcome->next;
    if (first == 0)
        sort_shots(shots, count, layout->n_bits);
    while (outcome->next < count && shots[outcome->next] == shots[first])
        outcome->next++;
    outcome->count = outcome->next - first;
    cli_spell_bits(shots[first], layout->n_bits, outcome->bits);
    return true;
}
