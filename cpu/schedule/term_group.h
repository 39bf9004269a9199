/* Plans the loop over a state or a tile that measures a term group, which is the Pauli terms with
 * one X mask. simd/term_groups.h has the mathematics.
 *
 * The loop visits one vector of each pair that the X mask makes. The terms differ only in their
 * signs, (-1)^dot(z, index), so the visits are ordered by those signs. Counted from 0, a visit has
 * the number
 *
 *     (section * 2^table_bits + entry) * 2^same_sign_bits + k
 *
 * and a term's sign there is its sign at the section's first visit, times (-1)^dot(key, entry),
 * where `key` is the term's entry in `keys`. No sign depends on k. */
#ifndef QS_CPU_SCHEDULE_TERM_GROUP_H
#define QS_CPU_SCHEDULE_TERM_GROUP_H

#include "cpu/schedule/walk.h"

enum { QS_SIGN_TABLE_BITS = 6 }; /* the most that table_bits can be */

typedef struct qs_term_group {
    size_t first, end; /* its terms, in the program's array or the tiling's */
    unsigned same_sign_bits, table_bits;
    bool has_imaginary; /* whether any of its terms is imaginary */
    qs_walk walk;       /* over the numbers of vectors */
} qs_term_group;

typedef struct qs_term_groups {
    QS_ARRAY(qs_term_group) list;
    QS_ARRAY(uint8_t) keys; /* one for each term of the array, up to the last group's end */
} qs_term_groups;

/* Appends the groups of the terms from `first` up to `end`, except for the diagonal terms. Calls
 * must go through one array of terms in order, and leave none out. An index has `bits` bits, of
 * which the lowest `lane_bits` choose a lane. */
qs_status qs_term_groups_add(qs_term_groups *groups, const qs_program_term *terms, size_t first,
                             size_t end, unsigned bits, unsigned lane_bits, qs_error *err);

/* The bytes that the arrays hold. */
size_t qs_term_groups_bytes(const qs_term_groups *groups);

void qs_term_groups_free(qs_term_groups *groups);

#endif
