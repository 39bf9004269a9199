/* The arguments of the shortcuts' kernels (runtime/shortcut.h), and the layout of the memory that
 * they refer to. Both the host and the kernels compile this file. As in records.h, an offset in the
 * constant data counts 32-bit words, and an offset in the scratch counts reals. */
#ifndef QS_GPU_SHORTCUT_RECORDS_H
#define QS_GPU_SHORTCUT_RECORDS_H

enum {
    QS_SHORTCUT_GROUP_BITS = 8, /* the kernels are written for work-groups of this size only */
    QS_WARP_SIZE = 32,

    QS_GRID_AXES = 10,        /* the most axes of a grid */
    QS_GRID_BLOCK = 27,       /* a block is the grid's points along its first three axes */
    QS_WARP_OUTPUTS = 8,      /* the outputs that a warp takes at a time */
    QS_SPREAD_BLOCKS = 9,     /* the blocks that a warp of qs_spread adds up */
    QS_FEW_SPREAD_BLOCKS = 3, /* and a warp of qs_spread_few */
    QS_INTERPOLATED_ROWS = 2, /* of a work-item of qs_interpolate or qs_differentiate */
    QS_SPLIT_BLOCK_ITEMS =
        128, /* qs_split_grid writes four reals with each of so many work-items */

    QS_PRODUCT_TILE = 128 /* a work-group of qs_product computes so many rows and columns */
};

/* The inputs of the fixed rows, which count through all combinations of digits. With the digit
 * d = row / places[c] % radix, which stands for -1 if it is 2,
 *
 *     scratch[to + row * n_inputs + c] = d * steps[c]. */
typedef struct qs_counting_arguments {
    unsigned places, steps; /* in the constant data */
    unsigned radix, rows, n_inputs;
    unsigned to;
} qs_counting_arguments;

/* Adds up `parts` arrays of `count` reals, with 2^lane_bits work-items for each sum:
 *
 *     scratch[to + i] = the sum of scratch[from + part * count + i] over all parts.
 *
 * If `to_weights`, the sum is added to weight_grads[i] instead. */
typedef struct qs_parts_arguments {
    unsigned from, to, count, parts, lane_bits, to_weights;
} qs_parts_arguments;

/* An interpolation (encode/interpolation.c). Axis q of the grid has the input columns[q], and
 * scales[q] times that input is half its angle. Point p of the grid has digit p / 3^q % 3 on axis
 * q. The scratch has
 *
 *     output o at point p, without its offset    values + p * n_outputs + o
 *     one part of that output's cotangent        sums + (part * points + p) * n_outputs + o
 *
 * and, at `split`, the values as tensor cores read them. */
typedef struct qs_grid_arguments {
    unsigned columns[QS_GRID_AXES];
    unsigned scales, offsets, bounds; /* in the constant data; the last two by output */
    unsigned n_axes, points;
    unsigned rows, n_inputs, n_outputs;
    unsigned values, split, sums;
    /* A part has `turns` times QS_WARP_SIZE rows, and each of `part_warps` warps adds up its own
     * blocks and outputs over those. */
    unsigned parts, turns, part_warps;
    unsigned tensor_cores;
} qs_grid_arguments;

/* A real matrix in the scratch, whose entry [i][j] is at offset + i * stride + j. The offset and
 * the stride are multiples of four. */
typedef struct qs_real_matrix {
    unsigned offset, stride;
} qs_real_matrix;

/* A product of real matrices, in parts:
 *
 *     result[part * height + i][j] = the sum of left(k, i) * right(k, j) over the part's k,
 *
 * for i < height and j < width. A part has `part_depth` of the k below `depth`. A factor's (k, i)
 * is its entry [k][i] or, if it is transposed, [i][k]. All rows of the three matrices, and
 * part_depth, have a multiple of four entries. */
typedef struct qs_real_product_arguments {
    qs_real_matrix left, right, result;
    unsigned left_is_transposed, right_is_transposed;
    unsigned height, width, depth, part_depth;
    unsigned tensor_cores;
} qs_real_product_arguments;

/* The real matrices of a linear form (compile/linear.h). A row's start is its ket before M, as
 * `length` reals: for each column j, the real part of before[index(j)] and, if `parts` is 2, the
 * imaginary part. Zeros follow those. The stored states are real matrices too, with the real and
 * imaginary parts of each amplitude in turn, so
 *
 *     kets = starts * matrix
 *     slopes = transposed starts * bras
 *     start_bras = bras * transposed matrix. */
typedef struct qs_linear_arguments {
    qs_real_matrix kets, bras;               /* of the call's rows */
    qs_real_matrix column_kets, column_bras; /* of the columns' program */
    qs_real_matrix starts, start_bras, matrix, slopes;
    unsigned rows, n_bits, start_bits, n_columns, parts, length;
} qs_linear_arguments;

#endif
