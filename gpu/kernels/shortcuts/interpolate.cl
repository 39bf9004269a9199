/* The kernels that take a grid's values to the rows' outputs, and to their inputs' gradients. A
 * work-item has whole rows. Its work-group stages the values in local memory, for four outputs and
 * STAGED_BLOCKS blocks at a time, and all work-items read the same ones. */

enum { STAGED_BLOCKS = 27, STAGED_POINTS = STAGED_BLOCKS * QS_GRID_BLOCK };

/* Returns the number of blocks that it has staged. */
QS_INLINE unsigned stage_values(QS_LOCAL four *staged, QS_GLOBAL const real *scratch,
                                qs_grid_arguments args, unsigned first_block,
                                unsigned first_output) {
    const unsigned blocks = min(count_blocks(args), (unsigned)STAGED_BLOCKS);
    group_barrier();
    for (unsigned p = ITEM; p < blocks * QS_GRID_BLOCK; p += GROUP_SIZE) {
        four values;
        EACH (o, 4) {
            values.at[o] =
                grid_value(scratch, args, first_block * QS_GRID_BLOCK + p, first_output + o);
        }
        staged[p] = values;
    }
    group_barrier();
    return blocks;
}

typedef struct interpolated_row {
    grid_angle angles[QS_GRID_AXES];
    real shares[QS_GRID_BLOCK];
    real outer; /* the factors after the first one that is outside a block */
    four sums;
} interpolated_row;

QS_LEAF void add_block(interpolated_row *rows, QS_LOCAL const four *block, unsigned digits,
                       unsigned n_axes) {
    four sums[QS_INTERPOLATED_ROWS];
    EACH (r, QS_INTERPOLATED_ROWS) {
        sums[r] = four_zeros();
        if (!digit_of(digits, 0))
            rows[r].outer = outer_share(rows[r].angles, BLOCK_AXES + 1, digits >> 2, n_axes);
    }
    EACH (p, QS_GRID_BLOCK) {
        const four values = block[p];
        EACH (r, QS_INTERPOLATED_ROWS)
            EACH (o, 4)
                sums[r].at[o] += rows[r].shares[p] * values.at[o];
    }
    EACH (r, QS_INTERPOLATED_ROWS) {
        const real share =
            rows[r].outer * factor_of(rows[r].angles[BLOCK_AXES], digit_of(digits, 0));
        EACH (o, 4)
            rows[r].sums.at[o] += share * sums[r].at[o];
    }
}

QS_PAIRED_ENTRY void qs_interpolate(QS_BUFFERS, qs_grid_arguments args) {
    QS_SHARED four staged[STAGED_POINTS];
    const unsigned first_row = GROUP * GROUP_SIZE * QS_INTERPOLATED_ROWS + ITEM;
    interpolated_row rows[QS_INTERPOLATED_ROWS];
    real values[QS_INTERPOLATED_ROWS][QS_GRID_AXES];
    EACH (r, QS_INTERPOLATED_ROWS)
        load_inputs(values[r], inputs, args, first_row + r * GROUP_SIZE);
    EACH (r, QS_INTERPOLATED_ROWS) {
        find_angles(rows[r].angles, values[r], constants, args);
        EACH (p, QS_GRID_BLOCK)
            rows[r].shares[p] = block_share(rows[r].angles, p);
    }
    unsigned first_output = 0;
    do {
        unsigned block = 0, digits = 0;
        EACH (r, QS_INTERPOLATED_ROWS)
            rows[r].sums = four_zeros();
        do {
            const unsigned count = stage_values(staged, scratch, args, block, first_output);
            QS_NO_UNROLL
            for (unsigned b = 0; b < count; b++, digits = next_digits(digits))
                add_block(rows, staged + b * QS_GRID_BLOCK, digits, args.n_axes);
            block += count;
        } while (block < count_blocks(args));
        EACH (o, 4) {
            const output_rule rule = rule_of(constants, args, first_output + o);
            EACH (r, QS_INTERPOLATED_ROWS)
                store_output(outputs, args, rule, first_row + r * GROUP_SIZE, rows[r].sums.at[o]);
        }
        first_output += 4;
    } while (first_output < args.n_outputs);
}

/* The loss of a row is the sum of cotangent * share * value over all outputs and points. */
typedef struct differentiated_row {
    grid_angle angles[QS_GRID_AXES];
    real shares[QS_GRID_BLOCK];
    four cotangents;
    real by_share[QS_GRID_BLOCK], by_angle[QS_GRID_AXES]; /* the derivatives of the loss */
} differentiated_row;

QS_LEAF void differentiate_block(differentiated_row *rows, QS_LOCAL const four *block,
                                 unsigned digits, unsigned n_axes) {
    real outer[QS_INTERPOLATED_ROWS], rest[QS_INTERPOLATED_ROWS];
    EACH (r, QS_INTERPOLATED_ROWS) {
        outer[r] = outer_share(rows[r].angles, BLOCK_AXES, digits, n_axes);
        rest[r] = 0;
    }
    EACH (p, QS_GRID_BLOCK) {
        const four values = block[p];
        EACH (r, QS_INTERPOLATED_ROWS) {
            real loss = 0;
            EACH (o, 4)
                loss += rows[r].cotangents.at[o] * values.at[o];
            rows[r].by_share[p] += outer[r] * loss;
            rest[r] += rows[r].shares[p] * loss;
        }
    }
    /* The derivative by an outer angle has that axis's slope in place of its factor. */
    EACH (r, QS_INTERPOLATED_ROWS) {
        real before[QS_GRID_AXES], after = 1;
        EACH_AXIS_FROM (q, BLOCK_AXES) {
            before[q] = rest[r];
            rest[r] *= factor_of(rows[r].angles[q], digit_of(digits, q - BLOCK_AXES));
        }
        QS_UNROLL
        for (int q = QS_GRID_AXES - 1; q >= BLOCK_AXES; q--) {
            const unsigned digit = digit_of(digits, q - BLOCK_AXES);
            rows[r].by_angle[q] += before[q] * after * slope_of(rows[r].angles[q], digit);
            after *= factor_of(rows[r].angles[q], digit);
        }
    }
}

QS_LEAF void differentiate_shares(differentiated_row *row) {
    const grid_angle *t = row->angles;
    EACH (p, QS_GRID_BLOCK) {
        const unsigned a = p % 3, b = p / 3 % 3, c = p / 9;
        const real by_share = row->by_share[p];
        row->by_angle[0] += by_share * slope_of(t[0], a) * factor_of(t[1], b) * factor_of(t[2], c);
        row->by_angle[1] += by_share * factor_of(t[0], a) * slope_of(t[1], b) * factor_of(t[2], c);
        row->by_angle[2] += by_share * factor_of(t[0], a) * factor_of(t[1], b) * slope_of(t[2], c);
    }
}

QS_INLINE void store_gradients(QS_GLOBAL real *gradients, differentiated_row *row,
                               QS_GLOBAL const unsigned *constants, qs_grid_arguments args) {
    differentiate_shares(row);
    for (unsigned column = 0; args.n_axes < args.n_inputs && column < args.n_inputs; column++)
        gradients[column] = 0;
    EACH_AXIS_FROM (q, 0) {
        if (q < args.n_axes)
            gradients[args.columns[q]] =
                2 * CONSTANTS(real, constants, args.scales)[q] * row->by_angle[q];
    }
}

QS_ENTRY void qs_differentiate(QS_BUFFERS, qs_grid_arguments args) {
    QS_SHARED four staged[STAGED_POINTS];
    const unsigned first_row = GROUP * GROUP_SIZE * QS_INTERPOLATED_ROWS + ITEM;
    differentiated_row rows[QS_INTERPOLATED_ROWS];
    EACH (r, QS_INTERPOLATED_ROWS) {
        load_angles(rows[r].angles, inputs, constants, args, first_row + r * GROUP_SIZE);
        EACH (p, QS_GRID_BLOCK) {
            rows[r].shares[p] = block_share(rows[r].angles, p);
            rows[r].by_share[p] = 0;
        }
        EACH_AXIS_FROM (q, 0)
            rows[r].by_angle[q] = 0;
    }
    unsigned first_output = 0;
    do {
        unsigned block = 0, digits = 0;
        EACH (r, QS_INTERPOLATED_ROWS) {
            const unsigned first = min(first_row + r * GROUP_SIZE, args.rows - 1) * args.n_outputs;
            EACH (o, 4)
                rows[r].cotangents.at[o] =
                    first_output + o < args.n_outputs ? cotangents[first + first_output + o] : 0;
        }
        do {
            const unsigned count = stage_values(staged, scratch, args, block, first_output);
            QS_NO_UNROLL
            for (unsigned b = 0; b < count; b++, digits = next_digits(digits))
                differentiate_block(rows, staged + b * QS_GRID_BLOCK, digits, args.n_axes);
            block += count;
        } while (block < count_blocks(args));
        first_output += 4;
    } while (first_output < args.n_outputs);
    EACH (r, QS_INTERPOLATED_ROWS) {
        const unsigned row = first_row + r * GROUP_SIZE;
        if (row < args.rows)
            store_gradients(input_grads + row * args.n_inputs, rows + r, constants, args);
    }
}
