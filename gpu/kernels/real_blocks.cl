/* Factors and runs the rotation blocks of a real state. Divided by the larger of w and y, a
 * rotation about Y is a shear, which costs one multiply-add for each amplitude:
 *
 *     | w  -y |       | 1  -r |                        | r  -1 |
 *     | y   w |  =  w | r   1 |  with r = y / w, or  y | 1   r |  with r = w / y.
 *
 * The second form is the steep one. The divisors of a block multiply into one scale. Both the
 * inverse and X u X are the rotation with y negated, which negates r, and the scale too if the
 * shear is steep. */
#if QS_REGISTER_BITS == 4 && QS_REAL

typedef struct __attribute__((aligned(16))) factored_block {
    real ratios[QS_REGISTER_BITS];
    real scale;
    unsigned steep; /* the mask of the register bits that have a steep shear */
} factored_block;
QS_ASSERT(the_host_reserves_a_block, sizeof(factored_block) <= QS_BLOCK_REALS * sizeof(real));

typedef qs_quaternion block_part;
#define find_block_part(u) (u)

/* Stores a block, given the rotation of each register bit. A block has a work-item for each
 * register j, as a complex state needs, and the first of those does all. The scale is computed from
 * the rounded ratios, to keep the norm. */
QS_INLINE void store_block(QS_GLOBAL real *scratch, unsigned number, unsigned j,
                           QS_LOCAL const block_part *parts) {
    if (j)
        return;
    QS_GLOBAL factored_block *block =
        (QS_GLOBAL factored_block *)(scratch + QS_BLOCK_REALS * number);
    real sign = 1, growth = 1;
    unsigned steep = 0;
    EACH_REGISTER_BIT (bit) {
        const qs_quaternion u = parts[bit];
        const bool is_steep = fabs(u.y) > fabs(u.w);
        const real divisor = is_steep ? u.y : u.w, ratio = (is_steep ? u.w : u.y) / divisor;
        block->ratios[bit] = ratio;
        steep |= (unsigned)is_steep << bit;
        sign = divisor < 0 ? -sign : sign;
        growth += growth * ratio * ratio;
    }
    block->scale = sign / sqrt(growth);
    block->steep = steep;
}

/* Applies along - i cross Y on a register bit. Either `along` or `cross` is the constant 1. */
QS_INLINE void shear(qs_amplitude *v, int bit, real along, real cross) {
    EACH_PAIR (j, bit, ALL_REGISTERS) {
        const real p = v[j].re, q = v[j | 1 << bit].re;
        v[j].re = along * p - cross * q;
        v[j | 1 << bit].re = along * q + cross * p;
    }
}

QS_LEAF void apply_block(const member *self, qs_instruction instruction, unsigned flips,
                         qs_amplitude *ket, qs_amplitude *bra, bool backward) {
    const factored_block block =
        *(QS_GLOBAL const factored_block *)(self->scratch + QS_BLOCK_REALS * instruction.number);
    const unsigned negated = flips ^ (backward ? REGISTERS - 1 : 0);
    EACH_REGISTER_BIT (bit) {
        const real ratio = negated >> bit & 1 ? -block.ratios[bit] : block.ratios[bit];
        if (block.steep >> bit & 1) {
            shear(ket, bit, ratio, 1);
            if (backward)
                shear(bra, bit, ratio, 1);
        } else {
            shear(ket, bit, 1, ratio);
            if (backward)
                shear(bra, bit, 1, ratio);
        }
    }
    const real scale = popcount(negated & block.steep) & 1 ? -block.scale : block.scale;
    EACH_REGISTER (j) {
        ket[j].re *= scale;
        if (backward)
            bra[j].re *= scale;
    }
}

QS_LEAF void find_block_overlaps(unsigned flips, const qs_amplitude *ket, const qs_amplitude *bra,
                                 qs_overlaps *overlaps) {
    EACH_REGISTER_BIT (bit) {
        const int stride = 1 << bit;
        qs_overlaps own = {0, 0, 0};
        EACH_PAIR (j, bit, ALL_REGISTERS) {
            add_pair_overlaps(&own, ket[j], ket[j | stride], bra[j], bra[j | stride]);
        }
        own.y = flips & stride ? -own.y : own.y;
        overlaps[bit] = own;
    }
}

#endif
