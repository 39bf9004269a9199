/* Gates on the registers of one item. Each slot is a case of its own, with constant indices. */

#define ALL_REGISTERS 0xffffU

/* The registers that are in the set `active` and stand for |0> of a slot. */
#define EACH_PAIR(j, slot, active)                                                                 \
    EACH_REGISTER (j)                                                                              \
        if (!(j >> (slot)&1) && (active) >> j & 1)

QS_INLINE qs_quaternion load_gate(const member *self, qs_instruction instruction) {
    const unsigned place =
        instruction.code & QS_IS_PER_ROW
            ? self->args.row_gates + 4 * (instruction.gate * self->args.rows + self->row)
            : self->args.shared_gates + 4 * instruction.gate;
    const stored_gate stored = *(QS_GLOBAL const stored_gate *)(self->scratch + place);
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
            TABLE(qs_gpu_condition, self->tables, instruction.list)[i];
        active &= item_parity(self, condition.in_tile >> 16, condition.whole) ? ~condition.in_tile
                                                                              : condition.in_tile;
    }
    return active;
}

QS_INLINE qs_quaternion load_start(const member *self, unsigned bit) {
    const qs_instruction start = TABLE(qs_instruction, self->tables, self->args.starts)[bit];
    const qs_quaternion identity = {1, 0, 0, 0};
    return start.code == QS_DO_NOTHING ? identity : load_gate(self, start);
}

/* Builds the product state, in the layout that the sweep starts in. */
QS_LEAF void start_state(const member *self, qs_amplitude *ket) {
    ket[0].re = 1;
    ket[0].im = 0;
    const unsigned tile_bits = QS_REGISTER_BITS + self->args.team_bits;
    QS_NO_UNROLL
    for (unsigned bit = QS_REGISTER_BITS; bit < (QS_WIDE ? self->args.states.n_bits : tile_bits);
         bit++) {
        const qs_quaternion u = load_start(self, bit);
        const unsigned bits =
            QS_WIDE && bit >= tile_bits ? self->origin : self->item << QS_REGISTER_BITS;
        ket[0] = bits >> bit & 1 ? qs_rise(ket[0], u) : qs_stay(ket[0], u);
    }
    QS_UNROLL
    for (int slot = 0; slot < QS_REGISTER_BITS; slot++) {
        const qs_quaternion u = load_start(self, slot);
        EACH_REGISTER (j)
            if (j < 1 << slot) {
                ket[j | 1 << slot] = qs_rise(ket[j], u);
                ket[j] = qs_stay(ket[j], u);
            }
    }
}

/* What to do with a gate. Going backward, `u` is already its inverse. */
typedef struct gate_step {
    qs_quaternion u;
    bool backward, trained, applied;
    qs_overlaps sums;
} gate_step;

QS_INLINE void rotate_slot(qs_amplitude *ket, qs_amplitude *bra, gate_step *gate, int slot,
                           unsigned active) {
    const int bit = 1 << slot;
    if (gate->trained) {
        EACH_PAIR (j, slot, active) {
            qs_add_pair_overlaps(&gate->sums, ket[j], ket[j | bit], bra[j], bra[j | bit]);
        }
    }
    if (gate->applied) {
        EACH_PAIR (j, slot, active) {
            qs_rotate(&ket[j], &ket[j | bit], gate->u);
            if (gate->backward)
                qs_rotate(&bra[j], &bra[j | bit], gate->u);
        }
    }
}

QS_INLINE void shift_phase(qs_amplitude *ket, qs_amplitude *bra, gate_step *gate, unsigned active) {
    if (gate->trained) {
        EACH_REGISTER (j)
            if (active >> j & 1) {
                qs_add_phase_overlaps(&gate->sums, ket[j], bra[j]);
            }
    }
    if (gate->applied) {
        EACH_REGISTER (j)
            if (active >> j & 1) {
                ket[j] = qs_stay(ket[j], gate->u);
                if (gate->backward)
                    bra[j] = qs_stay(bra[j], gate->u);
            }
    }
}

/* Runs a rotation or a phase. Forward, it leaves the bra alone and the sums zero. */
QS_LEAF qs_overlaps run_gate(const member *self, qs_instruction instruction, qs_amplitude *ket,
                             qs_amplitude *bra, bool backward) {
    gate_step gate;
    gate.u = load_gate(self, instruction);
    if (backward)
        gate.u = qs_inverse(gate.u);
    /* In a tile whose origin has |1> on the gate's side, it and its sums are seen through an X. */
    const real flip = item_parity(self, 0, instruction.z_mask) ? -1 : 1;
    gate.u.y *= flip;
    gate.u.z *= flip;
    gate.backward = backward;
    gate.trained = backward && instruction.code & QS_IS_TRAINED;
    gate.applied = !backward || instruction.code & QS_IS_UNDONE;
    gate.sums.x = gate.sums.y = gate.sums.z = 0;

#define SLOT_CASES(slot)                                                                           \
    case QS_DO_ROTATE + slot:                                                                      \
        rotate_slot(ket, bra, &gate, slot, ALL_REGISTERS);                                         \
        break;                                                                                     \
    case QS_DO_CONTROLLED + slot:                                                                  \
        rotate_slot(ket, bra, &gate, slot, find_active(self, instruction));                        \
        break;

    switch (instruction.code & QS_DO_MASK) {
        SLOT_CASES(0)
        SLOT_CASES(1)
#if QS_REGISTER_BITS == 4
        SLOT_CASES(2)
        SLOT_CASES(3)
#endif
    default:
        shift_phase(ket, bra, &gate, find_active(self, instruction));
    }
    gate.sums.y *= flip;
    gate.sums.z *= flip;
    return gate.sums;
}
