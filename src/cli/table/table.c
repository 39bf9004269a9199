#include "table.h"

#include "npy_header.h"
#include "number.h"
#include "text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS_SHOWN = 8 };

cli_status cli_table_open(const char *path, const cli_table_options *options, cli_table *out) {
    *out = (cli_table){.options = *options};
    CLI_TRY(cli_source_open(path, options->stop, &out->source));
    CLI_TRY(cli_source_look(&out->source, strlen(CLI_NPY_MAGIC)));
    const char *start = cli_source_next(&out->source);
    if (cli_skip(&start, "PK\3\4"))
        return CLI_FAIL("%s is a ZIP archive, as XLSX and NPZ files are; save the table as CSV or "
                        "with numpy.save",
                        out->source.name);
    out->format = cli_skip(&start, CLI_NPY_MAGIC) ? &cli_npy_format : &cli_csv_format;
    if (options->encoding && out->format == &cli_csv_format)
        CLI_TRY(cli_source_decode(&out->source, options->encoding));
    return out->format->open(out);
}

void cli_table_close(cli_table *table) {
    if (table->state)
        table->format->close(table);
    cli_source_close(&table->source);
    cli_names_release(&table->header);
    free(table->columns);
    *table = (cli_table){0};
}

static cli_status refuse_missing(const cli_table *table, const char *name, const char *advice) {
    const cli_names *header = &table->header;
    char list[COLUMNS_SHOWN * (sizeof(cli_excerpt) + 4)] = "";
    for (size_t i = 0, used = 0; i < header->count && i < COLUMNS_SHOWN; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s'%s'", i ? ", " : "",
                                 cli_show(header->items[i]).text);
    if (table->options.vector && cli_is_number(header->items[0]))
        advice = CLI_ADVICE_ON_LISTS;
    if (table->transposed)
        return CLI_FAIL("%s has no entry named '%s'; its names are %s%s", table->source.name, name,
                        list, header->count > COLUMNS_SHOWN ? ", ..." : "");
    return CLI_FAIL("%s, row %zu: no column is named '%s'; the header has %s%s%s%s%s",
                    table->source.name, table->header_row, name, list,
                    header->count > COLUMNS_SHOWN ? ", ..." : "", advice ? advice : "",
                    header->count == 1 ? "; a title above data with no header must start with '# '"
                                       : "",
                    cli_advice_on_encoding(list));
}

static cli_status explain(const cli_table *table, const cli_request *request, const char *name,
                          cli_match match) {
    if (match.kind == CLI_FOUND)
        return CLI_OK;
    if (match.kind == CLI_MISSING)
        return refuse_missing(table, name, request->advice);
    const cli_excerpt column = cli_show(table->header.items[match.column]);
    if (match.kind == CLI_TWO_NAMES)
        return CLI_FAIL("%s, row %zu, %s %zu: '%s' may stand for '%s' or for '%s'; spell it as "
                        "one of them",
                        table->source.name, table->header_row, cli_table_field(table),
                        match.column + 1, column.text, name,
                        request->candidates->items[match.other]);
    return CLI_FAIL("%s, row %zu: %s %zu ('%s') and %s %zu ('%s') may each stand for '%s'; "
                    "rename one",
                    table->source.name, table->header_row, cli_table_field(table), match.column + 1,
                    column.text, cli_table_field(table), match.other + 1,
                    cli_show(table->header.items[match.other]).text, name);
}

static cli_status find_columns(const cli_table *table, const cli_request *request,
                               size_t *columns) {
    const cli_names *names = request->values;
    cli_index header = {0}, others = {0};
    cli_status status = cli_index_make(&table->header, &header);
    if (status == CLI_OK)
        status = cli_index_make(request->candidates, &others);
    for (size_t i = 0; status == CLI_OK && i < names->count; i++) {
        const cli_match match = cli_index_match(&header, &others, names->items[i]);
        status = explain(table, request, names->items[i], match);
        columns[i] = match.column;
    }
    free(header.entries);
    free(others.entries);
    return status;
}

static cli_status bind_in_order(cli_table *table, const cli_request *request) {
    const size_t count = table->n_values;
    if (table->n_kept > 0)
        return CLI_FAIL("%s has no header, so no column to keep is named '%s'", table->source.name,
                        request->kept->items[0]);
    if (table->flat && count == 1 && !table->options.vector)
        table->n_columns = 1;
    if (table->may_skip_zero && table->n_columns == count)
        return CLI_FAIL(
            "%s, row %zu may be a weight, or the heading that pandas gives to a Series; "
            "write it as 0.0 if it is a weight, or else the file is one weight short",
            table->source.name, table->header_row);
    const size_t skipped = table->may_skip_zero && table->n_columns == count + 1;
    if (table->n_columns != skipped + count && table->transposed)
        return CLI_FAIL("%s has %zu number%s, starting in row %zu, but the circuit has %zu %s%s",
                        table->source.name, table->n_columns, cli_plural(table->n_columns),
                        table->header_row, count, request->noun, cli_plural(count));
    if (table->n_columns != skipped + count)
        return CLI_FAIL("%s has no header and %zu %s%s, but the circuit has %zu %s%s; without "
                        "names, it must have exactly as many",
                        table->source.name, table->n_columns, table->flat ? "number" : "column",
                        cli_plural(table->n_columns), count, request->noun, cli_plural(count));
    for (size_t i = 0; i < count; i++)
        table->columns[i] = skipped + i;
    return CLI_OK;
}

cli_status cli_table_bind(cli_table *table, const cli_request *request) {
    table->n_values = request->values->count;
    table->n_kept = request->kept->count;
    table->columns = calloc(table->n_values + table->n_kept + 1, sizeof *table->columns);
    if (!table->columns)
        return CLI_FAIL("no memory for the columns of %s", table->source.name);
    if (table->header.count == 0) {
        CLI_TRY(bind_in_order(table, request));
    } else {
        const cli_request kept = {.values = request->kept, .candidates = request->kept};
        CLI_TRY(find_columns(table, request, table->columns));
        CLI_TRY(find_columns(table, &kept, table->columns + table->n_values));
    }
    return table->format->start(table);
}

cli_status cli_table_read(cli_table *table, cli_rows *rows) {
    rows->count = rows->kept.size = 0;
    return table->format->read(table, rows);
}
