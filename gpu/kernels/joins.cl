/* Builds and applies joined diagonals, which gpu/encode/joins.h explains. */
#if QS_REGISTER_BITS == 4 && !QS_REAL

/* A block that lacks its opening diagonal in the backward sweep takes its overlaps before D(last),
 * and not after it, on states that are too short. So each of them is multiplied by `gain`, and
 * x - iy also by last^2, which `turns` has with the gain included. */
typedef struct __attribute__((aligned(16))) overlap_turns {
    qs_amplitude turns[QS_REGISTER_BITS];
    real gain;
} overlap_turns;
QS_ASSERT(the_host_reserves_turns, sizeof(overlap_turns) <= QS_TURN_REALS * sizeof(real));

QS_INLINE QS_GLOBAL const stored_amplitude *diagonal_of(QS_GLOBAL const real *scratch,
                                                        QS_GLOBAL const qs_joined_part *part) {
    QS_GLOBAL const factored_block *block = (QS_GLOBAL const factored_block *)scratch + part->block;
    return part->is_after ? block->after : block->before;
}

/* The table's `after` diagonals shorten the states, and the shears of each of their blocks undo
 * that block's share. So the states are still short by the shares of this part and the later ones.
 */
QS_INLINE overlap_turns find_turns(QS_GLOBAL const real *scratch,
                                   QS_GLOBAL const qs_joined_diagonal *joined, unsigned part) {
    overlap_turns found;
    found.gain = 1;
    QS_NO_UNROLL
    for (unsigned p = part; p < joined->count && joined->parts[p].is_after; p++)
        found.gain /= qs_squared(load_amplitude(diagonal_of(scratch, joined->parts + p), 0));
    QS_GLOBAL const stored_amplitude *after = diagonal_of(scratch, joined->parts + part);
    EACH_REGISTER_BIT (bit) {
        found.turns[bit] =
            with_length(found.gain, product(load_amplitude(after, 0),
                                            conjugate_if(true, load_amplitude(after, 1 << bit))));
    }
    return found;
}

/* One work-item computes one entry of one table, and the first few also the turns of a part. */
QS_ENTRY void qs_join(QS_BUFFERS, qs_block_arguments args) {
    const unsigned number = GLOBAL_ITEM >> args.table_bits;
    const unsigned index = GLOBAL_ITEM - (number << args.table_bits);
    if (number >= args.n_joined)
        return;
    QS_GLOBAL const qs_joined_diagonal *joined =
        CONSTANTS(qs_joined_diagonal, constants, args.joined) + number;
    qs_amplitude entry = {1, 0};
    QS_NO_UNROLL
    for (unsigned p = 0; p < joined->count; p++) {
        unsigned j = 0;
        EACH_REGISTER_BIT (bit) {
            j |= qs_dot(joined->parts[p].masks[bit], index) << bit;
        }
        entry = product(entry, load_amplitude(diagonal_of(scratch, joined->parts + p), j));
    }
    QS_GLOBAL real *table = scratch + joined->table;
    store_amplitude((QS_GLOBAL stored_amplitude *)table, index, entry);
    if (index < joined->count)
        *(QS_GLOBAL overlap_turns *)(table + (2U << args.table_bits) + QS_TURN_REALS * index) =
            find_turns(scratch, joined, index);
}

/* Multiplies the ket by a table or, if `backward`, both states by its conjugate. */
QS_LEAF void run_diagonal(const member *self, qs_instruction instruction, qs_amplitude *ket,
                          qs_amplitude *bra, bool backward) {
    QS_GLOBAL const stored_amplitude *table =
        (QS_GLOBAL const stored_amplitude *)(self->scratch + instruction.number);
#if QS_WIDE
    const qs_table_selectors selectors =
        *CONSTANTS(qs_table_selectors, self->constants, instruction.list);
    const unsigned first =
        place_parities(self, selectors.rows) * REGISTERS | place_parities(self, selectors.columns);
    const unsigned members = 0;
#else
    const unsigned first = 0, members = 1U << self->args.team_bits;
    table += self->item & (members - 1);
#endif
    EACH_REGISTER (j) {
        keep_opaque(table);
        const qs_amplitude entry =
            conjugate_if(backward, load_amplitude(table, QS_WIDE ? first ^ j * REGISTERS : 0));
        table += members;
        ket[j] = product(ket[j], entry);
        if (backward)
            bra[j] = product(bra[j], entry);
    }
}

QS_LEAF void turn_overlaps(const member *self, qs_instruction instruction, qs_overlaps *overlaps) {
    const overlap_turns by = *(QS_GLOBAL const overlap_turns *)(self->scratch + instruction.detail);
    EACH_REGISTER_BIT (bit) {
        const qs_overlaps own = overlaps[bit];
        overlaps[bit].x = by.turns[bit].re * own.x + by.turns[bit].im * own.y;
        overlaps[bit].y = by.turns[bit].re * own.y - by.turns[bit].im * own.x;
        overlaps[bit].z = by.gain * own.z;
    }
}

#else
#if QS_REGISTER_BITS == 4 /* a real state has no diagonals, but its module must have the kernel */
QS_ENTRY void qs_join(QS_BUFFERS, qs_block_arguments args) {}
#endif
#define run_diagonal(self, instruction, ket, bra, backward) (void)0
#endif
