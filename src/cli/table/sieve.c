#include "sieve.h"

#include "text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

void cli_sieve_start(const cli_table *table, const cli_layout *layout, cli_records *records,
                     cli_sieve *out) {
    *out = (cli_sieve){table, layout, records, .first_column = SIZE_MAX};
    for (size_t i = 0; i < table->n_values; i++) {
        const size_t column = table->columns[i];
        out->first_column = column < out->first_column ? column : out->first_column;
        out->last_column = column > out->last_column ? column : out->last_column;
    }
}

static cli_status refuse(const cli_sieve *s, size_t row, const char *problem) {
    return CLI_FAIL("%s, row %zu %s", s->table->source.name, row, problem);
}

/* Files that were joined end to end have a header each. */
static bool repeats_header(const cli_sieve *s) {
    const cli_names *header = &s->table->header;
    const size_t shift = s->layout->row_names;
    if (header->count == 0 || s->records->filled + shift != header->count)
        return false;
    for (size_t i = 0; i < s->records->filled; i++)
        if (strcmp(cli_after_padding(cli_records_cell(s->records, i)),
                   cli_after_padding(header->items[i + shift])) != 0)
            return false;
    return true;
}

/* A row of data may start with a label such as #12. */
static bool is_comment(const cli_sieve *s) {
    const cli_records *records = s->records;
    return records->marked && (s->first_column == 0 || !cli_layout_fits(s->layout, records) ||
                               cli_count_values(s->table, records, 0) == 0);
}

static const char *advice_on_quotes(const cli_layout *layout) {
    return layout->delimiter == ','
               ? "; a cell with a comma in it, even a decimal one, needs quotes"
               : "";
}

static cli_status refuse_width(const cli_sieve *s) {
    const cli_records *records = s->records;
    const cli_layout *layout = s->layout;
    const bool is_short = records->count < layout->filled;
    const size_t count = is_short ? records->count : records->filled;
    const bool is_first = layout->has_header && !s->data_row;
    const char *advice = "";
    if (is_first && count == 1 && !s->table->options.vector)
        advice = "; the header and the data need the same delimiter";
    else if (is_first && layout->in_comment)
        advice =
            "; a comment that names a parameter is taken as the header, so reword or delete it";
    else if (is_first && count == layout->count + 1)
        advice = "; give each column a heading, even one of row names";
    return CLI_FAIL("%s, row %zu, column %zu: the row has %zu cell%s, but row %zu %s %zu%s%s",
                    s->table->source.name, records->row, is_short ? count + 1 : count, count,
                    cli_plural(count), layout->row,
                    layout->row_names ? "and a row name make" : "has", layout->filled,
                    is_short ? "" : advice_on_quotes(layout), advice);
}

/* Some programs end every row with a delimiter that the header lacks. If only some rows have an
 * empty cell too many, a stray delimiter may have pushed their values into the wrong columns. */
static cli_status check_width(cli_sieve *s) {
    const cli_records *records = s->records;
    if (!cli_layout_fits(s->layout, records))
        return refuse_width(s);
    if (records->count <= s->layout->count)
        s->even_row = records->row;
    else if (records->filled > s->last_column + 1)
        s->wide_row = records->row;
    if (s->wide_row == records->row && records->count > s->layout->count + 1)
        return refuse(s, records->row,
                      "has several cells more than the header, which may be row names at its "
                      "start; give each column a heading");
    if (s->even_row && s->wide_row)
        return CLI_FAIL("%s, row %zu, column %zu: the row has more cells than the header and than "
                        "row %zu%s",
                        s->table->source.name, s->wide_row, s->layout->count + 1, s->even_row,
                        advice_on_quotes(s->layout));
    return CLI_OK;
}

/* What follows the word in a label that starts like that of a summary; NULL for any other cell. */
static const char *after_summary_word(const char *cell) {
    static const char *const words[] = {"total", "totals", "grand total", "subtotal",
                                        "sum",   "mean",   "average"};
    for (size_t i = 0; isalpha((unsigned char)*cell) && i < sizeof words / sizeof *words; i++) {
        const size_t length = strlen(words[i]);
        if (strncasecmp(cell, words[i], length) == 0 && strchr(" :", cell[length]))
            return cell + length;
    }
    return NULL;
}

static cli_status refuse_summary(const cli_sieve *s, size_t row) {
    return refuse(s, row,
                  "is labelled as a total or a mean, and may sum up other rows; delete it or, "
                  "if it is data, change its label");
}

/* A row that starts with "Total" alone is refused wherever it is. The other labels are common in
 * data, so they count only in a last row, and only if no earlier row has one. */
static cli_status check_labels(cli_sieve *s) {
    const cli_records *records = s->records;
    bool is_first = true;
    for (size_t i = 0; i < records->filled; i++) {
        const char *cell = cli_records_cell(records, i), *rest = after_summary_word(cell);
        if (rest && is_first && strcasestr(cell, "total") && cli_is_blank(rest + (*rest == ':')))
            return refuse_summary(s, records->row);
        if (rest && !s->summary_row)
            s->summary_row = records->row;
        is_first &= *cell == '\0';
    }
    *(records->marked ? &s->marked_row : &s->plain_row) = records->row;
    if (s->marked_row && s->plain_row)
        return refuse(s, s->marked_row,
                      "starts as a comment does, but has the cells of data; delete "
                      "it or, if it is data, put quotes around its first cell");
    return CLI_OK;
}

/* Rows that do no harm at the end of a file are refused once data follows them. */
static cli_status check_rows_above(const cli_sieve *s) {
    const size_t missing = s->layout->filled == 1 ? s->records->blank_row : s->records->hollow_row;
    /* A list of weights has only one row of results, and its length is checked. */
    if (missing && !s->table->options.vector)
        return refuse(s, missing,
                      "has no values, and later results would not line up with their "
                      "rows; fill it in or delete it, as pandas' dropna does");
    if (s->rival_row)
        return refuse(s, s->rival_row,
                      "is a comment, but may be the header of other columns; delete "
                      "it, or give the rows below it as another file");
    return CLI_OK;
}

/* Sets `*is_data`, or refuses the present row. */
static cli_status judge(cli_sieve *s, bool *is_data) {
    cli_records *records = s->records;
    const cli_layout *layout = s->layout;
    if (records->row < layout->row + layout->has_header) {
        records->blank_row = records->hollow_row = 0;
    } else if (repeats_header(s)) {
        if (cli_count_numbers(records) == records->filled && !layout->row_names)
            return refuse(s, records->row,
                          "repeats the header, and may be data too; delete it or, "
                          "if it is data, respell a number, as 1.0 for 1");
        s->rival_row = 0;
    } else if (is_comment(s)) {
        if (layout->has_header && layout->filled > 1 && s->data_row &&
            cli_layout_fits(layout, records) && cli_count_numbers(records) == 0)
            s->rival_row = records->row;
    } else {
        *is_data = true;
        CLI_TRY(check_rows_above(s));
        CLI_TRY(check_width(s));
        CLI_TRY(check_labels(s));
        s->data_row = records->row;
        s->first_data_row = s->first_data_row ? s->first_data_row : records->row;
    }
    return CLI_OK;
}

cli_status cli_sieve_next(cli_sieve *sieve) {
    cli_records *records = sieve->records;
    for (bool is_data = false; !is_data;) {
        /* A title may have quotes anywhere. Among the data they could hide rows. */
        records->strict = records->row >= sieve->layout->row;
        CLI_TRY(cli_records_next(records));
        if (records->count > 0)
            CLI_TRY(judge(sieve, &is_data));
        else if (sieve->summary_row > sieve->first_data_row &&
                 sieve->summary_row == sieve->data_row)
            return refuse_summary(sieve, sieve->summary_row);
        else
            break;
    }
    return CLI_OK;
}
