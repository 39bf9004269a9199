/* Seeded random circuits. A flavour says what they are made of. */
#ifndef TESTS_RANDOM_MODEL_H
#define TESTS_RANDOM_MODEL_H

#include "support/model.h"

typedef enum outputs { A_PROBE, LISTS_AND_STRINGS, WHOLE_STATE, A_DENSITY_MATRIX } outputs;

typedef struct flavour {
    const char *name;
    /* What is drawn from: names of gates, or in brackets the letters of a Pauli rotation. NULL
     * means everything. */
    const char *const *gates;
    unsigned n_gates;
    unsigned unitary_percent; /* besides those */
    /* These two are for mixed circuits: the share of channels, and that of excitations and matrices
     * of parameters. */
    unsigned channel_percent, rare_percent;
    outputs outputs;
    bool starts; /* after gates on some wires, the others get amplitudes and bits */
    unsigned control_percent, max_controls;
    /* How often a gate takes the wires and controls of the one before. */
    unsigned repeat_percent;
    bool from_zero;  /* no generic state comes first */
    bool idle_wires; /* half of the wires have no gate */
    bool deep;       /* every angle is trainable, and narrow circuits have many weights */
} flavour;

/* `number` tells the flavour from the others of its test, and is part of the seed. */
model *random_model(const flavour *f, size_t number, unsigned n_wires, unsigned seed);

#endif
