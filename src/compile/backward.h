/* Where the backward sweep of the adjoint method ends.
 *
 * The sweep goes through a sequence of entries from the last to the first. An entry is an op, or a
 * group of ops that a backend applies together. At each entry the sweep takes the generator
 * overlaps of any trained ops, and then undoes the entry on the ket and on the bra. */
#ifndef QS_COMPILE_BACKWARD_H
#define QS_COMPILE_BACKWARD_H

#include "base/integers.h"

#include <stdbool.h>

/* Entries are numbered in forward order. */
typedef struct qs_backward_range {
    size_t first_visited; /* the sweep ends at this entry */
    size_t first_undone;  /* this entry and all later ones are undone */
} qs_backward_range;

/* The sweep ends at `first_trained`, the first entry that has a trained op, or the number of
 * entries if none has. That entry is not undone, since nothing reads the states afterwards. The
 * exception is a sweep whose caller `needs_initial_states`, as for the gradient of an embedding:
 * that one undoes every entry.
 *
 * The first `n_product_entries` entries build a product state. They commute with each other, so
 * their overlaps can all be taken without undoing any of them. */
static inline qs_backward_range qs_backward_range_of(size_t first_trained, size_t n_product_entries,
                                                     bool needs_initial_states) {
    const size_t first_visited = needs_initial_states ? 0 : first_trained;
    const size_t first_undone = needs_initial_states ? 0 : first_trained + 1;
    return (qs_backward_range){first_visited, qs_max(n_product_entries, first_undone)};
}

#endif
