/* Gathers ops into bundles, each of which takes one pass over a state or a tile in the cache. */
#ifndef QS_CPU_SCHEDULE_GATE_GROUP_H
#define QS_CPU_SCHEDULE_GATE_GROUP_H

#include "cpu/schedule/walk.h"

enum { QS_BLOCK_BITS = 3, QS_TABLE_BITS = 6 };

typedef enum qs_gate_group_kind {
    QS_SINGLE, /* one op */
    QS_BLOCK,  /* up to QS_BLOCK_BITS rotations that commute, without conditions */
    QS_WITHIN, /* likewise up to one for each bit of the lanes, that pair only lanes of a vector */
    QS_TABLE   /* phases, which first meet in a table of their product */
} qs_gate_group_kind;

typedef struct qs_gate_group {
    qs_gate_group_kind kind;
    uint32_t first, count; /* its members */
    bool trained, undone;  /* any of them is */
    unsigned axis;         /* that all of them have, or QS_ANY_AXIS */
    bool crosses;          /* a block's corners do not have their lanes in line */
    uint32_t key;          /* qs_extract(mask, key) is a mask on the vectors that members walk */

    /* Of a block, the index where all its sides are 0 in each set of vectors that it mixes. Of a
     * table, the entry for each vector in turn. */
    qs_walk walk;
} qs_gate_group;

/* Its walk is over the state or its bundle's table, and meets each of the op's pairs at |0>. Where
 * no bits of an index are the lanes', it also keeps to the conditions. */
typedef struct qs_grouped_op {
    uint32_t op; /* in the list that it came from */
    qs_walk walk;
} qs_grouped_op;

typedef struct qs_gate_groups {
    unsigned bits, lane_bits; /* of an index; the lanes' are the lowest */
    QS_ARRAY(qs_gate_group) list;
    QS_ARRAY(qs_grouped_op) members;
} qs_gate_groups;

/* Appends the bundles for the ops of a list from `first` on, which may pass each other where they
 * commute. */
qs_status qs_gate_groups_add(qs_gate_groups *groups, qs_op_list ops, size_t first, qs_error *err);

/* The most entries that a table has. */
size_t qs_table_size(const qs_gate_groups *groups);

/* The memory that they hold. */
size_t qs_gate_groups_bytes(const qs_gate_groups *groups);

void qs_gate_groups_free(qs_gate_groups *groups);

#endif
