/* The SIMD body for mixed programs, as one translation unit. It is built once for each instruction
 * set and precision, under the name QS_BODY. rows.h takes rows through a whole program, and
 * linear.h runs them by linearity. */
#include "cpu/mixed/simd/body.h"

#include "cpu/mixed/simd/linear.h"
#include "cpu/mixed/simd/rows.h"

const qs_mixed_body QS_BODY = {.lane_bits = LANE_BITS,
                               .run_rows = run_rows,
                               .pull_observables = pull_observables,
                               .run_linear_rows = run_linear_rows,
                               .sweep_totals = sweep_totals};
