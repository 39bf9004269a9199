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

/* An amplitude in a state, aligned for one wide load. */
typedef struct __attribute__((aligned(2 * sizeof(real)))) stored_amplitude {
    qs_amplitude amplitude;
} stored_amplitude;

/* State 0 is the row's ket, and 1 its bra. */
QS_INLINE QS_GLOBAL stored_amplitude *state_of(const member *self, unsigned which) {
    const size_t number = self->row * self->args.n_states + which;
    return (QS_GLOBAL stored_amplitude *)(self->scratch + self->args.states) +
           (number << self->args.n_bits);
}

/* At both ends of a pass, the members have the lowest bits of a tile, and so whole lines of memory.
 */
QS_INLINE unsigned index_of(const member *self, int j) {
    QS_GLOBAL const unsigned *slots = self->tables + self->args.pass.basis + self->args.team_bits;
    unsigned index = self->origin ^ self->offset;
    QS_UNROLL
    for (int s = 0; s < QS_SLOT_BITS; s++)
        index ^= j >> s & 1 ? slots[s] : 0;
    return index;
}

QS_LEAF void load_state(const member *self, qs_amplitude *v, unsigned which) {
    QS_GLOBAL const stored_amplitude *state = state_of(self, which);
    EACH_REGISTER (j) {
        const stored_amplitude stored = state[index_of(self, j)];
        v[j] = stored.amplitude;
    }
}

QS_LEAF void store_state(const member *self, const qs_amplitude *v, unsigned which) {
    QS_GLOBAL stored_amplitude *state = state_of(self, which);
    EACH_REGISTER (j) {
        stored_amplitude stored;
        stored.amplitude = v[j];
        state[index_of(self, j)] = stored;
    }
}

QS_INLINE void clear_state(qs_amplitude *v) {
    EACH_REGISTER (j) {
        v[j].re = v[j].im = 0;
    }
}

QS_INLINE void begin_pass(member *self) {
    self->row = GROUP / self->args.row_groups;
    self->tile = GROUP % self->args.row_groups;
    self->offset = 0;
    QS_NO_UNROLL
    for (unsigned b = 0; b < self->args.team_bits; b++)
        self->offset ^= self->item >> b & 1 ? self->tables[self->args.pass.basis + b] : 0;
}

QS_INLINE unsigned count_tiles(const member *self) {
    return 1U << (self->args.n_bits - self->args.team_bits - QS_SLOT_BITS);
}

/* A team past the last tile works on zeros, which add nothing to any sum. */
QS_INLINE void begin_tile(member *self) {
    const unsigned number = (self->tile * GROUP_SIZE + self->item) >> self->args.team_bits;
    self->live = number < count_tiles(self);
    self->origin = deposit(number, self->args.pass.outer);
}

QS_INLINE bool next_tile(member *self) {
    self->tile += self->args.row_groups;
    return self->tile * (GROUP_SIZE >> self->args.team_bits) < count_tiles(self);
}

QS_ENTRY void qs_forward(QS_BUFFERS, qs_sweep_arguments args) {
    QS_SHARED group_memory memory;
    member self = member_of(tables, scratch, &memory, args);
    const bool starts = args.pass.flags & QS_PASS_STARTS;
    begin_pass(&self);
    QS_NO_UNROLL
    for (unsigned line = ITEM; line < (starts ? args.n_lines : 0); line += GROUP_SIZE)
        group_sum(&self, line)[0] = group_sum(&self, line)[1] = 0;
    do {
        qs_amplitude ket[REGISTERS];
        begin_tile(&self);
        if (!self.live)
            clear_state(ket);
        else if (starts)
            start_state(&self, ket);
        else
            load_state(&self, ket, 0);
        sweep_forward(&self, ket);
        if (self.live)
            store_state(&self, ket, 0);
    } while (next_tile(&self));
}

/* A pass that measures, or one that goes backward. */
QS_ENTRY void qs_adjoint(QS_BUFFERS, qs_sweep_arguments args) {
    QS_SHARED group_memory memory;
    member self = member_of(tables, scratch, &memory, args);
    const bool adjoint = args.n_states > 1;
    begin_pass(&self);
    do {
        qs_amplitude ket[REGISTERS], bra[REGISTERS];
        begin_tile(&self);
        if (self.live)
            load_state(&self, ket, 0);
        else
            clear_state(ket);
        measure_diagonal(&self, ket, bra, cotangents, adjoint);
        if (self.live && args.pass.flags & QS_PASS_LOADS_BRA)
            load_state(&self, bra, 1);
        else if (!args.pass.diagonal.count)
            clear_state(bra);
        measure_others(&self, ket, bra, cotangents, adjoint);
        sweep_backward(&self, ket, bra);
        if (self.live && args.pass.flags & QS_PASS_STORES_KET)
            store_state(&self, ket, 0);
        if (self.live && args.pass.flags & QS_PASS_STORES_BRA)
            store_state(&self, bra, 1);
    } while (next_tile(&self));
}

#endif
