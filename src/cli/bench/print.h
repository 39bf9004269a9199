/* Prints what a benchmark measured, as aligned text or as JSON. */
#ifndef QS_CLI_BENCH_PRINT_H
#define QS_CLI_BENCH_PRINT_H

#include "bench/contenders.h"
#include "bench/step.h"

void cli_print_table(const cli_workload *workload, const cli_step *step,
                     const cli_contenders *contenders);
void cli_print_json(const cli_workload *workload, const cli_step *step,
                    const cli_contenders *contenders);

#endif
