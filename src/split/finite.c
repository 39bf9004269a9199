#include "split/finite.h"

#include "circuit/start_rules.h"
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

/* Finds the first of `count` numbers that is not finite. The sign of a NaN means nothing. */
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

/* For a row whose outputs are not finite, `subject` being its name. */
static qs_status explain_outputs(const qs_circuit *circuit, const qs_slice *row,
                                 const char *subject, qs_error *err) {
    QS_TRY(qs_about(
        subject, qs_circuit_check_starts(circuit, row->inputs, row->weights, row->precision, err),
        err));
    if (row->draws.shots)
        return qs_fail(err, QS_ERR_ARGUMENT, "%s has no finite state to draw from; %s", subject,
                       rule_for(QS_OUTPUTS));
    return QS_OK;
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
                               qs_numbering numbering, qs_error *err) {
    const qs_arrays arrays = qs_slice_arrays(slice);
    for (qs_array_role role = QS_INPUTS; role < QS_ARRAYS; role++) {
        size_t i = 0;
        double value = 0;
        if (!find_bad_in_rows(slice, role, &i, &value))
            continue;
        const size_t columns =
            arrays.bytes[role] / qs_real_size(qs_slice_precision(slice, role)) / slice->rows;
        char subject[32]; /* qshard.h promises this form, and the command reads it */
        (void)snprintf(subject, sizeof subject, "row %zu",
                       (numbering.first + i / columns) / numbering.repeats);
        const qs_slice row = qs_slice_part(slice, i / columns, 1);
        if (role == QS_OUTPUTS)
            QS_TRY(explain_outputs(circuit, &row, subject, err));
        const size_t before =
            role > QS_OUTPUTS ? (numbering.first + i / columns) % numbering.repeats * columns : 0;
        return qs_fail(err, QS_ERR_ARGUMENT, "%s, column %zu of %s is %g; %s", subject,
                       before + i % columns, qs_array_names[role], value, rule_for(role));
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
