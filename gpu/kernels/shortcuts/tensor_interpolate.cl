/* Interpolates the rows' outputs on tensor cores, for a grid of at least five axes.
 *
 * A warp has 32 rows, and each team has four of them. For each block, the warp multiplies those
 * rows' shares of the block's points by the values of QS_WARP_OUTPUTS outputs. That takes STEPS
 * steps of 8 points, in which a member has 2 * STEPS slots. */

enum { STEPS = 4, SLOTS = 2 * STEPS };

/* Slot s of members 0 to 2 has point 3 s + MEMBER. Member 3 has the last three points, and then
 * padding, which is numbered from QS_GRID_BLOCK on. */
QS_INLINE unsigned point_in_slot(unsigned slot) {
    return MEMBER < 3 ? 3 * slot + MEMBER : 3 * SLOTS + slot;
}

#if HAS_TENSOR_CORES
/* The right factor of one lane in one step. The scratch has them by group of outputs, by block, by
 * step and then by lane. */
typedef struct __attribute__((aligned(16))) split_values {
    unsigned high[2], pair[2];
} split_values;

QS_ASSERT(split_block_fits, STEPS *QS_WARP_SIZE == QS_SPLIT_BLOCK_ITEMS);

QS_INLINE void split_grid(QS_GLOBAL real *scratch, qs_grid_arguments args) {
    const unsigned number = GLOBAL_ITEM / QS_SPLIT_BLOCK_ITEMS, block = number % count_blocks(args);
    const unsigned first_output = number / count_blocks(args) * QS_WARP_OUTPUTS;
    if (first_output >= args.n_outputs)
        return;
    split_values values;
    EACH (k, 2) {
        const unsigned p = point_in_slot(2 * (WARP % STEPS) + k);
        const unsigned point = p < QS_GRID_BLOCK ? block * QS_GRID_BLOCK + p : args.points;
        const split_real value =
            split(grid_value(scratch, args, point, first_output + TEAM), RIGHT);
        values.high[k] = value.high;
        values.pair[k] = value.pair;
    }
    ((QS_GLOBAL split_values *)(scratch + args.split))[GLOBAL_ITEM] = values;
}

/* A lane's part of its team's four rows. Row r is the one whose angles member r has. */
typedef struct team_rows {
    split_real shares[STEPS][4][2];
    real next_factors[4][3]; /* on the first axis that is outside a block */
} team_rows;

QS_INLINE void share_out(team_rows *rows, const grid_angle *own) {
    EACH (r, 4) {
        grid_angle angles[BLOCK_AXES + 1];
        EACH (q, BLOCK_AXES + 1) {
            angles[q].cosine = read_member(own[q].cosine, r);
            angles[q].sine = read_member(own[q].sine, r);
        }
        const real first = MEMBER < 3 ? factor_of(angles[0], MEMBER) : 0;
        EACH (slot, SLOTS) {
            real share = first * pair_share(angles + 1, slot);
            if (slot < 3 && MEMBER == 3)
                share = factor_of(angles[0], slot) * pair_share(angles + 1, SLOTS);
            rows->shares[slot / 2][r][slot % 2] = split(share, LEFT);
        }
        EACH (digit, 3)
            rows->next_factors[r][digit] = factor_of(angles[BLOCK_AXES], digit);
    }
}

/* Adds three blocks, whose values are in `values`. It replaces those with the next three blocks',
 * which so have time to arrive. */
QS_INLINE void add_three_blocks(real (*sums)[2], team_rows *rows, real own_outer,
                                split_values (*values)[STEPS], QS_GLOBAL const split_values *next) {
    real of_block[3][4][2] = {{{0}}};
    EACH (step, STEPS) {
        EACH (b, 3) {
            const split_values v = values[b][step];
            const split_real right[2] = {{v.high[0], v.pair[0]}, {v.high[1], v.pair[1]}};
            add_product(of_block[b], rows->shares[step], right);
            add_product(of_block[b] + 2, rows->shares[step] + 2, right);
            values[b][step] = next[(b * STEPS + step) * QS_WARP_SIZE];
        }
    }
    EACH (r, 4) {
        const real outer = read_member(own_outer, r);
        EACH (e, 2) {
            real sum = 0;
            EACH (b, 3)
                sum += rows->next_factors[r][b] * of_block[b][r][e];
            sums[r][e] += outer * sum;
        }
    }
}

QS_INLINE void interpolate_by_tensors(QS_GLOBAL const real *inputs, QS_GLOBAL real *outputs,
                                      QS_GLOBAL const real *scratch,
                                      QS_GLOBAL const unsigned *constants, qs_grid_arguments args) {
    QS_GLOBAL const split_values *next =
        (QS_GLOBAL const split_values *)(scratch + args.split) + LANE;
    split_values values[3][STEPS];
    EACH (b, 3)
        EACH (step, STEPS)
            values[b][step] = next[(b * STEPS + step) * QS_WARP_SIZE];
    grid_angle angles[QS_GRID_AXES];
    load_angles(angles, inputs, constants, args, GLOBAL_ITEM);
    team_rows rows;
    share_out(&rows, angles);
    for (unsigned first = 0; first < args.n_outputs; first += QS_WARP_OUTPUTS) {
        const output_rule rules[2] = {rule_of(constants, args, first + 2 * MEMBER),
                                      rule_of(constants, args, first + 2 * MEMBER + 1)};
        real sums[4][2] = {{0}};
        QS_NO_UNROLL
        for (unsigned block = 0, digits = 0; block < count_blocks(args);
             block += 9, digits = next_digits(digits)) {
            /* Without branches, this is done while the tensor cores work. */
            const real outer = outer_share(angles, BLOCK_AXES + 2, digits, QS_GRID_AXES);
            EACH (digit, 3) {
                next += 3 * QS_SPLIT_BLOCK_ITEMS; /* three unused blocks follow the last */
                add_three_blocks(sums, &rows, outer * factor_of(angles[BLOCK_AXES + 1], digit),
                                 values, next);
            }
        }
        EACH (r, 4)
            EACH (e, 2)
                store_output(outputs, args, rules[e], GLOBAL_ITEM - MEMBER + r, sums[r][e]);
    }
}
#endif

/* The host launches these two only on a device with tensor cores. */
QS_ENTRY void qs_split_grid(QS_BUFFERS, qs_grid_arguments args) {
#if HAS_TENSOR_CORES
    split_grid(scratch, args);
#endif
}

QS_ENTRY void qs_tensor_interpolate(QS_BUFFERS, qs_grid_arguments args) {
#if HAS_TENSOR_CORES
    interpolate_by_tensors(inputs, outputs, scratch, constants, args);
#endif
}
