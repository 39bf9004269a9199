#include "row_filter.h"

#include "text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

void cli_row_filter_start(const cli_table *table, const cli_layout *layout, cli_records *records,
                          cli_row_filter *out) {
    *out = (cli_row_filter){table, layout, records, .first_column = SIZE_MAX};
    for (size_t i = 0; i < table->n_values; i++) {
        const size_t column = table->columns[i];
        out->first_column = column < out->first_column ? column : out->first_column;
        out->last_column = column > out->last_column ? column : out->last_column;
    }
}

static cli_status refuse(const cli_row_filter *s, size_t row, const char *problem) {
    return CLI_FAIL("%s, row %zu %s", s->table->source.name, row, problem);
}

/* Files that were joined end to end have a header each. */
static bool repeats_header(const cli_row_filter *s) {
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

/* Whether a marked row reads as words, as "#time,value" and "#TODO check" do and "#N/A" does not.
 */
static bool ends_in_word(const cli_records *records) {
    const char *last = cli_after_padding(cli_records_cell(records, records->filled - 1));
    return records->filled > 1 ? isalpha((unsigned char)*last)
                               : islower((unsigned char)last[1]) || strchr(last, ' ');
}

/* Data may start with # or % too, in a label such as "#12" or in a spreadsheet's error value such
 * as
 * "#N/A". So a marked row is a comment only where it cannot be a row of the table. */
static bool is_comment(const cli_row_filter *s) {
    const cli_records *records = s->records;
    if (!records->marked)
        return false;
    const bool may_be_error =
        !records->spaced_mark && *cli_after_padding(cli_records_cell(records, 0)) == '#';
    const bool may_be_label =
        s->first_column > 0 && !(records->spaced_mark && records->delimiter == ' ');
    if (!may_be_error && !may_be_label)
        return true;
    if (records->row < s->layout->row && ends_in_word(records))
        return true;
    return !cli_layout_fits(s->layout, records) &&
           (records->spaced_mark || cli_count_numbers(records) == 0);
}

static const char *advice_on_quotes(const cli_layout *layout) {
    return layout->delimiter == ','
               ? "; a cell with a comma in it, even a decimal one, needs quotes"
               : "";
}

static cli_status refuse_width(const cli_row_filter *s) {
    const cli_records *records = s->records;
    const cli_layout *layout = s->layout;
    const bool is_short = records->count < layout->filled;
    const size_t count = is_short ? records->count : records->filled;
    const bool is_first = layout->has_header && !s->data_row;
    const char *advice = "";
    if (records->marked)
        advice = CLI_ADVICE_ON_COMMENTS;
    else if (is_first && count == 1 && !s->table->options.vector)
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
static cli_status check_width(cli_row_filter *s) {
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

/* The words that label a summary of other rows. The first N_TOTALS mean a total. Those from
 * FIRST_EXACT on are also names and everyday words, so they count only as pandas spells them. */
static const char *const summary_words[] = {
    "total", "totals", "grand total", "subtotal", "sum", "mean", "average", "median",
    "stdev", "All",    "count",       "std",      "var", "sem",  "min",     "max"};
enum { N_TOTALS = 4, FIRST_EXACT = 9, N_WORDS = sizeof summary_words / sizeof *summary_words };

/* Returns the bit of the summary word that a label has, or 0. `*alone` says whether the label has
 * nothing else. A spreadsheet labels the subtotal of a group as "East Total". */
static unsigned summary_word(const char *label, bool *alone) {
    if (!isalpha((unsigned char)*label))
        return 0;
    for (size_t i = 0; i < N_WORDS; i++) {
        const char *word = summary_words[i];
        const size_t length = strlen(word);
        if (i < FIRST_EXACT ? strncasecmp(label, word, length) == 0 && strchr(" :", label[length])
                            : strcmp(label, word) == 0) {
            *alone = cli_is_blank(label + length + (label[length] == ':'));
            return 1U << i;
        }
    }
    const char *last_word = strrchr(label, ' ');
    return last_word && strcasecmp(last_word, " total") == 0;
}

static cli_status refuse_summary(const cli_row_filter *s, size_t row) {
    return refuse(s, row,
                  "is labelled as a total or a mean, and may sum up other rows; delete it or, "
                  "if it is data, change its label");
}

/* A row that starts with "Total" alone is refused wherever it is. Other labels are common in data,
 * so they count only in the rows that end the table, and only to the left of a value. A word that
 * also stands above an ordinary row is a category, as "Average" is among grades, unless it means a
 * total. */
static cli_status check_summary(cli_row_filter *s) {
    const cli_records *records = s->records;
    const unsigned totals = (1U << N_TOTALS) - 1;
    unsigned words = 0;
    bool is_first = true;
    for (size_t i = 0; i < records->filled; i++) {
        const char *cell = cli_records_cell(records, i);
        bool alone = false;
        const unsigned word = summary_word(cell, &alone);
        const bool is_total = alone && word & totals;
        if (is_total && is_first)
            return refuse_summary(s, records->row);
        words |= is_total || i < s->last_column ? word : 0;
        is_first &= *cell == '\0';
    }
    s->words_seen |= words;
    if (!(words & ~s->words_in_data)) {
        s->ordinary_row = records->row;
        s->summary_row = 0;
        s->words_in_data = s->words_seen & ~totals;
    } else if (s->ordinary_row && !s->summary_row) {
        s->summary_row = records->row;
    }
    return CLI_OK;
}

/* Labels that start with # or % are certain only if every row below the header has one. */
static cli_status check_marks(cli_row_filter *s, bool is_data) {
    const bool is_label = is_data && s->records->marked && s->first_column > 0;
    *(is_label ? &s->marked_row : &s->other_row) = s->records->row;
    if (s->marked_row && s->other_row)
        return CLI_FAIL("%s, row %zu starts as a comment does, but has the cells of data, and row "
                        "%zu is not like it; delete the comments, and put quotes around each label "
                        "that starts with # or %%",
                        s->table->source.name, s->marked_row, s->other_row);
    return CLI_OK;
}

/* A blank row, or a comment that looks like a header, does no harm at the end of a file. It is
 * refused once data follows it. */
static cli_status check_rows_above(const cli_row_filter *s) {
    /* In a single column of data, an empty line is a missing value. Weights may come in groups. */
    const bool is_single = s->layout->filled == 1, is_weights = s->table->options.vector;
    const size_t missing =
        is_single && !is_weights ? s->records->blank_row : s->records->delimiters_row;
    if (missing && (is_single || !is_weights))
        return refuse(s, missing,
                      "has no values, and later results would not line up with their "
                      "rows; fill it in or delete it, as pandas' dropna does");
    if (s->other_header_row)
        return refuse(s, s->other_header_row,
                      "is a comment, but may be the header of other columns; delete "
                      "it, or give the rows below it as another file");
    return CLI_OK;
}

/* Sets `*is_data`, or refuses the current row. */
static cli_status classify_row(cli_row_filter *s, bool *is_data) {
    cli_records *records = s->records;
    const cli_layout *layout = s->layout;
    if (layout->has_header ? records->row <= layout->row
                           : records->row < layout->row && !records->marked) {
        records->blank_row = records->delimiters_row = 0;
    } else if (repeats_header(s)) {
        if (cli_count_numbers(records) == records->filled && !layout->row_names)
            return refuse(s, records->row,
                          "repeats the header, and may be data too; delete it or, "
                          "if it is data, respell a number, as 1.0 for 1");
        s->other_header_row = 0;
    } else if (is_comment(s)) {
        if (layout->has_header && layout->filled > 1 && s->data_row &&
            cli_layout_fits(layout, records) && cli_count_numbers(records) == 0)
            s->other_header_row = records->row;
        return check_marks(s, false);
    } else {
        *is_data = true;
        CLI_TRY(check_rows_above(s));
        CLI_TRY(check_width(s));
        CLI_TRY(check_marks(s, true));
        CLI_TRY(check_summary(s));
        s->data_row = records->row;
    }
    return CLI_OK;
}

cli_status cli_row_filter_next(cli_row_filter *filter) {
    cli_records *records = filter->records;
    for (bool is_data = false; !is_data;) {
        /* A title may have unpaired quotes. Among the data, such quotes could hide whole rows. */
        records->strict = records->row >= filter->layout->row;
        CLI_TRY(cli_records_next(records));
        if (records->count > 0)
            CLI_TRY(classify_row(filter, &is_data));
        else if (filter->summary_row)
            return refuse_summary(filter, filter->summary_row);
        else
            break;
    }
    return CLI_OK;
}
