/* Subspaces of the indices, over GF(2). */
#ifndef QS_BASE_GF2_H
#define QS_BASE_GF2_H

#include "qshard.h"

/* In reduced form: each vector has its highest bit, its pivot, to itself, and they rise. */
typedef struct qs_span {
    uint32_t basis[QS_MAX_WIRES];
    unsigned count, capacity;
} qs_span;

static inline uint32_t qs_pivot_of(uint32_t vector) {
    return 1U << (31 - __builtin_clz(vector));
}

static inline uint32_t qs_span_pivots(const qs_span *space) {
    uint32_t pivots = 0;
    for (unsigned i = 0; i < space->count; i++)
        pivots |= qs_pivot_of(space->basis[i]);
    return pivots;
}

/* The vector of the same coset that has none of the pivots. */
static inline uint32_t qs_span_reduce(const qs_span *space, uint32_t vector) {
    for (unsigned i = 0; i < space->count; i++)
        vector ^= vector & qs_pivot_of(space->basis[i]) ? space->basis[i] : 0;
    return vector;
}

/* Says whether the subspace has the vector, after growing by it if there is room. */
static inline bool qs_span_include(qs_span *space, uint32_t vector) {
    vector = qs_span_reduce(space, vector);
    if (!vector || space->count == space->capacity)
        return !vector;
    unsigned at = space->count++;
    for (; at && space->basis[at - 1] > vector; at--)
        space->basis[at] =
            space->basis[at - 1] ^ (space->basis[at - 1] & qs_pivot_of(vector) ? vector : 0);
    space->basis[at] = vector;
    return true;
}

#endif
