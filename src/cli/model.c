#include "model.h"

enum { MAX_FILE_BYTES = 1 << 30 };

static cli_status parse(cli_model *model, const cli_names *inputs) {
    const qs_qasm_options options = {.file_name = model->source.name,
                                     .inputs = (const char *const *)inputs->items,
                                     .n_inputs = inputs->count,
                                     .any_order = true};
    qs_circuit_destroy(model->circuit);
    model->circuit = NULL;
    qs_error err;
    return cli_check(qs_circuit_from_qasm(cli_source_next(&model->source),
                                          cli_source_ahead(&model->source), &options,
                                          &model->circuit, &err),
                     &err);
}

static cli_status list(const qs_circuit *circuit, const char *(*name)(const qs_circuit *, size_t),
                       cli_names *out) {
    for (size_t i = 0; name(circuit, i); i++)
        CLI_TRY(cli_names_add(out, name(circuit, i)));
    return CLI_OK;
}

cli_status cli_model_read(const char *path, cli_model *out) {
    *out = (cli_model){0};
    cli_source *source = &out->source;
    CLI_TRY(cli_source_open(path, NULL, source));
    if (source->size <= MAX_FILE_BYTES)
        CLI_TRY(cli_source_look(source, MAX_FILE_BYTES + 1));
    if (!source->ended)
        return CLI_FAIL("%s is larger than %d MiB, the most that a circuit's file may be",
                        source->name, MAX_FILE_BYTES >> 20);
    CLI_TRY(parse(out, &out->inputs));
    return list(out->circuit, qs_circuit_weight_name, &out->parameters);
}

cli_status cli_model_choose_inputs(cli_model *model, const cli_names *names) {
    if (names->count > 0)
        CLI_TRY(parse(model, names));
    CLI_TRY(list(model->circuit, qs_circuit_input_name, &model->inputs));
    return list(model->circuit, qs_circuit_weight_name, &model->weights);
}

void cli_model_release(cli_model *model) {
    cli_source_close(&model->source);
    qs_circuit_destroy(model->circuit);
    cli_names_release(&model->parameters);
    cli_names_release(&model->inputs);
    cli_names_release(&model->weights);
}
