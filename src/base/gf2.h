/* Linear algebra over GF(2). A vector is a 32-bit mask, and the sum of two vectors is their XOR.
 * A matrix is an array of such vectors. */
#ifndef QS_BASE_GF2_H
#define QS_BASE_GF2_H

#include "base/integers.h"

#include <stdbool.h>

enum { QS_GF2_DIMENSIONS = 32 };

/* The inner product: the parity of the bits that both vectors have. */
static inline unsigned qs_dot(uint32_t a, uint32_t b) {
    return (unsigned)__builtin_parity(a & b);
}

/* The product of a matrix and a vector: the XOR of columns[b] over the bits b of the vector. */
static inline uint32_t qs_combine(const uint32_t *columns, uint32_t vector) {
    uint32_t sum = 0;
    for (; vector; vector &= vector - 1)
        sum ^= columns[qs_lowest_bit(vector)];
    return sum;
}

/* The product of the transposed matrix and a vector: bit b is qs_dot(columns[b], vector). */
static inline uint32_t qs_dot_each(const uint32_t *columns, unsigned count, uint32_t vector) {
    uint32_t bits = 0;
    for (unsigned b = 0; b < count; b++)
        bits |= qs_dot(columns[b], vector) << b;
    return bits;
}

/* A subspace that may grow to `capacity` dimensions. Its basis is in reduced row echelon form: the
 * highest bit of each vector, its pivot, is set in no other vector, and the pivots rise. */
typedef struct qs_span {
    uint32_t basis[QS_GF2_DIMENSIONS];
    unsigned count, capacity;
} qs_span;

/* The highest bit of a vector that is not zero, as a mask. */
static inline uint32_t qs_pivot_of(uint32_t vector) {
    return 1U << (31 - __builtin_clz(vector));
}

/* The mask of all the pivots. */
static inline uint32_t qs_span_pivots(const qs_span *space) {
    uint32_t pivots = 0;
    for (unsigned i = 0; i < space->count; i++)
        pivots |= qs_pivot_of(space->basis[i]);
    return pivots;
}

/* Adds basis vectors to a vector until it has none of the pivots. The result is the same for all
 * vectors of a coset, and is zero for those in the subspace. */
static inline uint32_t qs_span_reduce(const qs_span *space, uint32_t vector) {
    for (unsigned i = 0; i < space->count; i++)
        vector ^= vector & qs_pivot_of(space->basis[i]) ? space->basis[i] : 0;
    return vector;
}

/* Extends the subspace by a vector if that is needed and there is room. Returns whether the
 * subspace then contains the vector. */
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

/* For a vector of the subspace, the c for which qs_combine(space->basis, c) is that vector. It is
 * enough that the pivots rise; the basis need not be reduced. */
static inline uint32_t qs_span_coordinates(const qs_span *space, uint32_t vector) {
    uint32_t coordinates = 0;
    for (unsigned i = space->count; i--;) {
        if (vector & qs_pivot_of(space->basis[i])) {
            coordinates |= 1U << i;
            vector ^= space->basis[i];
        }
    }
    return coordinates;
}

/* Whether the vector's inner product with every vector of the subspace is 0. */
static inline bool qs_span_is_orthogonal(const qs_span *space, uint32_t vector) {
    return qs_dot_each(space->basis, space->count, vector) == 0;
}

/* The vectors that lie in both subspaces. Gaussian elimination finds the sums of a's basis vectors
 * of which nothing is left after reduction by `b`. */
static inline qs_span qs_span_intersection(const qs_span *a, const qs_span *b) {
    qs_span both = {.capacity = QS_GF2_DIMENSIONS}, sums = *a;
    uint32_t rests[QS_GF2_DIMENSIONS];
    for (unsigned i = 0; i < a->count; i++) {
        rests[i] = qs_span_reduce(b, a->basis[i]);
        for (unsigned k = 0; k < i; k++) {
            if (rests[k] && rests[i] & qs_pivot_of(rests[k])) {
                rests[i] ^= rests[k];
                sums.basis[i] ^= sums.basis[k];
            }
        }
        if (!rests[i])
            qs_span_include(&both, sums.basis[i]);
    }
    return both;
}

/* Inverts a matrix of `count` independent columns, each of `count` bits, by Gauss-Jordan
 * elimination. Then qs_combine(columns, inverse[b]) is 1 << b. */
static inline void qs_invert(const uint32_t *columns, unsigned count, uint32_t *inverse) {
    uint32_t images[QS_GF2_DIMENSIONS];
    for (unsigned b = 0; b < count; b++) {
        images[b] = columns[b];
        inverse[b] = 1U << b;
    }
    for (unsigned b = 0; b < count; b++) {
        for (unsigned k = b + 1; k < count && !(images[b] >> b & 1); k++) {
            images[b] ^= images[k];
            inverse[b] ^= inverse[k];
        }
        for (unsigned k = 0; k < count; k++) {
            if (k != b && images[k] >> b & 1) {
                images[k] ^= images[b];
                inverse[k] ^= inverse[b];
            }
        }
    }
}

/* An affine subspace: the vectors origin ^ qs_combine(basis, c), for all c below 2^dimension. */
typedef struct qs_coset {
    uint32_t origin, basis[QS_GF2_DIMENSIONS];
    unsigned dimension;
    bool empty; /* a restriction has left no vector at all */
} qs_coset;

/* Keeps only the vectors v for which qs_dot(mask, v) is `value`. Of the basis vectors that change
 * that product, the first is dropped and is added to the others. They thereby keep their highest
 * bits, so a basis that was in rising order stays so. */
static inline void qs_coset_restrict(qs_coset *coset, uint32_t mask, unsigned value) {
    uint32_t dropped = 0;
    unsigned kept = 0;
    for (unsigned i = 0; i < coset->dimension; i++) {
        const uint32_t vector = coset->basis[i];
        if (!qs_dot(vector, mask))
            coset->basis[kept++] = vector;
        else if (dropped)
            coset->basis[kept++] = vector ^ dropped;
        else
            dropped = vector;
    }
    coset->dimension = kept;
    if (qs_dot(coset->origin, mask) != value) {
        coset->origin ^= dropped;
        coset->empty |= !dropped;
    }
}

#endif
