/* The interpreter: the forward and the backward sweep of the adjoint method, over the bytecode of
 * gpu/bytecode.h. narrow.cl and wide.cl have the kernels that call it.
 *
 * A function with barriers is called for every instruction, and is told whether the instruction is
 * its own. team.cl gives the reason. */

QS_INLINE void sweep_forward(const member *self, qs_amplitude *ket, bool wanted) {
    RETURN_UNLESS(wanted);
    QS_GLOBAL const qs_instruction *code =
        CONSTANTS(qs_instruction, self->constants, self->args.pass.forward.offset);
    unsigned i = 0;
    do {
        const qs_instruction instruction = code[i];
        const unsigned action = wanted ? instruction.code & QS_DO_MASK : QS_DO_NOTHING;
        if (action <= QS_DO_PHASE)
            run_op(self, instruction, ket, ket, false);
        else if (action == QS_DO_BLOCK)
            run_block(self, instruction, ket);
        else if (action == QS_DO_DIAGONAL)
            run_diagonal(self, instruction, ket, ket, false);
        else if (QS_DENSE && action >= QS_DO_DENSE)
            run_dense(self, instruction, ket);
        else if (action == QS_DO_PER_ROW_BLOCK)
            apply_per_row_block(self, instruction, ket);
        else if (action == QS_DO_SIGNS)
            flip_signs(self, instruction, ket);
        exchange(self, ket, instruction.list, action == QS_DO_EXCHANGE);
    } while (wanted && ++i < self->args.pass.forward.count);
}

QS_INLINE void sweep_backward(const member *self, qs_amplitude *ket, qs_amplitude *bra) {
    QS_GLOBAL const qs_instruction *code =
        CONSTANTS(qs_instruction, self->constants, self->args.pass.backward.offset);
    unsigned i = 0;
    do {
        const qs_instruction instruction = code[i];
        const unsigned action = instruction.code & QS_DO_MASK;
        undo_block(self, instruction, ket, bra, action == QS_DO_BLOCK);
        if (action == QS_DO_DIAGONAL)
            run_diagonal(self, instruction, ket, bra, true);
        if (QS_NVIDIA && (action == QS_DO_BLOCK || action == QS_DO_DIAGONAL))
            continue;
        const bool per_row_block = !QS_WIDE && action == QS_DO_PER_ROW_BLOCK;
        undo_per_row_block(self, instruction, ket, bra, per_row_block);
        if (QS_NVIDIA && per_row_block)
            continue;
        if (!QS_WIDE && action == QS_DO_SIGNS) {
            flip_signs(self, instruction, ket);
            flip_signs(self, instruction, bra);
        }
        const bool dense = QS_DENSE && action >= QS_DO_DENSE;
        undo_dense(self, instruction, ket, bra, dense);
        if (QS_NVIDIA && dense)
            continue;
        /* QS_IS_TRAINED alone sends an op's overlaps to the pending ones. With QS_IS_PER_ROW they
         * are stored for the row. */
        const unsigned flags =
            action == QS_DO_BLOCK || per_row_block || dense
                ? 0
                : instruction.code & (QS_IS_TRAINED | (QS_WIDE ? 0 : QS_IS_PER_ROW));
        qs_overlaps overlaps = {0, 0, 0};
        if (action <= QS_DO_PHASE)
            overlaps = run_op(self, instruction, ket, bra, true);
        add_pending(self, instruction.code >> QS_PENDING_SHIFT, overlaps, flags == QS_IS_TRAINED);
        if (QS_NVIDIA && flags == QS_IS_TRAINED)
            continue;
        if (!QS_WIDE)
            store_row_overlaps(self, instruction.number, overlaps,
                               flags == (QS_IS_TRAINED | QS_IS_PER_ROW));
        exchange(self, ket, instruction.list, action == QS_DO_EXCHANGE);
        exchange(self, bra, instruction.list, action == QS_DO_EXCHANGE);
        flush_pending(self, instruction.list, count_of(instruction), action == QS_DO_FLUSH);
    } while (++i < self->args.pass.backward.count);
}
