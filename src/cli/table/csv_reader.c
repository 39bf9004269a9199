/* Reads the numbers of a CSV file, whose rows come from records.c and shape from layout.c. */
#include "layout.h"
#include "number.h"
#include "table.h"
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
    char mark;       /* the file's decimal mark, or 0 while no number has had one */
    size_t mark_row; /* the row that showed it */
    bool has_total;
} csv;

static const char *mark_name(char mark) {
    return mark == '.' ? "point" : "comma";
}

static cli_status take_header(cli_table *table, cli_records *records) {
    for (size_t i = 0; i < records->filled; i++)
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
    if (!self->layout.has_header)
        return CLI_OK;

    cli_source view;
    cli_records records;
    cli_layout_preview(&table->source, self->layout.delimiter, &view, &records);
    cli_status status = CLI_OK;
    while (status == CLI_OK && records.row < self->layout.row)
        status = cli_records_next(&records);
    if (status == CLI_OK)
        status = take_header(table, &records);
    cli_records_release(&records);
    return status;
}

/* Whether the present row has a number in each bound column. The first of them that leaves no doubt
 * gives a file its decimal mark. */
static bool survey_row(const cli_table *table, csv *self, const cli_records *records) {
    if (!cli_layout_fits(&self->layout, records))
        return false;
    for (size_t i = 0; i < table->n_values; i++) {
        cli_number number;
        if (!cli_number_parse(cli_records_cell(records, table->columns[i]), &number))
            return false;
        if (!self->mark && !number.doubtful && records->row >= self->layout.row) {
            self->mark = number.mark;
            self->mark_row = records->row;
        }
    }
    return true;
}

static bool counts_from_zero(const cli_records *records) {
    for (size_t i = 0; i < records->filled; i++) {
        char digits[24];
        snprintf(digits, sizeof digits, "%zu", i);
        if (strcmp(cli_records_cell(records, i), digits) != 0)
            return false;
    }
    return records->filled > 1;
}

/* Goes over the sample for the decimal mark, and for data that would be lost as a title. */
static cli_status survey(const cli_table *table, csv *self, cli_records *records) {
    const cli_layout *layout = &self->layout;
    while (!self->mark) {
        CLI_TRY(cli_records_next(records));
        if (records->count == 0)
            break;
        if (records->row == layout->row && layout->has_header)
            continue;
        if (records->row == layout->row && counts_from_zero(records))
            cli_say("%s, row %zu is read as data; if it is the header that pandas gives to unnamed "
                    "columns, say so with --columns",
                    table->source.name, records->row);
        if (survey_row(table, self, records) && records->row < layout->row)
            return CLI_FAIL("%s, row %zu looks like data, but the header is below it, in row %zu",
                            table->source.name, records->row, layout->row);
    }
    return CLI_OK;
}

static cli_status start_csv(cli_table *table) {
    csv *self = table->state;
    cli_source view;
    cli_records records;
    cli_layout_preview(&table->source, self->layout.delimiter, &view, &records);
    const cli_status status = survey(table, self, &records);
    cli_records_release(&records);
    cli_records_start(&table->source, self->layout.delimiter, &self->records);
    return status;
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

/* A file has one decimal mark. Until a number shows which, 1.234 and 1,234 pass only with the mark
 * that usually goes with the delimiter. */
static cli_status check_mark(const cli_table *table, csv *self, size_t column, cli_number number) {
    const char usual = self->layout.delimiter == ';' ? ',' : '.';
    if (!self->mark && (!number.doubtful || number.mark == usual)) {
        self->mark = number.mark;
        self->mark_row = self->records.row;
    }
    if (number.mark == self->mark)
        return CLI_OK;
    char problem[160];
    if (number.doubtful)
        snprintf(problem, sizeof problem,
                 "is ambiguous, since its %s may mark decimals or thousands; save the file with "
                 "decimal %ss and no marks for thousands",
                 mark_name(number.mark), mark_name(number.mark == '.' ? ',' : '.'));
    else
        snprintf(problem, sizeof problem, "needs a decimal %s, but row %zu has a decimal %s",
                 mark_name(number.mark), self->mark_row, mark_name(self->mark));
    return refuse_cell(table, column, problem);
}

static cli_status take_values(const cli_table *table, csv *self, cli_rows *rows) {
    for (size_t i = 0; i < table->n_values; i++) {
        const size_t column = table->columns[i], index = rows->count * table->n_values + i;
        cli_number number;
        if (!cli_number_parse(cli_records_cell(&self->records, column), &number))
            return refuse_cell(table, column, "is not a number");
        if (number.mark && number.mark != self->mark)
            CLI_TRY(check_mark(table, self, column, number));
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
        char *comma = self->mark == ',' ? strchr(rows->kept.data + start, ',') : NULL;
        if (comma && !strchr(cell, '.') && !strchr(comma + 1, ',') && cli_is_number(cell))
            *comma = '.';
    }
    return CLI_OK;
}

/* Files that were joined end to end have a header each. */
static bool repeats_header(const cli_table *table, const cli_records *records) {
    if (table->header.count == 0 || records->filled != table->header.count)
        return false;
    for (size_t i = 0; i < records->filled; i++)
        if (strcmp(cli_after_padding(cli_records_cell(records, i)), table->header.items[i]) != 0)
            return false;
    return !cli_is_number(table->header.items[table->columns[0]]);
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

static cli_status refuse_width(const cli_table *table, const csv *self) {
    const cli_records *records = &self->records;
    const bool is_short = records->count < self->layout.filled;
    const size_t count = is_short ? records->count : records->filled;
    return CLI_FAIL("%s, row %zu, column %zu: the row has %zu cell%s, but row %zu has %zu%s",
                    table->source.name, records->row, is_short ? count + 1 : count, count,
                    cli_plural(count), self->layout.row, self->layout.filled,
                    is_short || records->delimiter != ','
                        ? ""
                        : "; a cell with a comma in it, even a decimal one, needs quotes");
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
        if (records->row < first_row || repeats_header(table, records))
            continue;
        if (!cli_layout_fits(&self->layout, records))
            return refuse_width(table, self);
        CLI_TRY(take_values(table, self, rows));
        CLI_TRY(take_kept(table, self, rows));
        remark_on_total(table, self);
        rows->numbers[rows->count++] = records->row;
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
