/* Moves a stored state, or one tile of it, between the scratch and a team's registers.
 *
 * At both ends of a pass, register j of member m holds the index
 *
 *     origin ^ qs_combine(basis, j << team_bits | m).
 *
 * The members thus have the lowest bits of the tile, so a warp reads and writes whole cache
 * lines. */

/* An amplitude in memory, aligned for one wide load. */
typedef struct __attribute__((aligned(2 * sizeof(real)))) stored_amplitude {
    qs_amplitude amplitude;
} stored_amplitude;

QS_INLINE qs_amplitude load_amplitude(QS_GLOBAL const stored_amplitude *state, size_t index) {
    const stored_amplitude stored = state[index];
    return stored.amplitude;
}

QS_INLINE void store_amplitude(QS_GLOBAL stored_amplitude *state, size_t index, qs_amplitude a) {
    stored_amplitude stored;
    stored.amplitude = a;
    state[index] = stored;
}

#if QS_STORED

enum { KET, BRA };

QS_INLINE QS_GLOBAL stored_amplitude *state_of(QS_GLOBAL real *scratch, qs_states states,
                                               size_t row, unsigned which) {
    QS_GLOBAL stored_amplitude *state = (QS_GLOBAL stored_amplitude *)(scratch + states.offset) +
                                        ((row * states.count + which) << states.n_bits);
    keep_opaque(state);
    return state;
}

/* Sets own_index = qs_combine(basis, m) for member m, and the origin to zero. */
QS_INLINE void find_own_index(member *self) {
    self->origin = self->own_index = 0;
    QS_NO_UNROLL
    for (unsigned b = 0; b < self->args.team_bits; b++)
        self->own_index ^= self->item >> b & 1 ? self->constants[self->args.pass.basis + b] : 0;
}

/* The index that register j holds at both ends of a pass. */
QS_INLINE unsigned index_of(const member *self, int j) {
    QS_GLOBAL const unsigned *register_masks =
        self->constants + self->args.pass.basis + self->args.team_bits;
    unsigned index = self->origin ^ self->own_index;
    QS_UNROLL
    for (int s = 0; s < QS_REGISTER_BITS; s++)
        index ^= j >> s & 1 ? register_masks[s] : 0;
    return index;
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

QS_LEAF void load_state(const member *self, qs_amplitude *v, unsigned which) {
    QS_GLOBAL const stored_amplitude *state =
        state_of(self->scratch, self->args.states, self->row, which);
    if (!QS_WIDE)
        clear_state(v);
    EACH_STORED (j) {
        v[j] = load_amplitude(state, index_of(self, j));
    }
}

QS_LEAF void add_state(const member *self, qs_amplitude *v, unsigned which) {
    QS_GLOBAL const stored_amplitude *state =
        state_of(self->scratch, self->args.states, self->row, which);
    EACH_STORED (j) {
        const qs_amplitude added = load_amplitude(state, index_of(self, j));
        v[j].re += added.re;
        v[j].im += added.im;
    }
}

QS_LEAF void store_state(const member *self, const qs_amplitude *v, unsigned which) {
    QS_GLOBAL stored_amplitude *state =
        state_of(self->scratch, self->args.states, self->row, which);
    EACH_STORED (j) {
        store_amplitude(state, index_of(self, j), v[j]);
    }
}

#endif
