/* Seeded random channels. */
#ifndef TESTS_RANDOM_NOISE_H
#define TESTS_RANDOM_NOISE_H

#include "support/channel.h"

/* Appends a channel of any kind on the first of these wires. `any` is an angle of any size, from
 * which it may make a strength or the entries of Kraus matrices. */
void random_channel(model *m, rng *r, const unsigned *wires, unsigned n_wires, angle any);

/* Starts up to UNITARY_WIRES unused wires in a mixture of two states, whose shares depend on `any`.
 */
void random_mixed_state(model *m, rng *r, wire_list wires, angle any);

#endif
