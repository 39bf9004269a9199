/* Models, and parts of models, that several tests use. */
#ifndef TESTS_STOCK_H
#define TESTS_STOCK_H

#include "support/model.h"
#include "support/rng.h"

/* Appends constant gates that take |0...0> to an entangled state with no symmetry to hide behind.
 */
void stock_scramble(model *m, rng *r);

/* Appends outputs that see X, Y and Z on each wire, and a few strings across wires. */
void stock_probe(model *m, rng *r);

/* Has from 1 to `n_wires` of the letters, on wires below that, in any order. */
pauli_string stock_paulis(rng *r, unsigned n_wires, const char *letters);

/* A classifier: an input on each wire, layers of two weights a wire and a ring of CNOTs, and an
 * output for each wire. */
model *stock_classifier(unsigned n_wires, unsigned n_layers);

/* Much work for each row and little data: one input, one weight and one output. On any device,
 * LABORIOUS_MAX_ROWS of it with gradients last for many reports of progress. */
model *stock_laborious(void);
enum { LABORIOUS_MAX_ROWS = 1 << 24 };

#endif
