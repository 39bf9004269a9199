/* Checks that two devices computed the same values and gradients. */
#ifndef QS_CLI_BENCH_AGREEMENT_H
#define QS_CLI_BENCH_AGREEMENT_H

#include "bench/step.h"

/* Fails unless step->trial equals step->reference to within rounding. The message gives the worst
 * element, and the names of the two devices that wrote the results. */
cli_status cli_check_agreement(const cli_step *step, const char *reference_name,
                               const char *trial_name);

#endif
