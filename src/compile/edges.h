/* Numbers the edges of an angle program, which angle_records.h defines. */
#ifndef QS_COMPILE_EDGES_H
#define QS_COMPILE_EDGES_H

#include "compile/program.h"

/* The `edge` of an operand that needs one, until the edges are numbered. */
enum { QS_UNNUMBERED_EDGE = 0 };

/* Gives each operand that needs an edge its number, so that the edges of each source are
 * consecutive, and fills in `first_edge` and `n_edges`. */
qs_status qs_number_edges(qs_angle_program *angles, size_t n_sources, qs_error *err);

#endif
