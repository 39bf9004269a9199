/* Finding and explaining numbers that are not finite. */
#ifndef QS_RUN_FINITE_H
#define QS_RUN_FINITE_H

#include "run/slice.h"

/* How a message numbers a slice's rows: row r is the caller's (first + r) / repeats. */
typedef struct qs_numbering {
    size_t first, repeats;
} qs_numbering;

/* Refuses the first number of a slice's rows that is not finite: in its data, or else in its
 * results. */
qs_status qs_check_rows_finite(const qs_circuit *circuit, const qs_slice *slice,
                               qs_numbering numbering, qs_error *err);

/* Likewise for shared weights or their gradient, at `data`. */
qs_status qs_check_shared_finite(const qs_slice *slice, qs_array_role role, const void *data,
                                 qs_error *err);

#endif
