/* Prints what a benchmark measured. */
#ifndef QS_CLI_BENCH_SCOREBOARD_H
#define QS_CLI_BENCH_SCOREBOARD_H

#include "bench/contenders.h"
#include "bench/step.h"

void cli_scoreboard_table(const cli_workload *workload, const cli_step *step,
                          const cli_contenders *contenders);
void cli_scoreboard_json(const cli_workload *workload, const cli_step *step,
                         const cli_contenders *contenders);

#endif
