/* Checks a caller's qs_batch against the circuit, before any device sees it. */
#ifndef QS_SPLIT_BATCH_H
#define QS_SPLIT_BATCH_H

#include "device/slice.h"

/* The name of each array, by qs_array_role, as messages give it. */
extern const char *const qs_array_names[QS_ARRAYS];

/* The least time between two calls of a batch's progress callback. */
#define QS_PROGRESS_SECONDS 0.02

#define qs_fail_cancelled(err)                                                                     \
    qs_fail(err, QS_ERR_CANCELLED, "the progress callback cancelled the call")

qs_status qs_check_precision(qs_precision precision, qs_error *err);

/* Checks everything but the batch's data pointers, and gives the mode that its shapes ask for. A
 * Jacobian by the weights needs a gradient for each row, so its mode has per-row weights even if
 * the caller's are shared. */
qs_status qs_batch_check_shapes(const qs_batch *batch, const qs_circuit *circuit, bool jacobian,
                                qs_mode *mode, qs_error *err);

/* Checks the size of the batch's kept states, which only its program knows. */
qs_status qs_batch_check_kept_size(const qs_batch *batch, const qs_program *program, qs_error *err);

/* Refuses arrays that are NULL, misaligned or overlapping, in a batch whose shapes have passed. It
 * reads none of the data. */
qs_status qs_batch_check_pointers(const qs_batch *batch, qs_error *err);

#endif
