#include "run/batch.h"

#include <math.h>

const char *const qs_array_names[QS_ARRAYS] = {"inputs",  "weights",     "cotangents",
                                               "outputs", "input_grads", "weight_grads"};

typedef struct named_array {
    const char *name;
    const void *data;
    size_t rows, columns;
} named_array;

typedef struct named_arrays {
    named_array at[QS_ARRAYS];
} named_arrays;

#define NAMED(role, field)                                                                         \
    [role] = {qs_array_names[role], batch->field.data, batch->field.rows, batch->field.columns}

static named_arrays arrays_of(const qs_batch *batch) {
    return (named_arrays){{NAMED(QS_INPUTS, inputs), NAMED(QS_WEIGHTS, weights),
                           NAMED(QS_COTANGENTS, cotangents), NAMED(QS_OUTPUTS, outputs),
                           NAMED(QS_INPUT_GRADS, input_grads),
                           NAMED(QS_WEIGHT_GRADS, weight_grads)}};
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
    return QS_OK;
}

static qs_status check_shapes(const named_array *at, const qs_circuit *circuit, qs_error *err) {
    static const char as_outputs[] = "as many as outputs has";
    const size_t rows = at[QS_OUTPUTS].rows, weight_rows = at[QS_WEIGHTS].rows == 1 ? 1 : rows;
    const size_t n_inputs = qs_circuit_n_inputs(circuit), n_weights = qs_circuit_n_weights(circuit);
    const size_t n_outputs = qs_circuit_n_outputs(circuit);

    QS_TRY(check_shape(&at[QS_OUTPUTS], rows, as_outputs, n_outputs, "outputs", err));
    if (n_inputs || is_given(&at[QS_INPUTS]))
        QS_TRY(check_shape(&at[QS_INPUTS], rows, as_outputs, n_inputs, "inputs", err));
    if (n_weights || is_given(&at[QS_WEIGHTS]))
        QS_TRY(check_shape(&at[QS_WEIGHTS], weight_rows,
                           "as many as outputs has, or 1 if it is shared", n_weights, "weights",
                           err));
    if (is_given(&at[QS_INPUT_GRADS]))
        QS_TRY(check_shape(&at[QS_INPUT_GRADS], rows, as_outputs, n_inputs, "inputs", err));
    if (is_given(&at[QS_WEIGHT_GRADS]) && (n_weights || at[QS_WEIGHT_GRADS].columns))
        QS_TRY(check_shape(&at[QS_WEIGHT_GRADS], weight_rows, "as many as weights has", n_weights,
                           "weights", err));
    if (is_given(&at[QS_COTANGENTS]) || at[QS_INPUT_GRADS].columns || at[QS_WEIGHT_GRADS].columns)
        QS_TRY(check_shape(&at[QS_COTANGENTS], rows, as_outputs, n_outputs, "outputs", err));
    return QS_OK;
}

qs_status qs_check_precision(qs_precision precision, qs_error *err) {
    if (precision != QS_FLOAT32 && precision != QS_FLOAT64)
        return qs_fail(err, QS_ERR_ARGUMENT, "precision is %d; it must be QS_FLOAT64 or QS_FLOAT32",
                       (int)precision);
    return QS_OK;
}

qs_status qs_batch_check_shapes(const qs_batch *batch, const qs_circuit *circuit, qs_mode *mode,
                                qs_error *err) {
    const named_arrays all = arrays_of(batch);
    QS_TRY(qs_check_precision(batch->precision, err));
    QS_TRY(check_shapes(all.at, circuit, err));
    *mode = (qs_mode){.row_weights = batch->weights.columns && batch->weights.rows != 1,
                      .input_grads = batch->input_grads.columns,
                      .weight_grads = batch->weight_grads.columns};
    return QS_OK;
}

qs_status qs_batch_check_pointers(const qs_batch *batch, qs_error *err) {
    const named_arrays all = arrays_of(batch);
    const size_t size = qs_real_size(batch->precision);
    for (const named_array *a = all.at; a < all.at + QS_ARRAYS; a++) {
        const uintptr_t start = (uintptr_t)a->data, end = start + a->rows * a->columns * size;
        if (end > start && !a->data)
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "%s.data is NULL; it must point to %zu rows of %zu columns", a->name,
                           a->rows, a->columns);
        if (end > start && start % size)
            return qs_fail(err, QS_ERR_ARGUMENT, "%s.data is %p; it must be a multiple of %zu",
                           a->name, a->data, size);
        for (const named_array *b = all.at; a >= all.at + QS_OUTPUTS && b < a; b++) {
            const uintptr_t other = (uintptr_t)b->data;
            if (qs_max(start, other) < qs_min(end, other + b->rows * b->columns * size))
                return qs_fail(err, QS_ERR_ARGUMENT,
                               "%s overlaps %s; an array that is written may overlap no other",
                               a->name, b->name);
        }
    }
    return QS_OK;
}

static const char *rule_for(qs_array_role role) {
    if (role < QS_OUTPUTS)
        return "it must be finite";
    if (role == QS_OUTPUTS)
        return "every angle must be finite, as log(-1) and 1/0 are not, and every number within "
               "the range of the precision";
    return "every angle must have a finite derivative, as sqrt lacks at 0, and every number be "
           "within the range of the precision";
}

/* Finds the first of `count` numbers that is not finite. The sign of a NaN means nothing. */
static bool find_bad(const void *data, size_t count, qs_precision precision, size_t *index,
                     double *value) {
    for (*index = 0; *index < count; ++*index) {
        *value = qs_real_at(data, *index, precision);
        if (!isfinite(*value)) {
            *value = isnan(*value) ? NAN : *value;
            return true;
        }
    }
    return false;
}

qs_status qs_check_rows_finite(const qs_slice *slice, size_t first_row, qs_error *err) {
    const qs_arrays arrays = qs_slice_arrays(slice);
    for (qs_array_role role = QS_INPUTS; role < QS_ARRAYS; role++) {
        if (!arrays.data[role] || (role == QS_WEIGHTS && !slice->program->mode.row_weights))
            continue;
        const size_t count = arrays.bytes[role] / qs_real_size(slice->precision);
        const size_t columns = count / slice->rows;
        size_t i = 0;
        double value = 0;
        if (find_bad(arrays.data[role], count, slice->precision, &i, &value))
            return qs_fail(err, QS_ERR_ARGUMENT, "row %zu, column %zu of %s is %g; %s",
                           first_row + i / columns, i % columns, qs_array_names[role], value,
                           rule_for(role));
    }
    return QS_OK;
}

qs_status qs_check_shared_finite(const qs_slice *slice, qs_array_role role, const void *data,
                                 qs_error *err) {
    size_t i = 0;
    double value = 0;
    if (find_bad(data, slice->program->n_weights, slice->precision, &i, &value))
        return qs_fail(err, QS_ERR_ARGUMENT, "column %zu of %s is %g; %s", i, qs_array_names[role],
                       value, rule_for(role));
    return QS_OK;
}
