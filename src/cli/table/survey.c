#include "survey.h"

static bool has_values(const cli_table *table, const cli_layout *layout,
                       const cli_records *records) {
    if (!cli_layout_fits(layout, records))
        return false;
    for (size_t i = 0; i < table->n_values; i++)
        if (!cli_is_number(cli_records_cell(records, table->columns[i])))
            return false;
    return true;
}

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

/* Whoever gives --columns 0,1 may mean places, and the file's first row may have those numbers. */
static void remark_on_header(const cli_table *table, const cli_records *records) {
    if (cli_is_number(table->header.items[table->columns[0]]) && !cli_counts_from_zero(records))
        cli_say("%s, row %zu is read as the header, though it may be data; --columns takes names, "
                "not places",
                table->source.name, records->row);
}

static cli_status survey(const cli_table *table, const cli_layout *layout, cli_records *records,
                         cli_decimal_mark *mark) {
    do {
        CLI_TRY(cli_records_next(records));
        if (layout->has_header && records->row < layout->row && has_values(table, layout, records))
            return CLI_FAIL("%s, row %zu looks like data, but the header is below it, in row %zu",
                            table->source.name, records->row, layout->row);
    } while (records->row < layout->row);

    const bool may_be_header = !layout->has_header && cli_counts_from_zero(records);
    if (layout->has_header)
        remark_on_header(table, records);
    else
        foresee_row(table, records, mark);
    CLI_TRY(cli_records_next(records));
    if (may_be_header && records->count > 0)
        cli_say("%s, row %zu is read as data; if it is the header that pandas gives to unnamed "
                "columns, save the table with header=False, or name them with --columns",
                table->source.name, layout->row);

    while (records->count > 0 && !mark->mark) {
        foresee_row(table, records, mark);
        CLI_TRY(cli_records_next(records));
    }
    return CLI_OK;
}

cli_status cli_survey(const cli_table *table, const cli_layout *layout, cli_decimal_mark *out) {
    *out = cli_decimal_mark_for(layout->delimiter);
    cli_source view;
    cli_records records;
    cli_layout_preview(&table->source, layout->delimiter, &view, &records);
    const cli_status status = survey(table, layout, &records, out);
    cli_records_release(&records);
    return status;
}
