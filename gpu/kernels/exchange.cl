/* An exchange moves a team's state from one layout to another. Each work-item writes its registers
 * to the exchange buffer in local memory, waits for its team, and reads other cells back. The host
 * has computed the addresses, as a qs_exchange. */

/* The offsets, in words, of the two arrays of a qs_cell_map. */
enum {
    WORD = sizeof(unsigned),
    LOW_NIBBLE = sizeof(qs_register_masks) / WORD,
    HIGH_NIBBLE = LOW_NIBBLE + 16
};
QS_ASSERT(the_nibbles_end_a_map, sizeof(qs_cell_map) == (HIGH_NIBBLE + 16) * WORD);

/* Sets addresses[j] to origin ^ the address of register j, under the first or the `second` of two
 * qs_cell_maps at an offset in the constant data. The work-item's number is added to a 32-bit
 * offset and not to a pointer, which would take 64-bit arithmetic. */
QS_INLINE void map_registers(const member *self, unsigned offset, bool second, unsigned origin,
                             unsigned *addresses) {
    QS_GLOBAL const unsigned *map = self->constants + second * sizeof(qs_cell_map) / WORD;
    const qs_register_masks register_masks = *CONSTANTS(qs_register_masks, map, offset);
    const unsigned own = origin ^ (map + LOW_NIBBLE)[offset + self->item % 16] ^
                         (map + HIGH_NIBBLE)[offset + self->item / 16];
    EACH_REGISTER (j) {
        addresses[j] = own;
        QS_UNROLL
        for (int s = 0; s < QS_REGISTER_BITS; s++)
            addresses[j] ^= j >> s & 1 ? register_masks.of_bit[s] : 0;
    }
}

/* Sets cells[j] to the cell that register j is written to or read from. */
QS_INLINE void find_cells(const member *self, unsigned offset, bool reading,
                          QS_LOCAL cell **cells) {
    unsigned addresses[REGISTERS];
    map_registers(self, offset, reading, 0, addresses);
    EACH_REGISTER (j) {
        cells[j] = (QS_LOCAL cell *)((QS_LOCAL char *)self->memory->exchange_buffer + addresses[j]);
    }
}

/* In float64 an exchange takes two turns: one for the real parts and one for the imaginary parts.
 * PASSED is the part of an amplitude that a turn moves. */
#if QS_DOUBLE || QS_REAL
#define TURNS PARTS
#define PASSED(amplitude, turn) (*((turn) ? &(amplitude).im : &(amplitude).re))
#define CONTENT(cell) (cell)
#else
#define TURNS 1
#define PASSED(amplitude, turn) (amplitude)
#define CONTENT(cell) ((cell).amplitude)
#endif

QS_LEAF void put_state(const member *self, const qs_amplitude *v, unsigned offset, int turn) {
    QS_LOCAL cell *cells[REGISTERS];
    find_cells(self, offset, false, cells);
    EACH_REGISTER (j) {
        cell passed;
        CONTENT(passed) = PASSED(v[j], turn);
        *cells[j] = passed;
    }
}

QS_LEAF void get_state(const member *self, qs_amplitude *v, unsigned offset, int turn) {
    QS_LOCAL cell *cells[REGISTERS];
    find_cells(self, offset, true, cells);
    EACH_REGISTER (j) {
        const cell passed = *cells[j];
        PASSED(v[j], turn) = CONTENT(passed);
    }
}

/* Applies to the state `v` the qs_exchange at an offset in the constant data. */
QS_INLINE void exchange(const member *self, qs_amplitude *v, unsigned offset, bool wanted) {
    RETURN_UNLESS(wanted);
    QS_UNROLL
    for (int turn = 0; turn < TURNS; turn++) {
        team_barrier(self);
        if (wanted)
            put_state(self, v, offset, turn);
        team_barrier(self);
        if (wanted)
            get_state(self, v, offset, turn);
    }
}
