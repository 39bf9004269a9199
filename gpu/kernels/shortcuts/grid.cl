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

/* Loops over the axes from `first` on, and skips the padding in pairs. A branch for each axis would
 * keep a GPU from overlapping their work. */
#define EACH_AXIS_IN_USE(q, first, n_axes)                                                         \
    QS_UNROLL                                                                                      \
    for (int pair = (first) / 2; pair < QS_GRID_AXES / 2; pair++)                                  \
        if (pair < 2 || 2 * pair < (n_axes))                                                       \
            QS_UNROLL                                                                              \
    for (int q = 2 * pair; q < 2 * pair + 2; q++)                                                  \
        if (q >= (first))

/* A row past the last takes the last one's inputs. */
QS_INLINE void load_inputs(real *values, QS_GLOBAL const real *inputs, qs_grid_arguments args,
                           unsigned row) {
    QS_GLOBAL const real *own = inputs + min(row, args.rows - 1) * args.n_inputs;
    keep_opaque(own);
    EACH_AXIS_FROM (q, 0) {
        values[q] = q < args.n_axes ? own[args.columns[q]] : 0;
    }
}

/* The whole angle may overflow where its half does not. */
#if QS_DOUBLE
QS_LEAF grid_angle angle_of_half(real half_angle) {
    real c, s;
    qs_sincos(half_angle, &c, &s);
    const grid_angle whole = {(c - s) * (c + s), 2 * c * s};
    return whole;
}

QS_INLINE void shorten(real *half_angles) {}
#else
#define LONGEST_HALF_ANGLE 1e5f

/* The half angle is r + n pi / 2, with r at most pi / 4, so the whole is 2 r + n pi. Taylor's
 * series give the sine and the cosine of r. Unlike the built-in functions, this has no branch. */
QS_INLINE grid_angle angle_of_half(real half_angle) {
    const real rounder = 0x1.8p23f, rounded = fma(half_angle, 0x1.45f306p-1f, rounder);
    const real n = rounded - rounder, twice = __float_as_uint(rounded) & 1 ? -2 : 2;
    const real r = fma(n, 0x1.777a5cp-25f, fma(n, -0x1.921fb6p0f, half_angle)), z = r * r;
    const real s =
        r + r * z * (-1 / 6.f + z * (1 / 120.f + z * (-1 / 5040.f + z * (1 / 362880.f))));
    const real c = 1 + z * (-1 / 2.f + z * (1 / 24.f + z * (-1 / 720.f + z * (1 / 40320.f))));
    const grid_angle whole = {twice * (0.5f - s * s), twice * c * s};
    return whole;
}

QS_FUNCTION __attribute__((noinline)) real within_one_turn(real angle) {
    real c, s;
    qs_sincos(angle, &c, &s);
    return atan2(s, c);
}

/* Brings the half angles within what angle_of_half takes. */
QS_INLINE void shorten(real *half_angles) {
    real longest = 0;
    EACH_AXIS_FROM (q, 0)
        longest = fmax(longest, fabs(half_angles[q]));
    if (longest > LONGEST_HALF_ANGLE)
        EACH_AXIS_FROM (q, 0)
            half_angles[q] = within_one_turn(half_angles[q]);
}
#endif

QS_INLINE void find_angles(grid_angle *angles, const real *values,
                           QS_GLOBAL const unsigned *constants, qs_grid_arguments args) {
    real half_angles[QS_GRID_AXES];
    EACH_AXIS_FROM (q, 0) {
        const grid_angle zero = {1, 0};
        angles[q] = zero;
        half_angles[q] =
            q < args.n_axes ? CONSTANTS(real, constants, args.scales)[q] * values[q] : 0;
    }
    shorten(half_angles);
    EACH_AXIS_IN_USE (q, 0, args.n_axes)
        angles[q] = angle_of_half(half_angles[q]);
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
    EACH_AXIS_IN_USE (q, first, n_axes)
        share *= factor_of(angles[q], digit_of(digits, q - first));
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

/* What becomes of one output's interpolated values. */
typedef struct output_rule {
    unsigned column, rows; /* the padding has no rows */
    real bound, offset;
} output_rule;

QS_INLINE output_rule rule_of(QS_GLOBAL const unsigned *constants, qs_grid_arguments args,
                              unsigned output) {
    const unsigned column = min(output, args.n_outputs - 1);
    const output_rule rule = {column, output == column ? args.rows : 0,
                              CONSTANTS(real, constants, args.bounds)[column],
                              CONSTANTS(real, constants, args.offsets)[column]};
    return rule;
}

/* Rounding must not take an expectation out of its range, but NaN stays. */
QS_INLINE void store_output(QS_GLOBAL real *outputs, qs_grid_arguments args, output_rule rule,
                            unsigned row, real value) {
    value = rule.offset + (fabs(value) > rule.bound ? copysign(rule.bound, value) : value);
    if (row < rule.rows)
        outputs[row * args.n_outputs + rule.column] = value;
}
