/* The kernels for the passes of a mixed program. A portion has one tile for each team. */

#if !QS_NVIDIA
#define QS_MIXED_ADJOINT_ENTRY QS_ENTRY
#elif defined(__CUDACC__)
#define QS_MIXED_ADJOINT_ENTRY                                                                     \
    extern "C" __global__ __launch_bounds__(GROUP_SIZE, QS_MIXED_RESIDENT_GROUPS)
#else
#define QS_MIXED_ADJOINT_ENTRY __kernel /* see QS_ADJOINT_ENTRY */
#endif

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
    self.number = portion * SETS * GROUP_SIZE + ITEM;
    EACH (s, SETS)
        self.tables[s] = row_of(args.rows, self.number + s * GROUP_SIZE) * args.rows.table_size;
    self.stack = (QS_GLOBAL four *)(scratch + args.stack) +
                 (GROUP * args.depth * (STATE_REALS / 4) * GROUP_SIZE + ITEM);
    self.shared_cell = first_shared_cell(scratch, args);
    self.row_sum = 0;
    return self;
}

/* Fills the registers with the ket or the bra with which its sweep begins. A set without work gets
 * zeros, so that it adds nothing to the slopes. */
QS_LEAF void enter(const member *self, QS_GLOBAL const real *cotangents, bool is_bra, real *state) {
    const qs_mixed_pass_arguments args = self->args;
    EACH (s, SETS) {
        const place at = find_place(args.rows, self->number + s * GROUP_SIZE);
        real *set = state + s * REGISTERS;
        clear(set);
        if (at.live && !is_bra && args.flags & QS_MIXED_HAS_KET)
            fetch_ket(set, self->constants, self->scratch, args.ket_from, args.rows, at);
        else if (at.live && is_bra && args.bra_from)
            load_state(set, self->scratch + args.bra_from, args.rows, at, at.row);
        else if (at.live && is_bra)
            seed_bra(set, self->constants, cotangents, args.terms, args.rows, at,
                     args.flags & QS_MIXED_ROWS_ARE_OUTPUTS);
    }
}

/* Stores the registers, unless the offset is 0. */
QS_LEAF void leave(const member *self, qs_uint64 offset, const real *state) {
    if (!offset)
        return;
    EACH (s, SETS) {
        const place at = find_place(self->args.rows, self->number + s * GROUP_SIZE);
        if (at.live)
            store_state(self->scratch + offset, self->args.rows, at, at.row, state + s * REGISTERS);
    }
}

/* A forward pass, with one work-group for each portion. */
QS_ENTRY void qs_mixed_forward(QS_BUFFERS, qs_mixed_pass_arguments args) {
    QS_SHARED real tile[STATE_REALS * GROUP_SIZE];
    member self = member_of(constants, scratch, tile, args, GROUP);
    real ket[STATE_REALS];
    enter(&self, cotangents, false, ket);
    sweep_forward(&self, ket, false);
    leave(&self, args.ket_to, ket);
}

/* A backward pass. A work-group takes several portions, because each needs a stack. */
QS_MIXED_ADJOINT_ENTRY void qs_mixed_adjoint(QS_BUFFERS, qs_mixed_pass_arguments args) {
    QS_SHARED real tile[STATE_REALS * GROUP_SIZE];
    QS_NO_UNROLL
    for (unsigned sum = 0; has_shared_cells() && sum < args.shared_sums.width; sum += REGISTERS)
        first_shared_cell(scratch, args)[sum] = 0;
    unsigned portion = GROUP;
    do {
        member self = member_of(constants, scratch, tile, args, portion);
        real state[STATE_REALS];
        enter(&self, cotangents, false, state);
        sweep_forward(&self, state, true);
        leave(&self, args.ket_to, state);
        enter(&self, cotangents, true, state);
        sweep_backward(&self, state);
        leave(&self, args.bra_to, state);
        portable_barrier();
        portion += GROUPS;
    } while (portion < args.portions);
}
