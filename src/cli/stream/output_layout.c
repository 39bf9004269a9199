#include "output_layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const size_t max_width = (size_t)1 << 31;

static qs_status add_outputs(const cli_output_layout *layout, qs_error *err) {
    qs_circuit *circuit = layout->model->circuit;
    if (layout->content == CLI_PROBABILITIES)
        return qs_circuit_bit_probs(circuit, err);
    if (layout->args->given & CLI_STATE)
        return qs_circuit_state(circuit, err);
    qs_status status = QS_OK;
    for (size_t i = 0; status == QS_OK && i < layout->args->n_outputs; i++) {
        const cli_output *output = &layout->args->outputs[i];
        if (output->paulis)
            status = qs_circuit_expval(circuit, output->paulis, err);
        else if (output->n_wires > 0)
            status = qs_circuit_probs(circuit, output->wires, output->n_wires, err);
        else
            status = qs_circuit_bit_probs(circuit, err);
    }
    return status;
}

static cli_status add_derivatives(cli_output_layout *layout) {
    const cli_names *all = &layout->model->parameters, *inputs = &layout->model->inputs;
    if (all->count == 0)
        return CLI_FAIL("%s has no `input` parameter to differentiate by",
                        layout->model->source.name);
    layout->n_inputs = inputs->count;
    layout->n_weights = layout->model->weights.count;
    if (cli_line_width(layout) > max_width)
        return CLI_FAIL("%zu outputs and their derivatives make %zu columns; the most is %zu",
                        layout->n_outputs, cli_line_width(layout), max_width);
    layout->is_input = calloc(all->count, sizeof *layout->is_input);
    if (!layout->is_input)
        return CLI_FAIL("no memory for %zu parameters", all->count);
    for (size_t i = 0, next = 0; i < all->count && next < inputs->count; i++) {
        layout->is_input[i] = strcmp(all->items[i], inputs->items[next]) == 0;
        next += layout->is_input[i];
    }
    return CLI_OK;
}

cli_status cli_output_layout_make(const cli_arguments *args, const cli_model *model, bool gradients,
                                  cli_output_layout *out) {
    *out =
        (cli_output_layout){args, model, CLI_VALUES, .n_bits = qs_circuit_n_bits(model->circuit)};
    if (!(args->given & (CLI_EXPVAL | CLI_PROBS | CLI_STATE)))
        out->content = args->shots ? CLI_COUNTS : CLI_PROBABILITIES;
    qs_error err;
    CLI_TRY(cli_check(add_outputs(out, &err), &err));
    out->n_outputs = args->shots ? args->shots : qs_circuit_n_outputs(model->circuit);
    return gradients ? add_derivatives(out) : CLI_OK;
}

void cli_spell_bits(uint64_t bits, unsigned count, char out[QS_MAX_WIRES + 1]) {
    for (unsigned i = 0; i < count; i++)
        out[i] = bits >> (count - 1 - i) & 1 ? '1' : '0';
    out[count] = '\0';
}

/* One traversal of the outputs, which yields either their headings or the headings of their
 * derivatives. */
typedef struct walk {
    const cli_output_layout *layout;
    bool derivatives;
    void (*take)(void *context, const char *text);
    void *context;
} walk;

static cli_status visit(const walk *w, const char *output) {
    if (!w->derivatives)
        w->take(w->context, output);
    const cli_names *parameters = &w->layout->model->parameters;
    for (size_t i = 0; w->derivatives && i < parameters->count; i++) {
        char *heading = NULL;
        if (asprintf(&heading, "d(%s)/d(%s)", output, parameters->items[i]) < 0)
            return CLI_FAIL("no memory for the header");
        w->take(w->context, heading);
        free(heading);
    }
    return CLI_OK;
}

static cli_status visit_state(const walk *w) {
    for (size_t i = 0; i < w->layout->n_outputs; i++) {
        char bits[QS_MAX_WIRES + 1], name[sizeof bits + sizeof "re()"];
        cli_spell_bits(i / 2, qs_circuit_n_wires(w->layout->model->circuit), bits);
        snprintf(name, sizeof name, "%s(%s)", i % 2 ? "im" : "re", bits);
        CLI_TRY(visit(w, name));
    }
    return CLI_OK;
}

static cli_status visit_probs(const walk *w, const cli_output *output) {
    const qs_circuit *circuit = w->layout->model->circuit;
    const unsigned count = output->n_wires ? output->n_wires : w->layout->n_bits;
    char name[QS_MAX_WIRES * sizeof "q4294967295 " + sizeof "P(=)"] = "P(";
    size_t used = strlen(name);
    for (unsigned i = 0; i < count; i++) {
        /* A bit that was measured in mid-circuit belongs to no wire at the end. */
        const unsigned wire = output->n_wires ? output->wires[i] : qs_circuit_bit_wire(circuit, i);
        used += (size_t)snprintf(name + used, sizeof name - used, "%c%u%c",
                                 wire == QS_NO_WIRE ? 'b' : 'q', wire == QS_NO_WIRE ? i : wire,
                                 i + 1 < count ? ' ' : '=');
    }
    for (uint64_t outcome = 0; outcome >> count == 0; outcome++) {
        char bits[QS_MAX_WIRES + 1];
        cli_spell_bits(outcome, count, bits);
        snprintf(name + used, sizeof name - used, "%s)", bits);
        CLI_TRY(visit(w, name));
    }
    return CLI_OK;
}

static cli_status visit_all(const walk *w) {
    const cli_arguments *args = w->layout->args;
    if (args->given & CLI_STATE)
        return visit_state(w);
    for (const cli_output *at = args->outputs; at < args->outputs + args->n_outputs; at++)
        CLI_TRY(at->paulis ? visit(w, at->paulis) : visit_probs(w, at));
    return CLI_OK;
}

cli_status cli_output_headings(const cli_output_layout *layout,
                               void (*take)(void *context, const char *text), void *context) {
    if (layout->content != CLI_VALUES) {
        take(context, "row");
        take(context, "bits");
        take(context, layout->content == CLI_COUNTS ? "count" : "probability");
        return CLI_OK;
    }
    CLI_TRY(visit_all(&(walk){layout, false, take, context}));
    return layout->is_input ? visit_all(&(walk){layout, true, take, context}) : CLI_OK;
}
