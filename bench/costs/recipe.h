/* Builds circuits that differ in one respect at a time. Each has layers of RY, RZ and CNOT. */
#ifndef QS_BENCH_RECIPE_H
#define QS_BENCH_RECIPE_H

#include "failure.h"

typedef enum bench_output { BENCH_Z, BENCH_PROBS, BENCH_STATE, BENCH_HAMILTONIAN } bench_output;

typedef struct bench_recipe {
    unsigned wires;
    size_t gates;
    bool amplitudes;        /* the inputs are amplitudes, not the angles of an RX on each wire */
    unsigned unitary_wires; /* if not 0, a unitary on this many wires follows each layer */
    bench_output output;
    size_t size; /* the number of wires for BENCH_PROBS, or of terms for BENCH_HAMILTONIAN */
} bench_recipe;

/* The caller destroys `*out` whether or not this succeeds. */
cli_status bench_recipe_build(const bench_recipe *recipe, qs_circuit **out);

#endif
