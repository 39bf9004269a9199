/* The records of embeddings and readouts, which the host and the kernels both read. */
#ifndef QS_COMPILE_STATE_RECORDS_H
#define QS_COMPILE_STATE_RECORDS_H

/* A tensor factor of the initial state, on the bits of the index from `shift` up to `shift + bits`.
 * Its first `count` entries are the per-row angle program's amplitudes from number `first` on,
 * normalised. The other entries are 0. */
typedef struct qs_embedding {
    unsigned shift, bits, first, count;
} qs_embedding;

/* The reals that one row needs for its embeddings. */
#define QS_START_SIZE(n_amplitudes, n_embeddings, trained)                                         \
    ((size_t)(n_amplitudes) * ((trained) ? 4 : 2) + (n_embeddings))

/* A linear map from indices to the outcomes of `bits` wires. Index `origin` has outcome 0, and bit
 * b of the outcome of index i is dot(z_masks[b], i ^ origin).
 *
 * For b below `bits`, XOR with x_masks[b] flips bit b of an index's outcome. For b from `bits` up
 * to the state's number of bits, it leaves the outcome as it is. So the indices of outcome k are
 * origin ^ combine(x_masks, k + (r << bits)), for all r. */
typedef struct qs_readout {
    unsigned column; /* the output column of outcome 0 */
    unsigned bits, origin;
    /* A probability is the sum of Re(conj(ket[i]) ket[i ^ partner]) over its outcome's indices. The
     * partner leaves the outcome as it is, and is 0 except in a tangent circuit. */
    unsigned partner;
    /* A shot measures `drawn` wires in turn. Wire number k is always 0 if bit k of `idle` is set.
     * The others are the outcome's bits, from the highest. */
    unsigned drawn, idle;
    unsigned x_masks[32], z_masks[32];
} qs_readout;

/* The bytes before each row's ket in kept states (device/kept.h): a cache line of a GPU. */
enum { QS_KEPT_HEADER = 128 };

#endif
