#include "cpu/schedule/term_group.h"

#include <stdlib.h>

/* Returns the numbers of the vectors that lack the highest bit of `x_mask`, which are one of each
 * pair. If the mask is 0, the pairs lie within vectors, and all vectors are returned. */
static qs_coset one_of_each_pair(uint32_t x_mask, unsigned bits) {
    qs_coset space = {0};
    for (unsigned bit = 0; bit < bits; bit++)
        if (bit + 1 != qs_bit_width(x_mask))
            space.basis[space.dimension++] = 1U << bit;
    return space;
}

/* Sets the group's walk, and its terms' keys. Each Z mask that is not yet even on all of `space`
 * takes one vector out of its basis. Those vectors follow the remaining ones in the walk's basis.
 */
static void plan_group(qs_term_group *group, const qs_program_term *terms, qs_coset space,
                       unsigned lane_bits, uint8_t *keys) {
    uint32_t flipping[QS_GF2_DIMENSIONS];
    unsigned n_flipping = 0;
    for (size_t t = group->first; t < group->end; t++) {
        const uint32_t z_mask = terms[t].z >> lane_bits;
        const uint32_t odd = qs_dot_each(space.basis, space.dimension, z_mask);
        if (odd) {
            flipping[n_flipping++] = space.basis[qs_lowest_bit(odd)];
            qs_coset_restrict(&space, z_mask, 0);
        }
        group->has_imaginary |= terms[t].imaginary;
    }
    group->same_sign_bits = space.dimension;
    group->table_bits = (unsigned)qs_min(n_flipping, QS_SIGN_TABLE_BITS);
    for (unsigned i = 0; i < n_flipping; i++)
        space.basis[space.dimension++] = flipping[i];
    group->walk = qs_walk_of(&space);
    for (size_t t = group->first; t < group->end; t++)
        keys[t] = (uint8_t)qs_dot_each(flipping, group->table_bits, terms[t].z >> lane_bits);
}

qs_status qs_term_groups_add(qs_term_groups *groups, const qs_program_term *terms, size_t first,
                             size_t end, unsigned bits, unsigned lane_bits, qs_error *err) {
    QS_TRY(qs_array_reserve(&groups->keys, end - first, err));
    groups->keys.count = end;
    while (first < end) {
        qs_term_group group = {.first = first, .end = qs_term_group_end(terms, first, end)};
        if (terms[first].x) {
            plan_group(&group, terms,
                       one_of_each_pair(terms[first].x >> lane_bits, bits - lane_bits), lane_bits,
                       groups->keys.items);
            QS_TRY(qs_array_push(&groups->list, err, group));
        }
        first = group.end;
    }
    return QS_OK;
}

size_t qs_term_groups_bytes(const qs_term_groups *groups) {
    return groups->list.capacity * sizeof *groups->list.items + groups->keys.capacity;
}

void qs_term_groups_free(qs_term_groups *groups) {
    free(groups->list.items);
    free(groups->keys.items);
}
