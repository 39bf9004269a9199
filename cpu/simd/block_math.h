/* Part of the SIMD body: rotations that commute, on the amplitudes that they mix. Those are the
 * corners of a cube, with a dimension for each rotation, and they stay in registers.
 *
 * A rotation is a diagonal matrix and then a shear, which has ones on its diagonal. A shear takes
 * half the arithmetic of a rotation, and the diagonal matrices are all applied as one. */
#ifndef QS_CPU_SIMD_BLOCK_MATH_H
#define QS_CPU_SIMD_BLOCK_MATH_H

#include "cpu/schedule/gate_group.h"
#include "cpu/simd/sweep.h"

enum { CORNERS = 1 << QS_BLOCK_BITS, MOST_GATES = 4 };

/* Constants in the loops. If rotations pair lanes `within` a vector, the cube is that vector, and
 * every lane plays corner 0. */
typedef struct block_form {
    unsigned count, corners, axis;
    bool crosses, within;
    bool whole; /* the gates are not factored */
} block_form;

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare their first argument */
#define EACH_GATE(g, form) _Pragma("GCC unroll 4") for (unsigned g = 0; g < (form).count; g++)
#define EACH_CORNER(j, form) _Pragma("GCC unroll 8") for (unsigned j = 0; j < (form).corners; j++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Near half turns the diagonal is tiny and the shears are huge, and a state would underflow between
 * them. */
QS_INLINE bool can_factor(const qs_quaternion *gates, unsigned count) {
    real squared = qs_splat(1);
    for (const qs_quaternion *u = gates; u < gates + count; u++)
        squared *= u->w * u->w + u->z * u->z;
    return !any_lane((real_bits)(squared < qs_splat(0x1p-32)));
}

/* Each shear is the matrix (1, -conj(t); t, 1). */
typedef struct factored {
    qs_quaternion diagonal[CORNERS];
    qs_amplitude t[MOST_GATES];
    real_bits partners[MOST_GATES]; /* of the lanes, within a vector */
} factored;

QS_INLINE void factor(const qs_quaternion *gates, const uint32_t *x_masks, block_form form,
                      factored *out) {
    qs_amplitude diagonal[CORNERS] = {{qs_splat(1), qs_splat(0)}};
    EACH_GATE (g, form) {
        const qs_quaternion u = gates[g];
        const real grow = 1 / (u.w * u.w + u.z * u.z);
        out->t[g] = qs_rise((qs_amplitude){u.w * grow, u.z * grow}, u);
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

/* a + t b, where t has no real part about X, and no imaginary one about Y. */
QS_INLINE qs_amplitude add_product(qs_amplitude a, qs_amplitude t, qs_amplitude b, unsigned axis) {
    if (axis != QS_AXIS_X)
        a = (qs_amplitude){a.re + t.re * b.re, a.im + t.re * b.im};
    if (axis != QS_AXIS_Y)
        a = (qs_amplitude){a.re - t.im * b.im, a.im + t.im * b.re};
    return a;
}

/* The amplitude that gate g pairs with corner j. */
QS_INLINE qs_amplitude partner(const qs_amplitude *cube, const factored *gates, unsigned j,
                               unsigned g, block_form form) {
    return form.within ? permute(cube[0], gates->partners[g]) : cube[j ^ 1U << g];
}

QS_INLINE void turn_cube(qs_amplitude *cube, const factored *gates, block_form form) {
    const real scale = gates->diagonal[0].w;
    EACH_CORNER (j, form) {
        cube[j] = form.axis == QS_ANY_AXIS ? qs_stay(cube[j], gates->diagonal[j])
                                           : (qs_amplitude){cube[j].re * scale, cube[j].im * scale};
    }
    EACH_GATE (g, form) {
        const qs_amplitude t = gates->t[g];
        EACH_CORNER (j, form) {
            if (j >> g & 1)
                continue;
            const qs_amplitude p = cube[j], q = partner(cube, gates, j, g, form);
            cube[j] = add_product(p, (qs_amplitude){-t.re, t.im}, q, form.axis);
            if (!form.within)
                cube[j | 1U << g] = add_product(q, t, p, form.axis);
        }
    }
}

QS_INLINE void turn_cube_whole(qs_amplitude *cube, const qs_quaternion *whole,
                               const factored *gates, block_form form) {
    EACH_GATE (g, form) {
        EACH_CORNER (j, form) {
            qs_amplitude other = partner(cube, gates, j, g, form);
            if (!(j >> g & 1))
                qs_rotate(&cube[j], form.within ? &other : &cube[j | 1U << g], whole[g]);
        }
    }
}

/* The sums for Z all follow from one sum at each corner. */
typedef struct cube_sums {
    real x[MOST_GATES], y[MOST_GATES], corners[CORNERS];
} cube_sums;

/* Adds the share of the bra's corner j. */
QS_INLINE void add_corner_sums(cube_sums *sums, const qs_amplitude *ket, qs_amplitude bra,
                               const factored *gates, unsigned j, block_form form) {
    if (form.axis == QS_ANY_AXIS)
        sums->corners[j] = sums->corners[j] + bra.re * ket[j].im - bra.im * ket[j].re;
    EACH_GATE (g, form) {
        const qs_amplitude other = partner(ket, gates, j, g, form);
        if (form.axis != QS_AXIS_Y)
            sums->x[g] = sums->x[g] + bra.re * other.im - bra.im * other.re;
        if (form.axis != QS_AXIS_X)
            sums->y[g] = j >> g & 1 ? sums->y[g] + bra.re * other.re + bra.im * other.im
                                    : sums->y[g] - bra.re * other.re - bra.im * other.im;
    }
}

/* Moves the sums to each gate's totals. */
QS_INLINE void carry_cube_sums(qs_overlaps *totals, cube_sums *sums, block_form form) {
    EACH_GATE (g, form) {
        real z = {0};
        EACH_CORNER (j, form) {
            z += j >> g & 1 ? -sums->corners[j] : sums->corners[j];
        }
        add_sums(&totals[g], (qs_overlaps){sums->x[g], sums->y[g], z});
    }
    *sums = (cube_sums){0};
}

#endif
