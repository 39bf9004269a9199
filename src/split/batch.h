/* Checking a caller's batch. */
#ifndef QS_SPLIT_BATCH_H
#define QS_SPLIT_BATCH_H

#include "device/slice.h"

extern const char *const qs_array_names[QS_ARRAYS];

/* Between calls of its progress callback. */
#define QS_PROGRESS_SECONDS 0.02

#define qs_fail_cancelled(err)                                                                     \
    qs_fail(err, QS_ERR_CANCELLED, "the progress callback cancelled the call")

qs_status qs_check_precision(qs_precision precision, qs_error *err);

/* Says what a call is to compute, from the shapes alone. The rows of a Jacobian are run with
 * weights of their own, if it is to have those. */
qs_status qs_batch_check_shapes(const qs_batch *batch, const qs_circuit *circuit, bool jacobian,
                                qs_mode *mode, qs_error *err);

/* For a batch of good shapes. It reads none of the data. */
qs_status qs_batch_check_pointers(const qs_batch *batch, qs_error *err);

#endif
