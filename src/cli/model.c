#include "model.h"

enum { MAX_FILE_BYTES = 1 << 30 };

static qs_status from_qasm(const cli_source *source, const cli_names *inputs, bool any_order,
                           qs_circuit **out, qs_error *err) {
    const qs_qasm_options options = {.file_name = source->name,
                                     .inputs = (const char *const *)inputs->items,
                                     .n_inputs = inputs->count,
                                     .any_order = any_order};
    return qs_circuit_from_qasm(cli_source_next(source), cli_source_ahead(source), &options, out,
                                err);
}

static cli_status parse(cli_model *model, const cli_names *inputs) {
    qs_circuit_destroy(model->circuit);
    model->circuit = NULL;
    qs_error err;
    return cli_check(from_qasm(&model->source, inputs, true, &model->circuit, &err), &err);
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

cli_status cli_model_check_order(const cli_model *model, const cli_names *listed) {
    if (listed->count == 0)
        return CLI_OK;
    qs_circuit *circuit = NULL;
    qs_error err;
    const qs_status status = from_qasm(&model->source, listed, false, &circuit, &err);
    qs_circuit_destroy(circuit);
    return status == QS_ERR_ARGUMENT ? CLI_REFUSE("--inputs: %s", err.message)
                                     : cli_check(status, &err);
}

void cli_model_release(cli_model *model) {
    cli_source_close(&model->source);
    qs_circuit_destroy(model->circuit);
    cli_names_release(&model->parameters);
    cli_names_release(&model->inputs);
    cli_names_release(&model->weights);
}
