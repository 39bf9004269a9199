/* A contraction (compile/mixed/records.h) in the form that the SIMD body runs, which computes a
 * vector of results at a time. In a narrow plan those are one result of each lane's row. In a wide
 * plan they are several results of one row, so some of the outer bits become lane bits. */
#ifndef QS_CPU_MIXED_CONTRACTION_H
#define QS_CPU_MIXED_CONTRACTION_H

#include "cpu/mixed/address_map.h"

enum { QS_MAX_LANES = 16 };

/* The body keeps the sums of up to this many vectors of results, a block, in its registers. */
enum { QS_LARGE_BLOCK = 8, QS_SMALL_BLOCK = 4 };

/* How the lanes of a vector lie in an array. */
typedef enum qs_lane_order { QS_LANES_IN_A_ROW, QS_LANES_ALIKE, QS_LANES_SCATTERED } qs_lane_order;

/* In block number i, term j of vector v has in lane l the cell
 *
 *     offset + (lanes[l] ^ block[v] ^ outer(i) ^ inner(j)).
 *
 * outer(i) is `origin` XOR the `outer` masks that the bits of i select. inner(0) is 0, and inner(j)
 * is inner(j - 1) ^ inner[qs_lowest_bit(j)], as in a Gray code. */
typedef struct qs_cpu_tensor {
    unsigned array;
    qs_lane_order order;
    size_t offset, origin;
    size_t lanes[QS_MAX_LANES], block[QS_LARGE_BLOCK];
    size_t outer[QS_MAX_OUTER_BITS], inner[QS_MAX_INNER_BITS];
} qs_cpu_tensor;

/* Most contractions multiply a state by a small matrix, which is then `b`. All vectors of a block
 * have the same elements of `a`. If there are several, the lanes of `b` are not scattered, and its
 * `block` shares no bit with its other masks, so that adding takes the place of the XOR. */
typedef struct qs_cpu_contraction {
    unsigned outer_bits, inner_bits, action;
    unsigned result_bits; /* the outer bits of the original, with those of the lanes and blocks */
    unsigned n_lanes;     /* those that have results; the others repeat these */
    unsigned block_size;
    qs_cpu_tensor result, a, b;
} qs_cpu_contraction;

/* `map` is that of the ket and the bra where the contraction runs. */
qs_cpu_contraction qs_cpu_contraction_of(const qs_contraction *contraction, qs_state_shape shape,
                                         const qs_address_map *map);

/* An estimate of the time that it takes, in vector multiply-adds. */
double qs_cpu_contraction_work(const qs_cpu_contraction *contraction);

#endif
