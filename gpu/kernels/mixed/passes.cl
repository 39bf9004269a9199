/* The passes of a mixed program.
 *
 * No op is ever undone. Instead, a backward pass first takes its tile of the ket forward through
 * the stages again, and pushes the registers on a stack before each trained stage. The backward
 * sweep pops them. So the gradients need no inverse, and are as precise at any strength of noise.
 * Each work-item pops only what it has pushed, and the stack is mostly short enough for the cache.
 */

#if !QS_NVIDIA || QS_DOUBLE
#define QS_MIXED_ADJOINT_ENTRY QS_ENTRY
#elif defined(__CUDACC__)
#define QS_MIXED_ADJOINT_ENTRY                                                                     \
    extern "C" __global__ __launch_bounds__(GROUP_SIZE, QS_MIXED_RESIDENT_GROUPS)
#else
#define QS_MIXED_ADJOINT_ENTRY __kernel /* see QS_ADJOINT_ENTRY */
#endif

typedef struct __attribute__((aligned(16))) stored_stage {
    qs_mixed_stage stage;
} stored_stage;

/* What a work-item knows during a pass. */
typedef struct member {
    QS_GLOBAL const unsigned *constants;
    QS_GLOBAL real *scratch;
    QS_LOCAL real *tile;
    qs_mixed_pass_arguments args;
    place at;
    QS_GLOBAL four *stack; /* the first free place */
    /* For the next trained op: the work-item's cell if the op is shared, and else the number of the
     * op's first sum. */
    QS_GLOBAL real *shared_cell;
    unsigned row_sum;
} member;

/* Only the first 16 work-items of a warp have cells. */
QS_INLINE bool has_shared_cells(void) {
    return ITEM % WARP_SIZE < REGISTERS;
}

QS_INLINE QS_GLOBAL real *first_shared_cell(QS_GLOBAL real *scratch, qs_mixed_pass_arguments args) {
    return scratch + args.shared_sums.offset +
           (GLOBAL_ITEM / WARP_SIZE * args.shared_sums.width + ITEM % REGISTERS);
}

QS_INLINE member member_of(QS_GLOBAL const unsigned *constants, QS_GLOBAL real *scratch,
                           QS_LOCAL real *tile, qs_mixed_pass_arguments args, unsigned portion) {
    member self;
    self.constants = constants;
    self.scratch = scratch;
    self.tile = tile;
    self.args = args;
    self.at = find_place(args.rows, portion * GROUP_SIZE + ITEM);
    self.stack =
        (QS_GLOBAL four *)(scratch + args.stack) + GROUP * args.depth * 4 * GROUP_SIZE + ITEM;
    self.shared_cell = first_shared_cell(scratch, args);
    self.row_sum = 0;
    return self;
}

QS_INLINE bool has(qs_mixed_stage stage, unsigned flag, unsigned op) {
    return stage.code & flag << op;
}

QS_INLINE QS_GLOBAL const real *entries_of(const member *self, qs_mixed_stage stage, unsigned op) {
    const unsigned table = self->at.row * self->args.rows.table_size;
    return self->scratch + (stage.entries[op] + (has(stage, QS_STAGE_PER_ROW, op) ? table : 0));
}

/* Hands the registers to the team, with which a sweep begins. */
QS_INLINE void enter_stages(const member *self, const real *state) {
    team_barrier(self->args.team_bits);
    write_tile(self->tile, outer_layout(), state);
}

QS_INLINE void push(member *self, const real *ket) {
    EACH (b, 4)
        self->stack[b * GROUP_SIZE] = pack(ket + 4 * b);
    self->stack += 4 * GROUP_SIZE;
}

QS_INLINE void pop(member *self, real *ket) {
    self->stack -= 4 * GROUP_SIZE;
    EACH (b, 4)
        unpack(ket + 4 * b, self->stack[b * GROUP_SIZE]);
}

QS_INLINE void sweep_forward(member *self, real *ket, bool pushes) {
    QS_GLOBAL const stored_stage *next =
        CONSTANTS(stored_stage, self->constants, self->args.forward.offset);
    unsigned left = self->args.forward.count;
    enter_stages(self, ket);
    do {
        const qs_mixed_stage stage = (next++)->stage;
        const unsigned first = first_cell(stage);
        const layout before = layout_of(first, stage.before[0], stage.before[1]);
        team_barrier(self->args.team_bits);
        if (stage.code & QS_STAGE_MULTIPLIES)
            read_multiplying(ket, self->tile, before,
                             CONSTANTS(real, self->constants, stage.entries[QS_ON_BOTH]));
        else
            read_tile(ket, self->tile, before);
        if (pushes && has(stage, QS_STAGE_TRAINS, QS_ON_BOTH))
            push(self, ket);
        if (has(stage, QS_STAGE_HAS, QS_ON_BOTH))
            scale(ket, entries_of(self, stage, QS_ON_BOTH));
        if (pushes &&
            stage.code & (QS_STAGE_TRAINS << QS_ON_FIRST | QS_STAGE_TRAINS << QS_ON_SECOND))
            push(self, ket);
        if (has(stage, QS_STAGE_HAS, QS_ON_FIRST))
            apply_one_wire(ket, 1, entries_of(self, stage, QS_ON_FIRST));
        if (has(stage, QS_STAGE_HAS, QS_ON_SECOND))
            apply_one_wire(ket, 4, entries_of(self, stage, QS_ON_SECOND));
        if (--left)
            write_tile(self->tile, layout_of(first, stage.after[0], stage.after[1]), ket);
    } while (left);
}

/* Sets a work-item's shares of the slopes of one op. `ket` is the one that the stage has pushed. */
QS_INLINE void find_slopes(const member *self, qs_mixed_stage stage, unsigned op, real *slopes,
                           const real *bra, const real *ket) {
    real before[REGISTERS];
    EACH (k, REGISTERS)
        before[k] = ket[k];
    if (op == QS_ON_SECOND && has(stage, QS_STAGE_HAS, QS_ON_FIRST))
        apply_one_wire(before, 1, entries_of(self, stage, QS_ON_FIRST));
    if (op == QS_ON_BOTH)
        EACH (k, REGISTERS)
            slopes[k] = bra[k] * before[k];
    else
        one_wire_slopes(slopes, op == QS_ON_FIRST ? 1 : 4, bra, before);
}

/* If the op is trained, this adds its slopes to its sums. */
QS_INLINE void take_slopes(member *self, qs_mixed_stage stage, unsigned op, const real *bra,
                           const real *ket) {
    const bool trained = has(stage, QS_STAGE_TRAINS, op),
               shared = !has(stage, QS_STAGE_PER_ROW, op);
    const int used = op == QS_ON_BOTH ? 4 : 3;
    if (QS_NVIDIA && !trained)
        return;
    real slopes[REGISTERS];
    if (trained)
        find_slopes(self, stage, op, slopes, bra, ket);
    const real sum = add_over_span(slopes, used, trained && (shared || has_spans(self->args.rows)),
                                   shared, self->tile);
    if (trained && shared) {
        if (has_shared_cells())
            add_to_cell(self->shared_cell, sum);
        self->shared_cell += REGISTERS;
    } else if (trained) {
        if (self->at.live)
            store_row_sums(self->scratch, self->args.row_sums, self->row_sum, self->args.rows,
                           self->at.number, slopes, used, sum);
        self->row_sum += REGISTERS;
    }
}

QS_INLINE void sweep_backward(member *self, real *bra) {
    QS_GLOBAL const stored_stage *next =
        CONSTANTS(stored_stage, self->constants, self->args.backward.offset);
    unsigned left = self->args.backward.count;
    enter_stages(self, bra);
    do {
        const qs_mixed_stage stage = (next--)->stage;
        const unsigned first = first_cell(stage);
        real ket[REGISTERS];
        if (stage.code & QS_STAGE_TRAINS_ANY)
            pop(self, ket);
        team_barrier(self->args.team_bits);
        read_tile(bra, self->tile, layout_of(first, stage.after[0], stage.after[1]));
        take_slopes(self, stage, QS_ON_SECOND, bra, ket);
        if (has(stage, QS_STAGE_HAS, QS_ON_SECOND))
            transpose_one_wire(bra, 4, entries_of(self, stage, QS_ON_SECOND));
        take_slopes(self, stage, QS_ON_FIRST, bra, ket);
        if (has(stage, QS_STAGE_HAS, QS_ON_FIRST))
            transpose_one_wire(bra, 1, entries_of(self, stage, QS_ON_FIRST));
        take_slopes(self, stage, QS_ON_BOTH, bra, ket);
        if (has(stage, QS_STAGE_HAS, QS_ON_BOTH))
            scale(bra, entries_of(self, stage, QS_ON_BOTH));
        portable_barrier(); /* the slopes were added up in the tile */
        const layout before = layout_of(first, stage.before[0], stage.before[1]);
        if (stage.code & QS_STAGE_MULTIPLIES)
            write_multiplying(self->tile, before, bra,
                              CONSTANTS(real, self->constants, stage.entries[QS_ON_BOTH]));
        else if (left > 1)
            write_tile(self->tile, before, bra);
    } while (--left);
}

QS_INLINE void go_forward(member *self, bool pushes) {
    const qs_mixed_pass_arguments args = self->args;
    real ket[REGISTERS];
    clear(ket);
    if (self->at.live && args.flags & QS_MIXED_HAS_KET)
        fetch_ket(ket, self->constants, self->scratch, args.ket_from, args.rows, self->at);
    sweep_forward(self, ket, pushes);
    if (self->at.live && args.ket_to)
        store_state(self->scratch + args.ket_to, args.rows, self->at, self->at.row, ket);
}

/* A forward pass, with one work-group for each portion. */
QS_ENTRY void qs_mixed_forward(QS_BUFFERS, qs_mixed_pass_arguments args) {
    QS_SHARED real tile[REGISTERS * GROUP_SIZE];
    member self = member_of(constants, scratch, tile, args, GROUP);
    go_forward(&self, false);
}

/* A backward pass. A work-group takes several portions, because each needs a stack. */
QS_MIXED_ADJOINT_ENTRY void qs_mixed_adjoint(QS_BUFFERS, qs_mixed_pass_arguments args) {
    QS_SHARED real tile[REGISTERS * GROUP_SIZE];
    QS_NO_UNROLL
    for (unsigned sum = 0; has_shared_cells() && sum < args.shared_sums.width; sum += REGISTERS)
        first_shared_cell(scratch, args)[sum] = 0;
    unsigned portion = GROUP;
    do {
        member self = member_of(constants, scratch, tile, args, portion);
        go_forward(&self, true);
        real bra[REGISTERS];
        clear(bra);
        if (self.at.live && args.bra_from)
            load_state(bra, scratch + args.bra_from, args.rows, self.at, self.at.row);
        else if (self.at.live)
            seed_bra(bra, constants, cotangents, args.terms, args.rows, self.at,
                     args.flags & QS_MIXED_ROWS_ARE_OUTPUTS);
        sweep_backward(&self, bra);
        if (self.at.live && args.bra_to)
            store_state(scratch + args.bra_to, args.rows, self.at, self.at.row, bra);
        portable_barrier();
        portion += GROUPS;
    } while (portion < args.portions);
}
