/* Moves a stored state, or one tile of it, between the scratch and a team's registers. The host has
 * chosen the addresses so that a warp reads and writes whole cache lines. */

#if QS_STORED

enum { KET, BRA };

QS_INLINE QS_GLOBAL stored_amplitude *state_of(QS_GLOBAL real *scratch, qs_states states,
                                               size_t row, unsigned which) {
    QS_GLOBAL stored_amplitude *state = (QS_GLOBAL stored_amplitude *)(scratch + states.offset) +
                                        ((row * states.count + which) << states.n_bits);
    keep_opaque(state);
    return state;
}

QS_INLINE QS_GLOBAL const qs_tile_addresses *addresses_of(const member *self) {
    return CONSTANTS(qs_tile_addresses, self->constants, self->args.pass.addresses);
}

/* Sets addresses[j] to the address of register j. */
QS_INLINE void find_addresses(const member *self, bool storing, unsigned *addresses) {
    map_registers(self, self->args.pass.addresses, storing, self->origin, addresses);
}

/* Loops over the registers that hold amplitudes. A small state does not fill a work-item's
 * registers. */
#define EACH_STORED(j)                                                                             \
    EACH_REGISTER (j)                                                                              \
        if (QS_WIDE || !(j >> self->args.states.n_bits))

QS_INLINE void clear_state(qs_amplitude *v) {
    EACH_REGISTER (j) {
        v[j].re = v[j].im = 0;
    }
}

QS_LEAF void load_from(const member *self, qs_amplitude *v,
                       QS_GLOBAL const stored_amplitude *state) {
    keep_opaque(state);
    unsigned addresses[REGISTERS];
    find_addresses(self, false, addresses);
    if (!QS_WIDE)
        clear_state(v);
    EACH_STORED (j) {
        v[j] = load_amplitude(state, addresses[j]);
    }
}

QS_INLINE void load_state(const member *self, qs_amplitude *v, unsigned which) {
    load_from(self, v, state_of(self->scratch, self->args.states, self->row, which));
}

QS_LEAF void add_state(const member *self, qs_amplitude *v, unsigned which) {
    QS_GLOBAL const stored_amplitude *state =
        state_of(self->scratch, self->args.states, self->row, which);
    unsigned addresses[REGISTERS];
    find_addresses(self, false, addresses);
    EACH_STORED (j) {
        const qs_amplitude added = load_amplitude(state, addresses[j]);
        v[j].re += added.re;
        v[j].im += added.im;
    }
}

QS_LEAF void store_state(const member *self, const qs_amplitude *v, unsigned which) {
    QS_GLOBAL stored_amplitude *state =
        state_of(self->scratch, self->args.states, self->row, which);
    unsigned addresses[REGISTERS];
    find_addresses(self, true, addresses);
    EACH_STORED (j) {
        store_amplitude(state, addresses[j], v[j]);
    }
}

#endif
