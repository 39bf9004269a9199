/* Prints a mixed program: its segments with their ops, its terms, and the steps of a row. */
#include "compile/mixed/steps.h"
#include "tools/print.h"

#include <stdio.h>
#include <stdlib.h>

static void print_op(const qs_mixed_op *op) {
    static const char *const permutations[] = {"diagonal", "CNOT", "CZ"};
    static const char *const tables[] = {"constant", "shared", "per-row"};
    switch (op->kind) {
    case QS_MIXED_ONE_WIRE:
        printf("matrix on wire %u", op->wires[0]);
        break;
    case QS_MIXED_PERMUTATION:
    case QS_MIXED_TWO_WIRE:
        printf("%s on wires %u and %u",
               op->kind == QS_MIXED_TWO_WIRE ? "matrix" : permutations[op->permutation],
               op->wires[0], op->wires[1]);
        break;
    case QS_MIXED_CONTRACTIONS:
        printf("%u contractions forward and %u backward", op->forward.count, op->backward.count);
        break;
    }
    printf(", %s%s\n", tables[op->table], op->trained ? ", trained" : "");
}

static void print_segment(const qs_mixed_program *mixed, size_t number) {
    static const char *const uses[] = {"needs no ket", "is undone", "needs the ket before it"};
    const qs_segment *segment = &mixed->segments.items[number];
    printf("  segment %zu %s%s\n", number, uses[segment->ket],
           segment->restores ? ", from a checkpoint" : "");
    for (uint32_t i = segment->first; i < segment->first + segment->count; i++) {
        printf("    op %u: ", i);
        print_op(&mixed->ops.items[i]);
    }
}

static void print_step(qs_sweep_step step) {
    static const char *const names[] = {"start", "forward", "save", "load", "measure", "backward"};
    printf("  %s", names[step.kind]);
    if (step.kind == QS_SWEEP_SAVE || step.kind == QS_SWEEP_LOAD)
        printf(" slot %u", step.first);
    else if (step.kind == QS_SWEEP_FORWARD || step.kind == QS_SWEEP_BACKWARD)
        printf(" through segments %u to %u", step.first, step.end - 1);
    printf("\n");
}

qs_status print_mixed(const qs_program *program, qs_error *err) {
    const qs_mixed_program *mixed = program->mixed;
    printf("Mixed program on %u wires\n", mixed->n_wires);
    for (size_t s = 0; s < mixed->segments.count; s++)
        print_segment(mixed, s);
    for (size_t t = 0; t < mixed->terms.count; t++) {
        const qs_mixed_term *term = &mixed->terms.items[t];
        printf("  term %zu: %g ", t, mixed->constants.items[term->number]);
        for (unsigned wire = 0; wire < mixed->n_wires; wire++)
            putchar("IXYZ"[term->index >> 2 * wire & 3]);
        printf("\n");
    }
    qs_sweep_steps steps = {0};
    const qs_status status = qs_mixed_steps(mixed, 0, qs_mixed_checkpoints(mixed, 0), &steps, err);
    printf("Steps\n");
    for (size_t i = 0; i < steps.count; i++)
        print_step(steps.items[i]);
    free(steps.items);
    return status;
}
