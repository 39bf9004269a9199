/* The oracle for a model with channels: a complex density matrix, to which each Kraus matrix is
 * applied in turn. It shares no code with the library, and knows nothing of the Pauli basis. */
#ifndef TESTS_ORACLE_MIXED_H
#define TESTS_ORACLE_MIXED_H

#include "support/model.h"

void oracle_mixed_outputs(const model *m, const double *parameters, double *outputs);

/* Stores the probability of each outcome of all wires, with the readout errors. */
void oracle_mixed_probabilities(const model *m, const double *parameters, double *probabilities);

#endif
