/* Kept states: the final kets that a forward call leaves in the caller's memory, so that a backward
 * call need not repeat the forward sweep (qs_kept_states).
 *
 * Each row has a header and then room for a complex ket, whose order is the backend's own affair.
 * The header begins with a tag, which is a hash of all that decides the ket's form: the ops of the
 * program, and the order of the amplitudes. A forward call first sets every row's tag to 0, and a
 * backend that keeps a row's ket then sets the tag to its own, which is never 0. A backward call
 * reads a ket only under the very tag that it would have written. So the two calls need not agree
 * on a mode, a device or a plan. */
#ifndef QS_DEVICE_KEPT_H
#define QS_DEVICE_KEPT_H

#include "base/reals.h"
#include "compile/program.h"

enum { QS_KEPT_ALIGNMENT = 16 };

/* The kept states of some rows. A program with a backward sweep reads them, and any other writes
 * them. `data` is NULL if the call does neither. */
typedef struct qs_kept_rows {
    char *data;
    size_t row_bytes;
} qs_kept_rows;

size_t qs_kept_row_bytes(const qs_program *program, qs_precision precision);

/* Gives the states of a batch that has passed its checks. The call is either `queued` on a GPU's
 * memory, or on the host's. Whether it leaves the memory untouched follows from that and from the
 * circuit alone, so a backward call never reads a tag that its forward call has not set. */
qs_kept_rows qs_kept_rows_of(const qs_batch *batch, const qs_program *program, bool queued);

/* Whether writing and reading the kets of this many rows costs less than a forward sweep. */
bool qs_kept_saves_time(const qs_program *program, size_t rows, bool queued);

/* Gives the tag for a program's final ket, in an order that the backend describes by `count`
 * words. The gradients that the program's mode asks for do not change the tag. */
uint64_t qs_kept_tag(const qs_program *program, const uint32_t *order, size_t count);

/* These two get and set the tag of a row in host memory. */
uint64_t qs_kept_tag_of(qs_kept_rows kept, size_t row);
void qs_kept_set_tag(qs_kept_rows kept, size_t row, uint64_t tag);

#endif
