/* What the host writes and the kernels read: the records in a plan's tables, and kernel arguments.
 *
 * A narrow circuit's state lies in the registers of a team of work-items: the slot bits of a
 * position choose a register, and the rest a member of the team. A work-group holds one team or
 * several. With embeddings or readouts, that state is stored in the scratch between its sweeps. Of
 * a wide circuit's, which is always stored, a team holds one tile at a time. A place in the tables
 * counts 32-bit words, and a place in the scratch counts reals. */
#ifndef QS_GPU_RECORDS_H
#define QS_GPU_RECORDS_H

enum {
    QS_WARP_BITS = 5, /* sums go no further than this many bits of items without local memory */
    QS_STAGED_GATES = 32,
    QS_BLOCK_REALS = 68, /* a block's factors; those of all blocks are first in the scratch */
    QS_SLICE = 4096,     /* the most terms that one group of qs_add_up adds */
    QS_PART_BITS = 8, /* a wide row's sums outside the sweeps have this many bits of parts in all */
    QS_PEAK_RATE_CHAINS = 16,
    QS_PEAK_RATE_STEPS = 16
};

/* The lowest byte of an instruction's code. Oclgrind misreads a switch on fewer bits. */
enum {
    QS_DO_ROTATE = 0,     /* plus the slot */
    QS_DO_CONTROLLED = 4, /* likewise, with conditions */
    QS_DO_PHASE = 8,
    QS_DO_BLOCK, /* shared rotations without conditions, one on each slot at most */
    QS_DO_EXCHANGE,
    QS_DO_FLUSH, /* add the staged sums of shared gates to the group's own */
    QS_DO_NOTHING,
    QS_DO_MASK = 0xff
};

/* The others have a count, these flags, and where a gate's sums are staged until the next flush. */
enum { QS_IS_PER_ROW = 1 << 16, QS_IS_TRAINED = 1 << 17, QS_IS_UNDONE = 1 << 18 };
enum { QS_COUNT_SHIFT = 8, QS_STAGED_SHIFT = 24 };

/* `list` is the place of a gate's conditions, of the numbers of the gates to flush, of a
 * qs_exchange, or of a block's sides in the whole index. A block's `gate` is its own number. Fields
 * that hold a mask of the whole index are only for wide circuits. */
typedef struct __attribute__((aligned(16))) qs_instruction {
    unsigned code, gate, list;
    unsigned z_mask; /* of the whole index */
} qs_instruction;

typedef struct __attribute__((aligned(16))) qs_slot_masks {
    unsigned of_slot[4];
} qs_slot_masks;

/* `in_tile` has in its low half the registers where it holds, and in its high half the bits of an
 * item's number whose parity inverts that. So does the parity of `whole` at the tile's origin. */
typedef struct __attribute__((aligned(8))) qs_gpu_condition {
    unsigned in_tile, whole;
} qs_gpu_condition;

/* Byte addresses in local memory. That of a register is the XOR of its slots' and those of both
 * nibbles of the item's number. */
typedef struct __attribute__((aligned(16))) qs_cell_map {
    qs_slot_masks slots;
    unsigned low_nibble[16], high_nibble[16];
} qs_cell_map;

typedef struct qs_exchange {
    qs_cell_map written, read;
} qs_exchange;

/* A qs_program_term, in the layout that it is measured in. */
typedef struct __attribute__((aligned(16))) qs_gpu_term {
    unsigned z, whole_z; /* masks of a position, and of the whole index */
    unsigned x;          /* the slot bits above the item's */
    unsigned imaginary;
} qs_gpu_term;

/* The shared tape has one row. In the scratch, all rows of one value, edge or gate are together. */
typedef struct qs_angles_arguments {
    unsigned nodes, factors, first_factor, first_edge, numbers; /* in the tables */
    unsigned n_inputs, n_weights, n_nodes, n_gates, n_trained;
    unsigned weight_stride;           /* from row to row: 0 where weights are shared */
    unsigned first_source, n_sources; /* those with a gradient for each row */
    unsigned rows;
    unsigned parts;                      /* that each of a row's sums comes in */
    unsigned values, edges, gates, sums; /* in the scratch */
} qs_angles_arguments;

typedef struct qs_block_arguments {
    unsigned gates; /* in the tables: for each slot of each block, a shared gate or QS_NONE */
    unsigned count;
    unsigned shared_gates; /* in the scratch */
} qs_block_arguments;

/* At least one instruction. */
typedef struct qs_bytecode {
    unsigned place, count;
} qs_bytecode;

/* Runs of terms with one expectation each. Run s is from firsts[s] up to firsts[s + 1], and
 * outputs[s] is its expectation plus `first_output`. One more follows the last: the squared norm.
 */
typedef struct qs_segments {
    unsigned firsts, outputs, count;
} qs_segments;

enum {
    QS_PASS_IS_FIRST = 1,
    QS_PASS_STARTS = 2, /* it builds the ket, which other passes load */
    QS_PASS_LOADS_BRA = 4,
    QS_PASS_STORES_KET = 8,
    QS_PASS_STORES_BRA = 16
};

typedef struct qs_pass_arguments {
    qs_bytecode forward, backward;
    qs_segments diagonal, others;
    unsigned flags;
    unsigned basis; /* the place of a qs_pass's basis, which its `outer` comes before */
} qs_pass_arguments;

/* Each row's ket and, if `count` is 2, its bra. All zero where states are not stored. */
typedef struct qs_states {
    unsigned n_bits, count;
    unsigned place; /* in the scratch, and last there */
} qs_states;

/* A group's sums are lines, three to a gate: those of the trained shared gates and, in a wide
 * circuit, of the row tape's and then of the expectations.
 *
 * These take 128 bytes. With more, NVIDIA's compiler makes the sweeps 2% slower. */
typedef struct qs_sweep_arguments {
    qs_pass_arguments pass;
    unsigned starts; /* an instruction for each bit */
    unsigned terms, coefficients, offsets, columns;
    unsigned n_outputs, n_expectations;
    unsigned team_bits;
    unsigned span_bits; /* a row's sums are added up over this many bits of its team */
    unsigned rows;
    unsigned shared_gates, row_gates, row_sums, output_parts, group_sums; /* in the scratch */

    qs_states states;

    /* Zero for a narrow circuit. */
    unsigned row_groups;   /* for each row */
    unsigned first_output; /* as a gate, among the lines */
} qs_sweep_arguments;

/* The steps of start_math.h that go over an embedding's amplitudes. */
enum { QS_STAGE_LOAD, QS_STAGE_MEASURE, QS_STAGE_NORMALISE, QS_STAGE_ALONG, QS_STAGE_FINISH };

/* In these two, a sum has 2^part_bits parts, and a span of 2^span_bits items shares each. */
typedef struct qs_embed_arguments {
    qs_angles_arguments angles;
    qs_states states;
    unsigned embeddings, operands; /* in the tables */
    unsigned n_embeddings, n_amplitudes, bits, trained;
    unsigned memory; /* in the scratch: each row's for its qs_start_view */
    unsigned sums;   /* likewise, the parts of two sums */
    unsigned embedding, stage, span_bits, part_bits;
} qs_embed_arguments;

typedef struct qs_readout_arguments {
    qs_states states;
    unsigned readouts, n_readouts; /* in the tables; all kernels but qs_pull take only the first */
    unsigned rows, n_outputs, outputs_state;
    unsigned norms, norm_parts; /* in the scratch: the parts of each row's squared norm */
    unsigned has_bra;           /* if not, qs_pull starts from zero */
    unsigned span_bits, part_bits;
    unsigned tallies; /* in the scratch: an outcome's 2^part_bits parts, unless it has just one */
    unsigned bottom, top; /* levels of the tree of chances */
    unsigned shots;
    unsigned seed[2], first_row[2]; /* the low word, and the high */
} qs_readout_arguments;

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

typedef struct qs_peak_rate_arguments {
    unsigned repeats;
} qs_peak_rate_arguments;

#endif
