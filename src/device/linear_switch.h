/* The environment variable QSHARD_LINEAR overrides the choice of the linear form
 * (compile/linear.h), for tests and tuning. */
#ifndef QS_DEVICE_LINEAR_SWITCH_H
#define QS_DEVICE_LINEAR_SWITCH_H

#include "compile/program.h"

/* Gives QS_LINEAR_NEVER for 0, QS_LINEAR_ALWAYS for 1, and QS_LINEAR_IF_FASTER if it is not set. */
qs_status qs_linear_switch(qs_linear_use *out, qs_error *err);

#endif
