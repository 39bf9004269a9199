/* The records of a mixed program (mixed.h) that the host and the kernels both read. They need
 * QS_NONE, from compile/angle_records.h. */
#ifndef QS_COMPILE_MIXED_RECORDS_H
#define QS_COMPILE_MIXED_RECORDS_H

/* The digits of an index. The product of two Pauli matrices has the XOR of their digits. */
enum { QS_DIGIT_I, QS_DIGIT_X, QS_DIGIT_Y, QS_DIGIT_Z, QS_DIGITS };

/* The entries of a wire's start, and of the ops on one and on two wires. */
enum {
    QS_START_ENTRIES = 3,
    QS_ONE_WIRE_ENTRIES = 12,
    QS_PERMUTATION_ENTRIES = 16,
    QS_TWO_WIRE_ENTRIES = 256
};

/* How a permutation op moves coefficients. A CNOT's control is the op's first wire. */
enum { QS_PERMUTE_NOT, QS_PERMUTE_CNOT, QS_PERMUTE_CZ };

/* Gives the number k = first digit + 4 * second digit from which a permutation op takes coefficient
 * `k`. Each map is linear over GF(2), and is its own inverse. */
#define QS_PERMUTED(permutation, k)                                                                \
    ((k) ^ ((permutation) == QS_PERMUTE_CNOT ? 4 * QS_ANTICOMMUTES_Z(k) + 3 * ((k) >> 3 & 1)       \
            : (permutation) == QS_PERMUTE_CZ                                                       \
                ? 12 * QS_ANTICOMMUTES_Z(k) + 3 * QS_ANTICOMMUTES_Z((k) >> 2)                      \
                : 0))

/* 1 if the lowest digit is X or Y, and otherwise 0. */
#define QS_ANTICOMMUTES_Z(digits) (((digits) ^ (digits) >> 1) & 1)

/* The kinds of a one-wire op's factors, after the rotations QS_AXIS_X, QS_AXIS_Y and QS_AXIS_Z. A
 * rotation has its whole angle as its operand or, without a source, its cosine and sine. */
enum {
    QS_FACTOR_ROOT = 3, /* multiplies X and Y by the square root of its operand */
    QS_FACTOR_MATRIX    /* has 12 operands, which are entries as a one-wire op has them */
};

typedef struct qs_transfer_factor {
    unsigned kind;
    unsigned operand; /* the first, as an index in the angle program's `entries` */
} qs_transfer_factor;

enum {
    QS_RECIPE_ONE_WIRE, /* 12 entries: the product of the factors, of which the first acts first */
    QS_RECIPE_START,    /* 3 entries: the Bloch vector to which that product takes |0> */
    QS_RECIPE_VALUES    /* an entry for each operand, up to 16; their inverses are reciprocals */
};

/* A recipe computes some entries of a table, and turns their slopes into edges. No two recipes of
 * an angle program write the same cell, so all may run at once. */
typedef struct qs_recipe {
    unsigned kind;
    unsigned first, count; /* its factors or, for QS_RECIPE_VALUES, its operands */
    unsigned entries;      /* where its entries go in the table */
    unsigned inverse;      /* where those of the inverse go, or QS_NONE */
    unsigned slopes;       /* where the entries' slopes are, or QS_NONE */
} qs_recipe;

/* Entry 0 of the shared table and of the per-row table is a guard. It is 0 if the parameters are
 * valid, and otherwise NaN. */
enum { QS_GUARD_ENTRY = 0 };

/* A multiple of one coefficient of the state, in the output of this column. The coefficient is
 * constants[number] of the program. */
typedef struct qs_mixed_term {
    unsigned index, column, number;
} qs_mixed_term;

/* An output that is the sum of `count` terms, from number `first` on. */
typedef struct qs_mixed_sum {
    unsigned column, first, count;
    unsigned is_probability; /* if 1, a sum that rounding has made negative becomes 0 */
} qs_mixed_sum;

/* The arrays of one row that contractions read and write. Only the constants are not the row's own,
 * and nothing writes those or the cotangents. */
enum {
    QS_IN_KET,
    QS_IN_BRA,
    QS_IN_SPARE,
    QS_IN_CONSTANTS,
    QS_IN_ROW_ENTRIES,
    QS_IN_ROW_SLOPES,
    QS_IN_OUTPUTS,
    QS_IN_COTANGENTS,
    QS_TENSOR_ARRAYS
};

enum { QS_MAX_OUTER_BITS = 31, QS_MAX_INNER_BITS = 11 };

/* Element (i, j) of a tensor is at offset + (combine(outer, i) ^ combine(inner, j)) of its array,
 * where combine is the XOR of the masks that the bits of a number select. */
typedef struct qs_tensor {
    unsigned array;
    unsigned offset[2]; /* the low and the high word */
    unsigned outer[QS_MAX_OUTER_BITS], inner[QS_MAX_INNER_BITS];
} qs_tensor;

/* What a contraction does with each sum. All but the first two keep a NaN. */
enum {
    QS_STORE_SUM,
    QS_ADD_SUM,
    QS_STORE_PROBABILITY, /* stores max(sum, 0) */
    QS_STORE_AMPLITUDE,   /* stores the square root of that */
    QS_STORE_GUARD        /* stores 0 if |sum| <= QS_PROBE_TOLERANCE, and otherwise NaN */
};

/* For each i below 2^outer_bits, a contraction takes the sum of a(i, j) * b(i, j) over all j below
 * 2^inner_bits, and applies its action to result(i, 0). The elements of `result` are all different,
 * and none of them is an element of `a` or `b`, so all i may run at once. */
typedef struct qs_contraction {
    unsigned outer_bits, inner_bits, action;
    qs_tensor result, a, b;
} qs_contraction;

#endif
