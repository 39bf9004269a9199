/* Computes Jacobians as gradients. Each of the caller's rows is repeated once for each output:
 * repeat r * n_outputs + o has the parameters of row r, and a cotangent that is 1 at output o and 0
 * elsewhere. So a few rows with many outputs fill a device as well as many rows do. */
#ifndef QS_SIMULATOR_JACOBIAN_H
#define QS_SIMULATOR_JACOBIAN_H

#include "split/exec_context.h"

/* The batch has passed its checks, and asks for at least one of the two Jacobians. */
qs_status qs_jacobian_run(qs_exec_context *exec, const qs_program *program, const qs_batch *batch,
                          qs_error *err);

#endif
