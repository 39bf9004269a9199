/* The sweep kernels for narrow circuits. A team holds one row's whole state, which stays in
 * registers and local memory throughout a sweep. */
#if !QS_WIDE

#if QS_STORED
/* The readouts' kernels run between the two sweeps, so each sweep is a launch of its own, and the
 * backward sweep begins with the stored ket. An untiled pass divides each sweep into
 * further launches. */
QS_INLINE void run_row(member *self, QS_GLOBAL const real *cotangents, QS_GLOBAL real *kept,
                       bool adjoint) {
    const unsigned flags = self->args.pass.flags;
    qs_amplitude ket[REGISTERS], bra[REGISTERS];
    const bool resumed = !adjoint && resume_ket(self, kept, ket);
    if (!resumed) {
        if (!adjoint && flags & QS_PASS_BUILDS_KET)
            build_product_state(self, ket);
        else if (self->live)
            load_state(self, ket, KET);
        else /* the team has no row, and another team may be storing the last one */
            clear_state(ket);
    }
    if (!adjoint) {
        sweep_forward(self, ket, !resumed);
        keep_ket(self, kept, ket);
    }
    if (!adjoint && self->live && flags & QS_PASS_STORES_KET)
        store_state(self, ket, KET);
    measure_diagonal(self, ket, bra, cotangents, adjoint);
    measure_others(self, ket, bra, cotangents, adjoint);
    if (!adjoint)
        return;
    if (self->live && flags & QS_PASS_LOADS_BRA)
        add_state(self, bra, BRA);
    sweep_backward(self, ket, bra);
    if (QS_DENSE && self->live && flags & QS_PASS_STORES_KET)
        store_state(self, ket, KET);
    if (self->live && flags & QS_PASS_STORES_BRA)
        store_state(self, bra, BRA);
}
#else
QS_INLINE void run_row(member *self, QS_GLOBAL const real *cotangents, QS_GLOBAL real *kept,
                       bool adjoint) {
    qs_amplitude ket[REGISTERS], bra[REGISTERS];
    const bool resumed = adjoint && resume_ket(self, kept, ket);
    if (!resumed)
        build_product_state(self, ket);
    sweep_forward(self, ket, !resumed);
    if (!adjoint)
        keep_ket(self, kept, ket);
    measure_diagonal(self, ket, bra, cotangents, adjoint);
    measure_others(self, ket, bra, cotangents, adjoint);
    if (adjoint)
        sweep_backward(self, ket, bra);
}
#endif

/* Work-group g takes the portions g, g + GROUPS, g + 2 * GROUPS and so on. Team t of portion p has
 * the row p * portion_rows + t. */
QS_INLINE void sweep(QS_GLOBAL const unsigned *constants, QS_GLOBAL const real *cotangents,
                     QS_GLOBAL real *scratch, QS_GLOBAL real *kept, QS_LOCAL group_memory *memory,
                     qs_sweep_arguments args, bool adjoint) {
    member self = member_of(constants, scratch, memory, args);
    const unsigned portion_rows = GROUP_SIZE >> args.team_bits;
    self.portion = GROUP;
    do {
        const unsigned row = self.portion * portion_rows + (ITEM >> args.team_bits);
        self.live = row < args.rows;
        self.row = min(row, args.rows - 1);
        run_row(&self, cotangents, kept, adjoint);
        self.portion += GROUPS;
    } while (self.portion * portion_rows < args.rows);
}

QS_ENTRY void qs_forward(QS_BUFFERS, qs_sweep_arguments args) {
    QS_SHARED group_memory memory;
    sweep(constants, cotangents, scratch, kept, &memory, args, false);
}

QS_ADJOINT_ENTRY void qs_adjoint(QS_BUFFERS, qs_sweep_arguments args) {
    QS_SHARED group_memory memory;
    sweep(constants, cotangents, scratch, kept, &memory, args, true);
}

#endif
