/* What a qs_plan is on the CPU: a program's narrow plan, its wide plan, or both. A wide circuit has
 * only the wide plan. A narrow circuit may have either, and each call takes the one that is
 * estimated to be faster for its rows (plan_cost.h).
 *
 * A plan is made when a call first wants it. Under a memory cap both are made at once, so that the
 * room for rows, and with it the last bits of a result, do not depend on earlier calls. The wide
 * plan is then left out if the cap has no room for the two together.
 *
 * If the program has a linear form, the pair also has a plan for that (linear_plan.h). */
#ifndef QS_CPU_PLAN_PAIR_H
#define QS_CPU_PLAN_PAIR_H

#include "cpu/executor.h"
#include "cpu/plan_cost.h"

/* The backend's `plan` and `release`. */
qs_status qs_cpu_make_pair(qs_executor *executor, const qs_program *program, qs_precision precision,
                           qs_plan **out, qs_error *err);
void qs_cpu_release_pair(qs_executor *executor, qs_plan *opaque);

/* Sets the executor's `plan` for the call whose rows are `whole`, and its `room` to what the cap
 * leaves for those rows. It sets `linear` to the pair's plan of a linear form, if it has one. */
qs_status qs_cpu_choose_plan(qs_cpu_executor *executor, qs_plan *opaque, const qs_slice *whole,
                             qs_error *err);

#endif
