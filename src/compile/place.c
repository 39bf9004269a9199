/* Decides where the wires start. An embedding's wires take consecutive bits, its last the lowest,
 * so that a few bits of an index are the number of an amplitude. */
#include "compile/draft.h"

static void place_wire(qs_wires *wires, unsigned wire, unsigned *n_placed) {
    if (!wires->pair[wire])
        wires->pair[wire] = wires->side[wire] = 1U << (*n_placed)++;
}

qs_status qs_draft_place(qs_draft *draft, qs_error *err) {
    const qs_circuit *circuit = draft->circuit;
    qs_program *program = draft->program;
    unsigned n_placed = 0;
    for (size_t s = circuit->starts.count; s--;) {
        const qs_amplitude_start *start = &circuit->starts.items[s];
        const qs_embedding embedding = {n_placed, start->wires.count, (unsigned)start->first,
                                        (unsigned)start->count};
        QS_TRY(qs_array_push(&program->embeddings, err, embedding));
        for (unsigned i = start->wires.count; i--;)
            place_wire(&draft->wires, start->wires.at[i], &n_placed);
    }
    program->embedded_bits = n_placed;

    /* Readouts go through memory in the order of the outcomes, so they like wire 0 at the top. */
    const bool falling = program->mode.shots || circuit->outputs_state || circuit->probs.count;
    for (unsigned i = 0; i < circuit->n_wires; i++)
        place_wire(&draft->wires, falling ? circuit->n_wires - 1 - i : i, &n_placed);
    return QS_OK;
}
