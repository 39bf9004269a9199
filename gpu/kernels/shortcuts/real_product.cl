/* A product of two real matrices (qs_real_product_arguments).
 *
 * A work-group computes a tile of the result, and stages both factors in local memory, a slab of
 * SLAB values of k at a time. It loads the next slab while it multiplies this one. A warp has 64
 * rows and 32 columns of the tile. Of those, a lane has
 *
 *     sums[n][r][e]    row 4 TEAM + r % 4 + 32 (r / 4), column 8 MEMBER + 4 e + n,
 *
 * which suits tensor cores and plain arithmetic alike. */

enum {
    SLAB = QS_DOUBLE ? 8 : 16,
    OWN_FOURS = SLAB * QS_PRODUCT_TILE / 4 / GROUP_SIZE, /* that a work-item stages of a factor */
    /* Sums over so many slabs are added to the totals, so that rounding does not grow with the
     * depth. Float64 has no need of that, and no registers for it. */
    PLAIN_SLABS = 4,
    PADDING = 2, /* in fours */
    STAGED_FOURS = SLAB * (QS_PRODUCT_TILE / 4 + PADDING) + SLAB / 4 * PADDING
};

/* Where a staged factor has its entries for k, in fours. The padding keeps both the reads and the
 * transposing writes free of bank conflicts. */
QS_INLINE unsigned staged_row(unsigned k) {
    return k * (QS_PRODUCT_TILE / 4 + PADDING) + k / 4 * PADDING;
}

/* A work-item's share of staging one factor: OWN_FOURS fours of each slab. Where the factor is
 * transposed, a four has consecutive k, and otherwise consecutive i. */
typedef struct staged_factor {
    bool is_transposed;
    unsigned from[OWN_FOURS], step; /* in the scratch: the next slab's, and from slab to slab */
    unsigned to[OWN_FOURS];         /* in reals of the staged factor */
    int k[OWN_FOURS];               /* within a slab; it is huge where i is past the factor's end */
    four held[OWN_FOURS];
} staged_factor;

QS_INLINE staged_factor factor_at(qs_real_matrix matrix, bool is_transposed, unsigned first_k,
                                  unsigned first_i, unsigned end) {
    const unsigned k_step = is_transposed ? 1 : matrix.stride;
    const unsigned i_step = is_transposed ? matrix.stride : 1;
    staged_factor factor;
    factor.is_transposed = is_transposed;
    factor.step = SLAB * k_step;
    EACH (u, OWN_FOURS) {
        const unsigned number = ITEM + u * GROUP_SIZE;
        const unsigned k = is_transposed ? number % (SLAB / 4) * 4 : number / (QS_PRODUCT_TILE / 4);
        const unsigned i = is_transposed ? number / (SLAB / 4) : number % (QS_PRODUCT_TILE / 4) * 4;
        factor.from[u] = matrix.offset + (first_k + k) * k_step + (first_i + i) * i_step;
        factor.to[u] = 4 * staged_row(k) + i;
        factor.k[u] = first_i + i < end ? k : 1 << 30;
    }
    return factor;
}

/* Loads the next slab into registers, with zeros past the `depth` that is left. */
QS_INLINE void load_slab(staged_factor *factor, QS_GLOBAL const real *scratch, int depth) {
    EACH (u, OWN_FOURS) {
        factor->held[u] = four_zeros();
        if (factor->k[u] < depth)
            factor->held[u] = *(QS_GLOBAL const four *)(scratch + factor->from[u]);
        factor->from[u] += factor->step;
    }
}

QS_INLINE void stage_slab(QS_LOCAL four *staged, const staged_factor *factor) {
    EACH (u, OWN_FOURS) {
        QS_LOCAL real *first = (QS_LOCAL real *)staged + factor->to[u];
        if (factor->is_transposed)
            EACH (k, 4)
                first[4 * staged_row(k)] = factor->held[u].at[k];
        else
            *(QS_LOCAL four *)first = factor->held[u];
    }
}

typedef real lane_sums[4][8][2];

/* `left` and `right` point to the lane's first row and column. */
QS_LEAF void multiply_slab(lane_sums sums, QS_LOCAL const four *left, QS_LOCAL const four *right) {
    _Pragma("unroll 4") for (unsigned k = 0; k < SLAB; k++) {
        const four rows[2] = {left[staged_row(k)], left[staged_row(k) + 8]};
        const four columns[2] = {right[staged_row(k)], right[staged_row(k) + 1]};
        EACH (n, 4)
            EACH (r, 8)
                EACH (e, 2)
                    sums[n][r][e] += rows[r / 4].at[r % 4] * columns[e].at[n];
    }
}

#if HAS_TENSOR_CORES
/* `left` and `right` point to the warp's first row and column. */
QS_INLINE void multiply_slab_by_tensors(lane_sums sums, QS_LOCAL const four *left,
                                        QS_LOCAL const four *right) {
    EACH (step, SLAB / 8) {
        split_real rows[8][2], columns[4][2];
        EACH (k, 2) {
            const unsigned at = staged_row(8 * step + 4 * k) + staged_row(MEMBER) + TEAM;
            const four upper = left[at], lower = left[at + 8], across = right[at];
            EACH (i, 4) {
                rows[i][k] = split(upper.at[i], LEFT);
                rows[i + 4][k] = split(lower.at[i], LEFT);
                columns[i][k] = split(across.at[i], RIGHT);
            }
        }
        EACH (pair, 4)
            EACH (n, 4)
                add_product(sums[n] + 2 * pair, rows + 2 * pair, columns[n]);
    }
}
#endif

QS_INLINE void store_tile(QS_GLOBAL real *scratch, qs_real_product_arguments args, unsigned part,
                          unsigned first_row, unsigned first_column, lane_sums totals) {
    EACH (r, 8) {
        const unsigned i = first_row + 4 * TEAM + r % 4 + 32 * (r / 4);
        QS_GLOBAL real *row =
            scratch + args.result.offset + ((size_t)part * args.height + i) * args.result.stride;
        EACH (e, 2) {
            const unsigned j = first_column + 8 * MEMBER + 4 * e;
            const four entries = {
                {totals[0][r][e], totals[1][r][e], totals[2][r][e], totals[3][r][e]}};
            if (i < args.height && j < args.width)
                *(QS_GLOBAL four *)(row + j) = entries;
        }
    }
}

/* Neighbouring work-groups share rows, which they so find in the cache. */
QS_ENTRY void qs_real_product(QS_BUFFERS, qs_real_product_arguments args) {
    QS_SHARED four staged[2][2][STAGED_FOURS]; /* for even and odd slabs: left, and then right */
    const unsigned across = (args.width + QS_PRODUCT_TILE - 1) / QS_PRODUCT_TILE;
    const unsigned down = (args.height + QS_PRODUCT_TILE - 1) / QS_PRODUCT_TILE;
    const unsigned column = GROUP % across * QS_PRODUCT_TILE, part = GROUP / across / down;
    const unsigned row = GROUP / across % down * QS_PRODUCT_TILE, k = part * args.part_depth;
    const unsigned warp_row = WARP % 2 * 64, warp_column = WARP / 2 * 32;
    staged_factor left = factor_at(args.left, args.left_is_transposed, k, row, args.height);
    staged_factor right = factor_at(args.right, args.right_is_transposed, k, column, args.width);
    int depth = min((int)args.part_depth, (int)args.depth - (int)k);
    load_slab(&left, scratch, depth);
    load_slab(&right, scratch, depth);

    lane_sums totals = {{{0}}}, sums = {{{0}}};
    unsigned slab = 0;
    do {
        QS_LOCAL four *rows = staged[slab % 2][0], *columns = staged[slab % 2][1];
        stage_slab(rows, &left);
        stage_slab(columns, &right);
        group_barrier();
        depth -= SLAB;
        load_slab(&left, scratch, depth);
        load_slab(&right, scratch, depth);
        rows += warp_row / 4;
        columns += warp_column / 4;
#if HAS_TENSOR_CORES
        if (args.tensor_cores)
            multiply_slab_by_tensors(sums, rows, columns);
        else
#endif
            multiply_slab(sums, rows + TEAM, columns + 2 * MEMBER);
        slab++;
        if (!QS_DOUBLE && (slab % PLAIN_SLABS == 0 || depth <= 0))
            EACH (i, 64) {
                totals[i / 16][i / 2 % 8][i % 2] += sums[i / 16][i / 2 % 8][i % 2];
                sums[i / 16][i / 2 % 8][i % 2] = 0;
            }
    } while (depth > 0);
    store_tile(scratch, args, part, row + warp_row, column + warp_column,
               QS_DOUBLE ? sums : totals);
}
