#include "support/channel.h"

#include "support/expect.h"

#include <stdlib.h>
#include <string.h>

bool channel_is(const channel *c, const char *name) {
    return c && strcmp(c->name, name) == 0;
}

size_t channel_n_entries(const channel *c) {
    return channel_is(c, "kraus") || channel_is(c, "mixed_state") ? c->count << 2 * c->wires.count
                                                                  : 0;
}

channel *model_channel(model *m, const char *name, wire_list wires, size_t count) {
    const channel head = {.name = name, .wires = wires, .count = count};
    channel *c = allocate(1, sizeof head + 2 * channel_n_entries(&head) * sizeof(angle));
    *c = head;
    model_step(m, (step){.channel = c});
    return c;
}

void model_noise(model *m, const char *name, angle strength, unsigned wire) {
    model_channel(m, name, wire_range(wire, 1), 1)->strengths[0] = strength;
}

void model_reset(model *m, unsigned wire) {
    model_channel(m, "reset", wire_range(wire, 1), 0);
}

bool model_is_mixed(const model *m) {
    for (size_t i = 0; i < m->n_steps; i++)
        if (m->steps[i].channel)
            return true;
    return m->n_readings && m->readings[0].kind == DENSITY_MATRIX;
}

qs_status channel_build(qs_circuit *circuit, const channel *c, const qs_angle *built,
                        qs_error *err) {
    const size_t n_entries = channel_n_entries(c), count = n_entries ? 2 * n_entries : c->count;
    const wire_list *wires = &c->wires;
    qs_angle *angles = allocate(count, sizeof *angles);
    const char *paulis[MOST_STRENGTHS];
    for (size_t i = 0; i < count; i++)
        angles[i] = built[n_entries ? c->entries[i] : c->strengths[i]];
    for (size_t i = 0; i < COUNT(paulis); i++)
        paulis[i] = c->paulis[i].text;
    qs_status status;
    if (channel_is(c, "kraus"))
        status = qs_circuit_kraus_angles(circuit, angles, angles + n_entries, c->count, wires->at,
                                         wires->count, err);
    else if (channel_is(c, "mixed_state"))
        status = qs_circuit_mixed_state(circuit, angles, angles + n_entries, wires->at,
                                        wires->count, err);
    else if (channel_is(c, "pauli_error"))
        status = qs_circuit_pauli_error(circuit, paulis, angles, count, err);
    else
        status = qs_circuit_channel(circuit, c->name, angles, count, wires->at, wires->count, err);
    free(angles);
    return status;
}
