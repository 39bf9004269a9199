/* The arguments of the GPU's kernels, and the layout of the memory that they refer to. Both the
 * host and the kernels compile this file. gpu/bytecode.h explains teams, positions and register
 * bits.
 *
 * Beside a call's arrays, a kernel gets two buffers. The constant data belongs to a plan, and an
 * offset in it counts 32-bit words. The scratch holds what the kernels of one chunk pass to each
 * other, and an offset in it counts reals.
 *
 * A narrow circuit's state stays in registers, unless the circuit has embeddings, readouts or
 * dense ops. Then the state is stored in the scratch between the two sweeps. A wide circuit's state
 * is always stored.
 *
 * A sum of many terms is taken in two steps. A span, which is 2^span_bits consecutive work-items,
 * adds up one part of the sum, and a later kernel adds the parts. */
#ifndef QS_GPU_RECORDS_H
#define QS_GPU_RECORDS_H

enum {
    QS_WARP_BITS = 5,     /* a warp has 2^5 work-items, and a sum over more needs local memory */
    QS_BLOCK_REALS = 68,  /* the size of a factored rotation block; block b is at scratch[68 * b] */
    QS_PART_TERMS = 4096, /* the most terms that one work-group of qs_add_up adds */
    /* An embedding or a readout of a wide circuit cuts one row's sums into at most 2^8 parts in
     * all. */
    QS_PART_BITS = 8,
    QS_PRODUCT_PARTS = 256, /* the parts that one work-group of qs_multiply computes */
    QS_PEAK_RATE_CHAINS = 16,
    QS_PEAK_RATE_STEPS = 16
};

/* An angle program (compile/angle_records.h), for `rows` rows. The shared program has one row.
 * Neighbouring rows are neighbours in the scratch, so that a warp's accesses coalesce:
 *
 *     value of node n     values + n * rows + row
 *     edge e              edges + e * rows + row
 *     quaternion q        quaternions + 4 * (q * rows + row)
 *     overlaps of q       overlaps + ((3 * q + axis) * rows + row) * parts + part */
typedef struct qs_angles_arguments {
    unsigned nodes, factors, first_factor, first_edge, numbers; /* in the constant data */
    unsigned n_inputs, n_weights, n_nodes, n_quaternions, n_trained;
    unsigned weight_stride;           /* from row to row: 0 where weights are shared */
    unsigned first_source, n_sources; /* the sources that have a gradient for each row */
    unsigned rows;
    unsigned parts;                                /* the number of parts of each overlap */
    unsigned values, edges, quaternions, overlaps; /* in the scratch */
} qs_angles_arguments;

/* The arguments of qs_prepare and qs_finish, which serve both angle programs in one launch. */
typedef struct qs_both_angles_arguments {
    qs_angles_arguments shared, per_row;
    unsigned shared_groups; /* these first work-groups take the shared program */
} qs_both_angles_arguments;

/* The `count` rotation blocks of all sweeps. Register bit b of block k has the shared quaternion
 * whose number is constants[quaternions + 4 * k + b], or no rotation if that is QS_NONE. */
typedef struct qs_block_arguments {
    unsigned quaternions; /* in the constant data */
    unsigned count;
    unsigned joined, n_joined; /* an array of qs_joined_diagonal in the constant data */
    unsigned table_bits;       /* each of their tables has 2^table_bits entries */
} qs_block_arguments;

typedef struct qs_prepare_arguments {
    qs_both_angles_arguments angles;
    qs_block_arguments blocks;
} qs_prepare_arguments;

/* One diagonal of a factored block, as a factor of a table. Entry i of the table takes the entry of
 * that diagonal whose number has dot(masks[b], i) as its bit b. */
typedef struct qs_joined_part {
    unsigned block, is_after, masks[4];
} qs_joined_part;

/* The opening diagonals come first, in the order of their blocks. In the scratch, the table's
 * entries are followed by QS_TURN_REALS reals for each part (kernels/joins.cl). */
enum { QS_MOST_JOINED = 8, QS_TURN_REALS = 12 };
typedef struct qs_joined_diagonal {
    unsigned table; /* in the scratch */
    unsigned count;
    qs_joined_part parts[QS_MOST_JOINED];
} qs_joined_diagonal;

/* The instructions of one sweep, in the constant data. There is always at least one. */
typedef struct qs_bytecode {
    unsigned offset, count;
} qs_bytecode;

/* A segment is a range of terms that belong to one expectation. `firsts` and `outputs` are arrays
 * in the constant data. Segment s has the terms from firsts[s] up to firsts[s + 1], and its
 * expectation is outputs[s] - first_output. Expectation number n_expectations is the squared
 * norm. */
typedef struct qs_segments {
    unsigned firsts, outputs, count;
} qs_segments;

enum {
    QS_PASS_IS_FIRST = 1,
    QS_PASS_BUILDS_KET = 2, /* the pass builds the product state, and does not load the ket */
    QS_PASS_LOADS_BRA = 4,
    QS_PASS_STORES_KET = 8,
    QS_PASS_STORES_BRA = 16,
    /* The runtime adds these in a call with kept states (kernels/kept.cl). */
    QS_PASS_KEEPS = 1 << 8,   /* it writes the final ket there */
    QS_PASS_RESUMES = 1 << 9, /* it reads the final ket there, for the rows that have one */
    /* It adds these for a narrow circuit whose chunk cannot fill the device (runtime/scratch.c). */
    QS_PASS_HAS_FEW_ROWS = 1 << 10,   /* no compute unit gets a second work-group */
    QS_PASS_HALVES_PORTIONS = 1 << 11 /* only the first half of a work-group's teams get rows */
};

/* What one launch of qs_forward or qs_adjoint does. */
typedef struct qs_pass_arguments {
    qs_bytecode forward, backward;
    qs_segments diagonal, others;
    unsigned flags;
    unsigned addresses; /* a qs_tile_addresses in the constant data, if states are stored */
} qs_pass_arguments;

/* The stored states. A row has a ket (s = 0) and, if `count` is 2, a bra (s = 1). The real part of
 * the amplitude at address i (gpu/encode/addresses.h) is at
 *
 *     offset + 2 * (((row * count + s) << n_bits) + i),
 *
 * and the imaginary part follows it. A real state has neither that part nor the factor 2.
 * All fields are zero where states are not stored. */
typedef struct qs_states {
    unsigned n_bits, count;
    unsigned offset; /* in the scratch, after everything else */
} qs_states;

/* The arguments of the sweeps. Each work-group has its own accumulators in the scratch, for the
 * sums that run over all its rows or tiles. Accumulator a of work-group g is at
 *
 *     group_sums + (a * work-groups + g) * (wide ? 2 : 1).
 *
 * In a wide circuit the two reals are a qs_compensated_sum. The accumulators are numbered:
 *
 *     3 * q + axis                   for trained shared quaternion q
 *     3 * (n + q) + axis             for trained per-row quaternion q, after n shared ones
 *     3 * (first_output + e)         for expectation e
 *
 * A trained dense op of the bytecode counts as QS_QUAD_OVERLAPS further quaternions.
 *
 * A narrow circuit has only the first kind. It writes per-row overlaps to `row_overlaps`, which is
 * the per-row angle program's `overlaps`, and expectation e to
 *
 *     output_parts + (e * rows + row) * parts + part,  where parts = 2^(team_bits - span_bits).
 *
 * This struct must fit in 128 bytes. With more, NVIDIA's compiler makes the sweeps 2% slower. */
typedef struct qs_sweep_arguments {
    qs_pass_arguments pass;
    unsigned product_ops; /* in the constant data: see qs_gpu_emit_product_ops */
    /* Arrays in the constant data. The first is indexed by term, and the others by
     * expectation. */
    unsigned terms, expectation_offsets, columns;
    unsigned kept_tag; /* in the constant data: the 64-bit tag of device/kept.h */
    unsigned n_outputs, n_expectations;
    unsigned team_bits;
    unsigned span_bits; /* a span of this many bits adds up one part of a row's sum */
    unsigned rows;
    unsigned shared_quaternions, row_quaternions;    /* in the scratch */
    unsigned row_overlaps, output_parts, group_sums; /* in the scratch */

    qs_states states;

    /* These two are zero for a narrow circuit. */
    unsigned row_groups;   /* the work-groups that share one row's tiles */
    unsigned first_output; /* the number of trained quaternions, shared and per-row */
} qs_sweep_arguments;

/* The actions of qs_normalise. Each calls the function of that name in kernel/start_math.h. */
enum { QS_EMBED_LOAD, QS_EMBED_MEASURE, QS_EMBED_NORMALISE, QS_EMBED_ALONG, QS_EMBED_FINISH };

/* The embeddings. A row has two sums at a time, and sum k has its 2^part_bits parts at
 *
 *     sums + ((2 * row + k) << part_bits) + part. */
typedef struct qs_embed_arguments {
    qs_angles_arguments angles;
    qs_states states;
    unsigned embeddings, operands; /* in the constant data */
    unsigned n_embeddings, n_amplitudes, bits, trained;
    unsigned memory; /* in the scratch: QS_START_SIZE reals for each row */
    unsigned sums;   /* in the scratch */
    /* These four change from launch to launch. */
    unsigned embedding, action, span_bits, part_bits;
} qs_embed_arguments;

/* The readouts. In the scratch, the parts of a row's squared norm and of an outcome's weight are at
 *
 *     norms + row * norm_parts + part
 *     tallies + (((row << readout.bits) + outcome) << part_bits) + part.
 *
 * If part_bits is 0, qs_tally writes the probabilities directly and `tallies` is not used. */
typedef struct qs_readout_arguments {
    qs_states states;
    /* An array in the constant data. qs_pull reads all of it, and other kernels only its first
     * entry. */
    unsigned readouts, n_readouts;
    unsigned rows, n_outputs, outputs_state;
    unsigned norms, norm_parts;
    unsigned has_bra; /* whether qs_pull adds to the stored bra, or replaces it */
    unsigned span_bits, part_bits;
    unsigned tallies;
    unsigned bottom, top; /* the levels of the probability tree that qs_grow reads and builds */
    unsigned shots;
    unsigned seed[2], first_row[2]; /* each as its low word and then its high word */
} qs_readout_arguments;

enum {
    QS_USE_IS_CONSTANT = 1, /* the entries are reals, and not operands */
    QS_USE_IS_ADJOINT = 2,  /* the prepared matrix is the adjoint of the op's */
    QS_USE_IS_SWAPPED = 4   /* the two bits of its row and column numbers have changed places */
};

/* One use of a dense op's matrix, by the forward or the backward sweep. Each use has its own
 * prepared matrix in the scratch. If that has more bits than the op, it is the identity on the
 * other bit, which is the higher one unless they are swapped. */
typedef struct qs_matrix_use {
    unsigned entries; /* in the constant data: real and imaginary parts in turn, row by row */
    unsigned bits, flags;
    unsigned first_sum; /* see qs_matrix_arguments; QS_NONE if this use has no gradient */
} qs_matrix_use;

/* `count` uses, whose prepared matrices have `bits` bits. Use u has matrix m = u * rows + row for
 * each row of the angle program. With e = c << bits | r for its row r of column c, and with p = 0
 * for a real part and 1 for an imaginary part, the scratch has
 *
 *     the entry                     matrices + 2 * ((m << 2 * bits) + e) + p
 *     entry r of a probe's image    images + 2 * (QS_PROBES * ((m << bits) + r) + probe) + p
 *     the entry's slope             sums + ((first_sum + 2 * e + p) * rows + row) * parts + part */
typedef struct qs_matrix_arguments {
    qs_angles_arguments angles;
    unsigned uses; /* in the constant data */
    unsigned count, bits;
    unsigned matrices, images, sums; /* in the scratch */
    unsigned parts;
} qs_matrix_arguments;

/* The dense op of an untiled pass (kernels/products.cl). Amplitude a of a row's vector v has the
 * index
 *
 *     origin ^ qs_combine(basis, v) ^ moves[a],  for v below 2^free_bits. */
typedef struct qs_product_arguments {
    qs_states states;
    unsigned state; /* the one that qs_multiply changes: 0 for the ket, and 1 for the bra */
    unsigned rows, per_row, bits, free_bits;
    unsigned origin;
    unsigned basis, moves; /* in the constant data; zeros follow the basis */
    /* As in qs_matrix_arguments, for a single use and 2^part_bits parts. */
    unsigned matrices, sums, part_bits;
} qs_product_arguments;

/* Adds up arrays of `length` reals, in parts of T = QS_PART_TERMS terms. For array a and part p,
 *
 *     scratch[to + a * parts + p] = the sum of scratch[from + a * length + i] over i / T = p. */
typedef struct qs_sum_arguments {
    unsigned from, to; /* in the scratch */
    unsigned length, parts;
} qs_sum_arguments;

/* Where the edges of the shared weights are, for each of the two angle programs. A `first_edge`
 * field is the offset in the constant data of that program's first_edge[n_inputs], which is the
 * first weight's. An `edges` field is the offset of that edge in the scratch. */
typedef struct qs_weight_arguments {
    unsigned shared_first_edge, shared_edges;
    /* Each per-row edge has already been added up over the rows, in `parts` parts. */
    unsigned row_first_edge, row_edges, parts;
    unsigned n_weights;
} qs_weight_arguments;

/* Adds `count` partial gradients to a compensated sum for each weight w. Its value is
 * weight_grads[w], its correction is scratch[w], and term i is
 *
 *     inputs[i * n_weights + w]. */
typedef struct qs_accumulate_arguments {
    unsigned n_weights, count;
    unsigned has_sum, has_remainder; /* if 0, the value or the correction is taken to be zero */
} qs_accumulate_arguments;

/* The rows of the kept states, each of which has a ket of n_bits bits. */
typedef struct qs_tag_arguments {
    unsigned rows, n_bits;
} qs_tag_arguments;

typedef struct qs_peak_rate_arguments {
    unsigned repeats;
} qs_peak_rate_arguments;

#endif
