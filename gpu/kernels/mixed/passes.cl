/* The kernels for the passes of a mixed program. A portion has one tile for each team. */

/* Marks a kernel whose registers must leave room for so many work-groups on a multiprocessor. For
 * OpenCL, see QS_ADJOINT_ENTRY. */
#if !QS_NVIDIA
#define QS_RESIDENT_ENTRY(groups) QS_ENTRY
#elif defined(__CUDACC__)
#define QS_RESIDENT_ENTRY(groups) extern "C" __global__ __launch_bounds__(GROUP_SIZE, groups)
#else
#define QS_RESIDENT_ENTRY(groups) __kernel
#endif

QS_INLINE member member_of(QS_GLOBAL const unsigned *constants, QS_GLOBAL real *scratch,
                           QS_LOCAL real *tile, qs_mixed_pass_arguments args, unsigned portion) {
    member self;
    self.constants = constants;
    self.scratch = scratch;
    self.tile = tile;
    self.args = args;
    self.portion = portion;
    self.pushed = self.shared_sum = self.row_sum = 0;
    self.item = ITEM;
    self.group = GROUP;
    return self;
}

/* Fills the registers with the ket or the bra with which its sweep begins. A set without work gets
 * zeros, so that it adds nothing to the slopes. */
QS_LEAF void enter(const member *self, QS_GLOBAL const real *cotangents, bool is_bra, real *state) {
    const qs_mixed_pass_arguments args = self->args;
    EACH (s, SETS) {
        const place at = find_place(args.rows, number_of(self, s));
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
        const place at = find_place(self->args.rows, number_of(self, s));
        if (at.live)
            store_state(self->scratch + offset, self->args.rows, at, at.row, state + s * REGISTERS);
    }
}

/* A forward pass, with one work-group for each portion. */
QS_RESIDENT_ENTRY(QS_DOUBLE ? 3 : 4)
void qs_mixed_forward(QS_BUFFERS, qs_mixed_pass_arguments args) {
    QS_SHARED real tile[STATE_REALS * GROUP_SIZE];
    member self = member_of(constants, scratch, tile, args, GROUP);
    real ket[STATE_REALS];
    enter(&self, cotangents, false, ket);
    sweep_forward(&self, ket, false);
    leave(&self, args.ket_to, ket);
}

/* A backward pass. A work-group takes several portions, because each needs a stack. */
QS_RESIDENT_ENTRY(QS_MIXED_RESIDENT_GROUPS)
void qs_mixed_adjoint(QS_BUFFERS, qs_mixed_pass_arguments args) {
    QS_SHARED real tile[STATE_REALS * GROUP_SIZE];
    QS_NO_UNROLL
    for (unsigned sum = 0; has_shared_cells() && sum < args.shared_sums.width; sum += REGISTERS)
        first_shared_cell(scratch, args.shared_sums)[sum] = 0;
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
