/* A plain dense simulator in double precision: one row, one gate and one amplitude at a time.
 * It shares no code with the library.
 *
 * `parameters` is one row's inputs, followed by its weights. */
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include "support/model.h"

#include <complex.h>

/* Stores the final state[1 << n_wires]. Wire 0 is the high bit of an index. */
void oracle_state(const model *m, const double *parameters, double complex *state);

void oracle_outputs(const model *m, const double *parameters, double *outputs);

/* Stores jacobian[n_inputs + n_weights][n_outputs], by finite differences. They are good to about
 * 1e-11 while no output swings faster than cos(20 x), and look 0.002 to either side. */
void oracle_jacobian(const model *m, const double *parameters, double *jacobian);

/* The parts that the oracle for channels uses too. `values` has the value of each node. */
void oracle_nodes(const model *m, const double *parameters, double *values);
void oracle_step(const model *m, const step *s, const double *values, double complex *state);
/* What the wires spell in the index, with the first as the high bit. */
size_t oracle_read_wires(const model *m, const unsigned *wires, unsigned count, size_t index);

#endif
