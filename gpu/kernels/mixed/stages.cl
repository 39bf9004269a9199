/* The two sweeps through the stages of a pass.
 *
 * No op is ever undone. Instead, a backward pass first takes its tiles of the ket forward through
 * the stages again, and pushes the registers on a stack in each trained stage. The backward sweep
 * pops them. So the gradients need no inverse, and are as precise at any strength of noise. Each
 * work-item pops only what it has pushed. */

/* What a work-item knows during a pass. */
typedef struct member {
    QS_GLOBAL const unsigned *constants;
    QS_GLOBAL real *scratch;
    QS_LOCAL real *tile;
    qs_mixed_pass_arguments args;
    unsigned portion;
    /* These count the fours that the work-item has pushed, and the sums of the trained ops so far.
     * Counts, unlike pointers, are the same for a whole warp, and so take none of its registers. */
    unsigned pushed, shared_sum, row_sum;
    unsigned item, group; /* ITEM and GROUP */
} member;

/* Only the first 16 work-items of a warp have cells for the sums of shared ops. */
QS_INLINE bool has_shared_cells(void) {
    return ITEM % WARP_SIZE < REGISTERS;
}

/* A work-item's cell for the first sum of shared ops. */
QS_INLINE QS_GLOBAL real *first_shared_cell(QS_GLOBAL real *scratch, qs_mixed_parts sums) {
    return scratch + sums.offset + (GLOBAL_ITEM / WARP_SIZE * sums.width + ITEM % REGISTERS);
}

/* The number of a set among those of all rows, as in a place. */
QS_INLINE unsigned number_of(const member *self, unsigned set) {
    return (self->portion * SETS + set) * GROUP_SIZE + self->item;
}

/* One work-item's view of a qs_mixed_stage. */
typedef struct stage {
    unsigned code, entries[QS_STAGE_OPS];
    layout both;
} stage;

typedef struct __attribute__((aligned(16))) stored_stage {
    qs_mixed_stage record;
} stored_stage;

QS_INLINE stage load_stage(QS_GLOBAL const stored_stage *from) {
    stage own;
    own.code = from->record.code;
    EACH (op, QS_STAGE_OPS)
        own.entries[op] = from->record.entries[op];
    EACH (b, 4)
        own.both.moves[b] = from->record.by_register[b];
    own.both.first = from->record.by_item[ITEM % 16] ^ from->record.by_item[16 + ITEM / 16];
    return own;
}

QS_INLINE bool has(stage own, unsigned flag, unsigned op) {
    return own.code & flag << op;
}

/* Loads an op's entries for one set, unless the set before has left the same ones. */
QS_INLINE void fetch_entries(real *entries, const member *self, stage own, unsigned op, int set,
                             bool follows) {
    const bool per_row = has(own, QS_STAGE_PER_ROW, op);
    if (follows && !per_row)
        return;
    unsigned offset = own.entries[op];
    if (per_row)
        offset += row_of(self->args.rows, number_of(self, set)) * self->args.rows.table_size;
    load_entries(entries, self->scratch + offset,
                 op == QS_ON_BOTH ? QS_PERMUTATION_ENTRIES : QS_ONE_WIRE_ENTRIES, 1);
}

/* Applies one op of a stage, or its transpose, if the stage has it. */
QS_LEAF void apply(const member *self, stage own, unsigned op, bool transposed, real *state) {
    real entries[REGISTERS];
    if (op == QS_ON_BOTH && own.code & QS_STAGE_HAS_TABLE) {
        const unsigned members = 1U << self->args.team_bits;
        load_entries(entries,
                     CONSTANTS(real, self->constants, own.entries[op]) +
                         4 * (self->item & (members - 1)),
                     REGISTERS, members);
        EACH (s, SETS)
            scale(state + s * REGISTERS, entries);
    }
    if (!has(own, QS_STAGE_HAS, op))
        return;
    EACH (s, SETS) {
        fetch_entries(entries, self, own, op, s, s > 0);
        if (op == QS_ON_BOTH)
            scale(state + s * REGISTERS, entries);
        else if (transposed)
            transpose_one_wire(state + s * REGISTERS, op == QS_ON_FIRST ? 1 : 4, entries);
        else
            apply_one_wire(state + s * REGISTERS, op == QS_ON_FIRST ? 1 : 4, entries);
    }
}

/* The first free place of the work-item's stack. */
QS_INLINE QS_GLOBAL four *stack_top(const member *self) {
    const unsigned below = self->group * self->args.depth * (STATE_REALS / 4) + self->pushed;
    return (QS_GLOBAL four *)(self->scratch + self->args.stack) + (below * GROUP_SIZE + self->item);
}

QS_LEAF void push(member *self, const real *ket) {
    EACH (i, STATE_REALS / 4)
        stack_top(self)[i * GROUP_SIZE] = pack(ket + 4 * i);
    self->pushed += STATE_REALS / 4;
}

QS_LEAF void pop(member *self, real *ket) {
    self->pushed -= STATE_REALS / 4;
    EACH (i, STATE_REALS / 4)
        unpack(ket + 4 * i, stack_top(self)[i * GROUP_SIZE]);
}

QS_INLINE void sweep_forward(member *self, real *ket, bool pushes) {
    QS_GLOBAL const stored_stage *next =
        CONSTANTS(stored_stage, self->constants, self->args.forward.offset);
    unsigned left = self->args.forward.count;
    do {
        const stage own = load_stage(next++);
        team_barrier(self->args.team_bits);
        write_tile(self->tile, layout_of(own.both, BEFORE), ket);
        team_barrier(self->args.team_bits);
        if (own.code & QS_STAGE_MULTIPLIES)
            read_multiplying(ket, self->tile, layout_of(own.both, AFTER),
                             CONSTANTS(real, self->constants, own.entries[QS_ON_BOTH]));
        else
            read_tile(ket, self->tile, layout_of(own.both, AFTER));
        const bool trains_both = has(own, QS_STAGE_TRAINS, QS_ON_BOTH);
        if (pushes && trains_both)
            push(self, ket);
        apply(self, own, QS_ON_BOTH, false, ket);
        if (pushes && !trains_both && own.code & QS_STAGE_TRAINS_ANY)
            push(self, ket);
        apply(self, own, QS_ON_FIRST, false, ket);
        apply(self, own, QS_ON_SECOND, false, ket);
    } while (--left);
}

/* Adds one set's shares of the slopes of an op. `ket` is the one that the stage has pushed. */
QS_LEAF void add_slopes(const member *self, stage own, unsigned op, int set, real *slopes,
                        const real *bra, const real *ket) {
    real before[REGISTERS], entries[REGISTERS];
    EACH (k, REGISTERS)
        before[k] = ket[set * REGISTERS + k];
    if (op == QS_ON_SECOND && has(own, QS_STAGE_HAS, QS_ON_FIRST)) {
        fetch_entries(entries, self, own, QS_ON_FIRST, set, false);
        apply_one_wire(before, 1, entries);
    }
    if (op == QS_ON_BOTH)
        EACH (k, REGISTERS)
            slopes[k] += bra[set * REGISTERS + k] * before[k];
    else
        add_one_wire_slopes(slopes, op == QS_ON_FIRST ? 1 : 4, bra + set * REGISTERS, before);
}

/* Adds a shared op's `sum` to the work-item's `cells`, or stores one set's sums of a per-row op.
 * PoCL 5 crashes on these branches unless they are in a function of their own. */
QS_LEAF void keep_slopes(const member *self, bool trained, bool shared, unsigned set,
                         const real *slopes, int used, real sum, bool has_cells,
                         QS_GLOBAL real *cells) {
    const qs_mixed_rows rows = self->args.rows;
    const unsigned number = number_of(self, set);
    if (trained && shared) {
        if (has_cells)
            add_to_cell(cells + self->shared_sum, sum);
    } else if (trained) {
        if (is_live(rows, number))
            store_row_sums(self->scratch, self->args.row_sums, self->row_sum, rows, number, slopes,
                           used, sum);
    }
}

/* If the op is trained, this adds its slopes to its sums. A shared op takes all sets at once, and a
 * per-row op takes them in turn. */
QS_INLINE void take_slopes(member *self, stage own, unsigned op, const real *bra, const real *ket) {
    const bool trained = has(own, QS_STAGE_TRAINS, op), shared = !has(own, QS_STAGE_PER_ROW, op);
    const qs_mixed_rows rows = self->args.rows;
    const int used = op == QS_ON_BOTH ? 4 : 3;
    if (QS_NVIDIA && !trained)
        return;
    unsigned turn = 0;
    QS_NO_UNROLL
    do {
        real slopes[REGISTERS];
        clear(slopes);
        EACH (s, SETS)
            if (trained && (shared || s == turn))
                add_slopes(self, own, op, s, slopes, bra, ket);
        const real sum =
            add_over_span(slopes, used, trained && (shared || has_spans(rows)), shared, self->tile);
        keep_slopes(self, trained, shared, turn, slopes, used, sum, has_shared_cells(),
                    first_shared_cell(self->scratch, self->args.shared_sums));
        portable_barrier();
    } while (trained && !shared && ++turn < SETS);
    self->shared_sum += trained && shared ? REGISTERS : 0;
    self->row_sum += trained && !shared ? REGISTERS : 0;
}

/* Each stage pops the ket of the stage before it, which then arrives during the exchange. */
QS_INLINE void sweep_backward(member *self, real *bra) {
    QS_GLOBAL const stored_stage *next =
        CONSTANTS(stored_stage, self->constants, self->args.backward.offset);
    unsigned left = self->args.backward.count;
    real ket[STATE_REALS] = {0};
    do {
        const stage own = load_stage(next--);
        take_slopes(self, own, QS_ON_SECOND, bra, ket);
        apply(self, own, QS_ON_SECOND, true, bra);
        take_slopes(self, own, QS_ON_FIRST, bra, ket);
        take_slopes(self, own, QS_ON_BOTH, bra, ket);
        if (own.code & QS_STAGE_FOLLOWS_TRAINED)
            pop(self, ket);
        apply(self, own, QS_ON_FIRST, true, bra);
        apply(self, own, QS_ON_BOTH, true, bra);
        team_barrier(self->args.team_bits);
        if (own.code & QS_STAGE_MULTIPLIES)
            write_multiplying(self->tile, layout_of(own.both, AFTER), bra,
                              CONSTANTS(real, self->constants, own.entries[QS_ON_BOTH]));
        else
            write_tile(self->tile, layout_of(own.both, AFTER), bra);
        team_barrier(self->args.team_bits);
        read_tile(bra, self->tile, layout_of(own.both, BEFORE));
    } while (--left);
}
