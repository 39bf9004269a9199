#include "survey.h"

#include "row_names.h"

#include <stdlib.h>
#include <string.h>

static void foresee_cell(const cli_records *records, size_t column, bool is_value,
                         cli_decimal_mark *mark) {
    cli_number number;
    if (column < records->count && cli_number_parse(cli_records_cell(records, column), &number))
        cli_decimal_mark_foresee(mark, number, is_value, records->row);
}

static void foresee_row(const cli_table *table, const cli_records *records,
                        cli_decimal_mark *mark) {
    for (size_t i = 0; i < table->n_values; i++)
        foresee_cell(records, table->columns[i], true, mark);
    for (size_t column = 0; !mark->mark && column < records->filled; column++)
        foresee_cell(records, column, false, mark);
}

/* Whoever gives --columns 1,2 may mean places, in a file whose first row has those numbers. */
static bool could_be_places(const cli_table *table) {
    for (size_t i = 0; i < table->n_values; i++) {
        const char *name = table->header.items[table->columns[i]];
        if (name[strspn(name, "0123456789")] || strtoull(name, NULL, 10) > table->n_columns)
            return false;
    }
    return true;
}

static cli_status survey(const cli_table *table, const cli_layout *layout, cli_records *records,
                         cli_decimal_mark *mark) {
    do {
        CLI_TRY(cli_records_next(records));
        if (layout->has_header && records->row < layout->row && !records->prose &&
            cli_layout_fits(layout, records) &&
            cli_count_values(table, records, 0) == table->n_values)
            return CLI_FAIL("%s, row %zu looks like data, but the header is below it, in row %zu; "
                            "move the header up, or delete the row",
                            table->source.name, records->row, layout->row);
    } while (records->row < layout->row);

    const bool in_doubt = table->options.header == CLI_HEADER_AUTO && !table->options.vector;
    const bool counts = cli_counts_from_zero(records);
    if (in_doubt && layout->has_header && !counts && could_be_places(table))
        return CLI_FAIL("%s, row %zu may be the header or data, since --columns takes names and "
                        "not places; give --header yes if it is the header, or else add one",
                        table->source.name, layout->row);
    if (!layout->has_header)
        foresee_row(table, records, mark);
    CLI_TRY(cli_records_next(records));
    if (in_doubt && !layout->has_header && counts && records->count > 0)
        return CLI_FAIL("%s, row %zu may be data, or the header that pandas gives to unnamed "
                        "columns; give --header no if it is data, or else save the table with "
                        "header=False or name the columns, as in --columns 0%s",
                        table->source.name, layout->row, layout->filled > 1 ? ",1" : "");

    while (records->count > 0 && !mark->mark) {
        if (!records->prose)
            foresee_row(table, records, mark);
        CLI_TRY(cli_records_next(records));
    }
    return CLI_OK;
}

cli_status cli_survey(cli_table *table, cli_layout *layout, cli_decimal_mark *out) {
    CLI_TRY(cli_row_names_find(table, layout));
    *out = cli_decimal_mark_for(layout->delimiter);
    cli_source view;
    cli_records records;
    cli_layout_preview(&table->source, layout->delimiter, &view, &records);
    const cli_status status = survey(table, layout, &records, out);
    cli_records_release(&records);
    return status;
}
