/* The prepare and finish parts of a mixed program (compile/mixed/mixed.h), for every backend. The
 * includer defines what angle_math.h lists.
 *
 * Prepare is qs_angles_evaluate, and then qs_recipe_prepare for each recipe. Finish is
 * qs_recipe_finish for each recipe that has slopes, then qs_angles_unwind, and then
 * qs_angles_gradient for each parameter. */
#ifndef QS_KERNEL_TRANSFER_MATH_H
#define QS_KERNEL_TRANSFER_MATH_H

#ifndef QS_KERNEL
#include "compile/mixed/mixed.h"
#include "kernel/angle_math.h"
#endif

/* The recipes of an angle program, with the table of QS_LANES rows. */
typedef struct qs_table_view {
    QS_GLOBAL const qs_transfer_factor *factors;
    QS_GLOBAL const qs_operand *operands; /* the angle program's `entries` */
    QS_GLOBAL real *entries;              /* entry e is entries[e * stride] */
    QS_GLOBAL const real *slopes;         /* slope s is slopes[s * stride] */
    size_t stride;
} qs_table_view;

/* A 4 x 4 transfer matrix without its first row, which is 1, 0, 0, 0. Row r is at[4 * r] on. */
typedef struct qs_transfer {
    real at[QS_ONE_WIRE_ENTRIES];
} qs_transfer;

QS_INLINE void qs_set_edge(const qs_angles_view *angles, qs_operand operand, real slope) {
    if (operand.edge != QS_NONE)
        angles->edges[operand.edge * angles->stride] =
            qs_splat(angles->numbers[operand.number]) * slope;
}

/* The square root of a value, which is NaN for a negative one. */
QS_INLINE real qs_root(real value) {
    for (int l = 0; l < QS_LANES; l++)
        QS_LANE(value, l) = (scalar)sqrt((qs_number)QS_LANE(value, l));
    return value;
}

/* Turns the rows of a matrix about an axis. Each case has constant indices, which keeps a GPU's
 * matrix in registers. */
QS_INLINE void qs_transfer_turn(qs_transfer *m, unsigned axis, real c, real s) {
    for (int d = 0; d < QS_DIGITS; d++) {
        if (axis == QS_AXIS_X)
            qs_turn(&m->at[4 + d], &m->at[8 + d], c, s);
        else if (axis == QS_AXIS_Y)
            qs_turn(&m->at[8 + d], &m->at[d], c, s);
        else
            qs_turn(&m->at[d], &m->at[4 + d], c, s);
    }
}

/* As qs_transfer_apply, for a factor that is a matrix of operands. */
QS_INLINE void qs_transfer_multiply(const qs_angles_view *angles,
                                    QS_GLOBAL const qs_operand *operands, bool transposed,
                                    qs_transfer *m) {
    const qs_transfer old = *m;
    for (int r = 0; r < QS_AXES; r++) {
        for (int d = 0; d < QS_DIGITS; d++)
            m->at[4 * r + d] = qs_splat(0);
        if (!transposed)
            m->at[4 * r] = qs_operand_value(angles, operands[4 * r]);
        for (int k = 0; k < QS_AXES; k++) {
            const real entry =
                qs_operand_value(angles, operands[transposed ? 4 * k + r + 1 : 4 * r + k + 1]);
            for (int d = 0; d < QS_DIGITS; d++)
                m->at[4 * r + d] += entry * old.at[4 * k + d];
        }
    }
}

/* Multiplies `m` from the left by a factor F. With `transposed`, `m` holds slopes, and is
 * multiplied by the transpose of the 3 x 3 block of F. */
QS_INLINE void qs_transfer_apply(const qs_angles_view *angles, const qs_table_view *table,
                                 qs_transfer_factor factor, bool transposed, qs_transfer *m) {
    QS_GLOBAL const qs_operand *operands = table->operands + factor.operand;
    if (factor.kind == QS_FACTOR_MATRIX) {
        qs_transfer_multiply(angles, operands, transposed, m);
    } else if (factor.kind == QS_FACTOR_ROOT) {
        const real root = qs_root(qs_operand_value(angles, *operands));
        for (int e = 0; e < 2 * QS_DIGITS; e++)
            m->at[e] *= root;
    } else {
        real c, s;
        qs_factor_sincos(angles, *operands, &c, &s);
        qs_transfer_turn(m, factor.kind, c, transposed ? -s : s);
    }
}

/* The product of the factors from `first` up to `end`. */
QS_INLINE qs_transfer qs_transfer_product(const qs_angles_view *angles, const qs_table_view *table,
                                          unsigned first, unsigned end) {
    qs_transfer m;
    for (int e = 0; e < QS_ONE_WIRE_ENTRIES; e++)
        m.at[e] = qs_splat(e % 5 == 1 ? 1 : 0);
    for (unsigned f = first; f < end; f++)
        qs_transfer_apply(angles, table, table->factors[f], false, &m);
    return m;
}

/* Inverts the 3 x 3 block by its cofactors, and takes the first column back through that. */
QS_INLINE qs_transfer qs_transfer_invert(qs_transfer m) {
    qs_transfer inverse;
    for (int r = 0; r < QS_AXES; r++) {
        for (int c = 0; c < QS_AXES; c++) {
            const int next = 4 * ((c + 1) % 3) + 1, last = 4 * ((c + 2) % 3) + 1;
            inverse.at[4 * r + c + 1] = m.at[next + (r + 1) % 3] * m.at[last + (r + 2) % 3] -
                                        m.at[next + (r + 2) % 3] * m.at[last + (r + 1) % 3];
        }
    }
    const real scale =
        1 / (inverse.at[1] * m.at[1] + inverse.at[2] * m.at[5] + inverse.at[3] * m.at[9]);
    for (int r = 0; r < QS_AXES; r++) {
        inverse.at[4 * r] = qs_splat(0);
        for (int c = 0; c < QS_AXES; c++) {
            inverse.at[4 * r + c + 1] *= scale;
            inverse.at[4 * r] -= inverse.at[4 * r + c + 1] * m.at[4 * c];
        }
    }
    return inverse;
}

QS_INLINE void qs_transfer_store(const qs_table_view *table, unsigned first, qs_transfer m) {
    for (int e = 0; e < QS_ONE_WIRE_ENTRIES; e++)
        table->entries[(first + e) * table->stride] = m.at[e];
}

/* Stores a recipe's entries. A backend that undoes nothing may set `inverse` to QS_NONE first. */
QS_INLINE void qs_recipe_prepare(const qs_angles_view *angles, const qs_table_view *table,
                                 qs_recipe recipe) {
    if (recipe.kind == QS_RECIPE_VALUES) {
        for (unsigned e = 0; e < recipe.count; e++) {
            const real value = qs_operand_value(angles, table->operands[recipe.first + e]);
            table->entries[(recipe.entries + e) * table->stride] = value;
            if (recipe.inverse != QS_NONE)
                table->entries[(recipe.inverse + e) * table->stride] = 1 / value;
        }
        return;
    }
    const qs_transfer m =
        qs_transfer_product(angles, table, recipe.first, recipe.first + recipe.count);
    if (recipe.kind == QS_RECIPE_START) {
        for (int r = 0; r < QS_AXES; r++)
            table->entries[(recipe.entries + r) * table->stride] = m.at[4 * r] + m.at[4 * r + 3];
        return;
    }
    qs_transfer_store(table, recipe.entries, m);
    if (recipe.inverse != QS_NONE)
        qs_transfer_store(table, recipe.inverse, qs_transfer_invert(m));
}

/* The sum over the columns of row r of `slopes` times row k of `m`. */
QS_INLINE real qs_rows_product(const qs_transfer *slopes, int r, const qs_transfer *m, int k) {
    real sum = qs_splat(0);
    for (int d = 0; d < QS_DIGITS; d++)
        sum += slopes->at[4 * r + d] * m->at[4 * k + d];
    return sum;
}

/* Sets the edges of a factor. `slopes` are those of the product that ends with the factor. For a
 * rotation, `m` is that product, and otherwise it is the product of the earlier factors. */
QS_INLINE void qs_factor_finish(const qs_angles_view *angles, const qs_table_view *table,
                                qs_transfer_factor factor, const qs_transfer *slopes,
                                const qs_transfer *m) {
    QS_GLOBAL const qs_operand *operands = table->operands + factor.operand;
    if (factor.kind == QS_FACTOR_MATRIX) {
        for (int r = 0; r < QS_AXES; r++) {
            qs_set_edge(angles, operands[4 * r], slopes->at[4 * r]);
            for (int k = 0; k < QS_AXES; k++)
                qs_set_edge(angles, operands[4 * r + k + 1], qs_rows_product(slopes, r, m, k));
        }
        return;
    }
    real slope;
    if (factor.kind == QS_FACTOR_ROOT) {
        /* A root has no derivative at 0, but that is no error if no output depends on the root. */
        const real root = qs_root(qs_operand_value(angles, *operands));
        slope = qs_rows_product(slopes, 0, m, 0) + qs_rows_product(slopes, 1, m, 1);
        for (int l = 0; l < QS_LANES; l++)
            if (QS_LANE(slope, l) != 0)
                QS_LANE(slope, l) /= 2 * QS_LANE(root, l);
    } else if (factor.kind == QS_AXIS_X) {
        slope = qs_rows_product(slopes, 2, m, 1) - qs_rows_product(slopes, 1, m, 2);
    } else if (factor.kind == QS_AXIS_Y) {
        slope = qs_rows_product(slopes, 0, m, 2) - qs_rows_product(slopes, 2, m, 0);
    } else {
        slope = qs_rows_product(slopes, 1, m, 0) - qs_rows_product(slopes, 0, m, 1);
    }
    qs_set_edge(angles, *operands, slope);
}

/* Sets the edges of a recipe that has slopes. It goes from the last factor to the first. A rotation
 * is undone on the product, but any other factor may have no inverse, so the product before it is
 * computed again. */
QS_INLINE void qs_recipe_finish(const qs_angles_view *angles, const qs_table_view *table,
                                qs_recipe recipe) {
    QS_GLOBAL const real *given = table->slopes + recipe.slopes * table->stride;
    if (recipe.kind == QS_RECIPE_VALUES) {
        for (unsigned e = 0; e < recipe.count; e++)
            qs_set_edge(angles, table->operands[recipe.first + e], given[e * table->stride]);
        return;
    }
    qs_transfer slopes, m;
    for (int e = 0; e < QS_ONE_WIRE_ENTRIES; e++) {
        if (recipe.kind == QS_RECIPE_ONE_WIRE)
            slopes.at[e] = given[e * table->stride];
        else
            slopes.at[e] = e % 4 % 3 ? qs_splat(0) : given[e / 4 * table->stride];
        m.at[e] = qs_splat(0);
    }
    for (unsigned end = recipe.first + recipe.count, f = end; f-- > recipe.first;) {
        const qs_transfer_factor factor = table->factors[f];
        const bool rotates = factor.kind < QS_AXES;
        if (!rotates || f + 1 == end)
            m = qs_transfer_product(angles, table, recipe.first, f + rotates);
        qs_factor_finish(angles, table, factor, &slopes, &m);
        for (int own = 0; f > recipe.first && own <= rotates; own++) {
            qs_transfer moved = own ? m : slopes;
            qs_transfer_apply(angles, table, factor, true, &moved);
            if (own)
                m = moved;
            else
                slopes = moved;
        }
    }
}

/* The output for a qs_mixed_sum whose terms add up to `total`. `guards` is the sum of the shared
 * table's guard and the row's. */
QS_INLINE real qs_sum_output(real total, unsigned is_probability, real guards) {
    for (int l = 0; l < QS_LANES; l++)
        if (is_probability && QS_LANE(total, l) < 0)
            QS_LANE(total, l) = 0;
    return total + guards;
}

#endif
