/* Part of the SIMD body: the arithmetic of a rotation block, on one set of amplitudes that its
 * rotations mix. rotation_block.h loops over those sets.
 *
 * A block has n rotations that commute and have no conditions. They mix 2^n amplitudes, which stay
 * in registers. These are the corners of a cube, with one dimension for each rotation g: corner j
 * stands for |1> under rotation g if bit g of j is set, and is paired with corner j ^ 2^g.
 *
 * With a = w - iz, b = y - ix and t = b / a, a rotation is a diagonal matrix followed by a shear:
 *
 *     ( a  -conj(b) )     ( 1  -conj(t) ) ( a     0    )
 *     ( b   conj(a) )  =  ( t     1     ) ( 0  conj(a) )
 *
 * A shear takes 4 multiply-adds for each amplitude, where the rotation takes 8. The rotations
 * commute, so their diagonal matrices are all applied first and as one, for another 4: corner j is
 * multiplied by the product over g of a[g], or of conj(a[g]) where bit g of j is set. If all
 * rotations are about X, or all about Y, then `a` is real and t is imaginary or real, which halves
 * the work again.
 *
 * In a lane block (QS_LANE_BLOCK) the pairs lie within one vector, so the whole cube is that
 * vector. Each lane then computes only its own amplitude, by the formula for corner 0, and gets its
 * partners by shuffles. That is right because the lanes that hold |1> are given the quaternion of X
 * U X in place of U; see tile_gate_groups.h. */
#ifndef QS_CPU_SIMD_CUBE_MATH_H
#define QS_CPU_SIMD_CUBE_MATH_H

#include "cpu/schedule/gate_group.h"
#include "cpu/simd/amplitudes.h"

/* A lane block has the most rotations: one for each bit of a lane's number. */
enum { CORNERS = 1 << QS_BLOCK_BITS, MAX_ROTATIONS = 4 };

/* The cubes of a real ket and bra fit into the registers together, and take so little arithmetic
 * that branches show. So a real body has a loop of its own for each sweep's usual work. */
typedef enum block_work { AS_THE_JOB_SAYS, ROTATES_KET, STEPS_BACK } block_work;

/* Which variant of the loops runs. Every field is a compile-time constant once the functions are
 * inlined, so the loops below unroll and their branches vanish. */
typedef struct block_form {
    unsigned count;   /* of rotations */
    unsigned corners; /* the vectors of a cube: 2^count, or 1 in a lane block */
    unsigned axis;    /* of all the rotations, or QS_ANY_AXIS */
    bool crosses;     /* lanes are reordered as they are loaded and stored */
    bool within;      /* this is a lane block */
    bool unfactored;  /* each rotation is applied as its full 2 x 2 matrix */
    block_work does;
} block_form;

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare their first argument */
#define EACH_ROTATION(g, form) _Pragma("GCC unroll 4") for (unsigned g = 0; g < (form).count; g++)
#define EACH_CORNER(j, form) _Pragma("GCC unroll 8") for (unsigned j = 0; j < (form).corners; j++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether the factored form is safe in every lane. Near a half turn, `a` is tiny and t is huge, so
 * the state would underflow between the diagonal matrix and the shears. */
QS_INLINE bool can_factor(const qs_quaternion *quaternions, unsigned count) {
    real squared = qs_splat(1);
    for (unsigned g = 0; g < count; g++) {
        const qs_quaternion u = known(quaternions[g]);
        squared *= u.w * u.w + u.z * u.z;
    }
    return !any_lane((real_bits)(squared < qs_splat(0x1p-32)));
}

/* A block in factored form: the product of the diagonal matrices at each corner, held as a phase
 * op's quaternion, and the t of each shear. */
typedef struct factored {
    qs_quaternion diagonal[CORNERS];
    qs_amplitude t[MAX_ROTATIONS];
    real_bits partners[MAX_ROTATIONS]; /* in a lane block, the lane paired with each lane */
} factored;

QS_INLINE void factor(const qs_quaternion *quaternions, const uint32_t *x_masks, block_form form,
                      factored *out) {
    qs_amplitude diagonal[CORNERS] = {{qs_splat(1), qs_splat(0)}};
    EACH_ROTATION (g, form) {
        const qs_quaternion u = known(quaternions[g]);
        const real inverse_norm = 1 / (u.w * u.w + u.z * u.z);
        out->t[g] = qs_rise((qs_amplitude){u.w * inverse_norm, u.z * inverse_norm}, u);
        out->partners[g] = lane_numbers() ^ (scalar_bits)x_masks[g];
        EACH_CORNER (j, form) {
            if (j < 1U << g && !form.within)
                diagonal[j | 1U << g] = qs_stay(diagonal[j], qs_inverse(u));
            if (j < 1U << g)
                diagonal[j] = qs_stay(diagonal[j], u);
        }
    }
    EACH_CORNER (j, form) {
        out->diagonal[j] = (qs_quaternion){.w = diagonal[j].re, .z = -diagonal[j].im};
    }
}

/* Returns a + t * b. It skips the real part of t for the X axis and the imaginary part for the Y
 * axis, since those are zero. */
QS_INLINE qs_amplitude add_product(qs_amplitude a, qs_amplitude t, qs_amplitude b, unsigned axis) {
    if (axis != QS_AXIS_X)
        a = (qs_amplitude){a.re + t.re * b.re, a.im + t.re * b.im};
    if (axis != QS_AXIS_Y)
        a = (qs_amplitude){a.re - t.im * b.im, a.im + t.im * b.re};
    return a;
}

/* The amplitude that rotation g pairs with corner j. */
QS_INLINE qs_amplitude partner(const qs_amplitude *cube, const factored *shears, unsigned j,
                               unsigned g, block_form form) {
    return form.within ? permute(cube[0], shears->partners[g]) : cube[j ^ 1U << g];
}

QS_INLINE void rotate_cube(qs_amplitude *cube, const factored *shears, block_form form) {
    const real scale = shears->diagonal[0].w;
    EACH_CORNER (j, form) {
        cube[j] = form.axis == QS_ANY_AXIS ? qs_stay(cube[j], shears->diagonal[j])
                                           : (qs_amplitude){cube[j].re * scale, cube[j].im * scale};
    }
    EACH_ROTATION (g, form) {
        const qs_amplitude t = shears->t[g];
        EACH_CORNER (j, form) {
            if (j >> g & 1)
                continue;
            const qs_amplitude p = cube[j], q = partner(cube, shears, j, g, form);
            cube[j] = add_product(p, (qs_amplitude){-t.re, t.im}, q, form.axis);
            if (!form.within)
                cube[j | 1U << g] = add_product(q, t, p, form.axis);
        }
    }
}

QS_INLINE void rotate_cube_unfactored(qs_amplitude *cube, const qs_quaternion *quaternions,
                                      const factored *shears, block_form form) {
    EACH_ROTATION (g, form) {
        EACH_CORNER (j, form) {
            qs_amplitude other = partner(cube, shears, j, g, form);
            if (!(j >> g & 1))
                qs_rotate(&cube[j], form.within ? &other : &cube[j | 1U << g],
                          known(quaternions[g]));
        }
    }
}

/* Partial sums for the generator overlaps of each rotation. corners[j] is the sum of Im(conj(bra) *
 * ket) at corner j. Every rotation's Z overlap is a signed sum of these, so it needs no sum of its
 * own. */
typedef struct cube_overlaps {
    real x[MAX_ROTATIONS], y[MAX_ROTATIONS], corners[CORNERS];
} cube_overlaps;

/* Adds the terms that contain `bra`, the bra's amplitude at corner j. `ket` is the whole cube. */
QS_INLINE void add_corner_overlaps(cube_overlaps *partial, const qs_amplitude *ket,
                                   qs_amplitude bra, const factored *shears, unsigned j,
                                   block_form form) {
    if (form.axis == QS_ANY_AXIS)
        partial->corners[j] = partial->corners[j] + bra.re * ket[j].im - bra.im * ket[j].re;
    EACH_ROTATION (g, form) {
        const qs_amplitude other = partner(ket, shears, j, g, form);
        if (form.axis != QS_AXIS_Y)
            partial->x[g] = partial->x[g] + bra.re * other.im - bra.im * other.re;
        if (form.axis != QS_AXIS_X)
            partial->y[g] = j >> g & 1 ? partial->y[g] + bra.re * other.re + bra.im * other.im
                                       : partial->y[g] - bra.re * other.re - bra.im * other.im;
    }
}

/* Adds the partial sums to each rotation's total, and clears them. */
QS_INLINE void carry_cube_overlaps(qs_overlaps *totals, cube_overlaps *partial, block_form form) {
    EACH_ROTATION (g, form) {
        real z = {0};
        EACH_CORNER (j, form) {
            z += j >> g & 1 ? -partial->corners[j] : partial->corners[j];
        }
        add_overlaps(&totals[g], (qs_overlaps){partial->x[g], partial->y[g], z});
    }
    *partial = (cube_overlaps){0};
}

#endif
