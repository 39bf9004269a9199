#include "compile/compile.h"

#include "compile/draft.h"
#include "compile/linear.h"
#include "compile/mixed/choice.h"
#include "compile/mixed/compile.h"

#include <math.h>
#include <stdlib.h>

/* The multiply-adds of an op for each amplitude where its conditions hold, if it is applied
 * `applied` times. */
static double work_of(const qs_op *op, unsigned applied) {
    enum { APPLY = 8, OVERLAPS = 6, FOR_ENTRY = 4 };
    switch (op->kind) {
    case QS_OP_ROTATION:
        return APPLY * applied + OVERLAPS * op->trained;
    case QS_OP_PHASE:
        return (APPLY * applied + OVERLAPS * op->trained) / 2.0;
    case QS_OP_DENSE:
        return ldexp(FOR_ENTRY * (applied + op->trained), op->n_targets);
    }
    __builtin_unreachable();
}

static double count_work(const qs_program *program) {
    enum { MEASURE = 6 };              /* multiply-adds for each amplitude */
    enum { FACTOR = 30, COLUMN = 10 }; /* multiply-adds for each row */
    size_t loops = 1 + program->readouts.count + program->embeddings.count;
    for (size_t term = program->n_diagonal; term < program->terms.count; loops++)
        term = qs_term_group_end(program->terms.items, term, program->terms.count);
    double per_amplitude = MEASURE * (double)loops;
    for (size_t i = 0; i < program->ops.count; i++) {
        const qs_op *op = &program->ops.items[i];
        const unsigned applied = (i >= program->n_product_ops) + 2U * op->undone;
        per_amplitude += ldexp(work_of(op, applied), -(int)op->n_conditions);
    }
    /* Real amplitudes take a quarter of the multiply-adds, but half of the loads and stores. */
    if (program->real)
        per_amplitude /= 3;
    return ldexp(per_amplitude, (int)program->n_bits) +
           FACTOR * (double)(program->row_angles.factors.count + program->row_angles.nodes.count) +
           COLUMN *
               ((double)program->row_angles.entries.count + program->n_inputs + program->n_outputs);
}

qs_status qs_draft_begin(qs_draft *draft, const qs_circuit *circuit, qs_mode mode, qs_error *err) {
    *draft = (qs_draft){.circuit = circuit, .program = malloc(sizeof *draft->program)};
    if (!draft->program)
        return qs_fail_memory(err, "a program");
    *draft->program = (qs_program){.mode = mode,
                                   .n_inputs = (uint32_t)circuit->n_inputs,
                                   .n_weights = (uint32_t)circuit->n_weights,
                                   .n_outputs = mode.shots ? 0 : (uint32_t)circuit->n_outputs,
                                   .outputs_state = circuit->outputs_state && !mode.shots};
    return QS_OK;
}

void qs_draft_free(qs_draft *draft) {
    free(draft->factors.items);
    free(draft->fused_ops.items);
    qs_program_destroy(draft->program);
}

qs_status qs_draft_read(qs_draft *draft, qs_error *err) {
    QS_TRY(qs_draft_place(draft, err));
    QS_TRY(qs_draft_lower(draft, err));
    QS_TRY(qs_draft_add_outputs(draft, err));
    qs_draft_prune(draft);
    return QS_OK;
}

qs_status qs_draft_write(qs_draft *draft, qs_error *err) {
    QS_TRY(qs_draft_write_angles(draft, err));
    QS_TRY(qs_draft_write_ops(draft, err));
    draft->program->work = count_work(draft->program);
    return QS_OK;
}

static qs_status fill_program(qs_draft *draft, qs_error *err) {
    QS_TRY(qs_compile_mixed(draft->circuit, draft->program, err));
    if (draft->program->mixed)
        return QS_OK;
    QS_TRY(qs_draft_read(draft, err));
    QS_TRY(qs_draft_order(draft, err));
    QS_TRY(qs_draft_write(draft, err));
    return qs_linear_add(draft->circuit, draft->program, err);
}

static qs_status compile(const qs_circuit *circuit, qs_mode mode, qs_program **out, qs_error *err) {
    qs_draft draft;
    QS_TRY(qs_draft_begin(&draft, circuit, mode, err));
    const qs_status status = fill_program(&draft, err);
    if (status == QS_OK) {
        *out = draft.program;
        draft.program = NULL;
    }
    qs_draft_free(&draft);
    return status;
}

qs_status qs_compile(const qs_circuit *circuit, qs_mode mode, qs_program **out, qs_error *err) {
    *out = NULL;
    if (!qs_density_stays_pure(circuit, mode))
        return compile(circuit, mode, out, err);
    qs_circuit *pure = NULL;
    QS_TRY(qs_circuit_copy(circuit, &pure, err));
    pure->mixed = false;
    qs_status status = mode.shots ? QS_OK : qs_expand_mixed_outputs(pure, err);
    if (status == QS_OK)
        status = compile(pure, mode, out, err);
    qs_circuit_destroy(pure);
    return status;
}

static void free_angle_program(qs_angle_program *angles) {
    free(angles->nodes.items);
    free(angles->factors.items);
    free(angles->amplitudes.items);
    free(angles->matrices.items);
    free(angles->entries.items);
    free(angles->first_factor.items);
    free(angles->first_edge.items);
    free(angles->numbers.items);
}

static void free_program(qs_program *program) {
    free(program->embeddings.items);
    free(program->ops.items);
    free(program->conditions.items);
    free(program->targets.items);
    free(program->entries.items);
    free_angle_program(&program->shared_angles);
    free_angle_program(&program->row_angles);
    free(program->terms.items);
    free(program->expectations.items);
    free(program->readouts.items);
    qs_mixed_destroy(program->mixed);
    free(program);
}

void qs_program_destroy(qs_program *program) {
    if (!program)
        return;
    if (program->linear) {
        free_program(program->linear->columns);
        free_program(program->linear->rows);
        free(program->linear);
    }
    free_program(program);
}
