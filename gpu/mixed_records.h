/* The arguments of the kernels for mixed programs (compile/mixed/mixed.h), and the layout of the
 * memory that they refer to. Both the host and the kernels compile this file. As in records.h, an
 * offset in the constant data counts 32-bit words, and an offset in the scratch counts reals.
 *
 * A work-item holds the 16 coefficients that differ only in the digits of two wires. Register
 * a + 4 b has the one with the digits a and b. A team of work-items holds a tile, which has the
 * digits of up to 6 wires, and a work-group holds one team or several. In the passes, a work-item
 * in float32 belongs to two teams, and has a set of registers for each. The two share the work of
 * finding cells, loading entries and adding up slopes. */
#ifndef QS_GPU_MIXED_RECORDS_H
#define QS_GPU_MIXED_RECORDS_H

#ifndef QS_KERNEL
#include "gpu/records.h"

#include <stdint.h>

typedef uint64_t qs_uint64;
#endif

enum {
    QS_MIXED_REGISTERS = 16,
    QS_MIXED_SET_BYTES = 8,       /* in a pass, one register of each set takes so many bytes */
    QS_MIXED_RESIDENT_GROUPS = 2, /* of qs_mixed_adjoint, on one compute unit */
    QS_SPAN_WIRES = 4,            /* from so many wires up, a row has at least 16 work-items */
    QS_ADDED_PARTS = 32,          /* the most parts that a work-item of qs_mixed_add adds */
    QS_CONTRACTED_BITS = 2,       /* a work-item of qs_mixed_contract computes up to 2^2 results */
    QS_TOTALLED_OUTPUTS = 4       /* a work-item of qs_mixed_totals takes so many outputs */
};

/* The ops of a stage, in the order in which they act. */
enum { QS_ON_BOTH, QS_ON_FIRST, QS_ON_SECOND, QS_STAGE_OPS };

/* The bits of a stage's code. The first three are shifted left by the number of an op. */
enum {
    QS_STAGE_HAS = 1,
    QS_STAGE_PER_ROW = 1 << QS_STAGE_OPS,
    QS_STAGE_TRAINS = 1 << 2 * QS_STAGE_OPS,
    QS_STAGE_TRAINS_ANY = 7 * QS_STAGE_TRAINS,
    QS_STAGE_MULTIPLIES = 1 << 3 * QS_STAGE_OPS,
    QS_STAGE_HAS_TABLE = 2 * QS_STAGE_MULTIPLIES,
    QS_STAGE_FOLLOWS_TRAINED = 4 * QS_STAGE_MULTIPLIES /* the stage before it is trained */
};

/* A stage begins with an exchange, which gives the registers two other wires and moves the
 * coefficients as the stage's permutations do. It then applies an op on both wires, which for
 * permutations is only their factors, and a one-wire op on each. A trained permutation is the only
 * op of its stage. The entries are in the scratch, and those of a per-row op are row 0's.
 *
 * Two kinds of op on both wires have their entries in the constant data, and lack QS_STAGE_HAS:
 *
 *     a 16 x 16 matrix      entry 16 c + r is in its row r and its column c
 *     a table of factors    entry (b * members + m) * 4 + a is for register a + 4 b of member m
 *
 * A table serves any number of constant permutations, on any wires of the tile. */
typedef struct qs_mixed_stage {
    unsigned code;
    unsigned entries[QS_STAGE_OPS];
    /* Offsets of cells in bytes, for the registers before the exchange in the low 16 bits of each
     * word, and for those after it in the high bits. Register k of work-item i has the cell
     *
     *     combine(by_register, k) ^ by_item[i % 16] ^ by_item[16 + i / 16]. */
    unsigned by_register[4], by_item[32];
} qs_mixed_stage;

/* Some rows, and how work-items divide their states. Digit d is that of the wire
 *
 *     order >> 4 * d & 15,
 *
 * which is wire 0 for d = 0. A tile has the lowest digits. Outside the stages, the registers have
 * digits 0 and 1, and a work-item's number spells the other digits and then the row.
 *
 * A stored state has its coefficients in the order of their indices, and the states of the rows
 * follow each other. No state has the offset 0. */
typedef struct qs_mixed_rows {
    qs_uint64 order;
    unsigned n_wires, count, n_outputs;
    unsigned table_size; /* from one row's table to the next */
    unsigned starts;     /* in the constant data: for each wire, where row 0 has its Bloch vector */
} qs_mixed_rows;

/* Sums over the coefficients of each row, in parts. Sum c has its part p at
 *
 *     offset + (row * parts + p) * width + c.
 *
 * From QS_SPAN_WIRES up, a part is the sum over 16 work-items, and otherwise it is one's own. */
typedef struct qs_mixed_parts {
    qs_uint64 offset;
    unsigned width;
} qs_mixed_parts;

/* The program's `terms` or `terms_by_index`, and its constant table, in the constant data. */
typedef struct qs_mixed_terms {
    unsigned list, count, constants;
} qs_mixed_terms;

enum {
    QS_MIXED_HAS_KET = 1,
    QS_MIXED_ROWS_ARE_OUTPUTS = 2 /* row o has the cotangent 1 for output o, and 0 for the others */
};

/* One pass. Its last stage is not trained, and has the registers of a state outside the stages.
 *
 * Each trained op has 16 sums, in the order of the backward sweep. For a one-wire op, sum 4 c + r
 * is the slope of entry 4 r + c. For a permutation, sum k is that of entry k. The sums of the
 * shared ops run over all rows, and have one part for each warp of the launch. */
typedef struct qs_mixed_pass_arguments {
    qs_mixed_rows rows;
    /* An offset of 0 means that the ket is the initial one, that the bra comes from the terms, or
     * that a state is not stored. */
    qs_uint64 ket_from, ket_to, bra_from, bra_to;
    qs_uint64 stack; /* each work-group has room for `depth` copies of its registers */
    qs_mixed_parts shared_sums, row_sums;
    /* The stages. The backward sweep goes from its first to lower offsets. */
    qs_bytecode forward, backward;
    qs_mixed_terms terms;
    unsigned team_bits, depth, portions, flags;
} qs_mixed_pass_arguments;

/* The recipes of an angle program. Row r has its table at entries + r * table_size, and its slopes
 * at slopes + r * n_slopes. */
typedef struct qs_mixed_table {
    unsigned recipes, factors, operands; /* in the constant data */
    unsigned n_recipes, n_trained;
    unsigned entries, table_size, slopes, n_slopes;
} qs_mixed_table;

/* The arguments of qs_mixed_prepare and qs_mixed_finish. The first also copies the entries of the
 * stages' constant ops from the constant data to the start of the scratch. */
typedef struct qs_mixed_table_arguments {
    qs_both_angles_arguments angles;
    qs_mixed_table shared, per_row;
    unsigned copied, n_copied;
} qs_mixed_table_arguments;

/* Adds up the first `parts` of the `room` parts that each row has for each sum, in place. That
 * leaves ceil(parts / QS_ADDED_PARTS) parts. Unless `destinations` is QS_NONE, it leaves one, and
 * sum c goes to
 *
 *     scratch[to + row * stride + constants[destinations + c]],  unless that constant is QS_NONE.
 */
typedef struct qs_mixed_add_arguments {
    qs_mixed_parts sums;
    unsigned rows, room, parts;
    unsigned destinations, to, stride;
} qs_mixed_add_arguments;

/* The outputs that are sums of terms. If `ket` is 0, the scratch has those sums already, at
 * totals + row * stride + column. */
typedef struct qs_mixed_output_arguments {
    qs_mixed_rows rows;
    qs_uint64 ket, totals;
    qs_mixed_terms terms;
    unsigned stride;
    unsigned sums, n_sums;            /* an array of qs_mixed_sum in the constant data */
    unsigned shared_guard, row_guard; /* in the scratch; the second is row 0's */
} qs_mixed_output_arguments;

/* One contraction, in the constant data. For its result and its two factors, a row's array is at
 * offsets[t] + row * strides[t], in reals of the buffer that has it. */
typedef struct qs_mixed_contract_arguments {
    qs_uint64 offsets[3], strides[3];
    unsigned contraction, rows;
} qs_mixed_contract_arguments;

/* The arguments of qs_mixed_start_slopes, and of the kernels for linearity, which
 * compile/mixed/linearity.h explains. The observables are stored states with a row for each output,
 * and so is each of the `parts` parts of the totals. */
typedef struct qs_mixed_state_arguments {
    qs_mixed_rows rows;
    qs_uint64 ket, bra, observables, totals;
    qs_mixed_parts sums;
    unsigned parts;
} qs_mixed_state_arguments;

#endif
