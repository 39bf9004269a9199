/* Finds NaN and infinity in the arrays of a call, and words the error. */
#ifndef QS_SPLIT_FINITE_H
#define QS_SPLIT_FINITE_H

#include "device/slice.h"

/* Maps a slice's rows to the caller's: row r of the slice is the caller's row (first + r) /
 * repeats. */
typedef struct qs_numbering {
    size_t first, repeats;
} qs_numbering;

/* Words the failure of one row. The message starts as in "row 7", which qshard.h promises. The row
 * and the cause also go to `failure`, unless that is NULL. */
void qs_blame_row(size_t row, const char *separator, const char *cause, qs_failure *failure,
                  qs_error *err);

/* Whether qs_check_rows_finite would refuse the slice. */
bool qs_has_bad_row(const qs_slice *slice);

/* Refuses the first number in a slice's rows that is not finite. It searches the data before the
 * results, and skips cotangents and gradients if the slice allows those not to be finite. The row
 * and what is wrong with it also go to `failure`, unless that is NULL. */
qs_status qs_check_rows_finite(const qs_circuit *circuit, const qs_slice *slice,
                               qs_numbering numbering, qs_failure *failure, qs_error *err);

/* Refuses the n_weights numbers at `data` unless they are finite. `role` says whether they are the
 * shared weights or their gradient. */
qs_status qs_check_shared_finite(const qs_slice *slice, qs_array_role role, const void *data,
                                 qs_error *err);

#endif
