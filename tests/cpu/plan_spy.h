/* Shows whether a call on the CPU really takes a shortcut, which its results alone cannot show.
 *
 * The linker sends one of the library's inner functions here, so a test that uses this links
 * qshard_core and wraps qs_gate_groups_add. Each check below makes its own
 * calls with both gradients, on one thread and with every instruction set of this processor. It
 * also compares their results with the oracle's. */
#ifndef TESTS_CPU_PLAN_SPY_H
#define TESTS_CPU_PLAN_SPY_H

#include "cpu/schedule/gate_group.h"
#include "support/sample.h"

/* The plan has gate groups of this kind and axis with more than one op, and the call applies them
 * as groups: its results change if their walks are emptied, while their ops' own walks stay. */
void expect_gate_groups(const sample *s, qs_gate_group_kind kind, unsigned axis);

/* The plan has such rotation blocks, and the call applies some of them in factored form or, if
 * `factored` is false, none. Only the factored form reads a block's axis, so a wrong axis in the
 * plan changes the results of that form alone. */
void expect_rotation_blocks(const sample *s, unsigned axis, bool factored);

#endif
