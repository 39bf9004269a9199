/* The shares that a row takes of a grid's points (encode/interpolation.c).
 *
 * The share of a point is a product with one factor for each axis. The kernels keep the products
 * over the first three axes, which make a block, and work out the other factors for each block. A
 * grid of fewer axes is padded with axes on which every row has the angle 0. */

enum { BLOCK_AXES = 3 };

#define EACH_AXIS_FROM(q, first)                                                                   \
    QS_UNROLL                                                                                      \
    for (int q = (first); q < QS_GRID_AXES; q++)

#define ROOT_OF_A_THIRD ((real)0.57735026918962576451)

/* A row's angle on one axis. */
typedef struct grid_angle {
    real cosine, sine;
} grid_angle;

/* A row past the last takes the last one's inputs. */
QS_INLINE void load_inputs(real *values, QS_GLOBAL const real *inputs, qs_grid_arguments args,
                           unsigned row) {
    QS_GLOBAL const real *own = inputs + min(row, args.rows - 1) * args.n_inputs;
    EACH_AXIS_FROM (q, 0) {
        values[q] = q < args.n_axes ? own[args.columns[q]] : 0;
    }
}

/* The whole angle may overflow where its half does not. */
QS_LEAF grid_angle angle_of_half(real half_angle) {
    real c, s;
    qs_sincos(half_angle, &c, &s);
    const grid_angle whole = {(c - s) * (c + s), 2 * c * s};
    return whole;
}

QS_INLINE void find_angles(grid_angle *angles, const real *values,
                           QS_GLOBAL const unsigned *constants, qs_grid_arguments args) {
    EACH_AXIS_FROM (q, 0) {
        const grid_angle zero = {1, 0};
        angles[q] = zero;
        if (q < args.n_axes)
            angles[q] = angle_of_half(CONSTANTS(real, constants, args.scales)[q] * values[q]);
    }
}

QS_INLINE void load_angles(grid_angle *angles, QS_GLOBAL const real *inputs,
                           QS_GLOBAL const unsigned *constants, qs_grid_arguments args,
                           unsigned row) {
    real values[QS_GRID_AXES];
    load_inputs(values, inputs, args, row);
    find_angles(angles, values, constants, args);
}

/* For the angle t of a row and the angle d of a digit, the factor is (1 + 2 cos(t - d)) / 3. These
 * are its coefficients of cos(t) and sin(t). */
QS_INLINE grid_angle coefficients_of(unsigned digit) {
    const grid_angle of_digit = {digit ? (real)-1 / 3 : (real)2 / 3,
                                 digit ? (digit == 1 ? ROOT_OF_A_THIRD : -ROOT_OF_A_THIRD) : 0};
    return of_digit;
}

QS_INLINE real factor_of(grid_angle t, unsigned digit) {
    const grid_angle k = coefficients_of(digit);
    return k.sine * t.sine + (k.cosine * t.cosine + (real)1 / 3);
}

/* The derivative of the factor by t. */
QS_INLINE real slope_of(grid_angle t, unsigned digit) {
    const grid_angle k = coefficients_of(digit);
    return k.sine * t.cosine - k.cosine * t.sine;
}

/* The product of the factors of point p on two axes, or on the three of a block. */
QS_INLINE real pair_share(const grid_angle *angles, unsigned p) {
    return factor_of(angles[0], p % 3) * factor_of(angles[1], p / 3);
}

QS_INLINE real block_share(const grid_angle *angles, unsigned p) {
    return pair_share(angles, p % 9) * factor_of(angles[2], p / 9);
}

/* Digits are packed with two bits for each axis, beginning at an axis that the caller knows. */
QS_INLINE unsigned next_digits(unsigned digits) {
    const unsigned ones = 0x55555555, carried = digits + ones + 1;
    return carried - ((carried | carried >> 1) & ones);
}

QS_INLINE unsigned digit_of(unsigned digits, int place) {
    return digits >> 2 * place & 3;
}

/* The product of the factors on the axes from `first` on. */
QS_INLINE real outer_share(const grid_angle *angles, int first, unsigned digits, unsigned n_axes) {
    real share = 1;
    EACH_AXIS_FROM (q, first) {
        if (q < n_axes)
            share *= factor_of(angles[q], digit_of(digits, q - first));
    }
    return share;
}

QS_INLINE unsigned count_blocks(qs_grid_arguments args) {
    return (args.points + QS_GRID_BLOCK - 1) / QS_GRID_BLOCK;
}

/* An output at a point. The padding of both has zeros. */
QS_INLINE real grid_value(QS_GLOBAL const real *scratch, qs_grid_arguments args, unsigned point,
                          unsigned output) {
    return point < args.points && output < args.n_outputs
               ? scratch[args.values + point * args.n_outputs + output]
               : 0;
}

/* Rounding must not take an expectation out of its range, but NaN stays. */
QS_INLINE void store_output(QS_GLOBAL real *outputs, QS_GLOBAL const unsigned *constants,
                            qs_grid_arguments args, unsigned row, unsigned output, real value) {
    if (row >= args.rows || output >= args.n_outputs)
        return;
    const real bound = CONSTANTS(real, constants, args.bounds)[output];
    outputs[row * args.n_outputs + output] = CONSTANTS(real, constants, args.offsets)[output] +
                                             (fabs(value) > bound ? copysign(bound, value) : value);
}
