#include "data_reader.h"

#include "roles.h"
#include "table/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const cli_names no_names;

/* Sums the sizes of the data files. This also reports a misspelt path at once, and not after all
 * earlier files have run. */
static cli_status measure_files(cli_data_reader *reader) {
    for (size_t i = 0; i < reader->n_files; i++) {
        const char *path = reader->files[i];
        struct stat info;
        if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &info) : stat(path, &info)) != 0)
            return CLI_FAIL("cannot read %s: %s", path, strerror(errno));
        if (S_ISDIR(info.st_mode))
            return CLI_FAIL("%s is a folder; name the files in it, as with %s/*.csv", path, path);
        reader->bytes += S_ISREG(info.st_mode) ? (double)info.st_size : NAN;
    }
    return CLI_OK;
}

static cli_status open_next(cli_data_reader *reader, const cli_names *sought) {
    reader->bound = false;
    const cli_table_options options = {sought, reader->stop, reader->args->encoding,
                                       .header = reader->args->header};
    return cli_table_open(reader->files[reader->n_opened++], &options, &reader->table);
}

static cli_status bind(const cli_data_reader *reader, cli_table *table, const cli_request *request,
                       const cli_names *parameters) {
    CLI_TRY(cli_table_bind(table, request));
    for (size_t i = 0; reader->args->given & CLI_VERBOSE && i < parameters->count; i++) {
        const size_t column = table->columns[i];
        if (table->header.count > 0)
            cli_say("%s, %s %zu (%s) supplies %s %s", table->source.name, cli_table_field(table),
                    column + 1, cli_show(table->header.items[column]).text, request->noun,
                    parameters->items[i]);
        else
            cli_say("%s, %s %zu supplies %s %s", table->source.name, cli_table_field(table),
                    column + (table->format != &cli_npy_format), request->noun,
                    parameters->items[i]);
    }
    return CLI_OK;
}

static cli_status choose_inputs(cli_data_reader *reader, cli_model *model,
                                const cli_table *weights) {
    const cli_arguments *args = reader->args;
    if (args->given & CLI_INPUTS)
        return cli_model_choose_inputs(model, &args->inputs);
    if (reader->n_files == 0)
        return cli_model_choose_inputs(model, &no_names);
    if (!args->weights_file)
        return cli_model_choose_inputs(model, &model->parameters);
    if (weights->header.count > 0)
        return cli_roles_from_header(model, weights, false);
    if (!(args->given & CLI_COLUMNS))
        CLI_TRY(open_next(reader, &model->parameters));
    if (reader->table.header.count > 0)
        return cli_roles_from_header(model, &reader->table, true);
    return CLI_FAIL("%s has no header, and the data names no parameter either; say with --inputs "
                    "which parameters are inputs",
                    weights->source.name);
}

static cli_status check_supply(const cli_data_reader *reader) {
    const cli_arguments *args = reader->args;
    const cli_names *inputs = &reader->model->inputs, *weights = &reader->model->weights;
    const char *circuit = reader->model->source.name;
    if (weights->count > 0 && !args->weights_file)
        return CLI_FAIL("%s needs a value for '%s'; give it %s--weights FILE", circuit,
                        weights->items[0], inputs->count ? "" : "in a data file or ");
    if (weights->count == 0 && args->weights_file)
        return CLI_FAIL("every parameter of %s is an input, so %s has nothing to supply", circuit,
                        args->weights_file);
    if (inputs->count > 0 && reader->n_files == 0)
        return CLI_FAIL("%s needs a value for '%s'; give a data file, or - for standard input",
                        circuit, inputs->items[0]);
    if (inputs->count == 0 && reader->n_files > 0)
        return CLI_FAIL("%s has no parameter left for %s to supply%s", circuit, reader->files[0],
                        weights->count ? "; say with --inputs which are inputs" : "");
    if (!(args->given & CLI_COLUMNS))
        return CLI_OK;
    if (args->columns.count != inputs->count)
        return CLI_FAIL("--columns names %zu column%s, but %s has %zu input%s", args->columns.count,
                        cli_plural(args->columns.count), circuit, inputs->count,
                        cli_plural(inputs->count));
    return cli_model_check_order(reader->model, &args->inputs);
}

static cli_status read_weights(cli_data_reader *reader, cli_table *table) {
    const cli_names *names = &reader->model->weights;
    const qs_precision precision = reader->args->precision;
    const cli_request request = {
        names, &reader->model->parameters, &no_names, "weight",
        reader->n_files ? NULL : "; name it there, or give a data file, or - for standard input"};
    CLI_TRY(bind(reader, table, &request, names));

    size_t numbers[2];
    reader->weights = calloc(2 * names->count, cli_real_size(precision));
    if (!reader->weights)
        return CLI_FAIL("no memory for %zu weights", names->count);
    cli_rows rows = {precision, .capacity = 2, .values = reader->weights, .numbers = numbers};
    CLI_TRY(cli_table_read(table, &rows));
    if (rows.count != 1)
        return CLI_FAIL("%s has %s; a weights file has one row or one column, as from "
                        "numpy.savetxt(file, weights.ravel())",
                        table->source.name,
                        rows.count ? "several rows of numbers" : "no row of numbers");
    for (size_t i = 0; i < names->count; i++)
        if (!isfinite(cli_real_at(reader->weights, i, precision)))
            return CLI_FAIL("%s, %s %zu (from 0): %s is not finite in this precision",
                            table->source.name, cli_table_field(table), table->columns[i],
                            names->items[i]);
    return CLI_OK;
}

cli_status cli_data_reader_open(const cli_arguments *args, cli_model *model,
                                const atomic_bool *stop, cli_data_reader *out) {
    *out = (cli_data_reader){args, model, stop, .files = args->operands + 1,
                             .n_files = args->n_operands - 1};
    const cli_table_options options = {&model->parameters, stop, .vector = true};
    cli_table weights = {0};
    cli_status status = measure_files(out);
    if (status == CLI_OK && args->weights_file && model->parameters.count == 0)
        status = CLI_FAIL("%s has no parameter for %s to supply", model->source.name,
                          args->weights_file);
    if (status == CLI_OK && args->weights_file)
        status = cli_table_open(args->weights_file, &options, &weights);
    if (status == CLI_OK)
        status = choose_inputs(out, model, &weights);
    if (status == CLI_OK)
        status = check_supply(out);
    if (status == CLI_OK && args->weights_file)
        status = read_weights(out, &weights);
    cli_table_close(&weights);
    return status;
}

void cli_data_reader_close(cli_data_reader *reader) {
    cli_table_close(&reader->table);
    free(reader->weights);
}

/* Returns the advice for an input that has no column. The parameter may have become an input only
 * because nothing else supplies it. */
static const char *advice_for(const cli_arguments *args) {
    if (args->given & (CLI_INPUTS | CLI_COLUMNS))
        return NULL;
    return args->weights_file ? "; name it there or in the weights file, or use --columns"
                              : "; name it there, or use --columns or --weights";
}

static cli_status bind_data(cli_data_reader *reader) {
    const cli_arguments *args = reader->args;
    const cli_model *model = reader->model;
    const bool by_option = args->given & CLI_COLUMNS;
    const cli_request request = {by_option ? &args->columns : &model->inputs,
                                 by_option ? &args->columns : &model->parameters, &args->keep,
                                 "input", advice_for(args)};
    if (!reader->table.format)
        CLI_TRY(open_next(reader, request.values));
    if (reader->table.header.count == 0 && by_option)
        return CLI_FAIL("%s has no header with a column named '%s'; without one, its columns bind "
                        "in order, and --columns cannot be used",
                        reader->table.source.name, args->columns.items[0]);
    if (reader->table.header.count == 0)
        CLI_TRY(cli_model_check_order(model, &args->inputs));
    else if (!(args->given & (CLI_INPUTS | CLI_COLUMNS)))
        CLI_TRY(cli_roles_check_data(model, &reader->table));
    reader->bound = true;
    return bind(reader, &reader->table, &request, &model->inputs);
}

cli_status cli_data_reader_read(cli_data_reader *reader, cli_rows *rows,
                                cli_provenance *provenance) {
    cli_table *table = &reader->table;
    rows->count = reader->n_files == 0 && !reader->served;
    reader->served = true;
    *provenance = (cli_provenance){.from = reader->reached, .to = 1};
    while (table->format || reader->n_opened < reader->n_files) {
        if (!table->format || !reader->bound)
            CLI_TRY(bind_data(reader));
        CLI_TRY(cli_table_read(table, rows));
        const double size = (double)table->source.size;
        reader->reached = (reader->bytes_before + table->fraction_read * size) / reader->bytes;
        provenance->file = table->source.name;
        provenance->npy = table->format == &cli_npy_format;
        provenance->to = reader->reached;
        if (rows->count > 0)
            break;
        reader->bytes_before += size;
        cli_table_close(table);
    }
    return CLI_OK;
}
