/* The interpreter, and its kernels for narrow circuits. There a state stays in registers and local
 * memory all through a sweep. */

QS_INLINE void sweep_forward(const member *self, qs_amplitude *ket) {
    QS_GLOBAL const qs_instruction *code =
        TABLE(qs_instruction, self->tables, self->args.pass.forward.place);
    unsigned i = 0;
    do {
        const qs_instruction instruction = code[i];
        const unsigned action = instruction.code & QS_DO_MASK;
        if (action <= QS_DO_PHASE)
            run_gate(self, instruction, ket, ket, false);
        else if (action == QS_DO_BLOCK)
            run_block(self, instruction, ket, ket, false);
        exchange(self, ket, instruction.list, action == QS_DO_EXCHANGE);
    } while (++i < self->args.pass.forward.count);
}

QS_INLINE void sweep_backward(const member *self, qs_amplitude *ket, qs_amplitude *bra) {
    QS_GLOBAL const qs_instruction *code =
        TABLE(qs_instruction, self->tables, self->args.pass.backward.place);
    unsigned i = 0;
    do {
        const qs_instruction instruction = code[i];
        const unsigned action = instruction.code & QS_DO_MASK;
        undo_block(self, instruction, ket, bra, action == QS_DO_BLOCK);
        if (QS_NVIDIA && action == QS_DO_BLOCK)
            continue;
        const unsigned kind =
            action == QS_DO_BLOCK
                ? 0
                : instruction.code & (QS_IS_TRAINED | (QS_WIDE ? 0 : QS_IS_PER_ROW));
        qs_overlaps sums = {0, 0, 0};
        if (action <= QS_DO_PHASE)
            sums = run_gate(self, instruction, ket, bra, true);
        stage_sums(self, instruction.code >> QS_STAGED_SHIFT, sums, kind == QS_IS_TRAINED);
        if (QS_NVIDIA && kind == QS_IS_TRAINED)
            continue;
        if (!QS_WIDE)
            store_row_sums(self, instruction.gate, sums, kind == (QS_IS_TRAINED | QS_IS_PER_ROW));
        exchange(self, ket, instruction.list, action == QS_DO_EXCHANGE);
        exchange(self, bra, instruction.list, action == QS_DO_EXCHANGE);
        flush_sums(self, instruction.list, count_of(instruction), action == QS_DO_FLUSH);
    } while (++i < self->args.pass.backward.count);
}

#if !QS_WIDE

#if QS_STORED
/* Other kernels come between the two sweeps, so the backward one starts from the stored ket. */
QS_INLINE void run_row(member *self, QS_GLOBAL const real *cotangents, bool adjoint) {
    const unsigned flags = self->args.pass.flags;
    qs_amplitude ket[REGISTERS], bra[REGISTERS];
    find_offset(self);
    if (!adjoint && flags & QS_PASS_STARTS)
        start_state(self, ket);
    else if (self->live)
        load_state(self, ket, KET);
    else /* another team may be storing that row */
        clear_state(ket);
    if (!adjoint)
        sweep_forward(self, ket);
    if (!adjoint && self->live && flags & QS_PASS_STORES_KET)
        store_state(self, ket, KET);
    measure_diagonal(self, ket, bra, cotangents, adjoint);
    measure_others(self, ket, bra, cotangents, adjoint);
    if (!adjoint)
        return;
    if (self->live && flags & QS_PASS_LOADS_BRA)
        add_state(self, bra, BRA);
    sweep_backward(self, ket, bra);
    if (self->live && flags & QS_PASS_STORES_BRA)
        store_state(self, bra, BRA);
}
#else
QS_INLINE void run_row(member *self, QS_GLOBAL const real *cotangents, bool adjoint) {
    qs_amplitude ket[REGISTERS], bra[REGISTERS];
    start_state(self, ket);
    sweep_forward(self, ket);
    measure_diagonal(self, ket, bra, cotangents, adjoint);
    measure_others(self, ket, bra, cotangents, adjoint);
    if (adjoint)
        sweep_backward(self, ket, bra);
}
#endif

/* Each group takes every GROUPS-th tile, starting with that of its own number. */
QS_INLINE void sweep(QS_GLOBAL const unsigned *tables, QS_GLOBAL const real *cotangents,
                     QS_GLOBAL real *scratch, QS_LOCAL group_memory *memory,
                     qs_sweep_arguments args, bool adjoint) {
    member self = member_of(tables, scratch, memory, args);
    const unsigned tile_rows = GROUP_SIZE >> args.team_bits;
    self.tile = GROUP;
    do {
        const unsigned row = self.tile * tile_rows + (ITEM >> args.team_bits);
        self.live = row < args.rows;
        self.row = min(row, args.rows - 1);
        run_row(&self, cotangents, adjoint);
        self.tile += GROUPS;
    } while (self.tile * tile_rows < args.rows);
}

QS_ENTRY void qs_forward(QS_BUFFERS, qs_sweep_arguments args) {
    QS_SHARED group_memory memory;
    sweep(tables, cotangents, scratch, &memory, args, false);
}

QS_ADJOINT_ENTRY void qs_adjoint(QS_BUFFERS, qs_sweep_arguments args) {
    QS_SHARED group_memory memory;
    sweep(tables, cotangents, scratch, &memory, args, true);
}

#endif
