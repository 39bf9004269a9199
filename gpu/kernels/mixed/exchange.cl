/* Moves a tile between local memory and the registers of a stage. A work-item writes back the very
 * cells that it has read, so a stage needs only one barrier. A permutation only changes their
 * order. */

/* Register k has the cell at first ^ combine(moves, k), in bytes. */
typedef struct layout {
    unsigned first, moves[4];
} layout;

/* The cell of a work-item's register 0. Each step inserts a digit of 0 into its number. */
QS_INLINE unsigned first_cell(qs_mixed_stage stage) {
    unsigned position = ITEM;
    position += 3 * (position & stage.code >> QS_LOWER_MASK_SHIFT);
    position += 3 * (position & stage.code >> QS_HIGHER_MASK_SHIFT);
    return QS_MIXED_CELL(position) * (unsigned)sizeof(real);
}

QS_INLINE layout layout_of(unsigned first, unsigned low, unsigned high) {
    const layout cells = {first, {low & 0xffff, low >> 16, high & 0xffff, high >> 16}};
    return cells;
}

/* The layout outside the stages. */
QS_INLINE layout outer_layout(void) {
    layout cells;
    cells.first = QS_MIXED_CELL(ITEM * REGISTERS) * (unsigned)sizeof(real);
    EACH (b, 4)
        cells.moves[b] = QS_MIXED_CELL(1U << b) * (unsigned)sizeof(real);
    return cells;
}

QS_INLINE QS_LOCAL real *cell_of(QS_LOCAL real *tile, layout cells, unsigned k) {
    unsigned at = cells.first;
    EACH (b, 4)
        at ^= k >> b & 1 ? cells.moves[b] : 0;
    return (QS_LOCAL real *)((QS_LOCAL char *)tile + at);
}

QS_LEAF void write_tile(QS_LOCAL real *tile, layout cells, const real *state) {
    EACH (k, REGISTERS)
        *cell_of(tile, cells, k) = state[k];
}

QS_LEAF void read_tile(real *state, QS_LOCAL real *tile, layout cells) {
    EACH (k, REGISTERS)
        state[k] = *cell_of(tile, cells, k);
}

/* The next two functions apply a 16 x 16 matrix as they read, and its transpose as they write.
 * Local memory, unlike registers, can be indexed in a loop, which keeps their code short. */
QS_LEAF void read_multiplying(real *ket, QS_LOCAL real *tile, layout cells,
                              QS_GLOBAL const real *columns) {
    clear(ket);
    QS_NO_UNROLL
    for (unsigned c = 0; c < REGISTERS; c++) {
        const real value = *cell_of(tile, cells, c);
        real column[REGISTERS];
        load_entries(column, columns + REGISTERS * c, REGISTERS);
        EACH (r, REGISTERS)
            ket[r] += column[r] * value;
    }
}

QS_LEAF void write_multiplying(QS_LOCAL real *tile, layout cells, const real *bra,
                               QS_GLOBAL const real *columns) {
    QS_NO_UNROLL
    for (unsigned c = 0; c < REGISTERS; c++) {
        real column[REGISTERS], sum = 0;
        load_entries(column, columns + REGISTERS * c, REGISTERS);
        EACH (r, REGISTERS)
            sum += column[r] * bra[r];
        *cell_of(tile, cells, c) = sum;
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
