#include "column.h"

#include "number.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { ROWS_SEEN = 2 * CLI_MAX_HEADER_ROW };
enum { SPARE_ENTRIES = 1000 }; /* entries allowed beyond the parameters, such as "loss" */

/* What the start of the file looks like when it is split at one delimiter. */
typedef struct trial {
    cli_layout layout; /* the layout of the first entry */
    size_t entries;    /* how many consecutive entries start there */
    size_t base;       /* the first index */
    bool named;        /* whether the entries have names */
    bool heading;      /* whether a row other than a comment is above the entries */
    bool goes_on;      /* whether a row of one cell follows the entries */
    bool split;        /* whether the heading has a comma, so that commas are delimiters */
    bool from_r;       /* whether the heading ends with "x", R's heading for any vector */
    bool indexed;      /* whether the heading starts with an empty cell, as an index has */
} trial;

/* A missing value counts as an entry, which the reader then refuses. If it were taken for the
 * heading, a weight would be lost. */
static bool is_value(const char *cell) {
    static const char *const missing[] = {"nan", "inf", "na", "n/a", "<na>", "null", "none"};
    for (size_t i = 0; i < sizeof missing / sizeof *missing; i++)
        if (strcasecmp(cell + (*cell == '-'), missing[i]) == 0)
            return true;
    return cli_is_number(cell);
}

/* An entry is a value, after a name or an index, or after both. */
static bool is_entry(const cli_records *records, trial *t) {
    const size_t cells = records->filled;
    const char *label = cli_records_cell(records, cells == 3);
    if (cells > 3 || records->stray_quote || cli_is_blank(label) ||
        (cells == 3 && (is_value(label) || !cli_is_number(cli_records_cell(records, 0)))) ||
        !is_value(cli_records_cell(records, cells - 1)))
        return false;
    /* If an index follows what seemed a first entry with a name, that row was a heading such as
     * "id,0". */
    if (t->entries == 1 && t->named && cli_is_number(label))
        *t = (trial){.heading = true};
    if (t->entries == 0) {
        t->layout =
            (cli_layout){records->delimiter, false, records->row, records->count, .filled = cells};
        t->named = !is_value(label);
        t->base = cli_spells(label, 1);
    }
    return cells == t->layout.filled &&
           (cells == 1 || t->named || t->indexed || cli_spells(label, t->base + t->entries));
}

static cli_status try_delimiter(cli_records *records, trial *t) {
    for (size_t i = 0; i < ROWS_SEEN; i++) {
        CLI_TRY(cli_records_next(records));
        if (records->count == 0)
            break;
        if (records->marked)
            continue;
        const char *last = cli_records_cell(records, records->filled - 1);
        if (is_entry(records, t)) {
            t->entries++;
            continue;
        }
        t->goes_on = t->entries > 0 && t->layout.filled == 1 && records->filled == 1;
        /* A heading may end in a number only as pandas heads a Series: with 0, or with any number
         * after the empty heading of the index. */
        const bool indexed = records->filled == 2 && cli_is_blank(cli_records_cell(records, 0));
        if (t->entries > 0 || (cli_is_number(last) && !cli_spells(last, 0) && !indexed))
            break;
        t->heading = true;
        t->indexed = indexed;
        t->split = strchr(cli_records_cell(records, 0), ',') || strchr(last, ',');
        t->from_r = strcmp(last, "x") == 0;
    }
    return CLI_OK;
}

/* Decides between a list and the ordinary layout `as_row`. A single entry can also be read as a
 * row, and so can numbers under a header that names parameters. */
static bool is_list(const trial *t, const cli_layout *as_row) {
    if (t->entries == 0 || (t->split && t->layout.filled == 1))
        return false;
    if (as_row->named && as_row->row < t->layout.row)
        return t->from_r && (t->entries > 1 || t->named);
    return t->entries > 1 || t->heading || t->goes_on || (t->named && as_row->named);
}

cli_status cli_column_find(cli_table *table, cli_layout *layout) {
    trial best = {0};
    for (const char *delimiter = CLI_DELIMITERS; *delimiter; delimiter++) {
        cli_source view;
        cli_records records;
        trial t = {0};
        cli_layout_preview(&table->source, *delimiter, &view, &records);
        const cli_status status = try_delimiter(&records, &t);
        cli_records_release(&records);
        CLI_TRY(status);
        if (!is_list(&t, layout))
            continue;
        if (t.entries == best.entries && t.layout.row == best.layout.row &&
            t.layout.filled != best.layout.filled)
            return CLI_FAIL("%s, row %zu may be a number with a decimal comma, or an index and a "
                            "number; write the numbers with decimal points",
                            table->source.name, t.layout.row);
        if (t.entries > best.entries)
            best = t;
    }
    table->transposed = best.entries > 0;
    if (table->transposed)
        *layout = best.layout;
    return CLI_OK;
}

/* The state of a transposed table, which holds all of its numbers. */
typedef struct list {
    cli_buffer values; /* doubles */
    bool served;
} list;

static cli_status start_list(cli_table *table) {
    (void)table;
    return CLI_OK;
}

static cli_status read_list(cli_table *table, cli_rows *rows) {
    list *self = table->state;
    const double *values = (const double *)self->values.data;
    rows->count = !self->served;
    self->served = true;
    for (size_t i = 0; i < rows->count * table->n_values; i++)
        cli_real_set(rows->values, i, rows->precision, values[table->columns[i]]);
    return CLI_OK;
}

static void close_list(cli_table *table) {
    list *self = table->state;
    free(self->values.data);
    free(self);
}

static const cli_format list_format = {NULL, start_list, read_list, close_list};

/* Reads the entries through the CSV reader. Each is a row with one value, and with its name or
 * index as a kept cell. An entry of one cell keeps the value's own text. */
static cli_status read_entries(cli_table *table, cli_rows *entry, cli_buffer *values,
                               cli_names *labels) {
    CLI_TRY(table->format->start(table));
    for (;;) {
        CLI_TRY(cli_table_read(table, entry));
        if (entry->count == 0)
            return CLI_OK;
        if (labels->count > table->options.sought->count + SPARE_ENTRIES)
            return CLI_FAIL("%s has far more numbers than the circuit has parameters",
                            table->source.name);
        if (labels->count == 0)
            table->header_row = entry->numbers[0];
        CLI_TRY(cli_buffer_append(values, entry->values, sizeof(double)));
        CLI_TRY(cli_names_add(labels, entry->kept.data));
    }
}

static cli_status check_index(const cli_table *table, const cli_names *labels) {
    const size_t base = cli_spells(labels->items[0], 1);
    for (size_t i = 0; i < labels->count; i++)
        if (!cli_spells(labels->items[i], base + i))
            return CLI_FAIL("%s, entry %zu has the index '%s', and not %zu; sort the entries by "
                            "their index, or save them without one",
                            table->source.name, i + 1, cli_show(labels->items[i]).text, base + i);
    return CLI_OK;
}

cli_status cli_column_transpose(cli_table *table, size_t cells) {
    const bool labelled = cells > 1;
    list *self = calloc(1, sizeof *self);
    if (!self)
        return CLI_FAIL("no memory to read %s", table->source.name);
    size_t columns[] = {cells - 1, cells == 3}, row = 0;
    double value = 0;
    cli_rows entry = {QS_FLOAT64, .capacity = 1, .values = &value, .numbers = &row};
    cli_names labels = {0};
    table->columns = columns;
    table->n_values = table->n_kept = 1;
    cli_status status = read_entries(table, &entry, &self->values, &labels);
    free(entry.kept.data);

    table->format->close(table);
    table->format = &list_format;
    table->state = self;
    table->columns = NULL;
    table->n_columns = labels.count;
    const char *first = status == CLI_OK && labels.count > 0 ? labels.items[0] : NULL;
    if (first && labelled && !cli_is_number(first)) {
        table->header = labels;
        return CLI_OK;
    }
    if (first && labelled)
        status = check_index(table, &labels);
    /* pandas writes the float zero as 0.0, so a bare 0 above floats may be its heading. */
    table->may_skip_zero = first && !labelled && labels.count > 1 && cli_spells(first, 0);
    for (size_t i = 1; i < labels.count; i++)
        table->may_skip_zero &= cli_is_float(labels.items[i]);
    cli_names_release(&labels);
    return status;
}
