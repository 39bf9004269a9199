/* The splitter: gives each device an equal shard of a batch's rows, and runs them all at once. */
#ifndef QS_RUN_SPLIT_H
#define QS_RUN_SPLIT_H

#include "compile/program.h"
#include "run/choose.h"

enum { QS_MODES = 8 };

static inline unsigned qs_mode_index(qs_mode mode) {
    return 4U * mode.row_weights + 2U * mode.input_grads + mode.weight_grads;
}

/* One thread at a time uses a splitter. */
typedef struct qs_splitter qs_splitter;

qs_status qs_splitter_create(const qs_choice *choice, unsigned max_workers, size_t n_weights,
                             qs_splitter **out, qs_error *err);

/* Accepts NULL. */
void qs_splitter_destroy(qs_splitter *splitter);

/* The batch has passed its check. For each mode it is always the same program, which outlives the
 * splitter. `seconds` is as for qs_simulator_time, or NULL. */
qs_status qs_splitter_run(qs_splitter *splitter, const qs_program *program, const qs_batch *batch,
                          double *seconds, qs_error *err);

size_t qs_splitter_report(const qs_splitter *splitter, qs_shard *shards, size_t capacity);

qs_status qs_splitter_ceiling(qs_splitter *splitter, qs_precision precision, double *rate,
                              qs_error *err);

#endif
