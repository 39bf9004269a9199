#include "cpu/mixed/structure.h"

#include <stdlib.h>

static bool is_zero(const qs_angle_program *angles, unsigned operand) {
    const qs_operand value = angles->entries.items[operand];
    return value.source == QS_NONE && angles->numbers.items[value.number + 1] == 0;
}

/* The axes that a Bloch vector may have after a factor, from those that it may have before. */
static unsigned axes_after(const qs_angle_program *angles, qs_transfer_factor factor,
                           unsigned axes) {
    if (factor.kind < QS_AXES) {
        const unsigned turned = QS_ALL_AXES ^ 1U << factor.kind;
        return axes & turned ? axes | turned : axes;
    }
    if (factor.kind != QS_FACTOR_MATRIX)
        return axes;
    const unsigned digits = axes << 1 | 1U << QS_DIGIT_I;
    unsigned after = 0;
    for (unsigned e = 0; e < QS_ONE_WIRE_ENTRIES; e++)
        if (digits >> e % QS_DIGITS & 1 && !is_zero(angles, factor.operand + e))
            after |= 1U << e / QS_DIGITS;
    return after;
}

unsigned qs_axes_of_start(const qs_program *program, unsigned wire) {
    const qs_recipes *recipes = &program->mixed->per_row;
    for (size_t r = 0; r < recipes->list.count; r++) {
        const qs_recipe recipe = recipes->list.items[r];
        if (recipe.kind != QS_RECIPE_START ||
            recipe.entries != program->mixed->starts[wire].entries)
            continue;
        unsigned axes = 1U << QS_AXIS_Z;
        for (unsigned f = recipe.first; f < recipe.first + recipe.count; f++)
            axes = axes_after(&program->row_angles, recipes->factors.items[f], axes);
        return axes;
    }
    return QS_ALL_AXES;
}

static bool is_trained(const qs_angle_program *angles, qs_transfer_factor factor) {
    const unsigned count = factor.kind == QS_FACTOR_MATRIX ? QS_ONE_WIRE_ENTRIES : 1;
    bool trained = false;
    for (unsigned i = 0; i < count; i++)
        trained |= angles->entries.items[factor.operand + i].edge != QS_NONE;
    return trained;
}

static bool is_axial(const qs_angle_program *angles, const qs_recipes *recipes, qs_recipe recipe) {
    unsigned axes = 0; /* of the image of the digit I */
    bool only_rotations = true;
    for (unsigned f = recipe.first; f < recipe.first + recipe.count; f++) {
        const qs_transfer_factor factor = recipes->factors.items[f];
        only_rotations &= factor.kind < QS_AXES;
        if (!only_rotations && is_trained(angles, factor))
            return false;
        axes = axes_after(angles, factor, axes);
    }
    return !(axes & ~(1U << QS_AXIS_Z));
}

/* Sets a flag at the first entry of each axial op of a table. */
static void mark_table(const qs_angle_program *angles, const qs_recipes *recipes, bool *flags) {
    for (size_t r = 0; r < recipes->list.count; r++) {
        const qs_recipe recipe = recipes->list.items[r];
        if (recipe.kind == QS_RECIPE_ONE_WIRE)
            flags[recipe.entries] = is_axial(angles, recipes, recipe);
    }
}

qs_status qs_find_axial_ops(const qs_program *program, bool **out, qs_error *err) {
    const qs_mixed_program *mixed = program->mixed;
    const size_t n_ops = mixed->ops.count;
    bool *of_ops = calloc(n_ops + mixed->shared.n_entries + mixed->per_row.n_entries, sizeof(bool));
    if (!of_ops)
        return qs_fail_memory(err, "a plan");
    bool *of_tables[] = {of_ops + n_ops, of_ops + n_ops + mixed->shared.n_entries};
    mark_table(&program->shared_angles, &mixed->shared, of_tables[false]);
    mark_table(&program->row_angles, &mixed->per_row, of_tables[true]);
    for (size_t i = 0; i < n_ops; i++) {
        const qs_mixed_op *op = &mixed->ops.items[i];
        if (op->kind != QS_MIXED_ONE_WIRE)
            continue;
        if (op->table == QS_CONSTANT_TABLE)
            of_ops[i] = mixed->constants.items[op->entries] == 0 &&
                        mixed->constants.items[op->entries + QS_DIGITS] == 0;
        else
            of_ops[i] = of_tables[op->table == QS_ROW_TABLE][op->entries];
    }
    *out = of_ops;
    return QS_OK;
}
