#include "row_names.h"

#include "number.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_SEEN = 100 };

typedef struct evidence {
    size_t rows, first_row;

    /* Each of these is true if it holds for every row seen. */
    bool wide;    /* it has one cell more than the header */
    bool r_quote; /* its first cell has quotes and another has none, as R writes them */
    bool from[2]; /* its first cell counts the rows, from 0 or from 1 */

    /* Each of these is true if it holds for at least one row. */
    bool gap;           /* it has a spare space in place of the extra cell */
    bool last_cell;     /* its last cell is more than a delimiter at the end of the line */
    bool has_values[2]; /* the values are numbers, without a row name or with one */

    /* Under a single heading, "3,5" is either 3.5, or a row name and the value 5. This counts the
     * rows that could be read in both ways, and holds their names, which must all differ. */
    size_t n_pairs;
    unsigned long long pair_names[ROWS_SEEN];
} evidence;

/* Consecutive spaces count as one delimiter, but R and pandas write an empty cell as one more
 * space. Returns whether the values would be different numbers if the row had a name and such a
 * cell. */
static bool gap_moves_values(const cli_table *table, const cli_records *records) {
    bool moved = false;
    for (size_t i = 0; i < table->n_values; i++) {
        const size_t cell = table->columns[i] + 1, gap = records->spare_at;
        if (cell == gap || !cli_is_number(cli_records_cell(records, cell - (cell > gap))))
            return false;
        moved |= cell < gap;
    }
    return moved;
}

static void note_pair(const cli_records *records, evidence *e) {
    char *comma = NULL;
    const char *cell = cli_records_cell(records, 0);
    const unsigned long long name = strtoull(cell, &comma, 10);
    bool is_pair = records->count == 1 && !records->opens_quoted && isdigit((unsigned char)*cell) &&
                   *comma == ',' && cli_spells(comma + 1, strtoull(comma + 1, NULL, 10));
    for (size_t i = 0; i < e->n_pairs; i++)
        is_pair &= e->pair_names[i] != name;
    if (is_pair)
        e->pair_names[e->n_pairs++] = name;
}

static void add_evidence(const cli_table *table, const cli_layout *layout,
                         const cli_records *records, evidence *e) {
    const char *first = cli_records_cell(records, 0);
    const size_t width = layout->count + 1;
    const bool r_quote = records->opens_quoted && records->quotes < 2 * records->count;
    const bool gap =
        records->count == layout->count && records->spare_spaces == 1 && !layout->ends_in_space;
    e->wide &= records->count == width || gap;
    e->gap |= gap;
    e->r_quote &= r_quote;
    e->last_cell |= records->filled == width || (records->count == width && records->ends_quoted);
    for (size_t i = 0; i < 2; i++)
        e->from[i] &= cli_spells(first, e->rows + i);
    e->has_values[0] |= cli_count_values(table, records, 0) == table->n_values;
    e->has_values[1] |= gap ? gap_moves_values(table, records)
                            : cli_count_values(table, records, 1) == table->n_values;
    note_pair(records, e);
    if (e->rows++ == 0)
        e->first_row = records->row;
}

static cli_status gather(const cli_table *table, const cli_layout *layout, cli_records *records,
                         evidence *e) {
    do {
        CLI_TRY(cli_records_next(records));
        /* A row without numbers is a comment, or the header again where files were joined. */
        const bool may_be_data =
            !records->marked || (records->count == layout->count + 1 &&
                                 !(records->spaced_mark && layout->delimiter == ' ') &&
                                 cli_count_values(table, records, 1) == table->n_values);
        if (records->row > layout->row && may_be_data && cli_count_numbers(records) > 0)
            add_evidence(table, layout, records, e);
    } while (records->count > 0 && (e->wide || e->n_pairs == e->rows) && e->rows < ROWS_SEEN);
    return CLI_OK;
}

static bool is_certain(const cli_table *table, const evidence *e) {
    const bool counts = e->rows > 1 && (e->from[0] || e->from[1]);
    if (!e->has_values[0] || (e->last_cell && (e->r_quote || counts)))
        return true;
    /* The last column may be empty. Then only pandas' default index, 0, 1, 2, ..., tells row names
     * from a trailing delimiter. That index is no evidence unless the first column is an input,
     * since a column such as "id" may count the rows too. */
    for (size_t i = 0; counts && e->from[0] && i < table->n_values; i++)
        if (table->columns[i] == 0)
            return true;
    return false;
}

static cli_status add_column(cli_table *table, cli_layout *layout) {
    cli_names *header = &table->header;
    CLI_TRY(cli_names_add(header, ""));
    char *empty = header->items[header->count - 1];
    memmove(header->items + 1, header->items, (header->count - 1) * sizeof *header->items);
    header->items[0] = empty;
    for (size_t i = 0; i < table->n_values + table->n_kept; i++)
        table->columns[i]++;
    table->n_columns++;
    layout->count++;
    layout->filled++;
    layout->row_names = true;
    return CLI_OK;
}

cli_status cli_row_names_find(cli_table *table, cli_layout *layout) {
    if (!layout->has_header)
        return CLI_OK;
    evidence e = {.wide = true, .r_quote = true, .from = {true, true}};
    cli_source view;
    cli_records records;
    cli_layout_preview(&table->source, layout->delimiter, &view, &records);
    const cli_status status = gather(table, layout, &records, &e);
    cli_records_release(&records);
    if (status == CLI_OK && layout->count == 1 && e.rows > 1 && e.n_pairs == e.rows)
        return CLI_FAIL(
            "%s, row %zu may be a number with a decimal comma, or a row name and a whole "
            "number; end the header with ';' if it is the first, or else start the "
            "header with 'id,'",
            table->source.name, e.first_row);
    if (status != CLI_OK || !e.wide || !e.has_values[1])
        return status;
    if (e.gap)
        return CLI_FAIL(
            "%s, row %zu may start with a row name, since a spare space may stand for an "
            "empty cell; save the table with commas if it does, or else remove the spare spaces",
            table->source.name, e.first_row);
    if (is_certain(table, &e))
        return add_column(table, layout);
    return CLI_FAIL("%s, row %zu has one cell more than the header, which may be a row name at its "
                    "start or %s at its end; add a heading for it at the start of the header if it "
                    "is a row name, or else at the end",
                    table->source.name, e.first_row, e.last_cell ? "a value" : "an empty cell");
}
