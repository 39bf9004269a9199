/* The outcomes that a seed must give, from the oracle's state and a generator of the test's own.
 *
 * Wires are measured in order. Wire q takes word q % 4 of Philox4x32-10 with the counter
 * {shot, q / 4, row low, row high} and the key {seed low, seed high}. Its bit is 1 if
 * (word + 0.5) / 2^32 is at least the probability of 0, given the bits before it. */
#ifndef TESTS_ORACLE_SHOTS_H
#define TESTS_ORACLE_SHOTS_H

#include "support/sample.h"

/* Replaces the counter with its random words. */
void oracle_philox(uint32_t words[4], uint64_t key);

/* Gives outcomes[rows][n_shots], which the caller frees. */
uint64_t *oracle_shots(const sample *s, qs_shots shots, size_t n_shots);

#endif
