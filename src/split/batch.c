#include "split/batch.h"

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

static const char as_outputs[] = "as many as outputs has";

static qs_status check_parameters(const named_array *at, const qs_circuit *circuit, qs_error *err) {
    const size_t rows = at[QS_OUTPUTS].rows, weight_rows = at[QS_WEIGHTS].rows == 1 ? 1 : rows;
    const size_t n_inputs = qs_circuit_n_inputs(circuit), n_weights = qs_circuit_n_weights(circuit);
    if (n_inputs || is_given(&at[QS_INPUTS]))
        QS_TRY(check_shape(&at[QS_INPUTS], rows, as_outputs, n_inputs, "inputs", err));
    if (n_weights || is_given(&at[QS_WEIGHTS]))
        QS_TRY(check_shape(&at[QS_WEIGHTS], weight_rows,
                           "as many as outputs has, or 1 if it is shared", n_weights, "weights",
                           err));
    return QS_OK;
}

static qs_status check_outputs(const named_array *outputs, const qs_circuit *circuit, bool shots,
                               qs_error *err) {
    const size_t columns = shots ? outputs->columns : qs_circuit_n_outputs(circuit);
    if (shots && (columns < 1 || columns > QS_MAX_SHOTS))
        return qs_fail(err, columns ? QS_ERR_LIMIT : QS_ERR_ARGUMENT,
                       "outputs has columns for %zu shots; a call takes from 1 to %d", columns,
                       QS_MAX_SHOTS);
    if (!columns)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "the circuit has 0 outputs; without shots it needs at least 1, such as an "
                       "expectation");
    if (!is_given(outputs))
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "outputs is left out; it needs %zu columns, and gives the batch its rows",
                       columns);
    return check_shape(outputs, outputs->rows, as_outputs, columns, "outputs", err);
}

static qs_status check_gradients(const named_array *at, const qs_circuit *circuit, qs_error *err) {
    const size_t rows = at[QS_OUTPUTS].rows, weight_rows = at[QS_WEIGHTS].rows == 1 ? 1 : rows;
    const size_t n_inputs = qs_circuit_n_inputs(circuit), n_weights = qs_circuit_n_weights(circuit);
    if (is_given(&at[QS_INPUT_GRADS]))
        QS_TRY(check_shape(&at[QS_INPUT_GRADS], rows, as_outputs, n_inputs, "inputs", err));
    if (is_given(&at[QS_WEIGHT_GRADS]) && (n_weights || at[QS_WEIGHT_GRADS].columns))
        QS_TRY(check_shape(&at[QS_WEIGHT_GRADS], weight_rows, "as many as weights has", n_weights,
                           "weights", err));
    if (is_given(&at[QS_COTANGENTS]) || at[QS_INPUT_GRADS].columns || at[QS_WEIGHT_GRADS].columns)
        QS_TRY(check_shape(&at[QS_COTANGENTS], rows, as_outputs, at[QS_OUTPUTS].columns, "outputs",
                           err));
    return QS_OK;
}

static qs_status check_jacobians(const named_array *at, const qs_circuit *circuit, qs_error *err) {
    const size_t rows = at[QS_OUTPUTS].rows, n_outputs = at[QS_OUTPUTS].columns;
    if (is_given(&at[QS_COTANGENTS]))
        return qs_fail(err, QS_ERR_ARGUMENT, "cotangents is given; a Jacobian takes none");
    if (is_given(&at[QS_INPUT_GRADS]))
        QS_TRY(check_shape(&at[QS_INPUT_GRADS], rows, as_outputs,
                           n_outputs * qs_circuit_n_inputs(circuit), "outputs times its inputs",
                           err));
    if (is_given(&at[QS_WEIGHT_GRADS]))
        QS_TRY(check_shape(&at[QS_WEIGHT_GRADS], rows, as_outputs,
                           n_outputs * qs_circuit_n_weights(circuit), "outputs times its weights",
                           err));
    return QS_OK;
}

static qs_status check_no_gradients(const named_array *at, qs_error *err) {
    for (const named_array *array = at + QS_COTANGENTS; array < at + QS_ARRAYS; array++)
        if (array != at + QS_OUTPUTS && is_given(array))
            return qs_fail(err, QS_ERR_ARGUMENT, "%s is given, but shots have no gradient",
                           array->name);
    return QS_OK;
}

static qs_status check_kept(const qs_batch *batch, bool jacobian, qs_error *err) {
    const qs_kept_states *kept = batch->kept;
    QS_REQUIRE_KNOWN(batch->kept);
    if (!kept || !kept->row_bytes)
        return QS_OK;
    if (jacobian || batch->shots)
        return qs_fail(err, QS_ERR_ARGUMENT, "kept is given, but %s no kept states",
                       jacobian ? "a Jacobian takes" : "shots take");
    if (!kept->filled && (batch->input_grads.columns || batch->weight_grads.columns))
        return qs_fail(
            err, QS_ERR_ARGUMENT,
            "kept->filled is false, but a call with gradients can only read kept states");
    if (batch->outputs.rows > PTRDIFF_MAX / kept->row_bytes)
        return qs_fail(err, QS_ERR_LIMIT, "kept has %zu rows of %zu bytes; no memory is that large",
                       batch->outputs.rows, kept->row_bytes);
    return QS_OK;
}

qs_status qs_check_precision(qs_precision precision, qs_error *err) {
    if (precision != QS_FLOAT32 && precision != QS_FLOAT64)
        return qs_fail(err, QS_ERR_ARGUMENT, "precision is %d; it must be QS_FLOAT64 or QS_FLOAT32",
                       (int)precision);
    return QS_OK;
}

qs_status qs_batch_check_shapes(const qs_batch *batch, const qs_circuit *circuit, bool jacobian,
                                qs_mode *mode, qs_error *err) {
    const named_arrays all = arrays_of(batch);
    QS_REQUIRE_KNOWN(batch);
    QS_REQUIRE_KNOWN(batch->shots);
    if (batch->flags & ~(uint64_t)QS_ALLOW_NONFINITE_GRADS)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "batch->flags has an unknown bit; clear it, or use a newer qshard");
    QS_TRY(qs_check_precision(batch->precision, err));
    if (jacobian && batch->shots)
        return qs_fail(err, QS_ERR_ARGUMENT, "shots is given, but shots have no Jacobian");
    QS_TRY(check_outputs(&all.at[QS_OUTPUTS], circuit, batch->shots, err));
    QS_TRY(check_parameters(all.at, circuit, err));
    if (batch->shots)
        QS_TRY(check_no_gradients(all.at, err));
    else
        QS_TRY((jacobian ? check_jacobians : check_gradients)(all.at, circuit, err));
    QS_TRY(check_kept(batch, jacobian, err));
    const bool shared = batch->weights.rows == 1 && !(jacobian && batch->weight_grads.columns);
    *mode = (qs_mode){.row_weights = batch->weights.columns && !shared,
                      .shots = batch->shots,
                      .input_grads = batch->input_grads.columns,
                      .weight_grads = batch->weight_grads.columns};
    return QS_OK;
}

qs_status qs_batch_check_kept_size(const qs_batch *batch, const qs_program *program,
                                   qs_error *err) {
    const size_t needed = qs_kept_row_bytes(program, batch->precision);
    if (batch->kept && batch->kept->row_bytes && batch->kept->row_bytes != needed)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "kept->row_bytes is %zu; for this circuit and precision it must be %zu or 0",
                       batch->kept->row_bytes, needed);
    return QS_OK;
}

static size_t element_size(const qs_batch *batch, ptrdiff_t role) {
    return batch->shots && role == QS_OUTPUTS ? sizeof(uint64_t) : qs_real_size(batch->precision);
}

/* Whether one of the arrays has any of the bytes from `first` up to `end`. */
static bool overlaps(const qs_batch *batch, const named_arrays *all, const named_array *array,
                     uintptr_t first, uintptr_t end) {
    const uintptr_t other = (uintptr_t)array->data;
    return qs_max(first, other) <
           qs_min(end, other + array->rows * array->columns * element_size(batch, array - all->at));
}

static qs_status check_kept_pointer(const qs_batch *batch, const named_arrays *all, qs_error *err) {
    const qs_kept_states *kept = batch->kept;
    if (!kept || !kept->row_bytes || !batch->outputs.rows)
        return QS_OK;
    const uintptr_t first = (uintptr_t)kept->data,
                    end = first + batch->outputs.rows * kept->row_bytes;
    if (!first)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "kept->data is NULL; it must point to %zu rows of %zu bytes",
                       batch->outputs.rows, kept->row_bytes);
    if (first % QS_KEPT_ALIGNMENT)
        return qs_fail(err, QS_ERR_ARGUMENT, "kept->data is %p; it must be a multiple of %d",
                       kept->data, QS_KEPT_ALIGNMENT);
    for (const named_array *a = all->at; a < all->at + QS_ARRAYS; a++)
        if (overlaps(batch, all, a, first, end))
            return qs_fail(err, QS_ERR_ARGUMENT, "kept overlaps %s; it may overlap no array",
                           a->name);
    return QS_OK;
}

qs_status qs_batch_check_pointers(const qs_batch *batch, qs_error *err) {
    const named_arrays all = arrays_of(batch);
    for (const named_array *a = all.at; a < all.at + QS_ARRAYS; a++) {
        const size_t size = element_size(batch, a - all.at);
        const uintptr_t first = (uintptr_t)a->data, end = first + a->rows * a->columns * size;
        if (end > first && !a->data)
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "%s.data is NULL; it must point to %zu rows of %zu columns", a->name,
                           a->rows, a->columns);
        if (end > first && first % size)
            return qs_fail(err, QS_ERR_ARGUMENT, "%s.data is %p; it must be a multiple of %zu",
                           a->name, a->data, size);
        for (const named_array *b = all.at; a >= all.at + QS_OUTPUTS && b < a; b++)
            if (overlaps(batch, &all, b, first, end))
                return qs_fail(err, QS_ERR_ARGUMENT,
                               "%s overlaps %s; an array that is written may overlap no other",
                               a->name, b->name);
    }
    return check_kept_pointer(batch, &all, err);
}
