#include "roles.h"

#include "table/text.h"

#include <stdlib.h>

/* Adds to `out` each of `names` that has a column in the table or, if `named` is false, each that
 * has none. An ambiguous match counts as a column, so that binding later reports the ambiguity. */
static cli_status select_names(const cli_model *model, const cli_names *names,
                               const cli_table *table, bool named, cli_names *out) {
    cli_index header = {0}, candidates = {0};
    cli_status status = cli_index_make(&table->header, &header);
    if (status == CLI_OK)
        status = cli_index_make(&model->parameters, &candidates);
    for (size_t i = 0; status == CLI_OK && i < names->count; i++)
        if ((cli_index_match(&header, &candidates, names->items[i]).kind != CLI_MISSING) == named)
            status = cli_names_add(out, names->items[i]);
    free(header.entries);
    free(candidates.entries);
    return status;
}

cli_status cli_roles_from_header(cli_model *model, const cli_table *table, bool named) {
    cli_names inputs = {0};
    cli_status status = select_names(model, &model->parameters, table, named, &inputs);
    const size_t count = inputs.count;
    if (status == CLI_OK && count == (named ? 0 : model->parameters.count))
        status = CLI_FAIL("%s, row %zu: no column is named as a parameter of the circuit, such as "
                          "'%s'; the header starts with '%s'",
                          table->source.name, table->header_row, model->parameters.items[0],
                          cli_show(table->header.items[0]).text);
    if (status == CLI_OK)
        status = cli_model_choose_inputs(model, &inputs);
    cli_names_release(&inputs);
    if (status == CLI_OK && model->inputs.count != count)
        return CLI_FAIL("%s has a parameter and a vector of the same name, so they must both be "
                        "inputs or both weights; rename one",
                        model->source.name);
    return status;
}

cli_status cli_roles_check_data(const cli_model *model, const cli_table *data) {
    cli_names both = {0};
    cli_status status = select_names(model, &model->weights, data, true, &both);
    if (status == CLI_OK && both.count > 0)
        status = CLI_FAIL("%s, row %zu has a column for '%s', which the weights file also "
                          "supplies; say with --inputs which parameters are inputs",
                          data->source.name, data->header_row, both.items[0]);
    cli_names_release(&both);
    return status;
}
