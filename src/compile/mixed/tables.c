/* Gives the ops of a mixed program their entries, and writes the angle programs that fill the
 * shared and the per-row table. */
#include "compile/mixed/draft.h"

#include <stdlib.h>

/* An op's entries begin at a multiple of this, so that a GPU can load four at a time. */
enum { ALIGNMENT = 4 };

qs_status qs_mixed_add_recipe(qs_mixed_draft *draft, qs_table table, bool trained, bool undone,
                              qs_recipe *recipe) {
    qs_recipes *recipes = table == QS_ROW_TABLE ? &draft->mixed->per_row : &draft->mixed->shared;
    const unsigned count = recipe->kind == QS_RECIPE_VALUES  ? recipe->count
                           : recipe->kind == QS_RECIPE_START ? QS_START_ENTRIES
                                                             : QS_ONE_WIRE_ENTRIES;
    recipe->entries = recipes->n_entries;
    recipe->inverse = undone ? recipes->n_entries + count : QS_NONE;
    recipe->slopes = trained ? recipes->n_slopes : QS_NONE;
    recipes->n_entries += (uint32_t)qs_round_up(count << undone, ALIGNMENT);
    recipes->n_slopes += trained ? count : 0;
    recipes->n_trained += trained;
    return qs_array_push(&recipes->list, draft->err, *recipe);
}

/* Appends a constant op's entries, from its matrix. */
static qs_status add_constants(qs_mixed_draft *draft, const qs_mixed_op *op, const qs_square *m,
                               bool is_inverse) {
    qs_mixed_program *mixed = draft->mixed;
    if (op->kind == QS_MIXED_ONE_WIRE)
        return qs_array_append(&mixed->constants, m->at + QS_DIGITS, QS_ONE_WIRE_ENTRIES,
                               draft->err);
    if (op->kind == QS_MIXED_TWO_WIRE)
        return qs_array_append(&mixed->constants, m->at, QS_TWO_WIRE_ENTRIES, draft->err);
    for (unsigned k = 0; k < m->size; k++) {
        const double entry = m->at[k * m->size + QS_PERMUTED(op->permutation, k)];
        QS_TRY(qs_array_push(&mixed->constants, draft->err, is_inverse ? 1 / entry : entry));
    }
    return QS_OK;
}

static qs_status add_entries(qs_mixed_draft *draft, qs_draft_op *own) {
    qs_mixed_op *op = &own->op;
    if (op->table != QS_CONSTANT_TABLE) {
        qs_recipe recipe = {.kind = op->kind == QS_MIXED_ONE_WIRE ? QS_RECIPE_ONE_WIRE
                                                                  : QS_RECIPE_VALUES,
                            .first = own->range.first,
                            .count = own->range.count};
        QS_TRY(qs_mixed_add_recipe(draft, op->table, op->trained, op->undone, &recipe));
        op->entries = recipe.entries;
        op->inverse = recipe.inverse;
        op->slopes = recipe.slopes;
        return QS_OK;
    }
    const qs_square m = qs_draft_op_square(draft, own);
    while (draft->mixed->constants.count % ALIGNMENT)
        QS_TRY(qs_array_push(&draft->mixed->constants, draft->err, 0));
    op->entries = (uint32_t)draft->mixed->constants.count;
    QS_TRY(add_constants(draft, op, &m, false));
    if (!op->undone)
        return QS_OK;
    op->inverse = (uint32_t)draft->mixed->constants.count;
    if (op->kind == QS_MIXED_PERMUTATION)
        return add_constants(draft, op, &m, true);
    qs_square inverse;
    qs_square_invert(&m, &inverse);
    return add_constants(draft, op, &inverse, true);
}

/* A recipe's operands are consecutive in the draft, also if it has factors. */
static qs_mixed_range operands_of(const qs_mixed_draft *draft, const qs_recipe *recipe) {
    if (recipe->kind == QS_RECIPE_VALUES || !recipe->count)
        return (qs_mixed_range){recipe->first, recipe->count};
    const qs_transfer_factor *first = &draft->factors.items[recipe->first];
    const qs_transfer_factor *last = first + recipe->count - 1;
    return (qs_mixed_range){first->operand,
                            last->operand + qs_factor_n_operands(last->kind) - first->operand};
}

/* Copies a recipe's factors and operands from the draft, and points the recipe to the copies. */
static qs_status copy_recipe(const qs_mixed_draft *draft, qs_angle_writer *writer,
                             qs_recipes *recipes, qs_recipe *recipe) {
    const qs_mixed_range range = operands_of(draft, recipe);
    const unsigned first = (unsigned)writer->angles->entries.count;
    for (uint32_t i = range.first; i < range.first + range.count; i++) {
        const qs_formula formula = draft->operands.items[i];
        qs_operand operand;
        QS_TRY(qs_angle_writer_operand(writer, formula.node, recipe->slopes != QS_NONE,
                                       formula.scale, formula.offset, &operand));
        QS_TRY(qs_array_push(&writer->angles->entries, draft->err, operand));
    }
    if (recipe->kind == QS_RECIPE_VALUES) {
        recipe->first = first;
        return QS_OK;
    }
    for (unsigned f = recipe->first; f < recipe->first + recipe->count; f++) {
        qs_transfer_factor factor = draft->factors.items[f];
        factor.operand += first - range.first;
        QS_TRY(qs_array_push(&recipes->factors, draft->err, factor));
    }
    recipe->first = (unsigned)recipes->factors.count - recipe->count;
    return QS_OK;
}

/* QS_NONE is the largest number, so the recipes that have slopes come first. */
static int compare_recipes(const void *first, const void *second) {
    const qs_recipe *a = first, *b = second;
    if (a->slopes != b->slopes)
        return a->slopes < b->slopes ? -1 : 1;
    return (a->entries > b->entries) - (a->entries < b->entries);
}

static qs_status write_angle_program(qs_mixed_draft *draft, qs_recipes *recipes,
                                     qs_angle_program *angles) {
    qs_recipe *list = recipes->list.items;
    qsort(list, recipes->list.count, sizeof *list, compare_recipes);
    qs_angle_writer writer;
    QS_TRY(qs_angle_writer_begin(&writer, &draft->formulas.circuit, draft->program->mode, angles,
                                 draft->err));
    for (size_t r = 0; r < recipes->list.count; r++) {
        const qs_mixed_range range = operands_of(draft, &list[r]);
        for (uint32_t i = range.first; i < range.first + range.count; i++)
            if (draft->operands.items[i].node != QS_NONE)
                qs_angle_writer_mark(&writer, draft->operands.items[i].node,
                                     list[r].slopes != QS_NONE);
    }
    qs_status status = qs_angle_writer_add_nodes(&writer);
    for (size_t r = 0; status == QS_OK && r < recipes->list.count; r++)
        status = copy_recipe(draft, &writer, recipes, &list[r]);
    return qs_angle_writer_end(&writer, status);
}

qs_status qs_mixed_write_tables(qs_mixed_draft *draft) {
    qs_mixed_program *mixed = draft->mixed;
    for (size_t i = 0; i < draft->ops.count; i++) {
        qs_draft_op *op = &draft->ops.items[i];
        op->op.entries = op->op.inverse = op->op.slopes = QS_NONE;
        if (op->op.kind != QS_MIXED_CONTRACTIONS)
            QS_TRY(add_entries(draft, op));
        QS_TRY(qs_array_push(&mixed->ops, draft->err, op->op));
    }
    QS_TRY(write_angle_program(draft, &mixed->shared, &draft->program->shared_angles));
    return write_angle_program(draft, &mixed->per_row, &draft->program->row_angles);
}
