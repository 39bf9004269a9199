/* Reads the numbers of a CSV file. records.c splits the rows, layout.c finds the delimiter and the
 * header, and row_filter.c picks out the rows of data. */
#include "column.h"
#include "first_rows.h"
#include "row_filter.h"
#include "text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct csv {
    cli_layout layout;
    cli_records records;
    cli_decimal_mark mark;
    cli_row_filter filter;
} csv;

static cli_status take_first_row(cli_table *table, const cli_layout *layout, cli_records *records) {
    while (records->row < layout->row)
        CLI_TRY(cli_records_next(records));
    if (records->stray_quote)
        return CLI_FAIL("%s, row %zu, column %zu: the cell opens with a quote, but does not end "
                        "with one",
                        table->source.name, records->row, records->count - 1);
    for (size_t i = 0; layout->has_header && i < records->filled; i++)
        CLI_TRY(cli_names_add(&table->header, cli_records_cell(records, i)));
    table->header_row = records->row;
    return CLI_OK;
}

static cli_status open_csv(cli_table *table) {
    csv *self = table->state = calloc(1, sizeof *self);
    if (!self)
        return CLI_FAIL("no memory to read %s", table->source.name);
    CLI_TRY(cli_layout_find(&table->source, &table->options, &self->layout));
    if (table->options.vector)
        CLI_TRY(cli_column_find(table, &self->layout));
    table->n_columns = self->layout.filled;
    if (table->transposed)
        return cli_column_transpose(table, self->layout.filled);

    cli_source view;
    cli_records records;
    cli_layout_preview(&table->source, self->layout.delimiter, &view, &records);
    const cli_status status = take_first_row(table, &self->layout, &records);
    cli_records_release(&records);
    return status;
}

static cli_status start_csv(cli_table *table) {
    csv *self = table->state;
    CLI_TRY(cli_first_rows_inspect(table, &self->layout, &self->mark));
    cli_records_start(&table->source, self->layout.delimiter, &self->records);
    cli_row_filter_start(table, &self->layout, &self->records, &self->filter);
    return CLI_OK;
}

static const char *advice_for(const cli_table *table, size_t column, const char *cell) {
    if (table->options.vector && table->header.count > 0 && isalpha((unsigned char)*cell))
        return CLI_ADVICE_ON_LISTS;
    if (column == 0 && *cli_after_padding(cell) == '#')
        return CLI_ADVICE_ON_COMMENTS;
    return cli_advice_on_encoding(cell);
}

static cli_status refuse_cell(const cli_table *table, size_t column, const char *problem) {
    const cli_records *records = &((const csv *)table->state)->records;
    const char *cell = cli_records_cell(records, column);
    char name[sizeof(cli_excerpt) + 4] = "";
    if (column < table->header.count)
        snprintf(name, sizeof name, " (%s)", cli_show(table->header.items[column]).text);
    if (cli_is_blank(cell))
        return CLI_FAIL("%s, row %zu, column %zu%s: the cell is empty", table->source.name,
                        records->row, column + 1, name);
    return CLI_FAIL("%s, row %zu, column %zu%s: '%s' %s%s", table->source.name, records->row,
                    column + 1, name, cli_show(cell).text, problem,
                    advice_for(table, column, cell));
}

static cli_status take_values(const cli_table *table, csv *self, cli_rows *rows) {
    for (size_t i = 0; i < table->n_values; i++) {
        const size_t column = table->columns[i], index = rows->count * table->n_values + i;
        cli_number number;
        if (!cli_number_parse(cli_records_cell(&self->records, column), &number))
            return refuse_cell(table, column, "is not a number");
        cli_problem problem;
        if (number.mark && number.mark != self->mark.mark &&
            !cli_decimal_mark_accept(&self->mark, number, self->records.row, &problem))
            return refuse_cell(table, column, problem.text);
        cli_real_set(rows->values, index, rows->precision, number.value);
        if (!isfinite(cli_real_at(rows->values, index, rows->precision)))
            return refuse_cell(table, column, "is too large for the precision");
    }
    return CLI_OK;
}

static cli_status take_kept(const cli_table *table, const csv *self, cli_rows *rows) {
    for (size_t i = 0; i < table->n_kept; i++) {
        const size_t column = table->columns[table->n_values + i];
        const char *cell = cli_records_cell(&self->records, column);
        if (!table->options.vector && !cli_is_utf8(cell))
            return refuse_cell(table, column, "is not UTF-8, as the output must be");
        const size_t start = rows->kept.size;
        CLI_TRY(cli_buffer_append(&rows->kept, cell, strlen(cell) + 1));
        /* The output has decimal points, among which "0,5" would no longer be a number. */
        cli_decimal_mark_rewrite(&self->mark, rows->kept.data + start);
        rows->kept.size = start + strlen(rows->kept.data + start) + 1;
    }
    return CLI_OK;
}

static cli_status read_csv(cli_table *table, cli_rows *rows) {
    csv *self = table->state;
    while (rows->count < rows->capacity && rows->kept.size <= rows->max_kept) {
        CLI_TRY(cli_row_filter_next(&self->filter));
        if (self->records.count == 0)
            break;
        CLI_TRY(take_values(table, self, rows));
        CLI_TRY(take_kept(table, self, rows));
        rows->numbers[rows->count++] = self->records.row;
    }
    if (table->source.size > 0)
        table->fraction_read =
            (double)cli_source_offset(&table->source) / (double)table->source.size;
    return CLI_OK;
}

static void close_csv(cli_table *table) {
    csv *self = table->state;
    if (self->records.source)
        cli_records_release(&self->records);
    free(self);
}

const cli_format cli_csv_format = {open_csv, start_csv, read_csv, close_csv};
