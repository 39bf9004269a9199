/* Estimates which plan runs a narrow circuit faster. The narrow plan takes as long for one row as
 * for a whole vector of rows. The wide plan takes the rows one at a time and wastes no lane, but it
 * pays for each row what the narrow plan pays once for a vector: setting up each op, the angles,
 * and the embeddings and readouts. So the wide plan is the faster for few rows of a large state. */
#ifndef QS_CPU_PLAN_COST_H
#define QS_CPU_PLAN_COST_H

#include "cpu/simd/body.h"

/* Times are in vector multiply-adds of one thread. */
typedef struct qs_cpu_costs {
    size_t lanes;
    double narrow_vector; /* the time of a vector of rows in the narrow plan */
    double wide_row;      /* the time of one row in the wide plan */
} qs_cpu_costs;

qs_cpu_costs qs_cpu_costs_of(const qs_program *program, const qs_cpu_body *body);

/* Whether the wide plan is the faster for a call. This depends only on the numbers of the call's
 * rows and threads, so equal calls take the same plan. */
bool qs_cpu_wide_is_faster(qs_cpu_costs costs, const qs_slice *whole);

#endif
