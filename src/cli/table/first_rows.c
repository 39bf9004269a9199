#include "first_rows.h"

#include "row_names.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void observe_cell(const cli_records *records, size_t column, bool is_value,
                         cli_decimal_mark *mark) {
    cli_number number;
    if (column < records->count && cli_number_parse(cli_records_cell(records, column), &number))
        cli_decimal_mark_observe(mark, number, is_value, records->row);
}

static void observe_row(const cli_table *table, const cli_records *records,
                        cli_decimal_mark *mark) {
    for (size_t i = 0; i < table->n_values; i++)
        observe_cell(records, table->columns[i], true, mark);
    for (size_t column = 0; !mark->mark && column < records->filled; column++)
        observe_cell(records, column, false, mark);
}

/* A user who gives --columns 1,2 may mean positions, in a file whose first row happens to have
 * those numbers. */
static bool could_be_positions(const cli_table *table) {
    for (size_t i = 0; i < table->n_values; i++) {
        const char *name = table->header.items[table->columns[i]];
        if (name[strspn(name, "0123456789")] || strtoull(name, NULL, 10) > table->n_columns)
            return false;
    }
    return true;
}

enum { COLUMNS_SEEN = 64 }; /* a set of columns is a uint64_t */

/* Whether the current row has only whole numbers that all differ, as pandas heads any selection of
 * unnamed columns. */
static bool could_be_headings(const cli_records *records) {
    for (size_t i = 0; i < records->filled && i < COLUMNS_SEEN; i++) {
        const char *cell = cli_records_cell(records, i);
        if (!cli_spells(cell, strtoull(cell, NULL, 10)))
            return false;
        for (size_t k = 0; k < i; k++)
            if (strcmp(cell, cli_records_cell(records, k)) == 0)
                return false;
    }
    return true;
}

/* Returns the set of the current row's cells that are floats. */
static uint64_t float_columns(const cli_records *records) {
    uint64_t columns = 0;
    for (size_t i = 0; i < records->filled && i < COLUMNS_SEEN; i++)
        columns |= (uint64_t)cli_is_float(cli_records_cell(records, i)) << i;
    return columns;
}

static cli_status inspect(const cli_table *table, const cli_layout *layout, cli_records *records,
                          cli_decimal_mark *mark) {
    do {
        CLI_TRY(cli_records_next(records));
        if (layout->has_header && records->row < layout->row && !records->spaced_mark &&
            cli_layout_fits(layout, records) &&
            cli_count_values(table, records, 0) == table->n_values)
            return CLI_FAIL("%s, row %zu looks like data, but the header is below it, in row %zu; "
                            "move the header up, or delete the row",
                            table->source.name, records->row, layout->row);
    } while (records->row < layout->row);

    /* R puts quotes around a row name, and around no number. */
    if (!layout->has_header && !table->transposed && records->filled > 1 && records->quotes == 2 &&
        cli_spells(cli_records_cell(records, 0), 1))
        return CLI_FAIL(
            "%s, row %zu may start with a row name, since only its first cell has quotes; "
            "remove the quotes if it is a value, or else save with row.names=FALSE",
            table->source.name, layout->row);

    const bool in_doubt = table->options.header == CLI_HEADER_AUTO && !table->options.vector;
    const bool counts = cli_counts_from_zero(records);
    if (in_doubt && layout->has_header && !counts && could_be_positions(table))
        return CLI_FAIL("%s, row %zu may be the header or data, since --columns takes names and "
                        "not positions; give --header yes if it is the header, or else add one",
                        table->source.name, layout->row);
    if (!layout->has_header)
        observe_row(table, records, mark);

    /* A first row of whole numbers may be a header if it is 0, 1, 2, ..., or if some column has
     * nothing but floats below it. */
    const bool may_be_header = in_doubt && !layout->has_header && could_be_headings(records);
    uint64_t floats = may_be_header ? UINT64_MAX : 0;
    size_t rows_below = 0;
    do {
        CLI_TRY(cli_records_next(records));
        if (records->count == 0 || records->spaced_mark)
            continue;
        observe_row(table, records, mark);
        floats &= records->marked ? floats : float_columns(records);
        rows_below += !records->marked;
    } while (records->count > 0 && (!mark->mark || floats));
    if (may_be_header && rows_below > 0 && (counts || floats))
        return CLI_FAIL("%s, row %zu may be data, or the header that pandas gives to unnamed "
                        "columns; give --header no if it is data, or else save the table with "
                        "header=False, or give --header yes and list its numbers in --columns",
                        table->source.name, layout->row);
    return CLI_OK;
}

cli_status cli_first_rows_inspect(cli_table *table, cli_layout *layout, cli_decimal_mark *out) {
    CLI_TRY(cli_row_names_find(table, layout));
    *out = cli_decimal_mark_for(layout->delimiter);
    cli_source view;
    cli_records records;
    cli_layout_preview(&table->source, layout->delimiter, &view, &records);
    const cli_status status = inspect(table, layout, &records, out);
    cli_records_release(&records);
    return status;
}
