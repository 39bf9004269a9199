/* `qshard run` and `qshard grad`: checks the call, and streams the rows through a simulator. */
#include "bench/report.h"
#include "commands.h"
#include "destination.h"
#include "pipeline.h"
#include "progress.h"
#include "table/text.h"
#include "writer.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

typedef struct job {
    cli_model model;
    cli_output_layout layout;
    cli_budget budget;
    cli_row_block ring[CLI_MAX_BLOCKS];
    atomic_bool stop;
    cli_progress progress;

    /* Each group of fields belongs to one thread: the one that reads, simulates or writes. */
    cli_data_reader reader;
    uint64_t rows_read;

    qs_simulator *simulator;
    const cli_row_block *running;
    cli_tally tally;

    cli_destination destination;
    const cli_writer *writer;
    bool begun;
    uint64_t lines;
} job;

static const cli_writer *writer_for(const char *path) {
    const char *ending = path ? strrchr(path, '.') : NULL;
    return ending && strcasecmp(ending, ".npy") == 0 ? &cli_npy_writer : &cli_csv_writer;
}

static cli_status check_outputs(const cli_arguments *args, bool gradients) {
    const unsigned given = args->given;
    const int kinds =
        (args->n_outputs > 0) + ((given & CLI_STATE) != 0) + ((given & CLI_SHOTS) != 0);
    if (kinds > 1)
        return CLI_REFUSE("%s goes with no other output",
                          given & CLI_STATE ? "--state" : "--shots");
    if (kinds == 0 && gradients)
        return CLI_REFUSE("'grad' needs an output: --expval, --probs or --state");
    if (given & CLI_SEED && !(given & CLI_SHOTS))
        return CLI_REFUSE("--seed is for --shots");
    if (given & CLI_KEEP && writer_for(args->output_file) == &cli_npy_writer)
        return CLI_REFUSE("--keep copies text, which %s cannot hold; write CSV", args->output_file);
    return CLI_OK;
}

static cli_status check_files(const cli_arguments *args) {
    if (args->n_operands == 0)
        return CLI_REFUSE("'%s' needs the file of a circuit", args->command);
    if (args->n_operands == 1 && args->given & (CLI_KEEP | CLI_COLUMNS))
        return CLI_REFUSE("%s needs a data file, or - for standard input",
                          args->given & CLI_KEEP ? "--keep" : "--columns");
    size_t from_standard_input = 0;
    for (size_t i = 0; i < args->n_operands + (args->weights_file != NULL); i++) {
        const char *path = i < args->n_operands ? args->operands[i] : args->weights_file;
        from_standard_input += strcmp(path, "-") == 0;
        if (cli_destination_is_source(args->output_file, path))
            return CLI_REFUSE("the results would go to %s, which is also to be read",
                              strcmp(path, "-") == 0 ? "the file on standard input" : path);
    }
    return from_standard_input > 1 ? CLI_REFUSE("standard input can be read only once") : CLI_OK;
}

static cli_status read_block(void *context, cli_row_block *block) {
    job *j = context;
    CLI_TRY(cli_data_reader_read(&j->reader, &block->rows, &block->provenance));
    block->first_row = j->rows_read;
    j->rows_read += block->rows.count;
    return CLI_OK;
}

static bool show_progress(void *context, size_t done, size_t rows) {
    job *j = context;
    const cli_provenance *span = &j->running->provenance;
    cli_progress_update(&j->progress, j->running->first_row + done,
                        span->from + (span->to - span->from) * (double)done / (double)rows);
    return !atomic_load(&j->stop);
}

static cli_status simulate_block(void *context, cli_row_block *block) {
    job *j = context;
    const qs_batch call = {.weights = {j->reader.weights, 1, j->model.weights.count},
                           .progress = show_progress,
                           .progress_context = j};
    j->running = block;
    show_progress(j, 0, block->rows.count);
    CLI_TRY(cli_row_block_simulate(&j->layout, j->simulator, call, block));
    return cli_report_add(j->simulator, &j->tally);
}

/* The header is written only with the first results, so that a run that fails at once prints
 * nothing. */
static cli_status begin_output(job *j) {
    if (j->begun)
        return CLI_OK;
    j->begun = true;
    if (isatty(fileno(j->destination.file)))
        cli_progress_end(&j->progress);
    return j->writer->begin(&j->layout, j->destination.file);
}

static cli_status write_block(void *context, cli_row_block *block) {
    job *j = context;
    CLI_TRY(begin_output(j));
    j->lines += j->writer->write(&j->layout, block, j->destination.file);
    return cli_destination_flush(&j->destination);
}

static cli_status set_up(const cli_arguments *args, bool gradients, job *j) {
    CLI_TRY(cli_model_read(args->operands[0], &j->model));
    CLI_TRY(cli_data_reader_open(args, &j->model, &j->stop, &j->reader));
    CLI_TRY(cli_output_layout_make(args, &j->model, gradients, &j->layout));
    j->budget = cli_budget_choose(&j->layout);
    for (size_t i = 0; i < j->budget.n_blocks; i++)
        CLI_TRY(cli_row_block_make(&j->layout, &j->budget, &j->ring[i]));
    CLI_TRY(cli_destination_open(args->output_file, &j->destination));
    if (j->writer->end && lseek(fileno(j->destination.file), 0, SEEK_CUR) != 0)
        return CLI_FAIL("%s is not a plain file, which NPY needs for its count of rows",
                        j->destination.name);
    qs_options options = args->simulator;
    options.max_memory = j->budget.simulator_bytes;
    qs_error err;
    return cli_check(qs_simulator_create(j->model.circuit, &options, &j->simulator, &err), &err);
}

static cli_status stream(job *j) {
    static cli_task *const tasks[CLI_TASKS] = {read_block, simulate_block, write_block};
    cli_progress_start(&j->progress, lseek(fileno(j->destination.file), 0, SEEK_CUR) < 0);
    const cli_status status = cli_pipeline_run(tasks, j, j->ring, j->budget.n_blocks, &j->stop);
    cli_progress_end(&j->progress);
    CLI_TRY(status);
    CLI_TRY(begin_output(j));
    return j->writer->end ? j->writer->end(&j->layout, j->lines, j->destination.file) : CLI_OK;
}

static cli_status run(const cli_arguments *args, bool gradients) {
    CLI_TRY(check_files(args));
    CLI_TRY(check_outputs(args, gradients));
    job j = {.writer = writer_for(args->output_file)};
    cli_status status = set_up(args, gradients, &j);
    if (status == CLI_OK)
        status = stream(&j);
    status = cli_destination_close(&j.destination, status);
    for (size_t i = 0; status == CLI_OK && args->given & CLI_VERBOSE && i < j.tally.count; i++) {
        const qs_shard *entry = &j.tally.entries[i];
        cli_say("%s ran %zu row%s", entry->device, entry->rows, cli_plural(entry->rows));
    }

    free(j.tally.entries);
    qs_simulator_destroy(j.simulator);
    for (size_t i = 0; i < j.budget.n_blocks; i++)
        cli_row_block_release(&j.ring[i]);
    free(j.layout.is_input);
    cli_data_reader_close(&j.reader);
    cli_model_release(&j.model);
    return status;
}

cli_status cli_run(const cli_arguments *args) {
    return run(args, false);
}

cli_status cli_grad(const cli_arguments *args) {
    return run(args, true);
}
