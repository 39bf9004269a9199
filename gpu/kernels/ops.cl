/* Applies single ops to the registers of one work-item, and builds the product state. A rotation on
 * register bit b mixes each register j that lacks that bit with register j | 1 << b. Each register
 * bit has its own copy of the code, so that all indices are constants.
 *
 * A set of registers is a mask that has bit j for register j. */

#define ALL_REGISTERS 0xffffU

/* Loops over the registers j of the set `active` in which register bit `bit` is 0. */
#define EACH_PAIR(j, bit, active)                                                                  \
    EACH_REGISTER (j)                                                                              \
        if (!(j >> (bit)&1) && (active) >> j & 1)

QS_INLINE qs_quaternion load_quaternion(const member *self, qs_instruction instruction) {
    const unsigned offset =
        instruction.code & QS_IS_PER_ROW
            ? self->args.row_quaternions + 4 * (instruction.number * self->args.rows + self->row)
            : self->args.shared_quaternions + 4 * instruction.number;
    const stored_quaternion stored = *(QS_GLOBAL const stored_quaternion *)(self->scratch + offset);
    return stored.u;
}

QS_INLINE unsigned count_of(qs_instruction instruction) {
    return instruction.code >> QS_COUNT_SHIFT & 0xff;
}

/* The set of registers where all of an instruction's conditions hold. */
QS_INLINE unsigned find_active(const member *self, qs_instruction instruction) {
    unsigned active = ALL_REGISTERS;
    QS_NO_UNROLL
    for (unsigned i = 0; i < count_of(instruction); i++) {
        const qs_gpu_condition condition =
            CONSTANTS(qs_gpu_condition, self->constants, instruction.list)[i];
        active &= place_parity(self, condition.places) ? ~condition.registers : condition.registers;
    }
    return active;
}

/* The rotation that takes one bit of the product state from |0> to its initial value. */
QS_INLINE qs_quaternion load_product_op(const member *self, unsigned bit) {
    const qs_instruction instruction =
        CONSTANTS(qs_instruction, self->constants, self->args.product_ops)[bit];
    const qs_quaternion identity = {1, 0, 0, 0};
    return instruction.code == QS_DO_NOTHING ? identity : load_quaternion(self, instruction);
}

/* Builds the product state in the sweep's first layout. An amplitude is the product over all bits
 * of <0|u|0> or <1|u|0>, where u is that bit's rotation. The bits that are the same for all of a
 * work-item's registers come first, and then each register bit doubles the number of amplitudes. */
QS_LEAF void build_product_state(const member *self, qs_amplitude *ket) {
    ket[0].re = 1;
    ket[0].im = 0;
    const unsigned tile_bits = QS_REGISTER_BITS + self->args.team_bits;
    QS_NO_UNROLL
    for (unsigned bit = QS_REGISTER_BITS; bit < (QS_WIDE ? self->args.states.n_bits : tile_bits);
         bit++) {
        const qs_quaternion u = load_product_op(self, bit);
        const unsigned bits =
            QS_WIDE && bit >= tile_bits ? self->origin : self->item << QS_REGISTER_BITS;
        ket[0] = bits >> bit & 1 ? rise(ket[0], u) : stay(ket[0], u);
    }
    QS_UNROLL
    for (int bit = 0; bit < QS_REGISTER_BITS; bit++) {
        const qs_quaternion u = load_product_op(self, bit);
        EACH_REGISTER (j)
            if (j < 1 << bit) {
                ket[j | 1 << bit] = rise(ket[j], u);
                ket[j] = stay(ket[j], u);
            }
    }
}

/* An op that is being run. In the backward sweep, `u` is the inverse of its quaternion. */
typedef struct op_state {
    qs_quaternion u;
    bool backward, trained, applied;
    qs_overlaps overlaps;
} op_state;

QS_INLINE void rotate_registers(qs_amplitude *ket, qs_amplitude *bra, op_state *op, int bit,
                                unsigned active) {
    const int stride = 1 << bit;
    if (op->trained) {
        EACH_PAIR (j, bit, active) {
            add_pair_overlaps(&op->overlaps, ket[j], ket[j | stride], bra[j], bra[j | stride]);
        }
    }
    if (op->applied) {
        EACH_PAIR (j, bit, active) {
            rotate_pair(&ket[j], &ket[j | stride], op->u);
            if (op->backward)
                rotate_pair(&bra[j], &bra[j | stride], op->u);
        }
    }
}

QS_INLINE void shift_phase(qs_amplitude *ket, qs_amplitude *bra, op_state *op, unsigned active) {
    if (!QS_REAL && op->trained) {
        EACH_REGISTER (j)
            if (active >> j & 1) {
                qs_add_phase_overlaps(&op->overlaps, ket[j], bra[j]);
            }
    }
    if (op->applied) {
        EACH_REGISTER (j)
            if (active >> j & 1) {
                ket[j] = stay(ket[j], op->u);
                if (op->backward)
                    bra[j] = stay(bra[j], op->u);
            }
    }
}

/* Runs a rotation or a phase, and returns this work-item's share of its generator overlaps. The
 * forward sweep leaves the bra alone and gets zeros. */
QS_LEAF qs_overlaps run_op(const member *self, qs_instruction instruction, qs_amplitude *ket,
                           qs_amplitude *bra, bool backward) {
    op_state op;
    op.u = load_quaternion(self, instruction);
    if (backward)
        op.u = qs_inverse(op.u);
    /* Where dot(z_mask, place) is 1, the work-item holds each pair in the order |1>, |0>. The op
     * is then X u X, which has y and z negated, and the overlaps for Y and Z change sign too. */
    const real flip = QS_WIDE && place_parity(self, instruction.detail) ? -1 : 1;
    op.u.y *= flip;
    op.u.z *= flip;
    op.backward = backward;
    op.trained = backward && instruction.code & QS_IS_TRAINED;
    op.applied = !backward || instruction.code & QS_IS_UNDONE;
    op.overlaps.x = op.overlaps.y = op.overlaps.z = 0;

#define ROTATION_CASES(bit)                                                                        \
    case QS_DO_ROTATE + bit:                                                                       \
        rotate_registers(ket, bra, &op, bit, ALL_REGISTERS);                                       \
        break;                                                                                     \
    case QS_DO_CONTROLLED + bit:                                                                   \
        rotate_registers(ket, bra, &op, bit, find_active(self, instruction));                      \
        break;

    switch (instruction.code & QS_DO_MASK) {
        ROTATION_CASES(0)
        ROTATION_CASES(1)
#if QS_REGISTER_BITS == 4
        ROTATION_CASES(2)
        ROTATION_CASES(3)
#endif
    default:
        shift_phase(ket, bra, &op, find_active(self, instruction));
    }
    op.overlaps.y *= flip;
    op.overlaps.z *= flip;
    return op.overlaps;
}
