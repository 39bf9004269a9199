/* Jacobians, as gradients: each row runs once for each output, with a cotangent of 1 there. So a
 * few rows of many outputs fill a device as well as many rows do. */
#ifndef QS_SIMULATOR_JACOBIAN_H
#define QS_SIMULATOR_JACOBIAN_H

#include "split/exec_context.h"

/* For a batch that has passed its checks, and wants at least one of the two Jacobians. */
qs_status qs_jacobian_run(qs_exec_context *exec, const qs_program *program, const qs_batch *batch,
                          qs_error *err);

#endif
