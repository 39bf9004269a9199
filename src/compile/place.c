/* Decides which wires are in the state, and which bit of the index each starts on.
 *
 * Only the wires of embeddings and those in the outputs' light cone get a bit, so the others cost
 * nothing. An embedding's wires take consecutive bits, its last the lowest, so that a few bits of
 * an index are the number of an amplitude. */
#include "compile/draft.h"

/* The wires whose outcomes the call gives. */
static uint32_t read_wires(const qs_draft *draft) {
    const qs_circuit *circuit = draft->circuit;
    if (draft->program->outputs_state)
        return UINT32_MAX;
    if (draft->program->mode.shots)
        return qs_wire_set(&circuit->bits);
    uint32_t wires = 0;
    for (size_t i = 0; i < circuit->probs.count; i++)
        wires |= qs_wire_set(&circuit->probs.items[i].wires) | circuit->probs.items[i].partners;
    return wires;
}

static uint32_t term_wires(const qs_draft *draft) {
    const qs_circuit *circuit = draft->circuit;
    uint32_t wires = 0;
    for (size_t i = 0; !draft->program->mode.shots && i < circuit->terms.count; i++)
        wires |= circuit->terms.items[i].pauli.x | circuit->terms.items[i].pauli.z;
    return wires;
}

static bool may_fail(const qs_draft *draft, const qs_gate_call *call) {
    for (unsigned i = 0; i < call->gate->n_angles; i++)
        if (qs_factor_may_fail(draft, (qs_factor){.node = call->angles[i]}))
            return true;
    return call->matrix_depends;
}

/* Walks back from the outputs, adding the wires of each gate that acts on a wire already found. An
 * angle that may be undefined, or a matrix that may not be unitary, has to be reported, so its gate
 * always counts. A wire that no gate acts on stays |0>, so a Pauli term can do without it. So can a
 * shot, except that its readout needs one wire. Other readouts keep all their wires, since their
 * outputs are as many as those wires' amplitudes. */
static uint32_t light_cone(const qs_draft *draft) {
    const qs_circuit *circuit = draft->circuit;
    const uint32_t read = read_wires(draft), observed = read | term_wires(draft);
    uint32_t cone = 0;
    for (size_t i = circuit->calls.count; i--;) {
        const uint32_t wires = qs_call_wires(&circuit->calls.items[i]);
        if (wires & (observed | cone) || may_fail(draft, &circuit->calls.items[i]))
            cone |= wires;
    }
    if (draft->program->mode.shots)
        return cone & read ? cone : cone | (read & -read);
    return cone | read;
}

uint32_t qs_pure_wires(const qs_circuit *circuit, qs_mode mode) {
    qs_program program = {.mode = mode};
    return light_cone(&(qs_draft){.circuit = circuit, .program = &program});
}

static void place_wire(qs_draft *draft, unsigned wire) {
    if (!(draft->placed >> wire & 1))
        draft->wires.x_mask[wire] = draft->wires.z_mask[wire] = 1U << qs_bit_count(draft->placed);
    draft->placed |= 1U << wire;
}

qs_status qs_draft_place(qs_draft *draft, qs_error *err) {
    const qs_circuit *circuit = draft->circuit;
    qs_program *program = draft->program;
    if (program->mode.shots)
        QS_TRY(qs_about("shots", qs_circuit_require_bits(circuit, err), err));
    for (size_t s = circuit->starts.count; s--;) {
        const qs_amplitude_start *start = &circuit->starts.items[s];
        const qs_embedding embedding = {qs_bit_count(draft->placed), start->wires.count,
                                        (unsigned)start->first, (unsigned)start->count};
        QS_TRY(qs_array_push(&program->embeddings, err, embedding));
        for (unsigned i = start->wires.count; i--;)
            place_wire(draft, start->wires.at[i]);
    }
    program->embedded_bits = qs_bit_count(draft->placed);

    /* A readout goes through memory in the order of its outcomes, which is fastest with wire 0 on
     * the highest bit. */
    const bool falling = program->mode.shots || circuit->outputs_state || circuit->probs.count;
    const uint32_t cone = light_cone(draft);
    for (unsigned i = 0; i < circuit->n_wires; i++) {
        const unsigned wire = falling ? circuit->n_wires - 1 - i : i;
        if (cone >> wire & 1)
            place_wire(draft, wire);
    }
    /* The backends take no state of a single amplitude. */
    program->n_bits = (unsigned)qs_max(qs_bit_count(draft->placed), 1);
    return QS_OK;
}
