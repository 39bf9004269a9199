#include "compile/compile.h"

#include "compile/draft.h"

#include <stdlib.h>

static qs_status run_passes(qs_draft *draft, qs_error *err) {
    QS_TRY(qs_draft_lower(draft, err));
    QS_TRY(qs_draft_order(draft, err));
    return qs_draft_record(draft, err);
}

qs_status qs_compile(const qs_circuit *circuit, qs_mode mode, qs_program **out, qs_error *err) {
    *out = NULL;
    qs_program *program = malloc(sizeof *program);
    if (!program)
        return qs_fail_memory(err, "a program");
    *program = (qs_program){.mode = mode,
                            .n_bits = circuit->n_wires,
                            .n_inputs = (uint32_t)circuit->n_inputs,
                            .n_weights = (uint32_t)circuit->n_weights,
                            .n_outputs = (uint32_t)circuit->n_outputs};

    qs_draft draft = {.circuit = circuit, .program = program};
    const qs_status status = run_passes(&draft, err);
    free(draft.factors.items);
    free(draft.runs.items);
    if (status == QS_OK)
        *out = program;
    else
        qs_program_destroy(program);
    return status;
}

static void free_tape(qs_tape *tape) {
    free(tape->nodes.items);
    free(tape->factors.items);
    free(tape->first_factor.items);
    free(tape->first_edge.items);
    free(tape->numbers.items);
}

void qs_program_destroy(qs_program *program) {
    if (!program)
        return;
    free(program->ops.items);
    free(program->conditions.items);
    free_tape(&program->shared_tape);
    free_tape(&program->row_tape);
    free(program->terms.items);
    free(program->offsets.items);
    free(program);
}
