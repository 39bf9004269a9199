#include "run/batch.h"

#include <math.h>
#include <string.h>

enum { INPUTS, WEIGHTS, COTANGENTS, OUTPUTS, INPUT_GRADS, WEIGHT_GRADS, ARRAYS };

typedef struct named_array {
    const char *name;
    const void *data;
    size_t rows, columns;
} named_array;

typedef struct arrays {
    named_array at[ARRAYS]; /* those from OUTPUTS on are written */
    qs_precision precision;
} arrays;

#define NAMED(field)                                                                               \
    { #field, batch->field.data, batch->field.rows, batch->field.columns }

static arrays arrays_of(const qs_batch *batch) {
    return (arrays){{NAMED(inputs), NAMED(weights), NAMED(cotangents), NAMED(outputs),
                     NAMED(input_grads), NAMED(weight_grads)},
                    batch->precision};
}

static bool is_given(const named_array *array) {
    return array->data || array->rows || array->columns;
}

static qs_status check_shape(const named_array *array, size_t rows, const char *why_rows,
                             size_t columns, const char *column_noun, qs_error *err) {
    if (!is_given(array))
        return qs_fail(err, QS_ERR_ARGUMENT, "%s is left out; it needs %zu rows of %zu columns",
                       array->name, rows, columns);
    if (array->columns != columns)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "%s has %zu columns; it needs %zu, one for each of the circuit's %s",
                       array->name, array->columns, columns, column_noun);
    if (array->rows != rows)
        return qs_fail(err, QS_ERR_ARGUMENT, "%s has %zu rows; it needs %zu, %s", array->name,
                       array->rows, rows, why_rows);
    if (columns && rows > PTRDIFF_MAX / sizeof(double) / columns)
        return qs_fail(err, QS_ERR_LIMIT, "%s has %zu rows of %zu columns; no memory is that large",
                       array->name, rows, columns);
    if (rows && columns && !array->data)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "%s.data is NULL; it must point to %zu rows of %zu columns", array->name,
                       rows, columns);
    return QS_OK;
}

static qs_status check_shapes(const named_array *at, const qs_circuit *circuit, qs_error *err) {
    static const char as_outputs[] = "as many as outputs has";
    const size_t rows = at[OUTPUTS].rows, weight_rows = at[WEIGHTS].rows == 1 ? 1 : rows;
    const size_t n_inputs = qs_circuit_n_inputs(circuit), n_weights = qs_circuit_n_weights(circuit);
    const size_t n_outputs = qs_circuit_n_outputs(circuit);

    QS_TRY(check_shape(&at[OUTPUTS], rows, as_outputs, n_outputs, "outputs", err));
    if (n_inputs || is_given(&at[INPUTS]))
        QS_TRY(check_shape(&at[INPUTS], rows, as_outputs, n_inputs, "inputs", err));
    if (n_weights || is_given(&at[WEIGHTS]))
        QS_TRY(check_shape(&at[WEIGHTS], weight_rows,
                           "as many as outputs has, or 1 if it is shared", n_weights, "weights",
                           err));
    if (is_given(&at[INPUT_GRADS]))
        QS_TRY(check_shape(&at[INPUT_GRADS], rows, as_outputs, n_inputs, "inputs", err));
    if (is_given(&at[WEIGHT_GRADS]) && (n_weights || at[WEIGHT_GRADS].columns))
        QS_TRY(check_shape(&at[WEIGHT_GRADS], weight_rows, "as many as weights has", n_weights,
                           "weights", err));
    if (is_given(&at[COTANGENTS]) || at[INPUT_GRADS].columns || at[WEIGHT_GRADS].columns)
        QS_TRY(check_shape(&at[COTANGENTS], rows, as_outputs, n_outputs, "outputs", err));
    return QS_OK;
}

static qs_status check_overlap(const arrays *all, qs_error *err) {
    const size_t size = qs_real_size(all->precision);
    for (const named_array *a = all->at + OUTPUTS; a < all->at + ARRAYS; a++) {
        for (const named_array *b = all->at; b < a; b++) {
            const uintptr_t a_start = (uintptr_t)a->data, b_start = (uintptr_t)b->data;
            if (qs_max(a_start, b_start) < qs_min(a_start + a->rows * a->columns * size,
                                                  b_start + b->rows * b->columns * size))
                return qs_fail(err, QS_ERR_ARGUMENT,
                               "%s overlaps %s; an array that is written may overlap no other",
                               a->name, b->name);
        }
    }
    return QS_OK;
}

/* Tests exponent bits without a branch, which compilers vectorise; isfinite in a loop they do not.
 */
static bool all_finite(const void *data, size_t count, qs_precision precision) {
    const char *bytes = data;
    if (precision == QS_FLOAT32) {
        uint32_t carries = 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t bits = 0;
            memcpy(&bits, bytes + i * sizeof bits, sizeof bits);
            carries |= (bits & 0xffU << 23) + (1U << 23);
        }
        return !(carries >> 31);
    }
    uint64_t carries = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, bytes + i * sizeof bits, sizeof bits);
        carries |= (bits & 0x7ffULL << 52) + (1ULL << 52);
    }
    return !(carries >> 63);
}

static qs_status check_finite(const arrays *all, int which, bool by_row, const char *rule,
                              qs_error *err) {
    const named_array *array = &all->at[which];
    if (all_finite(array->data, array->rows * array->columns, all->precision))
        return QS_OK;
    size_t i = 0;
    while (isfinite(qs_real_at(array->data, i, all->precision)))
        i++;
    const double found = qs_real_at(array->data, i, all->precision);
    const double value = isnan(found) ? NAN : found; /* the sign of a NaN means nothing */
    if (!by_row)
        return qs_fail(err, QS_ERR_ARGUMENT, "column %zu of %s is %g; %s", i, array->name, value,
                       rule);
    return qs_fail(err, QS_ERR_ARGUMENT, "row %zu, column %zu of %s is %g; %s", i / array->columns,
                   i % array->columns, array->name, value, rule);
}

qs_status qs_check_precision(qs_precision precision, qs_error *err) {
    if (precision != QS_FLOAT32 && precision != QS_FLOAT64)
        return qs_fail(err, QS_ERR_ARGUMENT, "precision is %d; it must be QS_FLOAT64 or QS_FLOAT32",
                       (int)precision);
    return QS_OK;
}

qs_status qs_batch_check(const qs_batch *batch, const qs_circuit *circuit, qs_mode *mode,
                         qs_error *err) {
    static const char rule[] = "it must be finite";
    const arrays all = arrays_of(batch);
    QS_TRY(qs_check_precision(batch->precision, err));
    QS_TRY(check_shapes(all.at, circuit, err));
    QS_TRY(check_overlap(&all, err));
    *mode = (qs_mode){.row_weights = batch->weights.columns && batch->weights.rows != 1,
                      .input_grads = batch->input_grads.columns,
                      .weight_grads = batch->weight_grads.columns};
    QS_TRY(check_finite(&all, INPUTS, true, rule, err));
    QS_TRY(check_finite(&all, WEIGHTS, mode->row_weights, rule, err));
    return check_finite(&all, COTANGENTS, true, rule, err);
}

qs_status qs_batch_check_results(const qs_batch *batch, qs_mode mode, qs_error *err) {
    static const char no_value[] = "every angle must be finite, as log(-1) and 1/0 are not, and "
                                   "every number within the range of the precision";
    static const char no_slope[] = "every angle must have a finite derivative, as sqrt lacks at 0, "
                                   "and every number be within the range of the precision";
    const arrays all = arrays_of(batch);
    QS_TRY(check_finite(&all, OUTPUTS, true, no_value, err));
    QS_TRY(check_finite(&all, INPUT_GRADS, true, no_slope, err));
    return check_finite(&all, WEIGHT_GRADS, mode.row_weights, no_slope, err);
}

qs_slice qs_batch_slice(const qs_batch *batch, qs_mode mode) {
    return (qs_slice){
        .rows = batch->outputs.rows,
        .inputs = batch->inputs.columns ? batch->inputs.data : NULL,
        .weights = batch->weights.columns ? batch->weights.data : NULL,
        .cotangents = mode.input_grads || mode.weight_grads ? batch->cotangents.data : NULL,
        .outputs = batch->outputs.data,
        .input_grads = mode.input_grads ? batch->input_grads.data : NULL,
        .weight_grads = mode.weight_grads && mode.row_weights ? batch->weight_grads.data : NULL};
}

qs_slice qs_slice_part(const qs_slice *slice, const qs_program *program, qs_precision precision,
                       size_t first, size_t rows) {
    const size_t column = first * qs_real_size(precision); /* the bytes to skip for each */
    qs_slice part = *slice;
    part.rows = rows;
    part.outputs = (char *)slice->outputs + column * program->n_outputs;
    if (slice->inputs)
        part.inputs = (const char *)slice->inputs + column * program->n_inputs;
    if (program->mode.row_weights)
        part.weights = (const char *)slice->weights + column * program->n_weights;
    if (slice->cotangents)
        part.cotangents = (const char *)slice->cotangents + column * program->n_outputs;
    if (slice->input_grads)
        part.input_grads = (char *)slice->input_grads + column * program->n_inputs;
    if (slice->weight_grads)
        part.weight_grads = (char *)slice->weight_grads + column * program->n_weights;
    return part;
}
