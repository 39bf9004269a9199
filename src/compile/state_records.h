/* The records of how a state begins and how it is read, which the host and the kernels both read.
 */
#ifndef QS_COMPILE_STATE_RECORDS_H
#define QS_COMPILE_STATE_RECORDS_H

/* A factor of the start, on `bits` bits of the index from `shift` up: `count` of the row tape's
 * amplitudes from `first` on, normalised, and then zeros. */
typedef struct qs_embedding {
    unsigned shift, bits, first, count;
} qs_embedding;

/* The reals that one row needs for its embeddings. */
#define QS_START_SIZE(n_amplitudes, n_embeddings, trained)                                         \
    ((size_t)(n_amplitudes) * ((trained) ? 4 : 2) + (n_embeddings))

/* The outcomes of `bits` wires. Index `origin` has outcome 0. XOR with pairs[b] flips bit b of an
 * index's outcome, which dot(sides[b], index ^ origin) reads; the pairs from `bits` on, the last
 * that the state has, leave the outcome alone. */
typedef struct qs_readout {
    unsigned column; /* the first of its outputs */
    unsigned bits, origin;
    unsigned drawn; /* how many of the bits, from the top, a shot measures */
    unsigned x_masks[32], z_masks[32];
} qs_readout;

#endif
