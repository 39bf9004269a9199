/* The interpreter. A state never leaves registers and local memory, forward or backward. */

QS_INLINE void sweep_forward(const member *self, qs_amplitude *ket) {
    QS_GLOBAL const qs_instruction *code = TABLE(qs_instruction, self->tables, self->args.forward);
    start_state(self, ket);
    for (unsigned i = 0; i < self->args.n_forward; i++) {
        const qs_instruction instruction = code[i];
        if (instruction.code == QS_DO_EXCHANGE)
            exchange(self, ket, instruction.list);
        else
            run_gate(self, instruction, ket, ket, false);
    }
}

QS_INLINE void sweep_backward(const member *self, qs_amplitude *ket, qs_amplitude *bra) {
    QS_GLOBAL const qs_instruction *code = TABLE(qs_instruction, self->tables, self->args.backward);
    for (unsigned i = 0; i < self->args.n_backward; i++) {
        const qs_instruction instruction = code[i];
        if (instruction.code == QS_DO_EXCHANGE) {
            exchange(self, ket, instruction.list);
            exchange(self, bra, instruction.list);
        } else if ((instruction.code & QS_DO_MASK) == QS_DO_FLUSH) {
            flush_sums(self, instruction.list, instruction.code >> QS_COUNT_SHIFT);
        } else {
            const qs_sums sums = run_gate(self, instruction, ket, bra, true);
            const unsigned kind = instruction.code & (QS_IS_TRAINED | QS_IS_PER_ROW);
            if (kind == QS_IS_TRAINED)
                stage_sums(self, instruction.staged, sums);
            else if (kind == (QS_IS_TRAINED | QS_IS_PER_ROW))
                store_row_sums(self, instruction.gate, sums);
        }
    }
}

/* Each group takes every GROUPS-th tile, starting with that of its own number. */
QS_INLINE void sweep(QS_GLOBAL const unsigned *tables, QS_GLOBAL const real *cotangents,
                     QS_GLOBAL real *scratch, QS_LOCAL group_memory *memory,
                     qs_sweep_arguments args, bool adjoint) {
    member self;
    self.tables = tables;
    self.scratch = scratch;
    self.memory = memory;
    self.args = args;
    const unsigned tile_rows = GROUP_SIZE >> args.team_bits;
    for (self.tile = GROUP; self.tile * tile_rows < args.rows; self.tile += GROUPS) {
        const unsigned row = self.tile * tile_rows + (ITEM >> args.team_bits);
        self.live = row < args.rows;
        self.row = min(row, args.rows - 1);

        qs_amplitude ket[REGISTERS], bra[REGISTERS];
        sweep_forward(&self, ket);
        measure_diagonal(&self, ket, bra, cotangents, adjoint);
        measure_others(&self, ket, bra, cotangents, adjoint);
        if (adjoint)
            sweep_backward(&self, ket, bra);
    }
}

QS_ENTRY void qs_forward(QS_BUFFERS, qs_sweep_arguments args) {
    QS_SHARED group_memory memory;
    sweep(tables, cotangents, scratch, &memory, args, false);
}

QS_ENTRY void qs_adjoint(QS_BUFFERS, qs_sweep_arguments args) {
    QS_SHARED group_memory memory;
    sweep(tables, cotangents, scratch, &memory, args, true);
}
