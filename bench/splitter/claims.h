/* The subcommands of `splitter`. Each measures one claim on one workload, and prints figures. */
#ifndef QS_BENCH_CLAIMS_H
#define QS_BENCH_CLAIMS_H

#include "support/race.h"

cli_status bench_twin(const bench_setting *setting);
cli_status bench_pair(const bench_setting *setting);
cli_status bench_auto(const bench_setting *setting);
cli_status bench_feed(const bench_setting *setting);
cli_status bench_small(const bench_setting *setting);
cli_status bench_scale(const bench_setting *setting);

#endif
