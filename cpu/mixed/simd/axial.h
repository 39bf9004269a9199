/* Part of the SIMD body for mixed programs: the loops of an axial op (structure.h), which take 39
 * multiply-adds for each set of vectors where those of one_wire.h take 51.
 *
 * The op's matrix M has a 3 x 3 block A, and takes the digit I only to I and Z. A change in a
 * trained angle changes A by A G, where G is antisymmetric. So all that the gradient needs is the
 * cross product of the bra and the ket before the op, which is 6 sums in place of 12 slopes. */
#ifndef QS_CPU_MIXED_SIMD_AXIAL_H
#define QS_CPU_MIXED_SIMD_AXIAL_H

#include "cpu/mixed/simd/one_wire.h"

/* The entry of a wire_matrix that takes I to Z. */
enum { SHIFT_ENTRY = QS_DIGITS * QS_AXIS_Z };

/* Multiplies X, Y and Z by the 3 x 3 block of `m`, or by its transpose, and I by the corner. */
QS_INLINE wire_values block_times(const wire_matrix *m, bool transposed, wire_values v) {
    const size_t row_step = transposed ? 1 : QS_DIGITS, column_step = QS_DIGITS / row_step;
    wire_values product;
    product.at[0] = m->corner * v.at[0];
    EACH_UNROLLED (r, QS_AXES) {
        const real *row = m->at + 1 + r * row_step;
        product.at[r + 1] =
            row[0] * v.at[1] + row[column_step] * v.at[2] + row[2 * column_step] * v.at[3];
    }
    return product;
}

/* `stashes` is a constant once this is inlined. */
QS_INLINE void apply_axial_sets(const op_tables *tables, const qs_mixed_loop *loop, real *ket,
                                bool stashes, real *stash) {
    const wire_matrix own = matrix_of(tables, loop->fused.op, false);
    for (unsigned e = 0; e < qs_other_digits(loop); e++) {
        const wire_matrix m = with_factors(tables, loop, e, false, own);
        EACH_SET (sets, tables, loop, e) {
            const wire_values before = get_set(ket, &sets);
            wire_values after = block_times(&m, false, before);
            after.at[QS_DIGIT_Z] += m.at[SHIFT_ENTRY] * before.at[QS_DIGIT_I];
            put_set(ket, &sets, after);
            if (stashes)
                EACH_UNROLLED (a, QS_AXES)
                    *stash++ = before.at[a + 1];
        }
    }
}

/* `stash` is the loop's own part of the stash, or NULL. */
__attribute__((noinline)) static void
apply_axial(const op_tables *tables, const qs_mixed_loop *loop, real *ket, real *stash) {
    if (stash)
        apply_axial_sets(tables, loop, ket, true, stash);
    else
        apply_axial_sets(tables, loop, ket, false, NULL);
}

/* The digit that is `steps` after an axis's own, in the cycle X, Y, Z. */
QS_INLINE size_t digit_after(size_t axis, size_t steps) {
    return (axis + steps) % QS_AXES + 1;
}

/* Takes the bra back on the sets of one digit e, and adds to the cross product. If it `undoes` the
 * op, which is a constant once this is inlined, `ket` is the tile. Otherwise it is the next vector
 * of the stash, and so is the result. */
QS_INLINE real *train_axial_sets(const op_tables *tables, const qs_mixed_loop *loop, unsigned e,
                                 bool undoes, real *ket, real *bra, real cross[QS_AXES]) {
    const qs_mixed_op *op = loop->fused.op;
    const wire_matrix m = with_factors(tables, loop, e, false, matrix_of(tables, op, false));
    wire_matrix undoing;
    const wire_matrix *inverse = NULL;
    if (undoes) {
        undoing = with_factors(tables, loop, e, true, matrix_of(tables, op, true));
        inverse = in_memory(&undoing);
    }
    /* Hiding that these are the same tiles keeps GCC from adding up each address beforehand. */
    real *to_ket = ket, *to_bra = bra;
    __asm__("" : "+r"(to_ket), "+r"(to_bra));
    real ahead[QS_AXES] = {0}, back[QS_AXES] = {0};
    EACH_SET (sets, tables, loop, e) {
        wire_values k;
        if (undoes) {
            k = get_set(ket, &sets);
            k.at[QS_DIGIT_Z] -= m.at[SHIFT_ENTRY] * (inverse->corner * k.at[QS_DIGIT_I]);
            k = block_times(inverse, false, k);
            put_set(to_ket, &sets, k);
        } else {
            EACH_UNROLLED (a, QS_AXES)
                k.at[a + 1] = in_register(*ket++);
        }
        const wire_values after = get_set(bra, &sets);
        wire_values b = block_times(&m, true, after);
        b.at[QS_DIGIT_I] += m.at[SHIFT_ENTRY] * after.at[QS_DIGIT_Z];
        put_set(to_bra, &sets, b);
        EACH_UNROLLED (a, QS_AXES) {
            ahead[a] += b.at[digit_after(a, 1)] * k.at[digit_after(a, 2)];
            back[a] += b.at[digit_after(a, 2)] * k.at[digit_after(a, 1)];
        }
    }
    /* Factors that act first lie between these states and those just before the op. */
    if (loop->fused.permutes_first) {
        const wire_values of_ket = factors_of(tables, loop, loop->fused.permutation, e, false);
        const wire_values of_bra = factors_of(tables, loop, loop->fused.permutation, e, true);
        EACH_UNROLLED (a, QS_AXES) {
            ahead[a] *= of_bra.at[digit_after(a, 1)] * of_ket.at[digit_after(a, 2)];
            back[a] *= of_bra.at[digit_after(a, 2)] * of_ket.at[digit_after(a, 1)];
        }
    }
    EACH_UNROLLED (a, QS_AXES)
        cross[a] += ahead[a] - back[a];
    return ket;
}

/* The slopes of A are transpose(inverse(A)) C, where C is the sum of bra * transpose(ket) before
 * the op. This adds them for the antisymmetric part of C alone, which gives the same gradient.
 * Unless it `undoes` the op, `ket` is the loop's part of the stash. */
__attribute__((noinline)) static void
train_axial(const op_tables *tables, const qs_mixed_loop *loop, bool undoes, real *ket, real *bra) {
    real cross[QS_AXES] = {0};
    for (unsigned e = 0; e < qs_other_digits(loop); e++)
        ket = undoes ? train_axial_sets(tables, loop, e, true, ket, bra, cross)
                     : train_axial_sets(tables, loop, e, false, ket, bra, cross);
    const wire_matrix inverse = matrix_of(tables, loop->fused.op, true);
    real *slopes = slopes_of(tables, loop->fused.op);
    EACH_UNROLLED (c, QS_AXES) {
        const size_t next = (c + 1) % QS_AXES, last = (c + 2) % QS_AXES;
        EACH_UNROLLED (r, QS_AXES)
            slopes[QS_DIGITS * r + c + 1] +=
                inverse.at[QS_DIGITS * last + r + 1] * (cross[next] / 2) -
                inverse.at[QS_DIGITS * next + r + 1] * (cross[last] / 2);
    }
}

#endif
