/* Encodes a program's linear form (compile/linear.h) as a shortcut.
 *
 * The rows' program gets M as a dense op on all bits. The ordinary encoder then stores the states,
 * and ends its sweeps on both sides of that op, where runtime/linear.c takes over. */
#include "compile/linear.h"

#include "gpu/bytecode.h"
#include "gpu/encode/shortcut.h"

/* Whether M would have the only untiled passes, with every op on its own side of them. On few bits
 * M would be an instruction. A phase without conditions commutes with M, so a sweep may take it
 * early, and the starts that the forward sweep saves would not suit the backward one. */
static bool stays_apart(const qs_program *rows) {
    for (const qs_op *op = rows->ops.items; op < rows->ops.items + rows->ops.count; op++)
        if (op->kind == QS_OP_PHASE && !op->n_conditions)
            return false;
    return rows->n_bits > QS_QUAD_BITS && !rows->most_targets;
}

/* Makes `out` a program that shares all arrays but the ops and the targets with the form's. */
static qs_status insert_matrix(const qs_linear_form *form, qs_program *out, qs_error *err) {
    const qs_program *rows = form->rows;
    *out = *rows;
    out->ops = (__typeof__(out->ops)){0};
    out->targets = (__typeof__(out->targets)){0};
    out->most_targets = rows->n_bits;
    for (unsigned b = 0; b < rows->n_bits; b++)
        QS_TRY(qs_array_push(&out->targets, err, (qs_target){1U << b, 1U << b}));
    const qs_op matrix = {.kind = QS_OP_DENSE,
                          .n_targets = (uint8_t)rows->n_bits,
                          .trained = qs_linear_wants_slopes(form)};
    for (size_t i = 0; i <= rows->ops.count; i++)
        QS_TRY(qs_array_push(&out->ops, err,
                             i == form->cut ? matrix : rows->ops.items[i - (i > form->cut)]));

    size_t first_trained = 0;
    while (first_trained < out->ops.count && !out->ops.items[first_trained].trained)
        first_trained++;
    out->backward = qs_backward_range_of(first_trained, out->n_product_ops, out->trains_embeddings);
    for (size_t i = 0; i < out->ops.count; i++)
        out->ops.items[i].undone = i >= out->backward.first_undone;
    return QS_OK;
}

static qs_status add_counting(qs_gpu_shortcut *out, qs_gpu_constants *constants, qs_error *err) {
    const unsigned n_inputs = out->form->columns->n_inputs;
    uint32_t places[QS_MAX_LINEAR_BITS];
    double steps[QS_MAX_LINEAR_BITS];
    for (unsigned b = 0; b < QS_MAX_LINEAR_BITS; b++) {
        places[b] = 1U << b;
        steps[b] = 1;
    }
    out->counting =
        (qs_counting_arguments){.radix = 2, .rows = out->form->n_columns, .n_inputs = n_inputs};
    QS_TRY(qs_gpu_add_bytes(constants, places, sizeof places, &out->counting.places, err));
    return qs_gpu_add_reals(constants, steps, n_inputs, out->code.module.precision,
                            &out->counting.steps, err);
}

qs_status qs_gpu_encode_linear(const qs_gpu_code *ordinary, qs_gpu_shortcut *out,
                               qs_gpu_constants *constants, qs_error *err) {
    const qs_linear_form *form = ordinary->program->linear;
    const qs_gpu_module module = ordinary->module;
    if (!form || module.wide || !stays_apart(form->rows))
        return QS_OK;
    out->form = form;
    out->code.capped = out->fixed.capped = ordinary->capped;
    QS_TRY(insert_matrix(form, &out->rows, err));
    QS_TRY(
        qs_gpu_encode(&out->rows, module.precision, module.group_bits, &out->code, constants, err));
    QS_TRY(qs_gpu_encode(form->columns, module.precision, module.group_bits, &out->fixed, constants,
                         err));
    out->code.shortcut = out;
    return add_counting(out, constants, err);
}
