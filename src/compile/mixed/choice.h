/* Chooses between a pure state and a density matrix, for the circuits that could take either. */
#ifndef QS_COMPILE_MIXED_CHOICE_H
#define QS_COMPILE_MIXED_CHOICE_H

#include "compile/program.h"

/* Whether a circuit with deferred measurements is better run as a density matrix, of this many
 * digits. */
bool qs_mixed_beats_deferral(const qs_circuit *circuit, qs_mode mode, unsigned n_digits);

/* Whether a circuit is mixed only because a density matrix is its output, and is better run as a
 * pure state, with that matrix as sums of Pauli terms. */
bool qs_density_stays_pure(const qs_circuit *circuit, qs_mode mode);

#endif
