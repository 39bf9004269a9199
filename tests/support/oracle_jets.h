/* The dense simulator of oracle.h on jets, which gives exact derivatives of a pure model's outputs.
 * It knows nothing of tangent wires or steps. */
#ifndef TESTS_ORACLE_JETS_H
#define TESTS_ORACLE_JETS_H

#include "support/jet.h"
#include "support/model.h"

/* `parameters` is one row's inputs and then its weights, as jets of `size` coefficients. */
void oracle_jet_outputs(const model *m, unsigned size, const jet *parameters, jet *outputs);

#endif
