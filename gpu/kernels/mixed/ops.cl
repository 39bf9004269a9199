/* The arithmetic of a stage's ops, on a work-item's registers. compile/mixed/mixed.h defines it.
 *
 * A state has register k of set s at [s * REGISTERS + k]. A one-wire op on the first wire mixes
 * registers that lie `step` = 1 apart, and one on the second wire has `step` = 4. The other wire's
 * digit then has the step 5 - step. */

enum { SETS = QS_MIXED_SET_BYTES / sizeof(real), STATE_REALS = SETS * REGISTERS };

/* The register with these digits of the op's wire and of the other, in the set that `set` points
 * to. */
#define REGISTER(set, digit, other) (set)[(digit)*step + (other) * (5 - step)]

/* Loads `count` entries, in fours that lie `stride` fours apart. */
QS_INLINE void load_entries(real *entries, QS_GLOBAL const real *from, int count, unsigned stride) {
    EACH (i, count / 4)
        unpack(entries + 4 * i, ((QS_GLOBAL const four *)from)[i * stride]);
}

QS_LEAF void apply_one_wire(real *ket, int step, const real *m) {
    EACH (other, 4) {
        const real i = REGISTER(ket, 0, other), x = REGISTER(ket, 1, other);
        const real y = REGISTER(ket, 2, other), z = REGISTER(ket, 3, other);
        EACH (r, 3)
            REGISTER(ket, r + 1, other) =
                m[4 * r] * i + m[4 * r + 1] * x + m[4 * r + 2] * y + m[4 * r + 3] * z;
    }
}

QS_LEAF void transpose_one_wire(real *bra, int step, const real *m) {
    EACH (other, 4) {
        const real x = REGISTER(bra, 1, other), y = REGISTER(bra, 2, other);
        const real z = REGISTER(bra, 3, other);
        REGISTER(bra, 0, other) = REGISTER(bra, 0, other) + m[0] * x + m[4] * y + m[8] * z;
        EACH (r, 3)
            REGISTER(bra, r + 1, other) = m[r + 1] * x + m[r + 5] * y + m[r + 9] * z;
    }
}

/* Adds one set's share of the slope of entry 4 r + c to slopes[4 c + r]. */
QS_LEAF void add_one_wire_slopes(real *slopes, int step, const real *bra, const real *ket) {
    EACH (c, 4)
        EACH (r, 3)
            EACH (other, 4)
                slopes[4 * c + r] += REGISTER(bra, r + 1, other) * REGISTER(ket, c, other);
}

/* Applies the factors of permutations. The exchange has done the rest, or will do it. */
QS_LEAF void scale(real *set, const real *factors) {
    EACH (k, REGISTERS)
        set[k] *= factors[k];
}
