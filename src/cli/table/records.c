#include "records.h"

#include "text.h"

#include <stdlib.h>
#include <string.h>

enum {
    LENIENT = CSV_REPALL_NL | CSV_EMPTY_IS_NULL,
    STRICT = LENIENT | CSV_STRICT | CSV_STRICT_FINI,
    GROWTH_BYTES = 1 << 12,
    START_BYTES = 8 /* enough of a line to classify it */
};

void cli_records_start(cli_source *source, char delimiter, cli_records *out) {
    *out = (cli_records){.source = source, .delimiter = delimiter};
    csv_init(&out->parser, LENIENT);
    csv_set_delim(&out->parser, (unsigned char)delimiter);
    csv_set_blk_size(&out->parser, GROWTH_BYTES);
}

void cli_records_release(cli_records *records) {
    csv_free(&records->parser);
    free(records->text.data);
    free(records->offsets.data);
}

static cli_status add_cell(cli_records *r, const char *text, size_t length) {
    const size_t start = r->text.size;
    CLI_TRY(cli_buffer_append(&r->offsets, &start, sizeof start));
    CLI_TRY(cli_buffer_reserve(&r->text, length + 1));
    memcpy(r->text.data + start, text, length);
    r->text.data[start + length] = '\0';
    r->text.size += length + 1;
    r->count++;
    if (!cli_is_blank(r->text.data + start))
        r->filled = r->count;
    return CLI_OK;
}

/* `text` is NULL for a cell that is empty and has no quotes. */
static void end_cell(void *text, size_t length, void *context) {
    cli_records *r = context;
    /* A header may follow "# " from NumPy, or "% " from MATLAB's users. Where spaces are the
     * delimiter, that mark must not count as a cell. */
    const bool mark = r->spaced_mark && r->count == 0 && length == 1 && strchr("#%", *(char *)text);
    if (r->delimiter == ' ' && !text) {
        r->spare_spaces++;
        r->spare_at = r->count;
    }
    if (r->status != CLI_OK || (r->delimiter == ' ' && (!text || mark)))
        return;
    r->ends_quoted = text && length == 0;
    r->status = add_cell(r, text ? text : "", length);
}

static void end_row(int terminator, void *context) {
    cli_records *r = context;
    r->complete = true;
    r->after_return = terminator == '\r';
}

static cli_status refuse(const cli_records *r, const char *problem) {
    return CLI_FAIL("%s, row %zu, column %zu: %s", r->source->name, r->row, r->count + 1, problem);
}

/* Ends a row with unpaired quotes, such as the title `"Moons" of 2024`, at the end of its line.
 * libcsv would continue the row as far as the next quote. One cell stands in for the dropped text,
 * so that the row cannot pass for a row of numbers. */
static cli_status cut_row(cli_records *r, char last) {
    csv_set_opts(&r->parser, LENIENT);
    csv_fini(&r->parser, end_cell, NULL, r);
    end_row(last, r);
    r->stray_quote = true;
    return r->status == CLI_OK ? add_cell(r, "\"", 1) : r->status;
}

static cli_status parse(cli_records *r, const char *bytes, size_t length) {
    for (size_t done = 0; done < length && r->status == CLI_OK;) {
        csv_set_opts(&r->parser, STRICT);
        done += csv_parse(&r->parser, bytes + done, length - done, end_cell, end_row, r);
        if (done == length)
            break;
        if (csv_error(&r->parser) != CSV_EPARSE)
            return refuse(r, csv_strerror(csv_error(&r->parser)));
        if (r->parser.quoted && (!r->strict || r->spaced_mark))
            return cut_row(r, bytes[length - 1]);
        if (r->parser.quoted)
            return refuse(r, "the cell opens with a quote, and goes on after the closing one");
        /* In a cell that does not open with a quote, such as `5" disk`, a quote is an ordinary
         * character. */
        csv_set_opts(&r->parser, LENIENT);
        done += csv_parse(&r->parser, bytes + done, 1, end_cell, end_row, r);
    }
    return r->status;
}

static cli_status finish(cli_records *r) {
    csv_set_opts(&r->parser, STRICT);
    if (r->partial)
        r->count = r->filled = 0;
    else if (csv_fini(&r->parser, end_cell, end_row, r) != 0)
        return r->strict && !r->spaced_mark
                   ? refuse(r, "the cell opens with a quote that is never closed")
                   : cut_row(r, '\0');
    return r->status;
}

static void classify(cli_records *r, const char *line) {
    cli_skip(&line, CLI_BYTE_ORDER_MARK);
    if (*line == ' ' && r->delimiter == ' ')
        r->indented_row = r->row;
    line += strspn(line, " ");
    r->opens_quoted = *line == '"';
    r->marked = *line == '#' || *line == '%';
    r->spaced_mark = r->marked && strchr(" \t\r\n", line[1]);
}

/* Passes libcsv one line at a time, so that parsing stops at the end of a row. */
static cli_status read_row(cli_records *r) {
    cli_source *source = r->source;
    r->row++;
    r->count = r->filled = r->quotes = r->spare_spaces = r->text.size = r->offsets.size = 0;
    r->complete = r->stray_quote = false;
    for (size_t bytes = 0; !r->complete;) {
        if (cli_source_ahead(source) < START_BYTES && !source->ended)
            CLI_TRY(cli_source_look(source, START_BYTES));
        if (cli_source_ahead(source) == 0)
            return finish(r);
        const char *line = cli_source_next(source);
        const bool line_feed_of_last_row = r->after_return && *line == '\n';
        r->after_return = false;
        size_t length = strcspn(line, "\r\n");
        if (length < cli_source_ahead(source) && line[length++] == '\0')
            return CLI_FAIL("%s, row %zu has a zero byte, as UTF-16 and compressed files do, so it "
                            "is neither NPY nor text in UTF-8; save it as \"CSV UTF-8\" or, for "
                            "DATA, give --encoding UTF-16",
                            source->name, r->row);
        source->taken += length;
        if (line_feed_of_last_row)
            continue;
        if (bytes == 0)
            classify(r, line);
        for (size_t i = 0; r->opens_quoted && i < length; i++)
            r->quotes += line[i] == '"';
        bytes += length;
        if (bytes > CLI_MAX_ROW_BYTES)
            return CLI_FAIL("%s, row %zu is longer than %d MiB, the most that a row may be%s",
                            source->name, r->row, CLI_MAX_ROW_BYTES >> 20,
                            r->parser.quoted ? "; it has a quote that is not closed" : "");
        CLI_TRY(parse(r, line, length));
        /* A comment ends with its line, whatever quotes it leaves open. */
        if (r->spaced_mark && !r->complete && strchr("\r\n", line[length - 1]))
            CLI_TRY(cut_row(r, line[length - 1]));
    }
    return CLI_OK;
}

cli_status cli_records_next(cli_records *records) {
    do {
        CLI_TRY(read_row(records));
        /* In a table of one column, "" is how pandas tells a missing value from a blank row. */
        if (records->filled > 0 || (records->strict && records->count == 1 && records->ends_quoted))
            return CLI_OK;
        const bool has_delimiter = records->count > 1 || records->indented_row == records->row ||
                                   (records->count == 1 && records->ends_quoted);
        if (!records->blank_row && !records->marked)
            records->blank_row = records->row;
        if (!records->delimiters_row && !records->marked && has_delimiter)
            records->delimiters_row = records->row;
    } while (records->complete);
    records->count = 0;
    return CLI_OK;
}
