/* Runs a per-row block, which is a rotation block of per-row rotations in a narrow circuit. Factors
 * in memory would cost more traffic than they save arithmetic, so each work-item factors the block
 * itself, in a way that needs no square root. With a = w - iz and b = y - ix, a quaternion is
 *
 *     a  -conj(b)     a     0         1  -conj(t)
 *     b   conj(a)  =  0  conj(a)  *   t     1     ,    where t = b a / |a|^2.
 *
 * The shears of all register bits come first, and then their diagonals as one. That takes 20
 * multiply-adds an amplitude in place of 32. Rotations of a real state are too cheap to factor. */
#if QS_REGISTER_BITS == 4 && !QS_WIDE

/* The shears divide the state's squared norm by the product of the |a|^2. They lose no digits by
 * that, but below this product they could overflow, and the rotations are applied as they are. */
#define LEAST_DIAGONAL 0x1p-32F

QS_INLINE void load_per_row_block(const member *self, qs_instruction instruction, qs_quaternion *u,
                                  bool backward) {
    const qs_register_masks numbers =
        *CONSTANTS(qs_register_masks, self->constants, instruction.list);
    const qs_quaternion identity = {1, 0, 0, 0};
    EACH_REGISTER_BIT (bit) {
        const qs_instruction op = {QS_IS_PER_ROW, numbers.of_bit[bit], 0, 0};
        u[bit] = op.number == QS_NONE ? identity : load_quaternion(self, op);
        u[bit] = backward ? qs_inverse(u[bit]) : u[bit];
    }
}

QS_LEAF void rotate_each_bit(const qs_quaternion *u, qs_amplitude *ket, qs_amplitude *bra,
                             bool backward) {
    EACH_REGISTER_BIT (bit) {
        op_state op = {u[bit], backward, false, true, {0, 0, 0}};
        rotate_registers(ket, bra, &op, bit, ALL_REGISTERS);
    }
}

#if QS_REAL
#define run_per_row_block rotate_each_bit
#else

QS_INLINE void complex_shear(qs_amplitude *v, int bit, qs_amplitude t) {
    EACH_PAIR (j, bit, ALL_REGISTERS) {
        const qs_amplitude p = v[j], q = v[j | 1 << bit];
        v[j].re = fma(-t.im, q.im, fma(-t.re, q.re, p.re));
        v[j].im = fma(t.im, q.re, fma(-t.re, q.im, p.im));
        v[j | 1 << bit].re = fma(-t.im, p.im, fma(t.re, p.re, q.re));
        v[j | 1 << bit].im = fma(t.im, p.re, fma(t.re, p.im, q.im));
    }
}

/* Applies u[b] on each register bit b of the ket and, if `backward`, of the bra. */
QS_LEAF void run_per_row_block(const qs_quaternion *u, qs_amplitude *ket, qs_amplitude *bra,
                               bool backward) {
    qs_amplitude a[QS_REGISTER_BITS];
    real squares[QS_REGISTER_BITS], least = 1;
    EACH_REGISTER_BIT (bit) {
        a[bit].re = u[bit].w;
        a[bit].im = -u[bit].z;
        squares[bit] = u[bit].w * u[bit].w + u[bit].z * u[bit].z;
        least *= squares[bit];
    }
    if (least < LEAST_DIAGONAL) {
        rotate_each_bit(u, ket, bra, backward);
        return;
    }
    EACH_REGISTER_BIT (bit) {
        const real inverse = 1 / squares[bit];
        const qs_amplitude b = {inverse * u[bit].y, inverse * -u[bit].x}, t = product(b, a[bit]);
        complex_shear(ket, bit, t);
        if (backward)
            complex_shear(bra, bit, t);
    }
    /* The diagonal's entries j and REGISTERS - 1 - j are conjugates. */
    QS_UNROLL
    for (int j = 0; j < REGISTERS / 2; j++) {
        const int opposite = REGISTERS - 1 - j;
        const qs_amplitude low =
            conjugate_if(j & 1, product(a[0], conjugate_if((j ^ j >> 1) & 1, a[1])));
        const qs_amplitude entry = product(low, product(conjugate_if(j & 4, a[2]), a[3]));
        ket[j] = product(ket[j], entry);
        ket[opposite] = product(ket[opposite], conjugate_if(true, entry));
        if (backward) {
            bra[j] = product(bra[j], entry);
            bra[opposite] = product(bra[opposite], conjugate_if(true, entry));
        }
    }
}

#endif

QS_INLINE void apply_per_row_block(const member *self, qs_instruction instruction,
                                   qs_amplitude *ket) {
    qs_quaternion u[QS_REGISTER_BITS];
    load_per_row_block(self, instruction, u, false);
    run_per_row_block(u, ket, ket, false);
}

/* Adds one axis of four overlaps over each four work-items, of which number k gets the sum of
 * overlaps[k]. */
#define OVER_FOURS(self, overlaps, axis)                                                           \
    add_and_split(self, add_and_split(self, (overlaps)[0].axis, (overlaps)[1].axis, 1),            \
                  add_and_split(self, (overlaps)[2].axis, (overlaps)[3].axis, 1), 2)

/* Adds overlaps[b] over each span, and stores the sums for the trained register bits b. With warp
 * shuffles, work-item i of a span finishes the sums of register bit i % 4. Without them, the loop
 * shifts the array so that every index into it stays a constant. */
QS_INLINE void store_block_overlaps(const member *self, qs_instruction instruction,
                                    qs_overlaps *overlaps, bool wanted) {
    QS_GLOBAL const unsigned *numbers = self->constants + (wanted ? instruction.list : 0);
#if QS_NVIDIA
    const unsigned span = 1U << self->args.span_bits, place = self->item & (span - 1);
    if (span >= QS_REGISTER_BITS) {
        qs_overlaps own = {QS_REAL ? 0 : OVER_FOURS(self, overlaps, x),
                           OVER_FOURS(self, overlaps, y),
                           QS_REAL ? 0 : OVER_FOURS(self, overlaps, z)};
        QS_UNROLL
        for (unsigned distance = QS_REGISTER_BITS; distance < WARP_SIZE; distance *= 2)
            if (distance < span) {
                own.x += QS_REAL ? 0 : warp_swap(own.x, distance);
                own.y += warp_swap(own.y, distance);
                own.z += QS_REAL ? 0 : warp_swap(own.z, distance);
            }
        if (self->live && instruction.detail >> place & 1) {
            const unsigned first = QS_AXES * numbers[place];
            *part_of(self, self->args.row_overlaps, first + QS_AXIS_X) = own.x;
            *part_of(self, self->args.row_overlaps, first + QS_AXIS_Y) = own.y;
            *part_of(self, self->args.row_overlaps, first + QS_AXIS_Z) = own.z;
        }
        return;
    }
#endif
    unsigned bit = 0;
    QS_NO_UNROLL
    do {
        store_row_overlaps(self, numbers[bit], overlaps[0],
                           wanted && instruction.detail >> bit & 1);
        overlaps[0] = overlaps[1];
        overlaps[1] = overlaps[2];
        overlaps[2] = overlaps[3];
    } while (wanted && ++bit < QS_REGISTER_BITS);
}

/* The backward sweep's step for a per-row block: takes its overlaps, and then undoes it. */
QS_INLINE void undo_per_row_block(const member *self, qs_instruction instruction, qs_amplitude *ket,
                                  qs_amplitude *bra, bool wanted) {
    RETURN_UNLESS(wanted);
    const bool trained = wanted && instruction.code & QS_IS_TRAINED;
    qs_quaternion u[QS_REGISTER_BITS];
    qs_overlaps overlaps[QS_REGISTER_BITS] = {{0, 0, 0}};
    if (wanted)
        load_per_row_block(self, instruction, u, true);
    if (trained)
        find_block_overlaps(0, ket, bra, overlaps);
    if (!QS_NVIDIA || trained)
        store_block_overlaps(self, instruction, overlaps, trained);
    if (wanted && instruction.code & QS_IS_UNDONE)
        run_per_row_block(u, ket, bra, true);
}

#else
#define apply_per_row_block(self, instruction, ket) (void)0
#define undo_per_row_block(self, instruction, ket, bra, wanted) (void)0
#endif
