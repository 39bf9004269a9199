/* Whether two devices computed the same step. */
#ifndef QS_CLI_BENCH_AGREEMENT_H
#define QS_CLI_BENCH_AGREEMENT_H

#include "bench/step.h"

/* Fails, naming the worst element, unless the step's trial is its reference to within rounding.
 * The names are those of the devices that wrote them. */
cli_status cli_check_agreement(const cli_step *step, const char *reference_name,
                               const char *trial_name);

#endif
