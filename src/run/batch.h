/* Checking a caller's batch. */
#ifndef QS_RUN_BATCH_H
#define QS_RUN_BATCH_H

#include "run/slice.h"

extern const char *const qs_array_names[QS_ARRAYS];

qs_status qs_check_precision(qs_precision precision, qs_error *err);

/* Says what a call is to compute, from the shapes alone. */
qs_status qs_batch_check_shapes(const qs_batch *batch, const qs_circuit *circuit, qs_mode *mode,
                                qs_error *err);

/* For a batch of good shapes. It reads none of the data. */
qs_status qs_batch_check_pointers(const qs_batch *batch, qs_error *err);

/* Refuses the first number of a slice's rows that is not finite: in its data, or else in its
 * results. The message counts the rows from `first_row`. */
qs_status qs_check_rows_finite(const qs_slice *slice, size_t first_row, qs_error *err);

/* Likewise for shared weights or their gradient, at `data`. */
qs_status qs_check_shared_finite(const qs_slice *slice, qs_array_role role, const void *data,
                                 qs_error *err);

#endif
