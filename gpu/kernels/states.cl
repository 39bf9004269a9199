/* Stored states, and how a team takes one, or a tile of one, to its registers and back. */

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
    QS_GLOBAL stored_amplitude *state = (QS_GLOBAL stored_amplitude *)(scratch + states.place) +
                                        ((row * states.count + which) << states.n_bits);
    keep_whole(state);
    return state;
}

QS_INLINE void find_offset(member *self) {
    self->origin = self->offset = 0;
    QS_NO_UNROLL
    for (unsigned b = 0; b < self->args.team_bits; b++)
        self->offset ^= self->item >> b & 1 ? self->tables[self->args.pass.basis + b] : 0;
}

/* At both ends of a pass, the members have the lowest bits of a tile, and so whole lines of memory.
 */
QS_INLINE unsigned index_of(const member *self, int j) {
    QS_GLOBAL const unsigned *slots = self->tables + self->args.pass.basis + self->args.team_bits;
    unsigned index = self->origin ^ self->offset;
    QS_UNROLL
    for (int s = 0; s < QS_REGISTER_BITS; s++)
        index ^= j >> s & 1 ? slots[s] : 0;
    return index;
}

/* A state may have fewer amplitudes than an item has registers. */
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
