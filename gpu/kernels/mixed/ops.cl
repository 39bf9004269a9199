/* The arithmetic of a stage's ops, on a work-item's registers. compile/mixed/mixed.h defines it.
 *
 * A one-wire op on the first wire mixes registers that lie `step` = 1 apart, and one on the second
 * wire has `step` = 4. The other wire's digit then has the step 5 - step. */

/* Loads `count` entries, which is a multiple of four. */
QS_INLINE void load_entries(real *entries, QS_GLOBAL const real *from, int count) {
    EACH (i, count / 4)
        unpack(entries + 4 * i, ((QS_GLOBAL const four *)from)[i]);
}

QS_LEAF void apply_one_wire(real *ket, int step, QS_GLOBAL const real *from) {
    real m[QS_ONE_WIRE_ENTRIES];
    load_entries(m, from, QS_ONE_WIRE_ENTRIES);
    EACH (other, 4) {
        real *own = ket + other * (5 - step);
        const real i = own[0], x = own[step], y = own[2 * step], z = own[3 * step];
        EACH (r, 3)
            own[(r + 1) * step] =
                m[4 * r] * i + m[4 * r + 1] * x + m[4 * r + 2] * y + m[4 * r + 3] * z;
    }
}

QS_LEAF void transpose_one_wire(real *bra, int step, QS_GLOBAL const real *from) {
    real m[QS_ONE_WIRE_ENTRIES];
    load_entries(m, from, QS_ONE_WIRE_ENTRIES);
    EACH (other, 4) {
        real *own = bra + other * (5 - step);
        const real x = own[step], y = own[2 * step], z = own[3 * step];
        own[0] = own[0] + m[0] * x + m[4] * y + m[8] * z;
        EACH (r, 3)
            own[(r + 1) * step] = m[r + 1] * x + m[r + 5] * y + m[r + 9] * z;
    }
}

/* Sets slopes[4 c + r] to the work-item's share of the slope of entry 4 r + c. */
QS_LEAF void one_wire_slopes(real *slopes, int step, const real *bra, const real *ket) {
    EACH (c, 4)
        EACH (r, 3) {
            real sum = bra[(r + 1) * step] * ket[c * step];
            EACH (other, 3)
                sum += bra[(r + 1) * step + (other + 1) * (5 - step)] *
                       ket[c * step + (other + 1) * (5 - step)];
            slopes[4 * c + r] = sum;
        }
}

/* Applies a permutation's factors. The exchange has done the rest, or will do it. */
QS_LEAF void scale(real *state, QS_GLOBAL const real *from) {
    real factors[QS_PERMUTATION_ENTRIES];
    load_entries(factors, from, QS_PERMUTATION_ENTRIES);
    EACH (k, REGISTERS)
        state[k] *= factors[k];
}
