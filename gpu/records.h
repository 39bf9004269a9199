/* What the host writes and the kernels read: the records in a plan's tables, and kernel arguments.
 *
 * A row's state lies in the registers of a team of work-items: the slot bits of a position choose
 * a register, and the rest a member of the team. A work-group holds one tile, which is one team or
 * several. A place in the tables counts 32-bit words, and a place in the scratch counts reals. */
#ifndef QS_GPU_RECORDS_H
#define QS_GPU_RECORDS_H

enum {
    QS_WARP_BITS = 5, /* sums go no further than this many bits of items without local memory */
    QS_STAGED_GATES = 32,
    QS_SLICE = 4096, /* the most terms that one group of qs_add_up adds */
    QS_CEILING_CHAINS = 16,
    QS_CEILING_STEPS = 16
};

/* The lowest bits of an instruction's code. */
enum {
    QS_DO_ROTATE = 0,     /* plus the slot */
    QS_DO_CONTROLLED = 4, /* likewise, with conditions */
    QS_DO_PHASE = 8,
    QS_DO_EXCHANGE,
    QS_DO_FLUSH, /* add the staged sums of shared gates to the group's own */
    QS_DO_NOTHING,
    QS_DO_MASK = 15
};

enum { QS_IS_PER_ROW = 16, QS_IS_TRAINED = 32, QS_IS_UNDONE = 64, QS_COUNT_SHIFT = 8 };

/* `list` is the place of code >> QS_COUNT_SHIFT words: a gate's conditions, or the gates to flush.
 * For an exchange it is that of a qs_exchange. A condition has in its low half the registers where
 * it holds, and in its high half the bits of an item's number whose parity inverts that. */
typedef struct __attribute__((aligned(16))) qs_instruction {
    unsigned code, gate, list;
    unsigned staged; /* where a trained shared gate's sums wait for the next flush */
} qs_instruction;

/* Byte addresses in local memory, to write to in the low half and to read from in the high half.
 * That of a register is the XOR of its slots' and those of both nibbles of the item's number. */
typedef struct __attribute__((aligned(16))) qs_exchange {
    unsigned slots[4], low_nibble[16], high_nibble[16];
} qs_exchange;

/* A qs_program_term, in the layout that the forward sweep ends in. */
typedef struct __attribute__((aligned(16))) qs_gpu_term {
    unsigned z_slots, z_items;
    unsigned x; /* the slot bits above the item's */
    unsigned imaginary;
} qs_gpu_term;

/* The shared tape has one row. In the scratch, all rows of one value, edge or gate are together. */
typedef struct qs_tape_arguments {
    unsigned nodes, factors, first_factor, first_edge, numbers; /* in the tables */
    unsigned n_inputs, n_weights, n_nodes, n_gates, n_trained;
    unsigned weight_stride;           /* from row to row: 0 where weights are shared */
    unsigned first_source, n_sources; /* those with a gradient for each row */
    unsigned rows;
    unsigned parts;                      /* that each of a row's sums comes in */
    unsigned values, edges, gates, sums; /* in the scratch */
} qs_tape_arguments;

/* Outputs have one more after them: the squared norm. */
typedef struct qs_sweep_arguments {
    unsigned starts; /* an instruction for each bit */
    unsigned forward, n_forward, backward, n_backward;
    unsigned terms, coefficients, offsets;
    unsigned first_diagonal, first_other; /* for each output, where its terms of that kind start */
    unsigned n_others;                    /* terms that are not diagonal */
    unsigned n_outputs;
    unsigned team_bits;
    unsigned span_bits; /* a row's sums are added up over this many bits of its team */
    unsigned rows;
    unsigned shared_gates, row_gates, row_sums, output_parts, group_sums; /* in the scratch */
} qs_sweep_arguments;

/* Adds up each slice of each line of `length` reals. */
typedef struct qs_sum_arguments {
    unsigned from, to; /* in the scratch */
    unsigned length, slices;
} qs_sum_arguments;

/* For each tape: the place in the tables of the first weight's first edge, and in the scratch the
 * reals of that edge and those after it. */
typedef struct qs_weight_arguments {
    unsigned shared_first_edge, shared_edges;
    unsigned row_first_edge, row_edges, slices; /* each edge is `slices` reals */
} qs_weight_arguments;

/* Adds `count` arrays of gradients, at the start of the inputs, to the weights' gradient. What that
 * sum loses to rounding is kept at the start of the scratch. */
typedef struct qs_accumulate_arguments {
    unsigned n_weights, count;
    unsigned has_sum, has_remainder; /* where one is 0, that array starts from zero */
} qs_accumulate_arguments;

typedef struct qs_ceiling_arguments {
    unsigned repeats;
} qs_ceiling_arguments;

#endif
