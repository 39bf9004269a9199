/* Reads the numbers of a CSV file, whose rows come from records.c and shape from layout.c. */
#include "survey.h"
#include "text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_KEPT_BYTES = 4 << 20 }; /* in a block, but for its last row */

typedef struct csv {
    cli_layout layout;
    cli_records records;
    cli_decimal_mark mark;
    size_t last_column;        /* the last that is bound */
    size_t wide_row, even_row; /* as in check_width; 0 until there is one */
    bool has_data, has_total, has_echo;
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

static cli_status open_csv(cli_table *table, const cli_names *sought) {
    csv *self = table->state = calloc(1, sizeof *self);
    if (!self)
        return CLI_FAIL("no memory to read %s", table->source.name);
    CLI_TRY(cli_layout_find(&table->source, sought, &self->layout));
    table->n_columns = self->layout.filled;

    cli_source view;
    cli_records records;
    cli_layout_preview(&table->source, self->layout.delimiter, &view, &records);
    const cli_status status = take_first_row(table, &self->layout, &records);
    cli_records_release(&records);
    return status;
}

static cli_status start_csv(cli_table *table) {
    csv *self = table->state;
    for (size_t i = 0; i < table->n_values; i++)
        if (table->columns[i] > self->last_column)
            self->last_column = table->columns[i];
    cli_records_start(&table->source, self->layout.delimiter, &self->records);
    return cli_survey(table, &self->layout, &self->mark);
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
    return CLI_FAIL("%s, row %zu, column %zu%s: '%s' %s", table->source.name, records->row,
                    column + 1, name, cli_show(cell).text, problem);
}

static cli_status take_values(const cli_table *table, csv *self, cli_rows *rows) {
    for (size_t i = 0; i < table->n_values; i++) {
        const size_t column = table->columns[i], index = rows->count * table->n_values + i;
        cli_number number;
        if (!cli_number_parse(cli_records_cell(&self->records, column), &number))
            return refuse_cell(table, column, "is not a number");
        cli_problem problem;
        if (number.mark && number.mark != self->mark.mark &&
            !cli_decimal_mark_admit(&self->mark, number, self->records.row, &problem))
            return refuse_cell(table, column, problem.text);
        cli_real_set(rows->values, index, rows->precision, number.value);
        if (!isfinite(cli_real_at(rows->values, index, rows->precision)))
            return refuse_cell(table, column, "is too large for the precision");
    }
    return CLI_OK;
}

static cli_status take_kept(const cli_table *table, const csv *self, cli_rows *rows) {
    for (size_t i = 0; i < table->n_kept; i++) {
        const char *cell = cli_records_cell(&self->records, table->columns[table->n_values + i]);
        const size_t start = rows->kept.size;
        CLI_TRY(cli_buffer_append(&rows->kept, cell, strlen(cell) + 1));
        /* The output has decimal points, among which "0,5" would no longer be a number. */
        cli_decimal_mark_rewrite(&self->mark, rows->kept.data + start);
        rows->kept.size = start + strlen(rows->kept.data + start) + 1;
    }
    return CLI_OK;
}

/* Files that were joined end to end have a header each. One of numbers alone may be data. */
static bool repeats_header(const cli_table *table, csv *self) {
    const cli_records *records = &self->records;
    if (table->header.count == 0 || records->filled != table->header.count)
        return false;
    for (size_t i = 0; i < records->filled; i++)
        if (strcmp(cli_after_padding(cli_records_cell(records, i)),
                   cli_after_padding(table->header.items[i])) != 0)
            return false;
    if (cli_count_numbers(records) < records->filled)
        return true;
    if (!self->has_echo)
        cli_say("%s, row %zu is read as data, though it repeats the header", table->source.name,
                records->row);
    self->has_echo = true;
    return false;
}

/* A spreadsheet's row of totals has numbers like any other, and "Total" may be a real label. */
static void remark_on_total(const cli_table *table, csv *self) {
    const char *first = cli_records_cell(&self->records, 0);
    if (self->has_total || strcasecmp(first, "total") != 0)
        return;
    self->has_total = true;
    cli_say("%s, row %zu is read as data, though it starts with '%s'", table->source.name,
            self->records.row, first);
}

static const char *advice_on_quotes(const cli_layout *layout) {
    return layout->delimiter == ','
               ? "; a cell with a comma in it, even a decimal one, needs quotes"
               : "";
}

static cli_status refuse_width(const cli_table *table, const csv *self) {
    const cli_records *records = &self->records;
    const cli_layout *layout = &self->layout;
    const bool is_short = records->count < layout->filled;
    const size_t count = is_short ? records->count : records->filled;
    const bool is_first = layout->has_header && !self->has_data;
    const char *advice = "";
    if (is_first && count == 1)
        advice = "; the header and the data need the same delimiter";
    else if (is_first && count == layout->count + 1)
        advice = "; row names, as from R's write.table, need a heading too";
    return CLI_FAIL("%s, row %zu, column %zu: the row has %zu cell%s, but row %zu has %zu%s%s",
                    table->source.name, records->row, is_short ? count + 1 : count, count,
                    cli_plural(count), layout->row, layout->filled,
                    is_short ? "" : advice_on_quotes(layout), advice);
}

/* Some programs end every row with a delimiter that the header lacks. If only some rows have an
 * empty cell too many, a stray delimiter may have pushed their values into the wrong columns. */
static cli_status check_width(const cli_table *table, csv *self) {
    const cli_records *records = &self->records;
    if (!cli_layout_fits(&self->layout, records))
        return refuse_width(table, self);
    if (records->count <= self->layout.count)
        self->even_row = records->row;
    else if (records->filled > self->last_column + 1)
        self->wide_row = records->row;
    if (self->even_row && self->wide_row)
        return CLI_FAIL("%s, row %zu, column %zu: the row has more cells than the header and than "
                        "row %zu%s",
                        table->source.name, self->wide_row, self->layout.count + 1, self->even_row,
                        advice_on_quotes(&self->layout));
    return CLI_OK;
}

static cli_status read_csv(cli_table *table, cli_rows *rows) {
    csv *self = table->state;
    cli_records *records = &self->records;
    const size_t first_row = self->layout.row + self->layout.has_header;
    while (rows->count < rows->capacity && rows->kept.size < MAX_KEPT_BYTES) {
        /* A title may have quotes anywhere. Among the data they could hide rows. */
        records->strict = records->row >= self->layout.row;
        CLI_TRY(cli_records_next(records));
        if (records->count == 0)
            break;
        if (records->row < first_row || repeats_header(table, self))
            continue;
        CLI_TRY(check_width(table, self));
        CLI_TRY(take_values(table, self, rows));
        CLI_TRY(take_kept(table, self, rows));
        remark_on_total(table, self);
        rows->numbers[rows->count++] = records->row;
        self->has_data = true;
    }
    if (table->source.size > 0)
        table->share = (double)cli_source_offset(&table->source) / (double)table->source.size;
    return CLI_OK;
}

static void close_csv(cli_table *table) {
    csv *self = table->state;
    if (self->records.source)
        cli_records_release(&self->records);
    free(self);
}

const cli_format cli_csv_format = {open_csv, start_csv, read_csv, close_csv};
