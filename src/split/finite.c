#include "split/finite.h"

#include "circuit/row_rules.h"
#include "split/batch.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *rule_for(qs_array_role role) {
    if (role < QS_OUTPUTS)
        return "it must be finite";
    if (role == QS_OUTPUTS)
        return "every angle must be finite, as log(-1) and 1/0 are not, and every number within "
               "the range of the precision";
    return "every angle must have a finite derivative, as sqrt lacks at 0, and every number be "
           "within the range of the precision";
}

/* Finds the first of `count` numbers that is not finite. A NaN loses its sign, which means nothing
 * and would print as "-nan". */
static bool find_bad(const void *data, size_t count, qs_precision precision, size_t *index,
                     double *value) {
    const size_t size = qs_real_size(precision);
    for (*index = 0; *index < count; ++*index) {
        union {
            float single;
            double whole;
        } number;
        memcpy(&number, (const char *)data + *index * size, size);
        *value = precision == QS_FLOAT32 ? number.single : number.whole;
        if (!isfinite(*value)) {
            *value = isnan(*value) ? NAN : *value;
            return true;
        }
    }
    return false;
}

/* Looks for a better explanation of a row's bad outputs than the column of the first. If there is
 * one, this fails with it. */
static qs_status explain_outputs(const qs_circuit *circuit, const qs_slice *row, qs_error *err) {
    QS_TRY(qs_circuit_check_row(circuit, row->inputs, row->weights, row->precision, err));
    if (row->draws.shots)
        return qs_fail(err, QS_ERR_ARGUMENT, "it has no finite state to draw from; %s",
                       rule_for(QS_OUTPUTS));
    return QS_OK;
}

void qs_blame_row(size_t row, const char *separator, const char *cause, qs_failure *failure,
                  qs_error *err) {
    qs_error_set(err, "row %zu%s %s", row, separator, cause);
    if (!failure)
        return;
    failure->has_row = true;
    failure->row = row;
    (void)snprintf(failure->row_message, sizeof failure->row_message, "%s", cause);
}

static bool must_be_finite(const qs_slice *slice, qs_array_role role) {
    return !slice->allows_nonfinite_grads || role == QS_INPUTS || role == QS_WEIGHTS ||
           role == QS_OUTPUTS;
}

/* Searches one of the arrays that have a row for each of the slice's rows. */
static bool find_bad_in_rows(const qs_slice *slice, qs_array_role role, size_t *index,
                             double *value) {
    const qs_arrays arrays = qs_slice_arrays(slice);
    const qs_precision precision = qs_slice_precision(slice, role);
    return arrays.data[role] && must_be_finite(slice, role) &&
           (role != QS_WEIGHTS || slice->program->mode.row_weights) &&
           find_bad(arrays.data[role], arrays.bytes[role] / qs_real_size(precision), precision,
                    index, value);
}

bool qs_has_bad_row(const qs_slice *slice) {
    size_t i = 0;
    double value = 0;
    for (qs_array_role role = QS_INPUTS; role < QS_ARRAYS; role++)
        if (find_bad_in_rows(slice, role, &i, &value))
            return true;
    return false;
}

qs_status qs_check_rows_finite(const qs_circuit *circuit, const qs_slice *slice,
                               qs_numbering numbering, qs_failure *failure, qs_error *err) {
    const qs_arrays arrays = qs_slice_arrays(slice);
    for (qs_array_role role = QS_INPUTS; role < QS_ARRAYS; role++) {
        size_t i = 0;
        double value = 0;
        if (!find_bad_in_rows(slice, role, &i, &value))
            continue;
        const size_t columns =
            arrays.bytes[role] / qs_real_size(qs_slice_precision(slice, role)) / slice->rows;
        const size_t index = numbering.first + i / columns;
        const qs_slice row = qs_slice_part(slice, i / columns, 1);
        qs_error cause;
        const qs_status status =
            role == QS_OUTPUTS ? explain_outputs(circuit, &row, &cause) : QS_OK;
        if (status != QS_OK) {
            qs_blame_row(index / numbering.repeats, ":", cause.message, failure, err);
            return status;
        }
        /* In a Jacobian, the gradients of a row's repeats lie side by side in the caller's row. */
        const size_t before = role > QS_OUTPUTS ? index % numbering.repeats * columns : 0;
        qs_error_set(&cause, "column %zu of %s is %g; %s", before + i % columns,
                     qs_array_names[role], value, rule_for(role));
        qs_blame_row(index / numbering.repeats, ",", cause.message, failure, err);
        return QS_ERR_ARGUMENT;
    }
    return QS_OK;
}

qs_status qs_check_shared_finite(const qs_slice *slice, qs_array_role role, const void *data,
                                 qs_error *err) {
    size_t i = 0;
    double value = 0;
    if (must_be_finite(slice, role) &&
        find_bad(data, slice->program->n_weights, slice->precision, &i, &value))
        return qs_fail(err, QS_ERR_ARGUMENT, "column %zu of %s is %g; %s", i, qs_array_names[role],
                       value, rule_for(role));
    return QS_OK;
}
