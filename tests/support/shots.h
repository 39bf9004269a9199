/* Calls that draw shots from a sample's rows, and the check of their outcomes. */
#ifndef TESTS_SHOTS_H
#define TESTS_SHOTS_H

#include "support/sample.h"

static inline qs_shots seeded(uint64_t seed) {
    return (qs_shots){.seeded = true, .seed = seed};
}

/* Gives outcomes[rows][n_shots], which the caller frees. Fails the test if the call does, or if it
 * writes next to the outcomes. */
uint64_t *shots_take(qs_simulator *simulator, const sample *s, qs_shots shots, size_t n_shots,
                     const char *where);

/* The outcomes are equal, but for the few that rounding may turn in float32. */
void shots_compare(const sample *s, const uint64_t *actual, const uint64_t *expected,
                   size_t n_shots, const char *where);

/* Takes shots, and compares them with the oracle's. */
void shots_check(qs_simulator *simulator, const sample *s, qs_shots shots, size_t n_shots,
                 const char *where);

#endif
