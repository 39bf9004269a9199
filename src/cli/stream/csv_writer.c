/* Writes CSV with commas and decimal points. This does not use libcsv, so every build can write
 * CSV. */
#include "digits.h"
#include "table/number.h"
#include "table/text.h"
#include "writer.h"

#include <inttypes.h>
#include <string.h>

typedef struct line {
    FILE *file;
    qs_precision precision;
    bool begun;
} line;

static void begin_cell(line *l) {
    if (l->begun)
        putc_unlocked(',', l->file);
    l->begun = true;
}

static void end_line(line *l) {
    putc_unlocked('\n', l->file);
    l->begun = false;
}

static bool could_run_as_formula(const char *text) {
    const char first = *cli_after_padding(text);
    return *text == '\t' || *text == '\r' ||
           (first && strchr("=+-@", first) && !cli_is_number(text));
}

static void put_text(void *context, const char *text) {
    line *l = context;
    const size_t length = strlen(text);
    const bool quoted =
        strpbrk(text, ",;\t\"\r\n") || (length > 0 && (text[0] == ' ' || text[length - 1] == ' '));
    begin_cell(l);
    if (quoted)
        putc_unlocked('"', l->file);
    if (could_run_as_formula(text))
        putc_unlocked('\'', l->file);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', l->file);
        putc_unlocked(*text, l->file);
    }
    if (quoted)
        putc_unlocked('"', l->file);
}

static void put_real(void *context, double value) {
    line *l = context;
    char text[CLI_REAL_BYTES];
    begin_cell(l);
    fwrite_unlocked(text, 1, cli_spell_real(value, l->precision, text), l->file);
}

static cli_status begin(const cli_output_layout *layout, FILE *file) {
    line l = {.file = file};
    for (size_t i = 0; i < layout->args->keep.count; i++)
        put_text(&l, layout->args->keep.items[i]);
    CLI_TRY(cli_output_headings(layout, put_text, &l));
    end_line(&l);
    return CLI_OK;
}

static void put_kept(line *l, const char *cells, size_t count) {
    for (size_t i = 0; i < count; i++, cells += strlen(cells) + 1)
        put_text(l, cells);
}

static uint64_t put_outcomes(const cli_output_layout *layout, const cli_row_block *block,
                             size_t row, const char *kept, line *l) {
    uint64_t lines = 0;
    for (cli_outcome outcome = {0}; cli_row_block_next_outcome(layout, block, row, &outcome);
         lines++) {
        put_kept(l, kept, layout->args->keep.count);
        begin_cell(l);
        fprintf(l->file, "%" PRIu64 ",%s", block->first_row + row, outcome.bits);
        if (layout->content == CLI_COUNTS)
            fprintf(l->file, ",%" PRIu64, outcome.count);
        else
            put_real(l, outcome.probability);
        end_line(l);
    }
    return lines;
}

static uint64_t write_block(const cli_output_layout *layout, const cli_row_block *block,
                            FILE *file) {
    line l = {.file = file, .precision = block->rows.precision};
    const size_t n_kept = layout->args->keep.count;
    const char *kept = block->rows.kept.data;
    uint64_t lines = 0;
    for (size_t row = 0; row < block->rows.count; row++) {
        if (layout->content == CLI_VALUES) {
            put_kept(&l, kept, n_kept);
            cli_row_block_each_value(layout, block, row, put_real, &l);
            end_line(&l);
            lines++;
        } else {
            lines += put_outcomes(layout, block, row, kept, &l);
        }
        for (size_t i = 0; i < n_kept; i++)
            kept += strlen(kept) + 1;
    }
    return lines;
}

const cli_writer cli_csv_writer = {.begin = begin, .write = write_block};
