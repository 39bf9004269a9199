/* Part of the SIMD body: one pass of a block of rotations, cube by cube. */
#ifndef QS_CPU_SIMD_BLOCK_H
#define QS_CPU_SIMD_BLOCK_H

#include "cpu/simd/block_math.h"

/* What a block is to do. Sums are taken before the states are turned. */
typedef struct block_job {
    const qs_gate_group *group;
    unsigned lane_bits;
    const real_bits *orders; /* if it crosses: for each mask, the lanes' numbers XORed with it */
    uint32_t x_masks[MOST_GATES];
    qs_quaternion gates[MOST_GATES];
    bool whole;              /* they must not be factored */
    qs_amplitude *states[2]; /* the ket and the bra */
    unsigned n_turned;
    bool sums_wanted;
    qs_overlaps sums[MOST_GATES];
} block_job;

/* An offset in bytes, but for its lowest bits: the lanes' numbers are XORed with those. */
QS_INLINE size_t place_of(const block_job *job, uint32_t index, block_form form) {
    return (index >> job->lane_bits) * sizeof(qs_amplitude) | (form.crosses ? index % QS_LANES : 0);
}

QS_INLINE qs_amplitude *vector_at(const qs_amplitude *state, size_t place, block_form form) {
    return (qs_amplitude *)((char *)state + (form.crosses ? place - place % QS_LANES : place));
}

QS_INLINE qs_amplitude load_corner(const block_job *job, const qs_amplitude *state, size_t place,
                                   block_form form) {
    return in_order(job->orders, *vector_at(state, place, form), place, form.crosses);
}

QS_INLINE void work_on_cube(const block_job *job, const size_t *places, const factored *gates,
                            cube_sums *sums, block_form form) {
    qs_amplitude cube[CORNERS];
    if (job->sums_wanted) {
        EACH_CORNER (j, form) {
            cube[j] = load_corner(job, job->states[0], places[j], form);
        }
        EACH_CORNER (j, form) {
            add_corner_sums(sums, cube, load_corner(job, job->states[1], places[j], form), gates, j,
                            form);
        }
    }
#pragma GCC unroll 1
    for (unsigned s = 0; s < job->n_turned; s++) {
        EACH_CORNER (j, form) {
            cube[j] = load_corner(job, job->states[s], places[j], form);
        }
        if (form.whole)
            turn_cube_whole(cube, job->gates, gates, form);
        else
            turn_cube(cube, gates, form);
        EACH_CORNER (j, form) {
            *vector_at(job->states[s], places[j], form) =
                in_order(job->orders, cube[j], places[j], form.crosses);
        }
    }
}

QS_INLINE void run_block_as(block_job *job, block_form form) {
    factored gates;
    factor(job->gates, job->x_masks, form, &gates);
    size_t corners[CORNERS] = {0}, places[CORNERS];
    EACH_GATE (g, form) {
        job->sums[g] = (qs_overlaps){0};
        EACH_CORNER (j, form) {
            corners[j] ^= j >> g & 1 ? place_of(job, job->x_masks[g], form) : 0;
        }
    }
    cube_sums sums = {0};
    EACH_INDEX (&job->group->walk) {
        EACH_CORNER (j, form) {
            places[j] = place_of(job, i, form) ^ corners[j];
        }
        work_on_cube(job, places, &gates, &sums, form);
        if (job->sums_wanted && (visit % (QS_TERMS_PER_CARRY / 2) == 0 || visit == count))
            carry_cube_sums(job->sums, &sums, form);
    }
}

/* These make each part of the form a constant in turn. */
QS_INLINE void run_block_of(block_job *job, unsigned count, bool crosses, bool within) {
    const unsigned corners = within ? 1 : 1U << count;
    if (job->whole || !can_factor(job->gates, count))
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
    if (group->kind == QS_WITHIN) {
        for (unsigned g = group->count; g < LANE_BITS; g++) {
            job->x_masks[g] = 0;
            job->gates[g] = (qs_quaternion){.w = qs_splat(1)};
        }
        run_block_of(job, LANE_BITS, true, true);
    } else if (group->crosses) {
        run_block_across(job, true);
    } else {
        run_block_across(job, false);
    }
}

#endif
