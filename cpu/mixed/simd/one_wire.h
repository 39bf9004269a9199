/* Part of the SIMD body for mixed programs: the loop of a one-wire op.
 *
 * For each digit of its other wire, a fused permutation is a diagonal matrix on the op's wire. So
 * the loop runs once for each of those four digits, with the product of the two matrices. That has
 * 13 entries in place of 12, and the permutation costs nothing else. */
#ifndef QS_CPU_MIXED_SIMD_ONE_WIRE_H
#define QS_CPU_MIXED_SIMD_ONE_WIRE_H

#include "cpu/mixed/simd/sets.h"

/* A 4 x 4 matrix whose first row is corner, 0, 0, 0. Row r + 1 is at[4 * r] on. */
typedef struct wire_matrix {
    real corner, at[QS_ONE_WIRE_ENTRIES];
} wire_matrix;

QS_INLINE wire_matrix matrix_of(const op_tables *tables, const qs_mixed_op *op, bool inverse) {
    const size_t first = inverse ? op->inverse : op->entries;
    wire_matrix m;
    m.corner = qs_splat(1);
    if (op->table == QS_ROW_TABLE)
        EACH_UNROLLED (e, QS_ONE_WIRE_ENTRIES)
            m.at[e] = tables->per_row[first + e];
    else
        EACH_UNROLLED (e, QS_ONE_WIRE_ENTRIES)
            m.at[e] = qs_splat(tables->of_all_rows[op->table][first + e]);
    return m;
}

/* Multiplies `m` by the loop's factors, or by their inverses, on the side on which they act. */
QS_INLINE wire_matrix with_factors(const op_tables *tables, const qs_mixed_loop *loop,
                                   unsigned other_digit, bool inverse, wire_matrix m) {
    if (!loop->fused.permutation)
        return m;
    const wire_values f = factors_of(tables, loop, loop->fused.permutation, other_digit, inverse);
    m.corner = f.at[0];
    if (loop->fused.permutes_first != inverse)
        EACH_UNROLLED (e, QS_ONE_WIRE_ENTRIES)
            m.at[e] *= f.at[e % QS_DIGITS];
    else
        EACH_UNROLLED (e, QS_ONE_WIRE_ENTRIES)
            m.at[e] *= f.at[e / QS_DIGITS + 1];
    return m;
}

QS_INLINE wire_values times(const wire_matrix *m, wire_values v) {
    wire_values product;
    product.at[0] = m->corner * v.at[0];
    EACH_UNROLLED (r, QS_AXES) {
        const real *row = m->at + QS_DIGITS * r;
        product.at[r + 1] =
            row[0] * v.at[0] + row[1] * v.at[1] + row[2] * v.at[2] + row[3] * v.at[3];
    }
    return product;
}

QS_INLINE wire_values transpose_times(const wire_matrix *m, wire_values v) {
    wire_values product;
    EACH_UNROLLED (c, QS_DIGITS)
        product.at[c] = m->at[c] * v.at[1] + m->at[4 + c] * v.at[2] + m->at[8 + c] * v.at[3];
    product.at[0] += m->corner * v.at[0];
    return product;
}

__attribute__((noinline)) static void apply_one_wire(const op_tables *tables,
                                                     const qs_mixed_loop *loop,
                                                     qs_direction direction, real *tile) {
    const bool inverse = direction == QS_INVERSE;
    for (unsigned e = 0; e < qs_other_digits(loop); e++) {
        const wire_matrix m =
            with_factors(tables, loop, e, inverse, matrix_of(tables, loop->fused.op, inverse));
        if (direction == QS_TRANSPOSE)
            EACH_SET (sets, tables, loop, e)
                put_set(tile, &sets, transpose_times(&m, get_set(tile, &sets)));
        else
            EACH_SET (sets, tables, loop, e)
                put_set(tile, &sets, times(&m, get_set(tile, &sets)));
    }
}

/* Makes the compiler leave matrices in memory, where the registers are needed for sums. */
QS_INLINE const wire_matrix *in_memory(const wire_matrix *matrices) {
    __asm__("" : "+r"(matrices) : : "memory");
    return matrices;
}

/* `undoes` is a constant once this is inlined. The sums are the slopes of the fused matrix, and the
 * same factors turn them into those of the op's own. */
QS_INLINE void train_sets(const op_tables *tables, const qs_mixed_loop *loop, unsigned e,
                          bool undoes, real *ket, real *bra) {
    const qs_mixed_op *op = loop->fused.op;
    wire_matrix m[2], sums = {0};
    m[false] = with_factors(tables, loop, e, false, matrix_of(tables, op, false));
    if (undoes)
        m[true] = with_factors(tables, loop, e, true, matrix_of(tables, op, true));
    const wire_matrix *stored = in_memory(m);
    EACH_SET (sets, tables, loop, e) {
        wire_values before = get_set(ket, &sets);
        if (undoes) {
            before = times(&stored[true], before);
            put_set(ket, &sets, before);
        }
        const wire_values after = get_set(bra, &sets);
        EACH_UNROLLED (s, QS_ONE_WIRE_ENTRIES)
            sums.at[s] += after.at[s / QS_DIGITS + 1] * before.at[s % QS_DIGITS];
        put_set(bra, &sets, transpose_times(&stored[false], after));
    }
    sums = with_factors(tables, loop, e, false, sums);
    real *slopes = slopes_of(tables, op);
    EACH_UNROLLED (s, QS_ONE_WIRE_ENTRIES)
        slopes[s] += sums.at[s];
}

/* Takes the bra back through a trained op, and adds to its slopes. If it `undoes` the op, the ket
 * is the one after the op, and otherwise the one before. */
__attribute__((noinline)) static void train_one_wire(const op_tables *tables,
                                                     const qs_mixed_loop *loop, bool undoes,
                                                     real *ket, real *bra) {
    for (unsigned e = 0; e < qs_other_digits(loop); e++) {
        if (undoes)
            train_sets(tables, loop, e, true, ket, bra);
        else
            train_sets(tables, loop, e, false, ket, bra);
    }
}

#endif
