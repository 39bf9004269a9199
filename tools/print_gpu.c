/* Prints the bytecode that CUDA and OpenCL both interpret, for float32 and the largest work-groups.
 */
#include "gpu/encode/encode.h"
#include "tools/print.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct encoded {
    qs_gpu_code code;
    qs_gpu_constants constants;
} encoded;

static void print_block(const encoded *self, unsigned number) {
    const uint32_t *quaternions = self->constants.items + self->code.blocks.quaternions +
                                  (size_t)number * QS_GPU_MANY_REGISTER_BITS;
    printf("rotation block of shared quaternions");
    for (unsigned bit = 0; bit < QS_GPU_MANY_REGISTER_BITS; bit++)
        if (quaternions[bit] != QS_NONE)
            printf(" %u", quaternions[bit]);
}

static void print_per_row_block(const encoded *self, qs_instruction instruction) {
    const uint32_t *quaternions = self->constants.items + instruction.list;
    printf("rotation block of per-row quaternions");
    for (unsigned bit = 0; bit < QS_GPU_MANY_REGISTER_BITS; bit++)
        if (quaternions[bit] != QS_NONE)
            printf(" %u", quaternions[bit]);
}

static void print_op(qs_instruction instruction) {
    const unsigned action = instruction.code & QS_DO_MASK;
    const char *kind = instruction.code & QS_IS_PER_ROW ? "per-row" : "shared";
    if (action >= QS_DO_DENSE) {
        const unsigned bits = action - QS_DO_DENSE;
        printf("multiply register bits %u and %u by a %s matrix", qs_lowest_bit(bits),
               qs_lowest_bit(qs_pivot_of(bits)), kind);
        return;
    }
    if (action == QS_DO_PHASE)
        printf("phase");
    else
        printf("rotate register bit %u", action % QS_DO_CONTROLLED);
    printf(" by %s quaternion %u", kind, instruction.number);
}

static void print_untiled(const qs_gpu_untiled *op, bool backward) {
    printf("  %s:\n    multiply the stored state by a %s matrix on %u bit%s%s%s\n",
           backward ? "backward" : "forward", op->product.per_row ? "per-row" : "shared",
           op->product.bits, op->product.bits == 1 ? "" : "s", op->trained ? ", trained" : "",
           op->undoes_bra ? ", undone" : "");
}

static void print_instruction(const encoded *self, qs_instruction instruction) {
    const unsigned code = instruction.code, action = code & QS_DO_MASK;
    const unsigned count = code >> QS_COUNT_SHIFT & QS_DO_MASK;
    printf("    ");
    if (action <= QS_DO_PHASE || action >= QS_DO_DENSE) {
        print_op(instruction);
        if (count)
            printf(", under %u condition%s", count, count == 1 ? "" : "s");
    } else if (action == QS_DO_BLOCK) {
        print_block(self, instruction.number);
    } else if (action == QS_DO_PER_ROW_BLOCK) {
        print_per_row_block(self, instruction);
    } else if (action == QS_DO_SIGNS) {
        printf("flip signs");
    } else if (action == QS_DO_DIAGONAL) {
        printf("joined diagonals");
    } else if (action == QS_DO_FLUSH) {
        printf("flush %u pending overlaps", count);
    } else {
        printf(action == QS_DO_EXCHANGE ? "exchange" : "nothing");
    }
    printf("%s%s\n", code & QS_IS_TRAINED ? ", trained" : "",
           code & QS_IS_UNDONE ? ", undone" : "");
}

static void print_sweep(const encoded *self, const char *title, qs_bytecode bytecode) {
    if (bytecode.count)
        printf("  %s:\n", title);
    for (unsigned i = 0; i < bytecode.count; i++) {
        qs_instruction instruction;
        const char *first = (const char *)(self->constants.items + bytecode.offset);
        memcpy(&instruction, first + i * sizeof instruction, sizeof instruction);
        print_instruction(self, instruction);
    }
}

/* Says what a launch's terms share, if any of those that are not diagonal share their partners. */
static void print_terms(const encoded *self, qs_segments segments) {
    const uint32_t *firsts = self->constants.items + segments.firsts;
    const char *terms = (const char *)(self->constants.items + self->code.sweep.terms);
    const unsigned count = firsts[segments.count] - firsts[0];
    unsigned reads = 0, signs = 0;
    for (size_t t = firsts[0]; t < firsts[segments.count]; t++) {
        qs_gpu_term term;
        memcpy(&term, terms + t * sizeof term, sizeof term);
        reads += !(term.code & QS_TERM_SHARES_PARTNERS);
        signs += !(term.code & QS_TERM_SHARES_SIGNS);
    }
    if (reads < count)
        printf("  measure: %u terms, with %u pattern%s of signs and %u read%s of partners\n", count,
               signs, signs == 1 ? "" : "s", reads, reads == 1 ? "" : "s");
}

qs_status print_gpu_bytecode(const qs_program *program, qs_error *err) {
    encoded self = {0};
    const qs_status status =
        qs_gpu_encode(program, QS_FLOAT32, QS_GPU_MAX_GROUP_BITS, &self.code, &self.constants, err);
    if (status == QS_OK)
        printf("GPU, with %u register bits and teams of %u\n", self.code.shape.register_bits,
               1U << self.code.shape.team_bits);
    for (size_t i = 0; status == QS_OK && i < self.code.passes.count; i++) {
        const qs_gpu_pass *pass = &self.code.passes.items[i];
        if (pass->kernel == QS_KERNEL_MULTIPLY) {
            print_untiled(&pass->untiled, i >= self.code.first_backward);
            continue;
        }
        print_sweep(&self, "forward", pass->arguments.forward);
        print_terms(&self, pass->arguments.others);
        if (pass->kernel == QS_KERNEL_ADJOINT)
            print_sweep(&self, "backward", pass->arguments.backward);
    }
    free(self.constants.items);
    free(self.code.passes.items);
    return status;
}
