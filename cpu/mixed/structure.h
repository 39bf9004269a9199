/* What holds of a mixed program's starts and one-wire ops for all values of the parameters. It is
 * read from their recipes. */
#ifndef QS_CPU_MIXED_STRUCTURE_H
#define QS_CPU_MIXED_STRUCTURE_H

#include "compile/mixed/mixed.h"

enum { QS_ALL_AXES = (1 << QS_AXES) - 1 };

/* The set of the axes on which the Bloch vector of a wire's start may be other than 0. */
unsigned qs_axes_of_start(const qs_program *program, unsigned wire);

/* A one-wire op is axial if it takes the digit I to neither X nor Y, and all its trained factors
 * are rotations that only rotations precede. Gates that are followed by damping, thermal relaxation
 * or Pauli noise of a fixed strength are such an op.
 *
 * This gives a flag for each op of the program. The caller frees the array. */
qs_status qs_find_axial_ops(const qs_program *program, bool **out, qs_error *err);

#endif
