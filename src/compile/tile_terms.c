/* Gathers the term groups into measuring passes. */
#include "compile/tiler.h"

#include <stdlib.h>
#include <string.h>

/* A pass stops looking after this many term groups that do not fit, which keeps the cost linear. */
enum { MAX_MISSES = 4096 };

/* A term group has the program's terms from `first` up to `end`. Groups are placed in the order of
 * their ranks. */
typedef struct qs_term_group {
    uint32_t first, end, rank;
} term_group;

static int compare_ranks(const void *first, const void *second) {
    const term_group *a = first, *b = second;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* Lists the diagonal group, and then the others in the order in which the circuit first names them.
 * Neighbours in a Hamiltonian tend to share wires, so that order fills fewer passes than the order
 * of the masks does. */
static qs_status list_term_groups(qs_tiler *self) {
    const qs_program_term *terms = self->program->terms.items;
    const size_t count = self->program->terms.count;
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        end = (uint32_t)qs_term_group_end(terms, first, count);
        uint32_t earliest = terms[first].declared;
        for (uint32_t i = first; i < end; i++)
            earliest = (uint32_t)qs_min(earliest, terms[i].declared);
        QS_TRY(qs_array_push(&self->groups, self->err,
                             (term_group){first, end, terms[first].x ? 1 + earliest : 0}));
    }
    if (count)
        qsort(self->groups.items, self->groups.count, sizeof *self->groups.items, compare_ranks);
    return qs_array_reserve(&self->tiling->whole_terms, count, self->err);
}

/* Takes a group into the pass if the subspace can hold its X mask. list_term_groups has reserved
 * room for every term. */
static bool take_term_group(qs_tiler *self, term_group group) {
    if (!qs_grow_space(&self->growing, self->program->terms.items[group.first].x))
        return false;
    for (uint32_t i = group.first; i < group.end; i++)
        self->tiling->whole_terms.items[self->tiling->whole_terms.count++] = i;
    return true;
}

/* Takes those of the groups from number `next` on that fit into the subspace. The others stay in
 * order at the end of the list, and the index of the first of them is returned. */
static size_t take_terms(qs_tiler *self, size_t next) {
    term_group *groups = self->groups.items;
    size_t end = next, misses = 0;
    for (; end < self->groups.count && misses < MAX_MISSES; end++)
        if (!take_term_group(self, groups[end]))
            groups[next + misses++] = groups[end];
    if (misses)
        memmove(groups + end - misses, groups + next, misses * sizeof *groups);
    return end - misses;
}

qs_status qs_tiler_measure(qs_tiler *self) {
    const qs_program *program = self->program;
    qs_tiling *tiling = self->tiling;
    QS_TRY(list_term_groups(self));
    size_t next = 0;
    do {
        const size_t first = tiling->terms.count;
        qs_tiler_open(self);
        next = take_terms(self, next);
        QS_TRY(qs_tiler_close(self, QS_MEASURE, first, tiling->whole_terms.count));
        qs_tiler_move_anchor(self, false);
        for (size_t i = first; i < tiling->whole_terms.count; i++) {
            qs_program_term term = program->terms.items[tiling->whole_terms.items[i]];
            term.x = qs_span_coordinates(&self->space, term.x);
            term.z = qs_tiler_local_mask(self, term.z);
            QS_TRY(qs_array_push(&tiling->terms, self->err, term));
        }
    } while (next < self->groups.count);
    return QS_OK;
}
