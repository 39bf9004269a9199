/* Part of the SIMD body for mixed programs: how a loop (schedule.h) visits its sets of vectors, and
 * finds its factors and its slopes. */
#ifndef QS_CPU_MIXED_SIMD_SETS_H
#define QS_CPU_MIXED_SIMD_SETS_H

#include "cpu/mixed/simd/workspace.h"

/* The values of one set of vectors, for each digit of a wire. */
typedef struct wire_values {
    real at[QS_DIGITS];
} wire_values;

/* A walk over the sets of four vectors that have one digit on the loop's second wire. */
typedef struct wire_sets {
    const uint32_t *steps;
    bool is_sparse;
    size_t visit, count;
    size_t bytes[QS_DIGITS]; /* where the vectors of the current set are */
} wire_sets;

QS_INLINE wire_sets first_set(const op_tables *tables, const qs_mixed_loop *loop,
                              unsigned other_digit) {
    wire_sets sets = {loop->walk.steps, loop->is_sparse, .count = loop->walk.count};
    uint32_t first = loop->moves[1][other_digit];
    if (sets.is_sparse) {
        sets.steps = tables->visits + loop->visits[other_digit].first;
        sets.count = loop->visits[other_digit].count;
        first ^= sets.steps[0];
    }
    EACH_UNROLLED (d, QS_DIGITS)
        sets.bytes[d] = first ^ loop->moves[0][d];
    return sets;
}

QS_INLINE void next_set(wire_sets *sets) {
    const size_t visit = ++sets->visit;
    const size_t step = sets->steps[sets->is_sparse ? visit : (size_t)__builtin_ctzll(visit)];
    EACH_UNROLLED (d, QS_DIGITS)
        sets->bytes[d] ^= step;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared */
#define EACH_SET(sets, tables, loop, other_digit)                                                  \
    for (wire_sets sets = first_set(tables, loop, other_digit); (sets).visit != (sets).count;      \
         next_set(&(sets)))
/* NOLINTEND(bugprone-macro-parentheses) */

QS_INLINE real *vector_in(real *tile, size_t byte) {
    return (real *)((char *)tile + byte);
}

/* GCC would load a vector again for each of its uses, and the loads would then limit the loops. The
 * empty statement makes it keep the vector in a register. */
QS_INLINE real in_register(real value) {
#ifdef __SSE__
    __asm__("" : "+v"(value));
#endif
    return value;
}

QS_INLINE wire_values get_set(real *tile, const wire_sets *sets) {
    wire_values values;
    EACH_UNROLLED (d, QS_DIGITS)
        values.at[d] = in_register(*vector_in(tile, sets->bytes[d]));
    return values;
}

QS_INLINE void put_set(real *tile, const wire_sets *sets, wire_values values) {
    EACH_UNROLLED (d, QS_DIGITS)
        *vector_in(tile, sets->bytes[d]) = values.at[d];
}

QS_INLINE real *slopes_of(const op_tables *tables, const qs_mixed_op *op) {
    return tables->slopes[op->table == QS_ROW_TABLE] + op->slopes;
}

/* A permutation's factors, or their inverses, for one digit of the loop's second wire. */
QS_INLINE wire_values factors_of(const op_tables *tables, const qs_mixed_loop *loop,
                                 const qs_mixed_op *op, unsigned other_digit, bool inverse) {
    const size_t first = inverse ? op->inverse : op->entries;
    const uint8_t *at = loop->factor_at[other_digit];
    wire_values factors;
    if (op->table == QS_ROW_TABLE)
        EACH_UNROLLED (d, QS_DIGITS)
            factors.at[d] = tables->per_row[first + at[d]];
    else
        EACH_UNROLLED (d, QS_DIGITS)
            factors.at[d] = qs_splat(tables->of_all_rows[op->table][first + at[d]]);
    return factors;
}

#endif
