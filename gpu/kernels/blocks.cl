/* What the rotation blocks of complex and of real states have in common. A block has at most one
 * rotation for each register bit, and each is shared and has no conditions. */
#if QS_REGISTER_BITS == 4

#define EACH_REGISTER_BIT(bit)                                                                     \
    QS_UNROLL                                                                                      \
    for (int bit = 0; bit < QS_REGISTER_BITS; bit++)

/* Bit b of the result is dot(masks.of_bit[b], place). */
QS_INLINE unsigned place_parities(const member *self, qs_register_masks masks) {
    unsigned bits = 0;
    EACH_REGISTER_BIT (bit) {
        bits |= place_parity(self, masks.of_bit[bit]) << bit;
    }
    return bits;
}

/* The mask of the register bits whose rotations act as X u X at this place (see run_op). */
QS_INLINE unsigned find_flips(const member *self, qs_instruction instruction) {
    if (!QS_WIDE)
        return 0;
    return place_parities(self, *CONSTANTS(qs_register_masks, self->constants, instruction.list));
}

/* complex_blocks.cl or real_blocks.cl defines the next two functions. */

/* The forward sweep applies the block to the ket. The backward sweep undoes it on both states. */
QS_LEAF void apply_block(const member *self, qs_instruction instruction, unsigned flips,
                         qs_amplitude *ket, qs_amplitude *bra, bool backward);

/* Sets overlaps[b] to this work-item's share of the generator overlaps on register bit b. */
QS_LEAF void find_block_overlaps(unsigned flips, const qs_amplitude *ket, const qs_amplitude *bra,
                                 qs_overlaps *overlaps);

#if !QS_REAL
/* Corrects the overlaps of a block that lacks its opening diagonal; see joins.cl. */
QS_LEAF void turn_overlaps(const member *self, qs_instruction instruction, qs_overlaps *overlaps);
#endif

#if QS_NVIDIA
/* Adds `a` and `b` over the two work-items whose numbers differ by the bit `distance`. The lower
 * work-item gets the sum of `a`, and the higher one the sum of `b`. */
QS_INLINE real add_and_split(const member *self, real a, real b, unsigned distance) {
    const bool second = self->item & distance;
    return (second ? b : a) + warp_swap(second ? a : b, distance);
}

/* Adds each of four values over the work-items that have the same position in the four quarters of
 * a warp. Quarter number k gets the sum of value number k. */
QS_INLINE real add_over_quarters(const member *self, real a, real b, real c, real d) {
    return add_and_split(self, add_and_split(self, a, b, WARP_SIZE / 4),
                         add_and_split(self, c, d, WARP_SIZE / 4), WARP_SIZE / 2);
}

#define OVER_QUARTERS(self, overlaps, axis)                                                        \
    add_over_quarters(self, (overlaps)[0].axis, (overlaps)[1].axis, (overlaps)[2].axis,            \
                      (overlaps)[3].axis)
#endif

/* Adds overlaps[b] over each warp, into pending entry number pending + b. With warp shuffles, each
 * quarter of the warp finishes the sums of one register bit. Without them, the loop shifts the
 * array so that every index into it stays a constant. */
QS_INLINE void add_block_pending(const member *self, unsigned pending, qs_overlaps *overlaps,
                                 bool wanted) {
#if QS_NVIDIA
    const unsigned span = WARP_SIZE / QS_REGISTER_BITS, lane = self->item % WARP_SIZE;
    const qs_overlaps own = {QS_REAL ? 0 : OVER_QUARTERS(self, overlaps, x),
                             OVER_QUARTERS(self, overlaps, y),
                             QS_REAL ? 0 : OVER_QUARTERS(self, overlaps, z)};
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

QS_INLINE void run_block(const member *self, qs_instruction instruction, qs_amplitude *ket) {
    apply_block(self, instruction, find_flips(self, instruction), ket, ket, false);
}

/* The backward sweep's step for a block: takes its overlaps, and then undoes it. */
QS_INLINE void undo_block(const member *self, qs_instruction instruction, qs_amplitude *ket,
                          qs_amplitude *bra, bool wanted) {
    RETURN_UNLESS(wanted);
    const bool trained = wanted && instruction.code & QS_IS_TRAINED;
    const unsigned flips = wanted ? find_flips(self, instruction) : 0;
    qs_overlaps overlaps[QS_REGISTER_BITS] = {{0, 0, 0}};
    if (trained)
        find_block_overlaps(flips, ket, bra, overlaps);
#if !QS_REAL
    if (trained && instruction.code & QS_LACKS_OPENING)
        turn_overlaps(self, instruction, overlaps);
#endif
    if (!QS_NVIDIA || trained)
        add_block_pending(self, instruction.code >> QS_PENDING_SHIFT, overlaps, trained);
    if (wanted && instruction.code & QS_IS_UNDONE)
        apply_block(self, instruction, flips, ket, bra, true);
}

#else /* with two register bits, a block would save nothing */
#define run_block(self, instruction, ket) (void)0
#define undo_block(self, instruction, ket, bra, wanted) (void)0
#endif
