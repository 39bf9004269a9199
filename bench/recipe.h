/* Circuits that differ in one respect at a time: layers of RY, RZ and a ring of CNOT. */
#ifndef QS_BENCH_RECIPE_H
#define QS_BENCH_RECIPE_H

#include "failure.h"

typedef enum bench_output { BENCH_Z, BENCH_PROBS, BENCH_STATE, BENCH_HAMILTONIAN } bench_output;

typedef struct bench_recipe {
    unsigned wires;
    size_t gates;
    bool amplitudes;        /* the inputs are these, and not an RX on each wire */
    unsigned unitary_wires; /* if not 0, a dense unitary on so many follows each layer */
    bench_output output;
    size_t size; /* the wires of the probabilities, or the terms of the Hamiltonian */
} bench_recipe;

/* Destroy `out` whether or not this succeeds. */
cli_status bench_recipe_build(const bench_recipe *recipe, qs_circuit **out);

#endif
