/* Runs the rotation blocks that factor.cl has factored: a diagonal matrix, a shear on each register
 * bit, and another diagonal matrix.
 *
 * A shear commutes with X. So where a rotation acts as X u X, a work-item needs only to read the
 * diagonals in another order: register j takes entry j ^ flips. */
#if QS_REGISTER_BITS == 4 && !QS_REAL

/* Multiplies by a diagonal matrix or, if `backward`, both states by its conjugate. The entries j
 * and REGISTERS - 1 - j are conjugates, so only half of the entries are read. */
QS_INLINE void scale_registers(qs_amplitude *ket, qs_amplitude *bra,
                               QS_GLOBAL const stored_amplitude *diagonal, unsigned flips,
                               bool backward) {
    QS_UNROLL
    for (int j = 0; j < REGISTERS / 2; j++) {
        const int opposite = REGISTERS - 1 - j;
        const qs_amplitude entry = conjugate_if(backward, load_amplitude(diagonal, j ^ flips));
        ket[j] = product(ket[j], entry);
        ket[opposite] = product(ket[opposite], conjugate_if(true, entry));
        if (backward) {
            bra[j] = product(bra[j], entry);
            bra[opposite] = product(bra[opposite], conjugate_if(true, entry));
        }
    }
}

/* Applies along - i cross X on a register bit. Either `along` or `cross` is a constant, 1 or -1. */
QS_INLINE void shear(qs_amplitude *v, int bit, real along, real cross) {
    EACH_PAIR (j, bit, ALL_REGISTERS) {
        const qs_amplitude p = v[j], q = v[j | 1 << bit];
        v[j].re = along * p.re + cross * q.im;
        v[j].im = along * p.im - cross * q.re;
        v[j | 1 << bit].re = along * q.re + cross * p.im;
        v[j | 1 << bit].im = along * q.im - cross * p.re;
    }
}

QS_LEAF void apply_block(const member *self, qs_instruction instruction, unsigned flips,
                         qs_amplitude *ket, qs_amplitude *bra, bool backward) {
    QS_GLOBAL const factored_block *block =
        (QS_GLOBAL const factored_block *)self->scratch + instruction.number;
    const real sense = backward ? -1 : 1;
    real ratios[QS_REGISTER_BITS];
    EACH_REGISTER_BIT (bit) {
        ratios[bit] = block->ratios[bit];
    }
    if (!(instruction.code & QS_LACKS_OPENING))
        scale_registers(ket, bra, backward ? block->after : block->before, flips, backward);
    EACH_REGISTER_BIT (bit) {
        if (signbit(ratios[bit])) {
            shear(ket, bit, -ratios[bit], sense);
            if (backward)
                shear(bra, bit, -ratios[bit], sense);
        } else {
            shear(ket, bit, 1, sense * ratios[bit]);
            if (backward)
                shear(bra, bit, 1, sense * ratios[bit]);
        }
    }
    if (!(instruction.code & QS_LACKS_CLOSING))
        scale_registers(ket, bra, backward ? block->before : block->after, flips, backward);
}

/* With products[j] = Im(conj(bra[j]) * ket[j]), the overlap for Z on register bit b is the sum of
 * (-1)^(bit b of j) * products[j], so all register bits share those products. */
QS_LEAF void find_block_overlaps(unsigned flips, const qs_amplitude *ket, const qs_amplitude *bra,
                                 qs_overlaps *overlaps) {
    real products[REGISTERS];
    EACH_REGISTER (j) {
        products[j] = bra[j].re * ket[j].im - bra[j].im * ket[j].re;
    }
    EACH_REGISTER_BIT (bit) {
        const int stride = 1 << bit;
        qs_overlaps own = {0, 0, 0};
        EACH_PAIR (j, bit, ALL_REGISTERS) {
            qs_add_pair_overlaps(&own, ket[j], ket[j | stride], bra[j], bra[j | stride]);
        }
        own.z = 0; /* so the compiler drops the loop's arithmetic for Z */
        EACH_REGISTER (j)
            /* products[j] is by now a sum over the lower register bits */
            if (!(j & (2 * stride - 1))) {
                own.z += products[j] - products[j | stride];
                products[j] += products[j | stride];
            }
        overlaps[bit].x = own.x;
        overlaps[bit].y = flips & stride ? -own.y : own.y;
        overlaps[bit].z = flips & stride ? -own.z : own.z;
    }
}

#endif
