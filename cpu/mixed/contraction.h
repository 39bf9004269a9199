/* A contraction (compile/mixed/records.h) in the form that the SIMD body runs, which computes a
 * vector of results at a time. In a narrow plan those are one result of each lane's row. In a wide
 * plan they are several results of one row, so some of the outer bits become lane bits. */
#ifndef QS_CPU_MIXED_CONTRACTION_H
#define QS_CPU_MIXED_CONTRACTION_H

#include "cpu/mixed/address_map.h"

enum { QS_MAX_LANES = 16 };

/* How the lanes of a vector lie in an array. */
typedef enum qs_lane_order { QS_LANES_IN_A_ROW, QS_LANES_ALIKE, QS_LANES_SCATTERED } qs_lane_order;

/* Term j of the results number i has, in lane l, the cell
 *
 *     offset + (lanes[l] ^ outer(i) ^ inner(j)).
 *
 * outer(i) is `origin` plus the XOR of the `outer` masks that i selects. inner(0) is 0, and
 * inner(j) is inner(j - 1) ^ inner[qs_lowest_bit(j)], as in a Gray code. */
typedef struct qs_cpu_tensor {
    unsigned array;
    qs_lane_order order;
    size_t offset, origin;
    size_t lanes[QS_MAX_LANES], outer[QS_MAX_OUTER_BITS], inner[QS_MAX_INNER_BITS];
} qs_cpu_tensor;

typedef struct qs_cpu_contraction {
    unsigned outer_bits, inner_bits, action;
    unsigned result_bits; /* the outer bits of the original, which include those now in the lanes */
    unsigned n_lanes;     /* those that have results; the others repeat these */
    qs_cpu_tensor result, a, b;
} qs_cpu_contraction;

/* `map` is that of the ket and the bra where the contraction runs. */
qs_cpu_contraction qs_cpu_contraction_of(const qs_contraction *contraction, qs_state_shape shape,
                                         const qs_address_map *map);

/* An estimate of the time that it takes, in vector multiply-adds. */
double qs_cpu_contraction_work(const qs_cpu_contraction *contraction);

#endif
