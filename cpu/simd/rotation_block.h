/* Part of the SIMD body: applies a rotation block to a whole state or tile, in one loop over its
 * cubes. cube_math.h has the mathematics.
 *
 * The group's walk gives the index i of each cube's corner 0. Corner j has the index
 *
 *     i ^ (the XOR of x_masks[g] over the bits g of j)
 *
 * and lies in the vector state[index >> lane_bits]. For a narrow circuit lane_bits is 0. In a tile,
 * an index may have bits among the lanes', and the group then `crosses`: each vector is permuted as
 * it is loaded and stored, so that lane l holds index ^ l, and the same lane of all corners forms
 * one cube. */
#ifndef QS_CPU_SIMD_ROTATION_BLOCK_H
#define QS_CPU_SIMD_ROTATION_BLOCK_H

#include "cpu/simd/cube_math.h"

/* The arguments and results of run_block. Overlaps are taken before the states are rotated, and in
 * the backward sweep the quaternions are already inverted. */
typedef struct block_job {
    const qs_gate_group *group;
    unsigned lane_bits;
    const real_bits *orders; /* for reorder_lanes; read only if the group crosses */
    uint32_t x_masks[MAX_ROTATIONS];
    qs_quaternion quaternions[MAX_ROTATIONS];
    bool unfactored;         /* forbids the factored form */
    qs_amplitude *states[2]; /* the ket and the bra */
    unsigned n_rotated;      /* how many of `states` to rotate: 0, 1 or 2 */
    bool overlaps_wanted;
    qs_overlaps overlaps[MAX_ROTATIONS]; /* the result, for each rotation */
} block_job;

/* The place of an index is the offset in bytes of its vector, with the index's lane bits in the
 * lowest bits, which the offset leaves free. The place of i ^ j is the XOR of their places. */
QS_INLINE size_t place_of(const block_job *job, uint32_t index, block_form form) {
    return (index >> job->lane_bits) * sizeof(qs_amplitude) | (form.crosses ? index % QS_LANES : 0);
}

QS_INLINE qs_amplitude *vector_at(const qs_amplitude *state, size_t place, block_form form) {
    return (qs_amplitude *)((char *)state + (form.crosses ? place - place % QS_LANES : place));
}

QS_INLINE qs_amplitude load_corner(const block_job *job, const qs_amplitude *state, size_t place,
                                   block_form form) {
    return reorder_lanes(job->orders, *vector_at(state, place, form), place, form.crosses);
}

QS_INLINE void work_on_cube(const block_job *job, const size_t *places, const factored *shears,
                            cube_overlaps *partial, block_form form) {
    qs_amplitude cube[CORNERS];
    if (job->overlaps_wanted) {
        EACH_CORNER (j, form) {
            cube[j] = load_corner(job, job->states[0], places[j], form);
        }
        EACH_CORNER (j, form) {
            add_corner_overlaps(partial, cube, load_corner(job, job->states[1], places[j], form),
                                shears, j, form);
        }
    }
#pragma GCC unroll 1
    for (unsigned s = 0; s < job->n_rotated; s++) {
        EACH_CORNER (j, form) {
            cube[j] = load_corner(job, job->states[s], places[j], form);
        }
        if (form.unfactored)
            rotate_cube_unfactored(cube, job->quaternions, shears, form);
        else
            rotate_cube(cube, shears, form);
        EACH_CORNER (j, form) {
            *vector_at(job->states[s], places[j], form) =
                reorder_lanes(job->orders, cube[j], places[j], form.crosses);
        }
    }
}

QS_INLINE void run_block_as(block_job *job, block_form form) {
    factored shears;
    factor(job->quaternions, job->x_masks, form, &shears);
    size_t corners[CORNERS] = {0}, places[CORNERS];
    EACH_ROTATION (g, form) {
        job->overlaps[g] = (qs_overlaps){0};
        EACH_CORNER (j, form) {
            corners[j] ^= j >> g & 1 ? place_of(job, job->x_masks[g], form) : 0;
        }
    }
    cube_overlaps partial = {0};
    EACH_INDEX (&job->group->walk) {
        EACH_CORNER (j, form) {
            places[j] = place_of(job, i, form) ^ corners[j];
        }
        work_on_cube(job, places, &shears, &partial, form);
        if (job->overlaps_wanted && (visit % (QS_TERMS_PER_CARRY / 2) == 0 || visit == count))
            carry_cube_overlaps(job->overlaps, &partial, form);
    }
}

/* The remaining functions branch on one field of the form after another, so that run_block_as is
 * compiled once for each form. */
QS_INLINE void run_block_of(block_job *job, unsigned count, bool crosses, bool within) {
    const unsigned corners = within ? 1 : 1U << count;
    if (job->unfactored || !can_factor(job->quaternions, count))
        run_block_as(job, (block_form){count, corners, QS_ANY_AXIS, crosses, within, true});
    else if (job->group->axis == QS_AXIS_X)
        run_block_as(job, (block_form){count, corners, QS_AXIS_X, crosses, within, false});
    else if (job->group->axis == QS_AXIS_Y)
        run_block_as(job, (block_form){count, corners, QS_AXIS_Y, crosses, within, false});
    else
        run_block_as(job, (block_form){count, corners, QS_ANY_AXIS, crosses, within, false});
}

QS_INLINE void run_block_across(block_job *job, bool crosses) {
    if (job->group->count == 1)
        run_block_of(job, 1, crosses, false);
    else if (job->group->count == 2)
        run_block_of(job, 2, crosses, false);
    else
        run_block_of(job, QS_BLOCK_BITS, crosses, false);
}

static void run_block(block_job *job) {
    const qs_gate_group *group = job->group;
    if (group->kind == QS_LANE_BLOCK) {
        /* Padding with identities lets one form serve lane blocks of every size. */
        for (unsigned g = group->count; g < LANE_BITS; g++) {
            job->x_masks[g] = 0;
            job->quaternions[g] = (qs_quaternion){.w = qs_splat(1)};
        }
        run_block_of(job, LANE_BITS, true, true);
    } else if (group->crosses) {
        run_block_across(job, true);
    } else {
        run_block_across(job, false);
    }
}

#endif
