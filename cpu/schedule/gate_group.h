/* Gathers ops into gate groups. The CPU applies a group in one loop over a state or a tile, so it
 * loads and stores each amplitude once for the group and not once for each op. */
#ifndef QS_CPU_SCHEDULE_GATE_GROUP_H
#define QS_CPU_SCHEDULE_GATE_GROUP_H

#include "cpu/schedule/tile_conditions.h"
#include "cpu/schedule/walk.h"

/* The most rotations in a rotation block, and the most bits in the index of a phase table. */
enum { QS_BLOCK_BITS = 3, QS_PHASE_TABLE_BITS = 6 };

/* A dense op on up to this many targets runs in registers (simd/small_dense.h), and can work on a
 * tile. A larger one is a matrix product on panels (simd/large_dense.h), and is untiled. */
enum { QS_SMALL_DENSE_BITS = 3 };

typedef enum qs_gate_group_kind {
    QS_SINGLE_OP, /* one rotation or phase */
    QS_DENSE_OP,  /* one dense op */
    /* Up to QS_BLOCK_BITS rotations that commute, have no conditions and pair different vectors.
     * See simd/cube_math.h. */
    QS_ROTATION_BLOCK,
    /* A rotation block whose rotations pair lanes of the same vector. It has at most one for each
     * lane bit, so only tiles have these. */
    QS_LANE_BLOCK,
    QS_PHASE_TABLE /* Phases, applied as one table of their products. See simd/phase_table.h. */
} qs_gate_group_kind;

typedef struct qs_gate_group {
    qs_gate_group_kind kind;
    uint32_t first, count; /* its ops, in qs_gate_groups.ops */
    bool trained, undone;  /* whether any of its ops is */
    unsigned axis;         /* the axis of all its ops, or QS_ANY_AXIS */
    bool crosses;          /* whether it must permute lanes to line up what it mixes */
    /* qs_extract(mask, key) turns a condition's mask, without its lane bits, into a mask on what
     * the op acts on. For a phase table, `key` has the pivots of the masks' span, so the result
     * applies to the numbers of entries. Otherwise `key` has all bits above the lane bits. */
    uint32_t key;

    /* The indices that the group visits. For a rotation block, there is one for each set of vectors
     * that it mixes: the one with even parity under every Z mask. For a phase table, the walk gives
     * the entry for each vector in turn. */
    qs_walk walk;
} qs_gate_group;

/* An op of a group. A single op's walk is over the state, and visits each pair at its |0>. A dense
 * op's visits each set where its targets are all 0. In a phase table, the op's walk is over the
 * table. The walk also leaves out the indices that fail a condition; tile_conditions.h says how in
 * a tile. A block uses only the group's walk. */
typedef struct qs_grouped_op {
    uint32_t op;              /* its number in the qs_op_list that it came from */
    uint32_t first_condition; /* in a tile, where its conditions begin in qs_gate_groups */
    qs_walk walk;
} qs_grouped_op;

typedef struct qs_gate_groups {
    unsigned bits;      /* of an index into the state or tile */
    unsigned lane_bits; /* how many of the lowest bits choose a lane; 0 for a narrow circuit */
    QS_ARRAY(qs_gate_group) list;
    QS_ARRAY(qs_grouped_op) ops;
    QS_ARRAY(qs_tile_condition) conditions; /* none without lane bits */
} qs_gate_groups;

/* Appends gate groups for the ops of a list from `first` on. Ops that commute may change their
 * order. The caller has set `bits` and `lane_bits`. */
qs_status qs_gate_groups_add(qs_gate_groups *groups, qs_op_list ops, size_t first, qs_error *err);

/* The most entries that a phase table of these groups can have. */
size_t qs_phase_table_size(const qs_gate_groups *groups);

/* The bytes that the arrays hold. */
size_t qs_gate_groups_bytes(const qs_gate_groups *groups);

void qs_gate_groups_free(qs_gate_groups *groups);

#endif
