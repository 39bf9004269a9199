/* The sweep kernels for narrow circuits. A team holds one row's whole state, which stays in
 * registers and local memory throughout a sweep. */
#if !QS_WIDE

/* A forward sweep has too little work between its loads of per-row quaternions to wait for each in
 * turn. So the members of a team ask for the first few of their row's at once. The overlaps follow
 * the quaternions in the scratch. */
QS_INLINE void prefetch_quaternions(const member *self) {
#if QS_NVIDIA && QS_REGISTER_BITS == 4
    enum { MOST_FOR_MEMBER = 4 };
    const unsigned members = 1U << self->args.team_bits;
    QS_UNROLL
    for (unsigned k = 0; k < MOST_FOR_MEMBER; k++) {
        const size_t number = k * members + (self->item & (members - 1));
        const size_t offset =
            self->args.row_quaternions + 4 * (number * self->args.rows + self->row);
        if (members >= 4 && offset < self->args.row_overlaps)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(self->scratch + offset));
    }
#endif
}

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

#if QS_NVIDIA
/* Reads a word of each 32-byte sector at the beginning of an array, which leaves those sectors in
 * the multiprocessor's cache. The instruction for prefetching does not reach that cache. */
QS_INLINE unsigned touch(QS_GLOBAL const unsigned *array, unsigned words) {
    enum { SECTOR_WORDS = 8, MOST_WORDS = 8192 };
    unsigned mixed = 0;
    QS_UNROLL
    for (unsigned first = 0; first < MOST_WORDS; first += SECTOR_WORDS * GROUP_SIZE)
        if (first + SECTOR_WORDS * ITEM < words)
            mixed ^= array[first + SECTOR_WORDS * ITEM];
    return mixed;
}

/* A sweep follows chains of loads through its bytecode and matrices. With few rows, no other
 * work-group hides their misses, so this takes them all at once. The words are stored only so that
 * the loads stay. Returns false to a warp that has no rows, whose pending overlaps stay zero. */
QS_INLINE bool begin_few_rows(const member *self) {
    const qs_pass_arguments pass = self->args.pass;
    if (!(pass.flags & QS_PASS_HAS_FEW_ROWS))
        return true;
    const qs_bytecode last =
        pass.backward.offset > pass.forward.offset ? pass.backward : pass.forward;
    ((QS_LOCAL volatile unsigned *)self->memory->exchange_buffer)[ITEM] =
        touch(self->constants, last.offset + last.count * (unsigned)sizeof(qs_instruction) / WORD) ^
        touch((QS_GLOBAL const unsigned *)self->scratch,
              self->args.output_parts * (unsigned)(sizeof(real) / WORD));
    QS_NO_UNROLL
    for (unsigned i = ITEM % WARP_SIZE; i < QS_AXES * QS_LEAST_PENDING; i += WARP_SIZE)
        self->memory->pending[ITEM / WARP_SIZE][i] = 0;
    group_barrier();
    return ITEM < portion_items(self);
}
#else
#define begin_few_rows(self) true
#endif

/* Work-group g takes the portions g, g + GROUPS, g + 2 * GROUPS and so on. Team t of portion p has
 * the row p * portion_rows + t. */
QS_INLINE void sweep(QS_GLOBAL const unsigned *constants, QS_GLOBAL const real *cotangents,
                     QS_GLOBAL real *scratch, QS_GLOBAL real *kept, QS_LOCAL group_memory *memory,
                     qs_sweep_arguments args, bool adjoint) {
    member self = member_of(constants, scratch, memory, args);
    const unsigned portion_rows = portion_items(&self) >> args.team_bits;
    if (!begin_few_rows(&self))
        return;
    self.portion = GROUP;
    do {
        const unsigned row = self.portion * portion_rows + (ITEM >> args.team_bits);
        const unsigned end = min((self.portion + 1) * portion_rows, args.rows);
        self.live = row < end;
        self.row = min(row, end - 1);
        if (!adjoint)
            prefetch_quaternions(&self);
        run_row(&self, cotangents, kept, adjoint);
        self.portion += GROUPS;
    } while (self.portion * portion_rows < args.rows);
}

QS_FORWARD_ENTRY void qs_forward(QS_BUFFERS, qs_sweep_arguments args) {
    QS_SHARED group_memory memory;
    sweep(constants, cotangents, scratch, kept, &memory, args, false);
}

QS_ADJOINT_ENTRY void qs_adjoint(QS_BUFFERS, qs_sweep_arguments args) {
    QS_SHARED group_memory memory;
    sweep(constants, cotangents, scratch, kept, &memory, args, true);
}

#endif
