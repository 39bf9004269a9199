/* Chooses between Givens rotations and a dense op for a constant matrix, and makes dense ops. */
#include "compile/draft.h"

#include <complex.h>
#include <math.h>
#include <string.h>

/* The costs are multiply-adds for each amplitude. A Givens rotation acts on 2 of the 2^n_bits basis
 * states. Rotations can fuse with their neighbours, and on a GPU a dense op needs a heavier kernel,
 * so the dense op must win by a margin. */
bool qs_givens_is_cheaper(const qs_givens_product *product, unsigned n_bits) {
    static const double MARGIN = 1.6;
    const double rotations = ldexp(8 * (double)product->count, 1 - (int)n_bits);
    return rotations <= MARGIN * ldexp(4, (int)n_bits);
}

/* Each step of the Newton-Schulz iteration, U -= (U adjoint(U) - 1) U / 2, squares the error. */
void qs_make_unitary(double *matrix, unsigned n_bits) {
    enum { STEPS = 2 };
    const size_t size = (size_t)1 << n_bits;
    double complex u[QS_MAX_GIVENS_SIZE * QS_MAX_GIVENS_SIZE], next[QS_COUNT(u)];
    memcpy(next, matrix, size * size * sizeof *u);
    for (unsigned step = 0; step < STEPS; step++) {
        memcpy(u, next, size * size * sizeof *u);
        for (size_t a = 0; a < size; a++) {
            for (size_t b = 0; b < size; b++) {
                double complex excess = a == b ? -1 : 0;
                for (size_t k = 0; k < size; k++)
                    excess += u[a * size + k] * conj(u[b * size + k]);
                for (size_t k = 0; k < size; k++)
                    next[a * size + k] -= excess / 2 * u[b * size + k];
            }
        }
    }
    memcpy(matrix, next, size * size * sizeof *u);
}

qs_status qs_draft_add_dense(qs_draft *draft, qs_op place, const qs_gate_call *call,
                             qs_error *err) {
    qs_program *program = draft->program;
    const unsigned n_targets = call->gate->n_targets;
    qs_fused_op fused = {.op = place,
                         .first = QS_NONE,
                         .last = QS_NONE,
                         .depends = call->matrix_depends,
                         .call = (uint32_t)(call - draft->circuit->calls.items)};
    fused.op.kind = QS_OP_DENSE;
    fused.op.first_target = (uint32_t)program->targets.count;
    fused.op.n_targets = (uint8_t)n_targets;
    fused.op.constant = !call->matrix_depends;
    fused.op.axis = QS_ANY_AXIS;
    /* A gate's last wire is the lowest bit of its matrix's rows and columns. */
    for (unsigned t = 0; t < n_targets; t++) {
        const unsigned wire = call->targets[n_targets - 1 - t];
        const qs_target target = {draft->wires.x_mask[wire], draft->wires.z_mask[wire]};
        QS_TRY(qs_array_push(&program->targets, err, target));
        fused.flips |= (draft->wires.flips >> wire & 1) << t;
    }
    return qs_array_push(&draft->fused_ops, err, fused);
}
