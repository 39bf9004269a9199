/* Channels as a test describes them. */
#ifndef TESTS_CHANNEL_H
#define TESTS_CHANNEL_H

#include "support/model.h"

enum { MOST_STRENGTHS = 4 };

/* Its name is one that qs_circuit_channel takes, or "pauli_error", "kraus" or "mixed_state". */
typedef struct channel {
    const char *name;
    wire_list wires;
    size_t count; /* of its strengths, or of its matrices */
    angle strengths[MOST_STRENGTHS];
    pauli_string paulis[MOST_STRENGTHS]; /* of a Pauli error, one for each strength */
    angle entries[]; /* of its matrices, row-major; imaginary parts follow all real parts */
} channel;

bool channel_is(const channel *c, const char *name);

/* The number of entries of all its matrices, which is 0 if it has strengths. */
size_t channel_n_entries(const channel *c);

/* Appends a channel, and returns it for the caller to set its strengths, strings or entries. */
channel *model_channel(model *m, const char *name, wire_list wires, size_t count);

/* Short for a channel on one wire with one strength, and for a reset. */
void model_noise(model *m, const char *name, angle strength, unsigned wire);
void model_reset(model *m, unsigned wire);

/* Whether the model has a channel, or a density matrix as its output. */
bool model_is_mixed(const model *m);

/* `built` has the library's angle for each node. */
qs_status channel_build(qs_circuit *circuit, const channel *c, const qs_angle *built,
                        qs_error *err);

#endif
