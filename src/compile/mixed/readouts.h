/* Adds the steps that write an output of many columns. The wires are the program's, and the first
 * is the most significant. */
#ifndef QS_COMPILE_MIXED_READOUTS_H
#define QS_COMPILE_MIXED_READOUTS_H

#include "compile/mixed/tensors.h"

/* For shots, this leaves the probabilities' square roots in the spare array. */
void qs_read_probabilities(qs_tensors *tensors, const qs_wire_list *wires, size_t column);

void qs_read_density_matrix(qs_tensors *tensors, const qs_wire_list *wires);

#endif
