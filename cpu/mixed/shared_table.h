/* Prepare and finish for the shared table of a mixed program, in scalar float64. */
#ifndef QS_CPU_MIXED_SHARED_TABLE_H
#define QS_CPU_MIXED_SHARED_TABLE_H

#include "device/slice.h"

/* The doubles of memory that the two functions below share. */
size_t qs_shared_table_size(const qs_program *program);

/* Computes the table from the slice's weights, and returns it in the slice's precision. */
const void *qs_shared_table_prepare(const qs_slice *slice, double *memory);

/* Turns the table's slopes into the weights' gradient, and adds that to the slice's sums. */
void qs_shared_table_finish(const qs_slice *slice, double *memory, const double *slopes);

#endif
