#include "support/kept.h"

#include <math.h>

model *kept_model(unsigned n_wires, unsigned n_layers, kept_ending end) {
    model *m = stock_reuploading(n_wires, n_layers);
    for (unsigned wire = 0; end != WHOLE_STATE && wire < n_wires; wire++) {
        pauli_string string = {""};
        pauli_append(&string, "XYZ"[end == STRINGS ? wire % 3 : 2], wire);
        model_output(m, 1, string.text);
    }
    if (end == READOUT)
        model_probs(m, wire_range(1, 3));
    if (end == WHOLE_STATE)
        model_state(m);
    return m;
}

void kept_change_inputs(const call *c) {
    const table *inputs = &c->sample->inputs;
    for (size_t i = 0; i < inputs->rows * inputs->columns; i++)
        call_set(c, c->batch.inputs.data, i, inputs->at[i] + 1);
}

size_t kept_count_resumed(const call *c) {
    const table *outputs = &c->sample->outputs;
    size_t count = 0;
    for (size_t row = 0; row < outputs->rows; row++) {
        bool same = true;
        for (size_t i = row * outputs->columns; i < (row + 1) * outputs->columns; i++)
            same &= fabs(call_get(c, c->batch.outputs.data, i) - outputs->at[i]) <=
                    outputs->tolerance[i];
        count += same;
    }
    return count;
}
