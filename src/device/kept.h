/* Kept states: the final kets that a forward call leaves in the caller's memory, so that a backward
 * call need not repeat the forward sweep (qs_kept_states). */
#ifndef QS_DEVICE_KEPT_H
#define QS_DEVICE_KEPT_H

#include "base/reals.h"
#include "compile/program.h"

enum {
    QS_KEPT_ALIGNMENT = 16,
    QS_KEPT_HEADER = 128 /* the bytes before a row's ket, which are a whole cache line on a GPU */
};

/* The bytes of one row's header and ket. */
size_t qs_kept_row_bytes(const qs_program *program, qs_precision precision);

/* Whether writing and reading the kets of this many rows costs less than a forward sweep. The call
 * is either `queued` on a GPU's memory, or on the host's. */
bool qs_kept_saves_time(const qs_program *program, size_t rows, bool queued);

#endif
