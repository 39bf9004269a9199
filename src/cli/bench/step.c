#include "bench/step.h"

#include "reals.h"

#include <math.h>
#include <stdlib.h>

/* SplitMix64, scaled to [0, 1). */
static double next_uniform(uint64_t *state) {
    *state += 0x9E3779B97F4A7C15U;
    uint64_t bits = *state;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

double cli_step_element(const cli_step *step, const qs_matrix *matrix, size_t index) {
    return cli_real_at(matrix->data, index, step->precision);
}

static void fill_uniform(const cli_step *step, const qs_matrix *matrix, double low, double high,
                         uint64_t *state) {
    for (size_t i = 0; i < matrix->rows * matrix->columns; i++)
        cli_real_set(matrix->data, i, step->precision, low + (high - low) * next_uniform(state));
}

static void fill_nan(const cli_step *step, const qs_matrix *matrix) {
    for (size_t i = 0; i < matrix->rows * matrix->columns; i++)
        cli_real_set(matrix->data, i, step->precision, NAN);
}

/* `columns` may be 0. */
static bool allocate(const cli_step *step, size_t rows, size_t columns, qs_matrix *out) {
    size_t row_bytes = columns * cli_real_size(step->precision);
    void *data = rows <= PTRDIFF_MAX / (row_bytes + 1) ? malloc(rows * row_bytes + 1) : NULL;
    *out = (qs_matrix){.data = data, .rows = rows, .columns = columns};
    return data != NULL;
}

static bool allocate_like(const cli_step *step, const qs_matrix *model, qs_matrix *out) {
    return allocate(step, model->rows, model->columns, out);
}

static bool allocate_results(const cli_step *step, bool input_grads, cli_results *out) {
    return allocate_like(step, &step->cotangents, &out->outputs) &&
           allocate_like(step, &step->weights, &out->weight_grads) &&
           (!input_grads || allocate_like(step, &step->inputs, &out->input_grads));
}

cli_status cli_step_make(const cli_workload *workload, size_t rows, qs_precision precision,
                         cli_step *out) {
    const qs_circuit *circuit = workload->circuit;
    *out = (cli_step){.precision = precision};
    if (!allocate(out, rows, qs_circuit_n_inputs(circuit), &out->inputs) ||
        !allocate(out, 1, qs_circuit_n_weights(circuit), &out->weights) ||
        !allocate(out, rows, qs_circuit_n_outputs(circuit), &out->cotangents) ||
        !allocate_results(out, workload->input_grads, &out->reference) ||
        !allocate_results(out, workload->input_grads, &out->trial))
        return CLI_FAIL("no memory for %zu rows of %s; ask for fewer with --rows", rows,
                        workload->name);

    uint64_t state = qs_circuit_n_wires(circuit);
    fill_uniform(out, &out->weights, 0, 2 * M_PI, &state);
    fill_uniform(out, &out->inputs, -M_PI, M_PI, &state);
    fill_uniform(out, &out->cotangents, -1, 1, &state);
    return CLI_OK;
}

static void release_results(cli_results *results) {
    free(results->outputs.data);
    free(results->input_grads.data);
    free(results->weight_grads.data);
}

void cli_step_release(cli_step *step) {
    free(step->inputs.data);
    free(step->weights.data);
    free(step->cotangents.data);
    release_results(&step->reference);
    release_results(&step->trial);
}

static qs_const_matrix read_only(qs_matrix matrix) {
    return (qs_const_matrix){.data = matrix.data, .rows = matrix.rows, .columns = matrix.columns};
}

qs_batch cli_step_batch(const cli_step *step, const cli_results *results) {
    fill_nan(step, &results->outputs);
    fill_nan(step, &results->input_grads);
    fill_nan(step, &results->weight_grads);
    return (qs_batch){
        .precision = step->precision,
        .inputs = read_only(step->inputs),
        .weights = read_only(step->weights),
        .cotangents = read_only(step->cotangents),
        .outputs = results->outputs,
        .input_grads = results->input_grads,
        .weight_grads = results->weight_grads,
    };
}
