/* The sweep kernels for wide circuits. A launch is one pass, in which a team loads a tile, works on
 * it and stores it again.
 *
 * Each row has `row_groups` work-groups, and number g of those takes the portions g, g +
 * row_groups, and so on. Team t of portion p has the row's tile number p * teams + t, where `teams`
 * is the number of teams in a work-group. All sums go to the work-group's accumulators, so the
 * scratch that they need does not grow with the width. */
#if QS_WIDE

/* Moves bit k of `bits` to the position of the k-th lowest set bit of `mask`, for each k. */
QS_INLINE unsigned deposit(unsigned bits, unsigned mask) {
    unsigned spread = 0;
    QS_NO_UNROLL
    for (; bits; bits >>= 1, mask &= mask - 1)
        spread |= bits & 1 ? mask & -mask : 0;
    return spread;
}

QS_INLINE void begin_pass(member *self) {
    self->row = GROUP / self->args.row_groups;
    self->portion = GROUP % self->args.row_groups;
}

QS_INLINE unsigned count_tiles(const member *self) {
    return 1U << (self->args.states.n_bits - self->args.team_bits - QS_REGISTER_BITS);
}

/* A team past the last tile works on zeros, which add nothing to any sum. */
QS_INLINE void begin_tile(member *self) {
    const unsigned number = (self->portion * GROUP_SIZE + self->item) >> self->args.team_bits;
    self->live = number < count_tiles(self);
    self->origin = deposit(number, addresses_of(self)->outer);
}

QS_INLINE bool next_portion(member *self) {
    self->portion += self->args.row_groups;
    return self->portion * (GROUP_SIZE >> self->args.team_bits) < count_tiles(self);
}

/* A forward pass. The first one also clears the accumulators. */
QS_ENTRY void qs_forward(QS_BUFFERS, qs_sweep_arguments args) {
    QS_SHARED group_memory memory;
    member self = member_of(constants, scratch, &memory, args);
    const bool first = args.pass.flags & QS_PASS_IS_FIRST;
    const unsigned n_accumulators = QS_AXES * (args.first_output + args.n_expectations + 1);
    begin_pass(&self);
    QS_NO_UNROLL
    for (unsigned accumulator = ITEM; accumulator < (first ? n_accumulators : 0);
         accumulator += GROUP_SIZE)
        accumulator_of(&self, accumulator)[0] = accumulator_of(&self, accumulator)[1] = 0;
    const bool wanted = !row_resumes(&self, kept);
    RETURN_UNLESS(wanted);
    do {
        qs_amplitude ket[REGISTERS];
        begin_tile(&self);
        self.live &= wanted;
        if (!self.live)
            clear_state(ket);
        else if (args.pass.flags & QS_PASS_BUILDS_KET)
            build_product_state(&self, ket);
        else
            load_state(&self, ket, KET);
        sweep_forward(&self, ket, wanted);
        if (self.live)
            store_state(&self, ket, KET);
    } while (wanted && next_portion(&self));
}

/* A pass that measures terms, or a backward pass. */
QS_ADJOINT_ENTRY void qs_adjoint(QS_BUFFERS, qs_sweep_arguments args) {
    QS_SHARED group_memory memory;
    member self = member_of(constants, scratch, &memory, args);
    const bool adjoint = args.states.count > 1;
    begin_pass(&self);
    const bool resumes = row_resumes(&self, kept);
    do {
        qs_amplitude ket[REGISTERS], bra[REGISTERS];
        begin_tile(&self);
        if (self.live)
            load_from(&self, ket,
                      resumes ? kept_ket(&self, kept)
                              : state_of(scratch, args.states, self.row, KET));
        else
            clear_state(ket);
        keep_tile(&self, kept, ket);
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
    } while (next_portion(&self));
}

#endif
