/* Moves a tile between local memory and the registers. The host has chosen the cells so that no
 * warp meets a bank conflict (gpu/encode/mixed_exchange.h). */

/* Register k has the cell at first ^ combine(moves, k), in bytes. */
typedef struct layout {
    unsigned first, moves[4];
} layout;

enum { BEFORE, AFTER };

/* Takes the layout before an exchange, or after it, from words that have both. */
QS_INLINE layout layout_of(layout both, int when) {
    layout cells;
    cells.first = both.first >> 16 * when & 0xffff;
    EACH (b, 4)
        cells.moves[b] = both.moves[b] >> 16 * when & 0xffff;
    return cells;
}

/* The cell for register k of a set. Each set has a part of the tile to itself. */
QS_INLINE QS_LOCAL real *cell_of(QS_LOCAL real *tile, layout cells, int set, unsigned k) {
    unsigned at = cells.first;
    EACH (b, 4)
        at ^= k >> b & 1 ? cells.moves[b] : 0;
    return (QS_LOCAL real *)((QS_LOCAL char *)tile + at) + set * REGISTERS * GROUP_SIZE;
}

QS_LEAF void write_tile(QS_LOCAL real *tile, layout cells, const real *state) {
    EACH (k, REGISTERS)
        EACH (s, SETS)
            *cell_of(tile, cells, s, k) = state[s * REGISTERS + k];
}

QS_LEAF void read_tile(real *state, QS_LOCAL real *tile, layout cells) {
    EACH (k, REGISTERS)
        EACH (s, SETS)
            state[s * REGISTERS + k] = *cell_of(tile, cells, s, k);
}

/* The next two functions apply a 16 x 16 matrix as they read, and its transpose as they write.
 * Local memory, unlike registers, can be indexed in a loop, which keeps their code short. */
QS_LEAF void read_multiplying(real *ket, QS_LOCAL real *tile, layout cells,
                              QS_GLOBAL const real *columns) {
    EACH (s, SETS)
        clear(ket + s * REGISTERS);
    QS_NO_UNROLL
    for (unsigned c = 0; c < REGISTERS; c++) {
        real column[REGISTERS];
        load_entries(column, columns + REGISTERS * c, REGISTERS, 1);
        EACH (s, SETS) {
            const real value = *cell_of(tile, cells, s, c);
            EACH (r, REGISTERS)
                ket[s * REGISTERS + r] += column[r] * value;
        }
    }
}

QS_LEAF void write_multiplying(QS_LOCAL real *tile, layout cells, const real *bra,
                               QS_GLOBAL const real *columns) {
    QS_NO_UNROLL
    for (unsigned c = 0; c < REGISTERS; c++) {
        real column[REGISTERS];
        load_entries(column, columns + REGISTERS * c, REGISTERS, 1);
        EACH (s, SETS) {
            real sum = 0;
            EACH (r, REGISTERS)
                sum += column[r] * bra[s * REGISTERS + r];
            *cell_of(tile, cells, s, c) = sum;
        }
    }
}

/* A team that fits in a warp exchanges through cells that no other warp touches, so it need only
 * wait for its warp. */
QS_INLINE void team_barrier(unsigned team_bits) {
#if QS_NVIDIA
    if (team_bits <= QS_WARP_BITS)
        warp_barrier();
    else
#endif
        group_barrier();
}
