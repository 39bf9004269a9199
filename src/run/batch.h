/* Checking a caller's batch, and cutting it into slices. */
#ifndef QS_RUN_BATCH_H
#define QS_RUN_BATCH_H

#include "compile/program.h"
#include "run/device.h"

/* Checks everything that the caller gave, and says what the call is to compute. */
qs_status qs_batch_check(const qs_batch *batch, const qs_circuit *circuit, qs_mode *mode,
                         qs_error *err);

/* Refuses results that are not finite. */
qs_status qs_batch_check_results(const qs_batch *batch, qs_mode mode, qs_error *err);

qs_status qs_check_precision(qs_precision precision, qs_error *err);

/* All rows of a batch that has passed its check. The caller adds `weight_sums` and `stopwatch`. */
qs_slice qs_batch_slice(const qs_batch *batch, qs_mode mode);

/* `rows` of a slice's rows, from `first` on. */
qs_slice qs_slice_part(const qs_slice *slice, const qs_program *program, qs_precision precision,
                       size_t first, size_t rows);

#endif
