/* Spreads the rows' cotangents over a grid's points, which is the transpose of interpolating.
 *
 * A warp adds up some consecutive blocks and QS_WARP_OUTPUTS outputs, over one part of the rows. In
 * each turn its lanes describe a row each in local memory, and then all of them read all those
 * rows. In each block, a lane has the points 4 TEAM + p and the outputs 2 MEMBER + e, for p below 4
 * and e below 2. Its sums past the end of a block are never stored. */

/* A row's description has these reals. Its stride keeps the lanes' reads free of bank conflicts. */
enum {
    POINT_SHARES = 0,
    BLOCK_SHARES = QS_GRID_BLOCK,                       /* on the next two axes */
    OUTER_COTANGENTS = BLOCK_SHARES + QS_SPREAD_BLOCKS, /* times the factors of all later axes */
    DESCRIPTION = (OUTER_COTANGENTS + QS_WARP_OUTPUTS) / 4, /* in fours */
    SPREAD_AXES = BLOCK_AXES + 2
};

/* Local memory has room for a row from every lane in float32, and from every second in float64. */
enum { ROUNDS = QS_DOUBLE ? 2 : 1, DESCRIBED_ROWS = QS_WARP_SIZE / ROUNDS };

#if QS_NVIDIA
#define lanes_barrier() warp_barrier()
#else
#define lanes_barrier() group_barrier()
#endif

typedef struct spread_row {
    real inputs[QS_GRID_AXES], cotangents[QS_WARP_OUTPUTS];
} spread_row;

/* A row past the last has no cotangents. */
QS_INLINE void load_spread_row(spread_row *row, QS_GLOBAL const real *inputs,
                               QS_GLOBAL const real *cotangents, qs_grid_arguments args,
                               unsigned number, unsigned first_output) {
    load_inputs(row->inputs, inputs, args, number);
    const unsigned count = number < args.rows ? args.n_outputs - first_output : 0;
    QS_GLOBAL const real *own = cotangents + (count ? number * args.n_outputs + first_output : 0);
    keep_opaque(own);
    EACH (o, QS_WARP_OUTPUTS)
        row->cotangents[o] = o < count ? own[o] : 0;
}

QS_INLINE void describe(four *description, const spread_row *row, unsigned digits, int blocks,
                        QS_GLOBAL const unsigned *constants, qs_grid_arguments args) {
    grid_angle angles[QS_GRID_AXES];
    find_angles(angles, row->inputs, constants, args);
    const real outer = outer_share(angles, SPREAD_AXES, digits, args.n_axes);
    EACH (i, 4 * DESCRIPTION) {
        real *entry = &description[i / 4].at[i % 4];
        if (i < BLOCK_SHARES)
            *entry = block_share(angles, i);
        else if (i < OUTER_COTANGENTS)
            *entry =
                i - BLOCK_SHARES < blocks ? pair_share(angles + BLOCK_AXES, i - BLOCK_SHARES) : 0;
        else
            *entry = outer * row->cotangents[i - OUTER_COTANGENTS];
    }
}

typedef real block_sums[4][2];

QS_INLINE void read_block_shares(real *shares, QS_LOCAL const four *description) {
    EACH (b, QS_SPREAD_BLOCKS) {
        const four held = description[(BLOCK_SHARES + b) / 4];
        shares[b] = held.at[(BLOCK_SHARES + b) % 4];
    }
}

QS_INLINE real read_cotangent(QS_LOCAL const four *description, unsigned output) {
    return ((QS_LOCAL const real *)description)[OUTER_COTANGENTS + output];
}

QS_LEAF void add_rows(block_sums *sums, QS_LOCAL const four *rows, int blocks, unsigned team,
                      unsigned member) {
    for (int r = 0; r < DESCRIBED_ROWS; r++, rows += DESCRIPTION) {
        const four points = rows[team];
        real shares[QS_SPREAD_BLOCKS];
        read_block_shares(shares, rows);
        EACH (e, 2) {
            const real cotangent = read_cotangent(rows, 2 * member + e);
            EACH (b, QS_SPREAD_BLOCKS)
                EACH (p, 4)
                    if (b < blocks)
                        sums[b][p][e] += cotangent * points.at[p] * shares[b];
        }
    }
}

#if HAS_TENSOR_CORES
/* The product runs over the rows, 8 in each step, of which a member has two. */
QS_INLINE void add_rows_by_tensors(block_sums *sums, QS_LOCAL const four *rows, int blocks) {
    EACH (step, DESCRIBED_ROWS / 8) {
        split_real left[4][2];
        real shares[2][QS_SPREAD_BLOCKS], cotangents[2];
        EACH (k, 2) {
            QS_LOCAL const four *row = rows + (8 * step + 2 * MEMBER + k) * DESCRIPTION;
            const four points = row[TEAM];
            EACH (p, 4)
                left[p][k] = split(points.at[p], LEFT);
            read_block_shares(shares[k], row);
            cotangents[k] = read_cotangent(row, TEAM);
        }
        EACH (b, blocks) {
            const split_real right[2] = {split(shares[0][b] * cotangents[0], RIGHT),
                                         split(shares[1][b] * cotangents[1], RIGHT)};
            add_product(sums[b], left, right);
            add_product(sums[b] + 2, left + 2, right);
        }
    }
}
#endif

/* Adds one turn's rows to the totals. */
QS_INLINE void add_turn(block_sums *totals, const four *description, QS_LOCAL four *rows,
                        int blocks, bool tensor_cores) {
    block_sums sums[QS_SPREAD_BLOCKS] = {{{0}}};
    EACH (round, ROUNDS) {
        lanes_barrier();
        if (LANE / DESCRIBED_ROWS == round)
            EACH (i, DESCRIPTION)
                rows[LANE % DESCRIBED_ROWS * DESCRIPTION + i] = description[i];
        lanes_barrier();
#if HAS_TENSOR_CORES
        if (tensor_cores)
            add_rows_by_tensors(sums, rows, blocks);
        else
#endif
            add_rows(sums, rows, blocks, TEAM, MEMBER);
    }
    EACH (b, QS_SPREAD_BLOCKS)
        EACH (p, 4)
            EACH (e, 2)
                totals[b][p][e] += b < blocks ? sums[b][p][e] : 0;
}

QS_INLINE void spread(QS_GLOBAL const real *inputs, QS_GLOBAL const real *cotangents,
                      QS_GLOBAL real *scratch, QS_GLOBAL const unsigned *constants,
                      qs_grid_arguments args, QS_LOCAL four *memory, int blocks) {
    const unsigned warp = GLOBAL_ITEM / QS_WARP_SIZE, part = warp / args.part_warps;
    const unsigned output_groups = (args.n_outputs + QS_WARP_OUTPUTS - 1) / QS_WARP_OUTPUTS;
    const unsigned first_output = warp % output_groups * QS_WARP_OUTPUTS;
    const unsigned outer = warp % args.part_warps / output_groups;
    unsigned digits = 0;
    for (unsigned rest = outer, place = 0; rest; rest /= 3, place++)
        digits |= rest % 3 << 2 * place;

    /* Each turn loads the next one's row, which so has time to arrive. */
    block_sums totals[QS_SPREAD_BLOCKS] = {{{0}}};
    unsigned number = part * QS_WARP_SIZE + LANE, turn = 0;
    spread_row row;
    load_spread_row(&row, inputs, cotangents, args, number, first_output);
    do {
        four description[DESCRIPTION];
        describe(description, &row, digits, blocks, constants, args);
        number += args.parts * QS_WARP_SIZE;
        load_spread_row(&row, inputs, cotangents, args, number, first_output);
        add_turn(totals, description, memory + WARP * DESCRIBED_ROWS * DESCRIPTION, blocks,
                 args.tensor_cores);
    } while (++turn < args.turns);

    EACH (b, QS_SPREAD_BLOCKS) {
        EACH (p, 4) {
            const unsigned point = (outer * QS_SPREAD_BLOCKS + b) * QS_GRID_BLOCK + 4 * TEAM + p;
            EACH (e, 2) {
                const unsigned output = first_output + 2 * MEMBER + e;
                if (b < blocks && part < args.parts && 4 * TEAM + p < QS_GRID_BLOCK &&
                    point < args.points && output < args.n_outputs)
                    scratch[args.sums + (part * args.points + point) * args.n_outputs + output] =
                        totals[b][p][e];
            }
        }
    }
}

QS_ENTRY void qs_spread(QS_BUFFERS, qs_grid_arguments args) {
    QS_SHARED four memory[GROUP_SIZE / ROUNDS * DESCRIPTION];
    spread(inputs, cotangents, scratch, constants, args, memory, QS_SPREAD_BLOCKS);
}

/* The same for a grid of few blocks, in fewer registers. */
QS_PAIRED_ENTRY void qs_spread_few(QS_BUFFERS, qs_grid_arguments args) {
    QS_SHARED four memory[GROUP_SIZE / ROUNDS * DESCRIPTION];
    args.n_axes = min(args.n_axes, BLOCK_AXES + 1U); /* tells the compiler what holds anyway */
    spread(inputs, cotangents, scratch, constants, args, memory, QS_FEW_SPREAD_BLOCKS);
}
