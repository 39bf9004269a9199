/* Chooses the ops that make up the matrix of a linear form (linear.h). */
#ifndef QS_COMPILE_LINEAR_CUT_H
#define QS_COMPILE_LINEAR_CUT_H

#include "compile/draft.h"

typedef enum qs_side { QS_BEFORE_MATRIX, QS_IN_MATRIX, QS_AFTER_MATRIX } qs_side;

/* Gives each fused op of a pruned draft its side. The ops in the matrix are all shared, and a
 * stable sort by side moves an op only past ops that it commutes with. Returns whether the matrix
 * has any op. */
bool qs_linear_cut(const qs_draft *draft, qs_side *sides);

#endif
