/* The interpreter for wide circuits: one pass, which takes each tile from memory and back.
 *
 * A row has several groups, and a team holds one tile. All sums are staged, and each group adds up
 * its own over the tiles that it takes. */
#if QS_WIDE

/* Spreads the low bits of `bits` over the places that are set in `mask`. */
QS_INLINE unsigned deposit(unsigned bits, unsigned mask) {
    unsigned spread = 0;
    QS_NO_UNROLL
    for (; bits; bits >>= 1, mask &= mask - 1)
        spread |= bits & 1 ? mask & -mask : 0;
    return spread;
}

QS_INLINE void begin_pass(member *self) {
    self->row = GROUP / self->args.row_groups;
    self->tile = GROUP % self->args.row_groups;
    find_offset(self);
}

QS_INLINE unsigned count_tiles(const member *self) {
    return 1U << (self->args.states.n_bits - self->args.team_bits - QS_REGISTER_BITS);
}

/* A team past the last tile works on zeros, which add nothing to any sum. */
QS_INLINE void begin_tile(member *self) {
    const unsigned number = (self->tile * GROUP_SIZE + self->item) >> self->args.team_bits;
    self->live = number < count_tiles(self);
    self->origin = deposit(number, self->tables[self->args.pass.basis - 1]);
}

QS_INLINE bool next_tile(member *self) {
    self->tile += self->args.row_groups;
    return self->tile * (GROUP_SIZE >> self->args.team_bits) < count_tiles(self);
}

QS_ENTRY void qs_forward(QS_BUFFERS, qs_sweep_arguments args) {
    QS_SHARED group_memory memory;
    member self = member_of(tables, scratch, &memory, args);
    const bool first = args.pass.flags & QS_PASS_IS_FIRST;
    const unsigned n_lines = QS_AXES * (args.first_output + args.n_expectations + 1);
    begin_pass(&self);
    QS_NO_UNROLL
    for (unsigned line = ITEM; line < (first ? n_lines : 0); line += GROUP_SIZE)
        group_sum(&self, line)[0] = group_sum(&self, line)[1] = 0;
    do {
        qs_amplitude ket[REGISTERS];
        begin_tile(&self);
        if (!self.live)
            clear_state(ket);
        else if (args.pass.flags & QS_PASS_STARTS)
            start_state(&self, ket);
        else
            load_state(&self, ket, KET);
        sweep_forward(&self, ket);
        if (self.live)
            store_state(&self, ket, KET);
    } while (next_tile(&self));
}

/* A pass that measures, or one that goes backward. */
QS_ADJOINT_ENTRY void qs_adjoint(QS_BUFFERS, qs_sweep_arguments args) {
    QS_SHARED group_memory memory;
    member self = member_of(tables, scratch, &memory, args);
    const bool adjoint = args.states.count > 1;
    begin_pass(&self);
    do {
        qs_amplitude ket[REGISTERS], bra[REGISTERS];
        begin_tile(&self);
        if (self.live)
            load_state(&self, ket, KET);
        else
            clear_state(ket);
        measure_diagonal(&self, ket, bra, cotangents, adjoint);
        if (self.live && args.pass.flags & QS_PASS_LOADS_BRA)
            load_state(&self, bra, BRA);
        else if (!args.pass.diagonal.count)
            clear_state(bra);
        measure_others(&self, ket, bra, cotangents, adjoint);
        sweep_backward(&self, ket, bra);
        if (self.live && args.pass.flags & QS_PASS_STORES_KET)
            store_state(&self, ket, KET);
        if (self.live && args.pass.flags & QS_PASS_STORES_BRA)
            store_state(&self, bra, BRA);
    } while (next_tile(&self));
}

#endif
