/* What the tests of kept states share, on the host and on a GPU. */
#ifndef TESTS_KEPT_H
#define TESTS_KEPT_H

#include "support/call.h"
#include "support/stock.h"

/* The row_bytes for a model whose outputs depend on all its wires. */
static inline size_t kept_row_bytes(const sample *s) {
    return 128 + ((size_t)(s->precision == QS_FLOAT32 ? 8 : 16) << s->model->n_wires);
}

/* A re-uploading model that ends in Z on each wire, in other strings, in probabilities or in the
 * state. */
typedef enum kept_ending { Z_ON_EACH, STRINGS, READOUT, WHOLE_STATE } kept_ending;
model *kept_model(unsigned n_wires, unsigned n_layers, kept_ending end);

/* Changes every input of a call. Its outputs are then those of its sample only in the rows whose
 * forward sweep is skipped. */
void kept_change_inputs(const call *c);

/* The number of rows whose outputs are those of the call's sample. */
size_t kept_count_resumed(const call *c);

#endif
