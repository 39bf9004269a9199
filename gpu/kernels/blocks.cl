/* Runs the rotation blocks that factor.cl has factored: a diagonal matrix, a shear on each register
 * bit, and another diagonal matrix.
 *
 * At some places of a wide state a rotation u acts as X u X (see run_op). A shear commutes with X,
 * so such a work-item needs only to read the diagonals in another order: register j takes entry
 * j ^ flips. */
#if QS_REGISTER_BITS == 4

#define EACH_REGISTER_BIT(bit)                                                                     \
    QS_UNROLL                                                                                      \
    for (int bit = 0; bit < QS_REGISTER_BITS; bit++)

/* The mask of the register bits whose rotations act as X u X at this place. */
QS_INLINE unsigned find_flips(const member *self, qs_instruction instruction) {
    unsigned flips = 0;
#if QS_WIDE
    const qs_register_masks z_masks =
        *CONSTANTS(qs_register_masks, self->constants, instruction.list);
    EACH_REGISTER_BIT (bit) {
        flips |= place_parity(self, z_masks.of_bit[bit]) << bit;
    }
#endif
    return flips;
}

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

/* Applies stay - i cross X on a register bit. Either `stay` or `cross` is a constant, 1 or -1. */
QS_INLINE void shear(qs_amplitude *v, int bit, real stay, real cross) {
    EACH_PAIR (j, bit, ALL_REGISTERS) {
        const qs_amplitude p = v[j], q = v[j | 1 << bit];
        v[j].re = stay * p.re + cross * q.im;
        v[j].im = stay * p.im - cross * q.re;
        v[j | 1 << bit].re = stay * q.re + cross * p.im;
        v[j | 1 << bit].im = stay * q.im - cross * p.re;
    }
}

/* The forward sweep applies the block to the ket. The backward sweep undoes it on both states. */
QS_LEAF void run_block(const member *self, qs_instruction instruction, qs_amplitude *ket,
                       qs_amplitude *bra, bool backward) {
    QS_GLOBAL const factored_block *block =
        (QS_GLOBAL const factored_block *)self->scratch + instruction.number;
    const unsigned flips = find_flips(self, instruction);
    const real sense = backward ? -1 : 1;
    real ratios[QS_REGISTER_BITS];
    EACH_REGISTER_BIT (bit) {
        ratios[bit] = block->ratios[bit];
    }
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
    scale_registers(ket, bra, backward ? block->before : block->after, flips, backward);
}

/* Sets overlaps[b] to this work-item's share of the generator overlaps on register bit b. With
 * products[j] = Im(conj(bra[j]) * ket[j]), the overlap for Z is the sum of (-1)^(bit b of j) *
 * products[j], so all register bits share those products. */
QS_LEAF void find_block_overlaps(const member *self, qs_instruction instruction,
                                 const qs_amplitude *ket, const qs_amplitude *bra,
                                 qs_overlaps *overlaps) {
    const unsigned flips = find_flips(self, instruction);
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

#if QS_NVIDIA
/* Adds `a` and `b` over the two work-items whose numbers differ by the bit `distance`. The lower
 * work-item gets the sum of `a`, and the higher one the sum of `b`. */
QS_INLINE qs_overlaps add_and_split(const member *self, qs_overlaps a, qs_overlaps b,
                                    unsigned distance) {
    const bool second = self->item & distance;
    const qs_overlaps kept = {(second ? b.x : a.x) + warp_swap(second ? a.x : b.x, distance),
                              (second ? b.y : a.y) + warp_swap(second ? a.y : b.y, distance),
                              (second ? b.z : a.z) + warp_swap(second ? a.z : b.z, distance)};
    return kept;
}
#endif

/* Adds overlaps[b] over each warp, into pending entry number pending + b. With warp shuffles, each
 * quarter of the warp finishes the sums of one register bit. Without them, the loop shifts the
 * array so that every index into it stays a constant. */
QS_INLINE void add_block_pending(const member *self, unsigned pending, qs_overlaps *overlaps,
                                 bool wanted) {
#if QS_NVIDIA
    const unsigned span = WARP_SIZE / QS_REGISTER_BITS, lane = self->item % WARP_SIZE;
    const qs_overlaps own =
        add_and_split(self, add_and_split(self, overlaps[0], overlaps[1], span),
                      add_and_split(self, overlaps[2], overlaps[3], span), 2 * span);
    store_pending(self, pending + lane / span, span, add_over_span(self, own, span, true));
#else
    unsigned bit = 0;
    do {
        add_pending(self, pending + bit, overlaps[0], wanted);
        overlaps[0] = overlaps[1];
        overlaps[1] = overlaps[2];
        overlaps[2] = overlaps[3];
    } while (wanted && ++bit < QS_REGISTER_BITS);
#endif
}

/* The backward sweep's step for a block: takes its overlaps, and then undoes it. */
QS_INLINE void undo_block(const member *self, qs_instruction instruction, qs_amplitude *ket,
                          qs_amplitude *bra, bool wanted) {
    RETURN_UNLESS(wanted);
    const bool trained = wanted && instruction.code & QS_IS_TRAINED;
    qs_overlaps overlaps[QS_REGISTER_BITS] = {{0, 0, 0}};
    if (trained)
        find_block_overlaps(self, instruction, ket, bra, overlaps);
    if (!QS_NVIDIA || trained)
        add_block_pending(self, instruction.code >> QS_PENDING_SHIFT, overlaps, trained);
    if (wanted && instruction.code & QS_IS_UNDONE)
        run_block(self, instruction, ket, bra, true);
}

#else /* with two register bits, a block would save nothing */
#define run_block(self, instruction, ket, bra, backward) (void)0
#define undo_block(self, instruction, ket, bra, wanted) (void)0
#endif
