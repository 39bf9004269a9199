/* The prepare and finish parts of a mixed program. kernel/transfer_math.h has the arithmetic. */

QS_INLINE qs_table_view view_table(QS_GLOBAL const unsigned *constants, QS_GLOBAL real *scratch,
                                   qs_mixed_table table, unsigned row) {
    qs_table_view view;
    view.factors = CONSTANTS(qs_transfer_factor, constants, table.factors);
    view.operands = CONSTANTS(qs_operand, constants, table.operands);
    view.entries = scratch + table.entries + row * table.table_size;
    view.slopes = scratch + table.slopes + row * table.n_slopes;
    view.stride = 1;
    return view;
}

QS_LEAF void prepare_recipe(const qs_angles_view *angles, const qs_table_view *table,
                            qs_recipe recipe) {
    recipe.inverse = QS_NONE;
    qs_recipe_prepare(angles, table, recipe);
}

QS_LEAF void finish_recipe(const qs_angles_view *angles, const qs_table_view *table,
                           qs_recipe recipe) {
    qs_recipe_finish(angles, table, recipe);
}

/* One work-item runs one recipe of one row. Further work-items of the shared program copy one
 * constant entry each, so that a stage finds all its entries in the scratch. */
QS_ENTRY void qs_mixed_prepare(QS_BUFFERS, qs_mixed_table_arguments all) {
    qs_angles_arguments args;
    const unsigned item = find_program(all.angles, &args);
    const bool is_shared = GROUP < all.angles.shared_groups;
    const qs_mixed_table table = is_shared ? all.shared : all.per_row;
    if (item >= args.rows * table.n_recipes) {
        const unsigned entry = item - table.n_recipes;
        if (is_shared && entry < all.n_copied)
            scratch[entry] = CONSTANTS(real, constants, all.copied)[entry];
        return;
    }
    const row_item own = find_row_item(item, args.rows, table.n_recipes, 32);
    const qs_angles_view angles = VIEW_ROW(own.row);
    const qs_table_view view = view_table(constants, scratch, table, own.row);
    prepare_recipe(&angles, &view, CONSTANTS(qs_recipe, constants, table.recipes)[own.number]);
}

/* Turns slopes into edges, with one work-item for each trained recipe of each row. */
QS_ENTRY void qs_mixed_finish(QS_BUFFERS, qs_mixed_table_arguments all) {
    qs_angles_arguments args;
    const unsigned item = find_program(all.angles, &args);
    const qs_mixed_table table = GROUP < all.angles.shared_groups ? all.shared : all.per_row;
    if (item >= args.rows * table.n_trained)
        return;
    const row_item own = find_row_item(item, args.rows, table.n_trained, 32);
    const qs_angles_view angles = VIEW_ROW(own.row);
    const qs_table_view view = view_table(constants, scratch, table, own.row);
    finish_recipe(&angles, &view, CONSTANTS(qs_recipe, constants, table.recipes)[own.number]);
}
