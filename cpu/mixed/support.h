/* Lets the first and the last loops of a schedule skip vectors that cannot matter.
 *
 * The support of a state is the set of its coefficients that may be other than 0. That of the ket
 * is small at first, since a start such as RX(t)|0> lacks some digits. That of the bra is at first
 * just the terms of the outputs. A sparse loop visits only the sets of vectors that meet both
 * supports, in all three of its roles: forward, undoing, and on the bra.
 *
 * The ket is then wrong only outside the bra's support, and the bra only outside the ket's, so
 * every sum of their products is right. The ket is also still 0 outside its own support, wherever a
 * loop relies on that. A skipped lane swap could break this, as it leaves values where the ket's
 * support is no longer. So a swap heeds the bra's support only after the last loop that heeds the
 * ket's.
 *
 * A tangent circuit has no sparse loops. The wrong part of its ket would add large coefficients to
 * tiny ones, and undoing that would not bring back the digits of the tiny ones. */
#ifndef QS_CPU_MIXED_SUPPORT_H
#define QS_CPU_MIXED_SUPPORT_H

#include "cpu/mixed/schedule.h"

/* Makes loops sparse where that pays. It leaves the schedule of a tiled state, or of a tangent
 * circuit, as it is. */
qs_status qs_make_loops_sparse(const qs_program *program, qs_mixed_schedule *schedule,
                               qs_error *err);

/* The sets that a loop visits, for all e, and their part of all its sets. */
size_t qs_loop_visits(const qs_mixed_loop *loop);
double qs_loop_density(const qs_mixed_loop *loop);

#endif
