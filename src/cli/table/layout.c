/* Splits the first rows at each delimiter in turn, and keeps the best trial: the one whose header
 * has most of the names sought, and then the one whose rows best fit under that header. */
#include "layout.h"

#include "number.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

/* The sample covers the last row that may be the header, and as many rows again. It is measured in
 * line-end bytes, of which a row may have two. */
enum { SAMPLE_ROWS = 2 * CLI_MAX_HEADER_ROW, SAMPLE_LINE_ENDS = 4 * SAMPLE_ROWS };

/* What the sample looks like when it is split at one delimiter. */
typedef struct trial {
    cli_layout named; /* the layout if the header is the row with most of the names */
    size_t names;     /* how many of the names that row has */
    size_t misfits;   /* the sum of `misfit` over the rows after it */
    bool is_footer;   /* whether that row seems to be a last row of data, or a footer */
    size_t widest;    /* the most cells in any row below that row */

    cli_layout first;     /* the layout from the first row that is no comment or title */
    bool numeric;         /* whether all cells of that row are numbers */
    size_t numbers_below; /* the count of numbers in all later rows */
} trial;

typedef struct search {
    cli_index sought;
    size_t *seen; /* for each entry of `sought`, the last visit that found it in a row */
    size_t visit;
} search;

static cli_status take_sample(cli_source *source) {
    CLI_TRY(cli_source_look(source, strlen(CLI_BYTE_ORDER_MARK)));
    const char *start = cli_source_next(source);
    if (cli_skip(&start, CLI_BYTE_ORDER_MARK))
        source->taken += strlen(CLI_BYTE_ORDER_MARK);
    for (size_t at = 0, ends = 0; at <= CLI_MAX_ROW_BYTES && ends < SAMPLE_LINE_ENDS; at++) {
        if (at == cli_source_ahead(source))
            CLI_TRY(cli_source_look(source, at + 1));
        if (at == cli_source_ahead(source))
            break;
        ends += cli_source_next(source)[at] == '\n' || cli_source_next(source)[at] == '\r';
    }
    return CLI_OK;
}

void cli_layout_preview(const cli_source *source, char delimiter, cli_source *view,
                        cli_records *out) {
    *view = *source;
    view->ended = true;
    cli_records_start(view, delimiter, out);
    out->partial = !source->ended;
}

static size_t count_names(search *s, const cli_records *records) {
    size_t names = 0;
    s->visit++;
    for (size_t column = 0, first = 0; column < records->filled; column++) {
        const char *cell = cli_records_cell(records, column);
        if (cli_is_blank(cell) || cli_index_find(&s->sought, cell, &first) == 0)
            continue;
        names += s->seen[first] != s->visit;
        s->seen[first] = s->visit;
    }
    return names;
}

size_t cli_count_numbers(const cli_records *records) {
    size_t numbers = 0;
    for (size_t column = 0; column < records->filled; column++)
        numbers += cli_is_number(cli_records_cell(records, column));
    return numbers;
}

size_t cli_count_values(const cli_table *table, const cli_records *records, size_t shift) {
    size_t numbers = 0;
    for (size_t i = 0; i < table->n_values; i++) {
        const size_t column = table->columns[i] + shift;
        numbers += column < records->filled && cli_is_number(cli_records_cell(records, column));
    }
    return numbers;
}

bool cli_counts_from_zero(const cli_records *records) {
    size_t next = 0;
    for (size_t column = 0; column < records->filled; column++) {
        const char *cell = cli_records_cell(records, column);
        if (cli_is_number(cell) && !cli_spells(cell, next++))
            return false;
    }
    return next > 0;
}

static cli_layout layout_at(const cli_records *records, bool has_header) {
    return (cli_layout){records->delimiter,
                        has_header,
                        records->row,
                        records->count,
                        records->filled,
                        .in_comment = records->marked,
                        .ends_in_space =
                            records->spare_spaces && records->spare_at == records->count};
}

/* Returns how badly a row fits under the header, from 0 to 2. One cell too many scores 1, since it
 * may be a row name. */
static size_t misfit(const cli_layout *header, const cli_records *records) {
    if (!cli_layout_fits(header, records))
        return records->filled == header->count + 1 && !records->stray_quote ? 1 : 2;
    return header->count == 1 && !cli_is_number(cli_records_cell(records, 0)) ? 2 : 0;
}

static void seek_named(const cli_records *records, size_t names, bool is_top, trial *out) {
    /* A comment may mention the names above the real header. */
    const bool under_comment = names == out->names && out->named.in_comment && out->widest == 0 &&
                               cli_count_numbers(records) == 0;
    if (names > out->names || under_comment) {
        out->is_footer = records->marked ? out->first.row && (out->numeric || out->numbers_below)
                                         : !is_top && cli_count_numbers(records) > 0;
        out->named = layout_at(records, true);
        out->named.named = true;
        out->names = names;
        out->misfits = out->widest = 0;
    } else if (!records->marked) {
        out->misfits += misfit(&out->named, records);
        out->widest = records->count > out->widest ? records->count : out->widest;
        out->is_footer = false;
    }
}

static void seek_first(const cli_records *records, trial *out) {
    const size_t numbers = cli_count_numbers(records);
    const bool under_title = out->first.has_header && out->numbers_below + numbers == 0 &&
                             records->filled > out->first.filled;
    if (out->first.row && !under_title) {
        out->numbers_below += numbers;
        return;
    }
    out->numeric = numbers == records->filled;
    out->first =
        layout_at(records, numbers == 0 || (!out->numeric && cli_counts_from_zero(records)));
}

static cli_status read_sample(search *s, cli_records *records, trial *out) {
    for (size_t i = 0; i < SAMPLE_ROWS; i++) {
        const char *line = cli_after_padding(cli_source_next(records->source));
        CLI_TRY(cli_records_next(records));
        if (records->count == 0)
            break;
        const bool may_be_header = i < CLI_MAX_HEADER_ROW;
        seek_named(records, may_be_header ? count_names(s, records) : 0, i == 0, out);
        /* "sep=;" is a hint for Excel. */
        if (!records->marked && (out->first.row ? may_be_header : !cli_skip(&line, "sep=")))
            seek_first(records, out);
    }
    return CLI_OK;
}

/* Whether the row with the names only seems to be the header. It may be a last row of data whose
 * text is a parameter's name, and all rows above it would then be lost. Or spaces may have split a
 * single heading such as "x (rad)". A comment above the data is still accepted, so that its names
 * are never ignored. */
static bool is_false_header(const trial *r) {
    const bool is_in_comment = !r->first.row || r->named.row < r->first.row;
    return r->is_footer ||
           (r->named.delimiter == ' ' && r->named.filled > 1 && r->widest == 1 && !is_in_comment);
}

/* If neither trial has a name, a first row of numbers alone wins. The remaining rules only decide
 * which error message the user gets. */
static bool is_better(const trial *a, const trial *b) {
    if (a->names || b->names)
        return a->names != b->names ? a->names > b->names : a->misfits < b->misfits;
    if (!a->first.row || b->numeric)
        return false;
    if (!b->first.row || a->numeric)
        return true;
    if (a->numbers_below != b->numbers_below)
        return a->numbers_below > b->numbers_below;
    return b->first.filled == 1 && a->first.filled > 1 && a->first.delimiter != ' ';
}

static cli_status choose(search *s, const cli_source *source, trial *best) {
    for (const char *delimiter = CLI_DELIMITERS; *delimiter; delimiter++) {
        cli_source view;
        cli_records records;
        trial t = {0};
        cli_layout_preview(source, *delimiter, &view, &records);
        const cli_status status = read_sample(s, &records, &t);
        cli_records_release(&records);
        CLI_TRY(status);
        if (is_false_header(&t))
            t.names = 0;
        if (is_better(&t, best))
            *best = t;
    }
    return CLI_OK;
}

cli_status cli_layout_find(cli_source *source, const cli_table_options *options, cli_layout *out) {
    static const cli_names no_names;
    const cli_names *sought = options->header == CLI_HEADER_NO ? &no_names : options->sought;
    CLI_TRY(take_sample(source));
    search s = {.seen = calloc(sought->count + 1, sizeof *s.seen)};
    trial best = {0};
    cli_status status = s.seen ? cli_index_make(sought, &s.sought)
                               : CLI_FAIL("no memory for %zu names", sought->count);
    if (status == CLI_OK)
        status = choose(&s, source, &best);
    free(s.seen);
    free(s.sought.entries);
    CLI_TRY(status);

    *out = best.names ? best.named : best.first;
    if (options->header != CLI_HEADER_AUTO)
        out->has_header = options->header == CLI_HEADER_YES;
    if (out->row)
        return CLI_OK;
    if (source->ended)
        return CLI_FAIL("%s has neither a header nor rows", source->name);
    return CLI_FAIL("%s has neither a header nor a whole row in its first %d rows or %d MiB",
                    source->name, CLI_MAX_HEADER_ROW, CLI_MAX_ROW_BYTES >> 20);
}
