/* The ops of a mixed program as passes over a state, and each pass as loops over a tile.
 *
 * A state that fits in the cache is its own only tile, and the loops work on it in place. A larger
 * one is tiled: a pass copies each tile to a buffer, runs its loops there, and copies it back.
 *
 * No loop mixes the lanes of a vector. Before an op on a parked wire (address_map.h), a lane swap
 * parks another wire in its place. The address map at any point of the schedule is fixed, and the
 * backward sweep takes the same loops in reverse, so a ket and a bra always have the same map. The
 * first map is the plain one. */
#ifndef QS_CPU_MIXED_SCHEDULE_H
#define QS_CPU_MIXED_SCHEDULE_H

#include "cpu/mixed/contraction.h"
#include "cpu/mixed/fusion.h"
#include "cpu/schedule/walk.h"

typedef enum qs_loop_kind {
    QS_LOOP_ONE_WIRE, /* with the factors of its permutation, if it has one */
    QS_LOOP_FACTORS,  /* those of a permutation */
    QS_LOOP_TWO_WIRE,
    QS_LOOP_LANE_SWAP
} qs_loop_kind;

/* The matrices that a sweep may take from an op. */
typedef enum qs_direction { QS_AHEAD, QS_INVERSE, QS_TRANSPOSE, QS_DIRECTIONS } qs_direction;

/* A loop visits sets of vectors. Vector (d, e) of a set is at byte i ^ moves[0][d] ^ moves[1][e] of
 * the tile, where i is an index of the walk, and d and e are the digits of the loop's two wires.
 * The wire of a one-wire op is the first. In a lane swap, d has the bits that go to the lanes. */
typedef struct qs_mixed_loop {
    qs_loop_kind kind;
    qs_fused_op fused;
    uint32_t moves[2][QS_DIGITS];
    qs_walk walk;
    bool is_axial; /* whether its one-wire op is (structure.h) */
    /* If it is sparse (support.h), then for each e it visits only some indices of the walk. They
     * are a range of the schedule's `visits`, each of which is the XOR of an index and the one
     * before it. One more number follows the range. */
    bool is_sparse;
    qs_mixed_range visits[QS_DIGITS];
    uint32_t stash; /* where its vectors begin in the stash (plan.h), if it has any there */
    union {
        uint8_t factor_at[QS_DIGITS][QS_DIGITS]; /* [e][d]: the permutation's entry for a vector */
        uint16_t nonzeros[QS_DIRECTIONS][16];    /* for each row of a matrix, a set of columns */
        unsigned parked;                         /* the number of the parked wire that leaves */
    };
} qs_mixed_loop;

typedef struct qs_mixed_pass {
    const qs_mixed_op *contracts; /* an op of contractions, which is then the whole pass, or NULL */
    qs_mixed_range loops, forward, backward; /* of the schedule's loops and contractions */
    /* These count vectors, and only a tiled state has them. The tiles begin at the numbers that
     * have only the bits `origins`. From there, `in_state` walks over a tile in the order of
     * memory. The buffer has that order before the pass, and after it the order of the walk
     * `after`. */
    uint32_t origins;
    qs_walk in_state, after;
} qs_mixed_pass;

typedef struct qs_mixed_schedule {
    qs_state_shape shape;
    QS_ARRAY(qs_mixed_loop) loops;
    QS_ARRAY(uint32_t) visits;
    QS_ARRAY(qs_mixed_pass) passes;
    QS_ARRAY(size_t) first_pass; /* of each segment, and then the number of passes */
    QS_ARRAY(qs_cpu_contraction) contractions;
    qs_mixed_range measure, observe;
    qs_address_map shared_map; /* the map before the program's segment `first_shared` */
    qs_address_map final_map;
} qs_mixed_schedule;

/* The values of e that a loop has, unless it is on a two-wire op. */
static inline unsigned qs_other_digits(const qs_mixed_loop *loop) {
    return loop->kind == QS_LOOP_FACTORS || loop->fused.permutation ? QS_DIGITS : 1;
}

static inline bool qs_is_tiled(qs_state_shape shape) {
    return shape.tile_wires < shape.n_wires;
}

/* A tile must have at least two wires that are not parked. The caller frees the schedule, even
 * after a failure. */
qs_status qs_mixed_schedule_make(const qs_mixed_program *mixed, qs_state_shape shape,
                                 qs_mixed_schedule *schedule, qs_error *err);
void qs_mixed_schedule_free(qs_mixed_schedule *schedule);
size_t qs_mixed_schedule_bytes(const qs_mixed_schedule *schedule);

#endif
