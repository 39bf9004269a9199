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
    uint32_t x_masks[MAX_ROTATIONS];
    qs_quaternion quaternions[MAX_ROTATIONS];
    bool unfactored;             /* forbids the factored form */
    stored_amplitude *states[2]; /* the ket and the bra */
    unsigned n_rotated;          /* how many of `states` to rotate: 0, 1 or 2 */
    bool overlaps_wanted;
    qs_overlaps overlaps[MAX_ROTATIONS]; /* the result, for each rotation */
} block_job;

/* Where the corners of one cube lie. Corner j is in the vector that begins offsets[j] bytes into a
 * state. If the group crosses, that vector is shuffled by order ^ lane_masks[j]. */
typedef struct cube_places {
    size_t offsets[CORNERS];
    real_bits order, lane_masks[CORNERS];
} cube_places;

/* The offset of i ^ j is the XOR of their offsets. */
QS_INLINE size_t offset_of(const block_job *job, uint32_t index) {
    return (index >> job->lane_bits) * sizeof(stored_amplitude);
}

QS_INLINE qs_amplitude line_up(const cube_places *at, unsigned j, qs_amplitude value,
                               block_form form) {
    return form.crosses ? permute(value, j ? at->order ^ at->lane_masks[j] : at->order) : value;
}

QS_INLINE qs_amplitude load_corner(const stored_amplitude *state, const cube_places *at, unsigned j,
                                   block_form form) {
    return line_up(at, j, get((const stored_amplitude *)((const char *)state + at->offsets[j])),
                   form);
}

QS_INLINE void load_cube(const stored_amplitude *state, const cube_places *at, qs_amplitude *cube,
                         block_form form) {
    EACH_CORNER (j, form) {
        cube[j] = load_corner(state, at, j, form);
    }
}

QS_INLINE void store_rotated_cube(const block_job *job, stored_amplitude *state,
                                  const cube_places *at, qs_amplitude *cube, const factored *shears,
                                  block_form form) {
    if (form.unfactored)
        rotate_cube_unfactored(cube, job->quaternions, shears, form);
    else
        rotate_cube(cube, shears, form);
    /* This hides that the cube was loaded from the same state. The compiler would otherwise keep
     * the corners' addresses beside their offsets, and has too few registers for both. */
    __asm__("" : "+r"(state));
    EACH_CORNER (j, form) {
        put((stored_amplitude *)((char *)state + at->offsets[j]), line_up(at, j, cube[j], form));
    }
}

QS_INLINE void work_on_cube(const block_job *job, const cube_places *at, const factored *shears,
                            cube_overlaps *partial, block_form form) {
    qs_amplitude kets[CORNERS], bras[CORNERS];
    if (form.does != AS_THE_JOB_SAYS) {
        load_cube(job->states[0], at, kets, form);
        if (form.does == STEPS_BACK) {
            load_cube(job->states[1], at, bras, form);
            EACH_CORNER (j, form) {
                add_corner_overlaps(partial, kets, bras[j], shears, j, form);
            }
        }
        store_rotated_cube(job, job->states[0], at, kets, shears, form);
        if (form.does == STEPS_BACK)
            store_rotated_cube(job, job->states[1], at, bras, shears, form);
        return;
    }
    if (job->overlaps_wanted) {
        load_cube(job->states[0], at, kets, form);
        EACH_CORNER (j, form) {
            add_corner_overlaps(partial, kets, load_corner(job->states[1], at, j, form), shears, j,
                                form);
        }
    }
#pragma GCC unroll 1
    for (unsigned s = 0; s < job->n_rotated; s++) {
        qs_amplitude cube[CORNERS];
        load_cube(job->states[s], at, cube, form);
        store_rotated_cube(job, job->states[s], at, cube, shears, form);
    }
}

QS_INLINE void run_block_as(block_job *job, block_form form) {
    const qs_walk *walk = &job->group->walk;
    factored shears;
    factor(job->quaternions, job->x_masks, form, &shears);
    cube_places at;
    EACH_CORNER (j, form) {
        uint32_t x_mask = 0;
        EACH_ROTATION (g, form) {
            x_mask ^= j >> g & 1 ? job->x_masks[g] : 0;
        }
        at.offsets[j] = offset_of(job, walk->first ^ x_mask);
        at.lane_masks[j] = (real_bits){0} + x_mask % QS_LANES;
    }
    at.order = lane_numbers() ^ walk->first % QS_LANES;
    EACH_ROTATION (g, form) {
        job->overlaps[g] = (qs_overlaps){0};
    }
    const bool sums = form.does == AS_THE_JOB_SAYS ? job->overlaps_wanted : form.does == STEPS_BACK;
    const uint32_t for_carry = sums ? QS_TERMS_PER_CARRY / 2 : walk->count;
    cube_overlaps partial = {0};
    for (uint32_t visit = 0; visit < walk->count;) {
        const uint32_t end = (uint32_t)qs_min(visit + for_carry, walk->count);
        do {
            work_on_cube(job, &at, &shears, &partial, form);
            const uint32_t step = walk->steps[qs_lowest_bit(++visit)];
            EACH_CORNER (j, form) {
                at.offsets[j] ^= offset_of(job, step);
            }
            at.order ^= step % QS_LANES;
        } while (visit < end);
        if (sums)
            carry_cube_overlaps(job->overlaps, &partial, form);
    }
}

/* The remaining functions branch on one field of the form after another, so that run_block_as is
 * compiled once for each form. */
QS_INLINE void run_block_of(block_job *job, unsigned count, bool crosses, bool within) {
    const unsigned corners = within ? 1 : 1U << count, axis = known_axis(job->group->axis);
#define FORM(axis, unfactored, does)                                                               \
    (block_form) {                                                                                 \
        count, corners, axis, crosses, within, unfactored, does                                    \
    }
    if (job->unfactored || !can_factor(job->quaternions, count))
        run_block_as(job, FORM(known_axis(QS_ANY_AXIS), true, AS_THE_JOB_SAYS));
    else if (REAL_STATE && job->n_rotated == 1)
        run_block_as(job, FORM(QS_AXIS_Y, false, ROTATES_KET));
    else if (REAL_STATE && job->n_rotated == 2 && job->overlaps_wanted)
        run_block_as(job, FORM(QS_AXIS_Y, false, STEPS_BACK));
    else if (axis == QS_AXIS_X)
        run_block_as(job, FORM(QS_AXIS_X, false, AS_THE_JOB_SAYS));
    else if (axis == QS_AXIS_Y)
        run_block_as(job, FORM(QS_AXIS_Y, false, AS_THE_JOB_SAYS));
    else
        run_block_as(job, FORM(QS_ANY_AXIS, false, AS_THE_JOB_SAYS));
#undef FORM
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
