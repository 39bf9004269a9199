/* Blocks: a shared rotation on each slot, as one instruction with half the arithmetic.
 *
 * A rotation is RZ RX RZ. The first RZ of all slots make one diagonal matrix, and so do the last.
 * Each RX is divided by the larger of its cosine and sine, which leaves one multiply-add for each
 * real, and the last diagonal makes up for that. RX commutes with X, so where a tile sees a gate
 * through an X, the diagonals are only read in another order. */
#if QS_REGISTER_BITS == 4

#define EACH_SLOT(slot)                                                                            \
    QS_UNROLL                                                                                      \
    for (int slot = 0; slot < QS_REGISTER_BITS; slot++)

/* A ratio is the tangent of half of RX's angle or, with its sign bit set, minus the cotangent. */
typedef struct __attribute__((aligned(16))) factored_block {
    real ratios[QS_REGISTER_BITS];
    stored_amplitude before[REGISTERS], after[REGISTERS];
} factored_block;
QS_ASSERT(the_host_reserves_a_block, sizeof(factored_block) == QS_BLOCK_REALS * sizeof(real));

QS_INLINE qs_amplitude product(qs_amplitude a, qs_amplitude b) {
    const qs_amplitude result = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    return result;
}

QS_INLINE qs_amplitude conjugate_if(bool wanted, qs_amplitude a) {
    a.im = wanted ? -a.im : a.im;
    return a;
}

/* A number too small to have a direction is too small to show in a gate. */
QS_INLINE qs_amplitude direction(real re, real im) {
    const real length = sqrt(re * re + im * im);
    const bool tiny = length < 0x1p-60F;
    const qs_amplitude result = {tiny ? 1 : re / length, tiny ? 0 : im / length};
    return result;
}

/* Either square root of a number on the unit circle. */
QS_INLINE qs_amplitude unit_root(qs_amplitude a) {
    return a.re < 0 ? direction(a.im, 1 - a.re) : direction(1 + a.re, a.im);
}

QS_INLINE qs_amplitude with_length(real length, qs_amplitude nearly_unit) {
    const qs_amplitude unit = direction(nearly_unit.re, nearly_unit.im);
    const qs_amplitude result = {length * unit.re, length * unit.im};
    return result;
}

/* An item for each register of each block. */
QS_ENTRY void qs_factor(QS_BUFFERS, qs_block_arguments args) {
    const unsigned number = GLOBAL_ITEM / REGISTERS, j = GLOBAL_ITEM % REGISTERS;
    if (number >= args.count)
        return;
    QS_GLOBAL factored_block *block = (QS_GLOBAL factored_block *)scratch + number;
    qs_amplitude before = {1, 0}, after = {1, 0};
    real growth = 1; /* of a state's squared norm */
    QS_NO_UNROLL
    for (unsigned slot = 0; slot < QS_REGISTER_BITS; slot++) {
        const unsigned gate = tables[args.gates + QS_REGISTER_BITS * number + slot];
        qs_quaternion u = {1, 0, 0, 0};
        if (gate != QS_NONE)
            u = ((QS_GLOBAL const stored_gate *)(scratch + args.shared_gates))[gate].u;
        const real cosine = sqrt(u.w * u.w + u.z * u.z), sine = sqrt(u.x * u.x + u.y * u.y);
        const real ratio = sine > cosine ? -(cosine / sine) : sine / cosine;
        const qs_amplitude both = direction(u.w, -u.z);
        const qs_amplitude first = unit_root(product(both, direction(u.x, u.y)));
        const qs_amplitude last = product(both, conjugate_if(true, first));
        before = product(before, conjugate_if(j >> slot & 1, first));
        after = product(after, conjugate_if(j >> slot & 1, last));
        growth += growth * ratio * ratio;
        if (j == 0)
            block->ratios[slot] = ratio;
    }
    store_amplitude(block->before, j, with_length(1, before));
    store_amplitude(block->after, j, with_length(1 / sqrt(growth), after));
}

/* The slots whose gates this tile sees through an X. */
QS_INLINE unsigned find_flips(const member *self, qs_instruction instruction) {
    unsigned flips = 0;
#if QS_WIDE
    const qs_slot_masks z_masks = *TABLE(qs_slot_masks, self->tables, instruction.list);
    EACH_SLOT (slot) {
        flips |= item_parity(self, 0, z_masks.of_slot[slot]) << slot;
    }
#endif
    return flips;
}

/* The entries of opposite registers are conjugates, so half of them are read. */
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

/* The matrix (stay, -i cross; -i cross, stay). One of the two is a constant. */
QS_INLINE void shear(qs_amplitude *v, int slot, real stay, real cross) {
    EACH_PAIR (j, slot, ALL_REGISTERS) {
        const qs_amplitude p = v[j], q = v[j | 1 << slot];
        v[j].re = stay * p.re + cross * q.im;
        v[j].im = stay * p.im - cross * q.re;
        v[j | 1 << slot].re = stay * q.re + cross * p.im;
        v[j | 1 << slot].im = stay * q.im - cross * p.re;
    }
}

/* Forward it leaves the bra alone, and backward it undoes the block on both states. */
QS_LEAF void run_block(const member *self, qs_instruction instruction, qs_amplitude *ket,
                       qs_amplitude *bra, bool backward) {
    QS_GLOBAL const factored_block *block =
        (QS_GLOBAL const factored_block *)self->scratch + instruction.gate;
    const unsigned flips = find_flips(self, instruction);
    const real sense = backward ? -1 : 1;
    real ratios[QS_REGISTER_BITS];
    EACH_SLOT (slot) {
        ratios[slot] = block->ratios[slot];
    }
    scale_registers(ket, bra, backward ? block->after : block->before, flips, backward);
    EACH_SLOT (slot) {
        if (signbit(ratios[slot])) {
            shear(ket, slot, -ratios[slot], sense);
            if (backward)
                shear(bra, slot, -ratios[slot], sense);
        } else {
            shear(ket, slot, 1, sense * ratios[slot]);
            if (backward)
                shear(bra, slot, 1, sense * ratios[slot]);
        }
    }
    scale_registers(ket, bra, backward ? block->before : block->after, flips, backward);
}

/* The sums for Z all follow from one product at each register. */
QS_LEAF void find_block_sums(const member *self, qs_instruction instruction,
                             const qs_amplitude *ket, const qs_amplitude *bra, qs_overlaps *sums) {
    const unsigned flips = find_flips(self, instruction);
    real products[REGISTERS];
    EACH_REGISTER (j) {
        products[j] = bra[j].re * ket[j].im - bra[j].im * ket[j].re;
    }
    EACH_SLOT (slot) {
        const int bit = 1 << slot;
        qs_overlaps own = {0, 0, 0};
        EACH_PAIR (j, slot, ALL_REGISTERS) {
            qs_add_pair_overlaps(&own, ket[j], ket[j | bit], bra[j], bra[j | bit]);
        }
        own.z = 0; /* the compiler drops the pairs' share of it */
        EACH_REGISTER (j)
            if (!(j & (2 * bit - 1))) { /* each has gathered those of the lower slots */
                own.z += products[j] - products[j | bit];
                products[j] += products[j | bit];
            }
        sums[slot].x = own.x;
        sums[slot].y = flips & bit ? -own.y : own.y;
        sums[slot].z = flips & bit ? -own.z : own.z;
    }
}

#if QS_NVIDIA
/* Two items add up two gates' sums, and each keeps one gate's. */
QS_INLINE qs_overlaps share_out(const member *self, qs_overlaps a, qs_overlaps b,
                                unsigned distance) {
    const bool second = self->item & distance;
    const qs_overlaps kept = {(second ? b.x : a.x) + warp_swap(second ? a.x : b.x, distance),
                              (second ? b.y : a.y) + warp_swap(second ? a.y : b.y, distance),
                              (second ? b.z : a.z) + warp_swap(second ? a.z : b.z, distance)};
    return kept;
}
#endif

QS_INLINE void stage_block_sums(const member *self, unsigned staged, qs_overlaps *sums,
                                bool wanted) {
#if QS_NVIDIA
    const unsigned span = WARP_SIZE / QS_REGISTER_BITS, lane = self->item % WARP_SIZE;
    const qs_overlaps own = share_out(self, share_out(self, sums[0], sums[1], span),
                                      share_out(self, sums[2], sums[3], span), 2 * span);
    stage_total(self, staged + lane / span, span, add_over_span(self, own, span, true));
#else
    unsigned slot = 0;
    do {
        stage_sums(self, staged + slot, sums[0], wanted);
        sums[0] = sums[1];
        sums[1] = sums[2];
        sums[2] = sums[3];
    } while (wanted && ++slot < QS_REGISTER_BITS);
#endif
}

QS_INLINE void undo_block(const member *self, qs_instruction instruction, qs_amplitude *ket,
                          qs_amplitude *bra, bool wanted) {
    RETURN_UNLESS(wanted);
    const bool trained = wanted && instruction.code & QS_IS_TRAINED;
    qs_overlaps sums[QS_REGISTER_BITS] = {{0, 0, 0}};
    if (trained)
        find_block_sums(self, instruction, ket, bra, sums);
    if (!QS_NVIDIA || trained)
        stage_block_sums(self, instruction.code >> QS_STAGED_SHIFT, sums, trained);
    if (wanted && instruction.code & QS_IS_UNDONE)
        run_block(self, instruction, ket, bra, true);
}

#else /* too few slots for a block to pay */
#define run_block(self, instruction, ket, bra, backward) (void)0
#define undo_block(self, instruction, ket, bra, wanted) (void)0
#endif
