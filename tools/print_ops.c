/* Prints the ops of a program with their factors, and its terms. Masks are in binary. */
#include "tools/print.h"

#include <math.h>
#include <stdio.h>

static void print_mask(const qs_program *program, const char *name, uint32_t mask) {
    printf("%s", name);
    for (unsigned bit = program->n_bits; bit--;)
        putchar(mask >> bit & 1 ? '1' : '0');
}

static void print_source(const qs_program *program, unsigned source) {
    const unsigned first_node = program->n_inputs + program->n_weights;
    if (source < program->n_inputs)
        printf("x%u", source);
    else if (source < first_node)
        printf("w%u", source - program->n_inputs);
    else
        printf("node%u", source - first_node);
}

/* A factor holds half of its angle or, for a constant, the cosine and sine of that. */
static void print_factor(const qs_program *program, const qs_angle_program *angles,
                         qs_angle_factor factor) {
    const double *numbers = angles->numbers.items + factor.half_angle.number;
    printf(" R%c(", "XYZ"[factor.axis]);
    if (factor.half_angle.source == QS_NONE) {
        printf("%.3g)", 2 * atan2(numbers[1], numbers[0]));
        return;
    }
    if (2 * numbers[0] != 1)
        printf("%.3g ", 2 * numbers[0]);
    print_source(program, factor.half_angle.source);
    if (numbers[1] != 0)
        printf(" %+.3g", 2 * numbers[1]);
    printf(")");
}

static void print_quaternion(const qs_program *program, const qs_op *op) {
    const qs_angle_program *angles = op->per_row ? &program->row_angles : &program->shared_angles;
    const uint32_t *first_factor = angles->first_factor.items + op->quaternion;
    printf("quaternion %u =", op->quaternion);
    for (uint32_t f = first_factor[0]; f < first_factor[1]; f++)
        print_factor(program, angles, angles->factors.items[f]);
}

static void print_op(const qs_program *program, const qs_op *op) {
    switch (op->kind) {
    case QS_OP_ROTATION:
        print_mask(program, "rotation X ", op->x_mask);
        print_mask(program, " Z ", op->z_mask);
        break;
    case QS_OP_PHASE:
        printf("phase");
        break;
    case QS_OP_DENSE:
        printf("dense");
        for (uint32_t t = 0; t < op->n_targets; t++) {
            const qs_target target = program->targets.items[op->first_target + t];
            print_mask(program, t ? ", X " : " X ", target.x_mask);
            print_mask(program, " Z ", target.z_mask);
        }
        break;
    }
    for (uint32_t c = 0; c < op->n_conditions; c++) {
        const qs_condition condition = program->conditions.items[op->first_condition + c];
        print_mask(program, c ? " and " : " if ", condition.mask);
        printf(condition.value ? " odd" : " even");
    }
    printf(", %s ", op->constant ? "constant" : op->per_row ? "per-row" : "shared");
    if (op->n_targets)
        printf("matrix from entry %u", op->first_entry);
    else
        print_quaternion(program, op);
    printf("%s%s\n", op->trained ? ", trained" : "", op->undone ? ", undone" : "");
}

/* A group of several terms has a heading. */
static void print_term_group(const qs_program *program, size_t first, size_t end) {
    const bool several = end - first > 1;
    if (several)
        printf("  group of %zu terms:\n", end - first);
    for (size_t i = first; i < end; i++) {
        const qs_program_term *term = &program->terms.items[i];
        printf("%s  term %zu: %g%s", several ? "  " : "", i, term->coefficient,
               term->imaginary ? "i" : "");
        print_mask(program, " X ", term->x);
        print_mask(program, " Z ", term->z);
        printf("\n");
    }
}

void print_ops(const qs_program *program) {
    printf("Program on %u bits, with %zu product ops\n", program->n_bits, program->n_product_ops);
    for (size_t i = 0; i < program->ops.count; i++) {
        printf("  op %zu: ", i);
        print_op(program, &program->ops.items[i]);
    }
    for (size_t first = 0, end = 0; first < program->terms.count; first = end) {
        end = qs_term_group_end(program->terms.items, first, program->terms.count);
        print_term_group(program, first, end);
    }
}
