/* The kernels that move a linear form's numbers between stored states and the real matrices of
 * qs_linear_arguments. Each has one work-item for each real that it writes. */

#define ENTRY(matrix, i, j) scratch[(matrix).offset + (size_t)(i) * (matrix).stride + (j)]

/* Spreads the bits of a column's number over the start's bits. */
QS_INLINE unsigned index_of_column(unsigned column, unsigned start_bits) {
    if (!(start_bits & (start_bits + 1)))
        return column;
    unsigned index = 0;
    for (; column; column >>= 1, start_bits &= start_bits - 1)
        index |= column & 1 ? start_bits & -start_bits : 0;
    return index;
}

/* The inverse of that, for an index that has no other bits. */
QS_INLINE unsigned column_of_index(unsigned index, unsigned start_bits) {
    unsigned column = 0;
    for (unsigned bit = 1; start_bits; bit <<= 1, start_bits &= start_bits - 1)
        column |= index & start_bits & -start_bits ? bit : 0;
    return column;
}

QS_ENTRY void qs_pack_starts(QS_BUFFERS, qs_linear_arguments args) {
    const unsigned row = GLOBAL_ITEM / args.length, k = GLOBAL_ITEM % args.length;
    const unsigned column = k >> (args.parts - 1), part = k & (args.parts - 1);
    if (row >= args.rows)
        return;
    ENTRY(args.starts, row, k) =
        column < args.n_columns
            ? ENTRY(args.kets, row, 2 * index_of_column(column, args.start_bits) + part)
            : 0;
}

/* Sets the rows' kets and bras to what they are before M. */
QS_ENTRY void qs_unpack_starts(QS_BUFFERS, qs_linear_arguments args) {
    const unsigned row = GLOBAL_ITEM >> (args.n_bits + 1), j = GLOBAL_ITEM % (2U << args.n_bits);
    if (row >= args.rows)
        return;
    const unsigned column = column_of_index(j / 2, args.start_bits),
                   k = column * args.parts + j % 2;
    const bool is_held =
        !(j / 2 & ~args.start_bits) && column < args.n_columns && j % 2 < args.parts;
    ENTRY(args.kets, row, j) = is_held ? ENTRY(args.starts, row, k) : 0;
    ENTRY(args.bras, row, j) = is_held ? ENTRY(args.start_bras, row, k) : 0;
}

/* The real part of a start's amplitude multiplies a column of M, and the imaginary part multiplies
 * i times that column. */
QS_ENTRY void qs_pack_matrix(QS_BUFFERS, qs_linear_arguments args) {
    const unsigned k = GLOBAL_ITEM >> (args.n_bits + 1), j = GLOBAL_ITEM % (2U << args.n_bits);
    const unsigned column = k >> (args.parts - 1), part = k & (args.parts - 1);
    if (k >= args.length)
        return;
    const real entry = column < args.n_columns ? ENTRY(args.column_kets, column, j ^ part) : 0;
    ENTRY(args.matrix, k, j) = part && j % 2 == 0 ? -entry : entry;
}

/* The transpose of that gives the complex slopes, which are the columns' bras. */
QS_ENTRY void qs_unpack_slopes(QS_BUFFERS, qs_linear_arguments args) {
    const unsigned column = GLOBAL_ITEM >> (args.n_bits + 1), j = GLOBAL_ITEM % (2U << args.n_bits);
    if (column >= args.n_columns)
        return;
    const real other = args.parts > 1 ? ENTRY(args.slopes, 2 * column + 1, j ^ 1) : 0;
    ENTRY(args.column_bras, column, j) =
        ENTRY(args.slopes, args.parts * column, j) + (j % 2 ? -other : other);
}
