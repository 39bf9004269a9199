/* Writes the runs' angles, and the start's amplitudes, onto the shared tape and the row tape. */
#include "base/operators.h"
#include "compile/draft.h"

#include <math.h>
#include <stdlib.h>

typedef struct recorder {
    qs_draft *draft;
    qs_angle_program *angles;
    bool per_row;
    uint32_t *sources; /* for each of the circuit's nodes: its source on this tape, or QS_NONE */
    bool *trained;     /* likewise: whether a trained gate's gradient flows through it */
    qs_error *err;
} recorder;

enum { NEEDED = 0 }; /* in `sources`, until the nodes are numbered */

static bool is_mine(const recorder *self, const qs_fused_op *run) {
    return qs_draft_per_row(self->draft, run->depends) == self->per_row;
}

/* A global phase that no output shows has no gradient, and computing one would only magnify
 * rounding. */
static bool is_trained(const recorder *self, const qs_fused_op *run) {
    return qs_draft_trained(self->draft, run->depends) &&
           (run->op.x_mask || run->op.n_conditions || self->draft->program->outputs_state);
}

static void mark(recorder *self, uint32_t node, bool trained) {
    self->sources[node] = NEEDED;
    self->trained[node] |= trained;
}

static void mark_needed_nodes(recorder *self) {
    const qs_draft *draft = self->draft;
    const qs_node *nodes = draft->circuit->nodes.items;
    for (size_t i = 0; i < draft->circuit->nodes.count; i++) {
        self->sources[i] = QS_NONE;
        self->trained[i] = false;
    }
    for (size_t i = 0; i < draft->runs.count; i++) {
        const qs_fused_op *run = &draft->runs.items[i];
        for (uint32_t f = run->first; is_mine(self, run) && f != QS_NONE;
             f = draft->factors.items[f].next)
            if (draft->factors.items[f].node != QS_NONE)
                mark(self, draft->factors.items[f].node, is_trained(self, run));
    }
    for (size_t i = 0; self->per_row && i < draft->circuit->amplitudes.count; i++) {
        const qs_amplitude_nodes amplitude = draft->circuit->amplitudes.items[i];
        mark(self, amplitude.re, true);
        if (amplitude.im != QS_NO_NODE)
            mark(self, amplitude.im, true);
    }
    for (size_t i = draft->circuit->nodes.count; i--;) {
        if (self->sources[i] == NEEDED && nodes[i].kind == QS_NODE_OPERATOR) {
            self->trained[i] &= nodes[i].op != QS_BIT;
            mark(self, nodes[i].a, self->trained[i]);
            mark(self, nodes[i].b, self->trained[i]);
        }
    }
}

/* `node` may be QS_NONE. If its user is `trained`, and it needs an edge, it gets NEEDED for one. */
static qs_status add_operand(recorder *self, uint32_t node, bool trained, double first,
                             double second, qs_operand *out) {
    *out = (qs_operand){QS_NONE, (unsigned)self->angles->numbers.count, QS_NONE};
    if (node != QS_NONE) {
        out->source = self->sources[node];
        if (trained &&
            qs_draft_trained(self->draft, self->draft->circuit->nodes.items[node].depends))
            out->edge = NEEDED;
    }
    const double numbers[] = {first, second};
    return qs_array_append(&self->angles->numbers, numbers, 2, self->err);
}

static qs_status add_argument(recorder *self, uint32_t index, bool trained, qs_operand *out) {
    const qs_node *node = &self->draft->circuit->nodes.items[index];
    return node->depends ? add_operand(self, index, trained, 1, 0, out)
                         : add_operand(self, QS_NONE, false, 0, node->value, out);
}

static qs_status add_nodes(recorder *self) {
    const qs_circuit *circuit = self->draft->circuit;
    const size_t n_parameters = circuit->n_inputs + circuit->n_weights;
    for (size_t i = 0; i < circuit->nodes.count; i++) {
        const qs_node *node = &circuit->nodes.items[i];
        if (node->kind == QS_NODE_INPUT) {
            self->sources[i] = node->column;
        } else if (node->kind == QS_NODE_WEIGHT) {
            self->sources[i] = (uint32_t)circuit->n_inputs + node->column;
        } else if (node->kind == QS_NODE_OPERATOR && self->sources[i] == NEEDED) {
            qs_angle_node record = {.op = node->op};
            QS_TRY(add_argument(self, node->a, self->trained[i], &record.a));
            QS_TRY(node->op <= QS_POWER ? add_argument(self, node->b, self->trained[i], &record.b)
                                        : add_operand(self, QS_NONE, false, 0, 0, &record.b));
            self->sources[i] = (uint32_t)(n_parameters + self->angles->nodes.count);
            QS_TRY(qs_array_push(&self->angles->nodes, self->err, record));
        }
    }
    return QS_OK;
}

static qs_status add_gate(recorder *self, qs_fused_op *run) {
    qs_angle_program *angles = self->angles;
    const double half = run->multiple / 2;
    run->op.axis = (uint8_t)self->draft->factors.items[run->first].axis;
    for (uint32_t f = run->first; f != QS_NONE; f = self->draft->factors.items[f].next) {
        const qs_factor *factor = &self->draft->factors.items[f];
        run->op.axis = factor->axis == run->op.axis ? run->op.axis : QS_ANY_AXIS;
        const double offset = half * factor->offset;
        qs_angle_factor record = {.axis = factor->axis};
        QS_TRY(factor->node == QS_NONE
                   ? add_operand(self, QS_NONE, false, cos(offset), sin(offset), &record.half_angle)
                   : add_operand(self, factor->node, run->op.trained, half * factor->scale, offset,
                                 &record.half_angle));
        QS_TRY(qs_array_push(&angles->factors, self->err, record));
    }
    run->op.gate = angles->n_gates++;
    return qs_array_push(&angles->first_factor, self->err, (uint32_t)angles->factors.count);
}

static qs_status add_gates(recorder *self, bool trained) {
    for (size_t i = 0; i < self->draft->runs.count; i++) {
        qs_fused_op *run = &self->draft->runs.items[i];
        if (is_mine(self, run) && is_trained(self, run) == trained) {
            run->op.per_row = self->per_row;
            run->op.trained = trained;
            QS_TRY(add_gate(self, run));
        }
    }
    return QS_OK;
}

/* A start of constants alone is divided by the largest, which brings them into float32's range. */
static double scale_of(const qs_circuit *circuit, const qs_amplitude_start *start) {
    double largest = 0;
    for (size_t i = 0; i < 2 * start->count; i++) {
        const uint32_t node = qs_start_node(circuit, start, i);
        if (node != QS_NO_NODE && circuit->nodes.items[node].depends)
            return 1;
        largest =
            node == QS_NO_NODE ? largest : fmax(largest, fabs(circuit->nodes.items[node].value));
    }
    return largest;
}

static qs_status add_amplitude_part(recorder *self, uint32_t node, double scale) {
    qs_operand part;
    QS_TRY(node == QS_NO_NODE ? add_operand(self, QS_NONE, false, 0, 0, &part)
                              : add_argument(self, node, true, &part));
    self->angles->numbers.items[part.number + 1] /= scale;
    self->draft->program->trains_embeddings |= part.edge != QS_NONE;
    return qs_array_push(&self->angles->amplitudes, self->err, part);
}

static qs_status add_amplitudes(recorder *self) {
    const qs_circuit *circuit = self->draft->circuit;
    for (size_t s = 0; s < circuit->starts.count; s++) {
        const qs_amplitude_start *start = &circuit->starts.items[s];
        const double scale = scale_of(circuit, start);
        for (size_t i = 0; i < 2 * start->count; i++)
            QS_TRY(add_amplitude_part(self, qs_start_node(circuit, start, i), scale));
    }
    return QS_OK;
}

/* The tape's operands in turn, or NULL past the last. */
static qs_operand *operand_at(qs_angle_program *angles, size_t i) {
    if (i < angles->factors.count)
        return &angles->factors.items[i].half_angle;
    i -= angles->factors.count;
    if (i < angles->amplitudes.count)
        return &angles->amplitudes.items[i];
    i -= angles->amplitudes.count;
    if (i >= 2 * angles->nodes.count)
        return NULL;
    return i % 2 ? &angles->nodes.items[i / 2].b : &angles->nodes.items[i / 2].a;
}

/* A counting sort of the edges by their source. */
static qs_status number_edges(qs_angle_program *angles, size_t n_sources, qs_error *err) {
    while (angles->first_edge.count <= n_sources)
        QS_TRY(qs_array_push(&angles->first_edge, err, 0));
    uint32_t *first = angles->first_edge.items;
    qs_operand *operand = NULL;
    for (size_t i = 0; (operand = operand_at(angles, i)); i++)
        if (operand->edge != QS_NONE)
            first[operand->source]++;
    for (size_t s = 0; s <= n_sources; s++)
        first[s] = angles->n_edges += first[s];
    for (size_t i = 0; (operand = operand_at(angles, i)); i++)
        if (operand->edge != QS_NONE)
            operand->edge = --first[operand->source];
    return QS_OK;
}

static qs_status record_tape(recorder *self, bool per_row) {
    qs_program *program = self->draft->program;
    qs_angle_program *angles = per_row ? &program->row_angles : &program->shared_angles;
    self->angles = angles;
    self->per_row = per_row;
    mark_needed_nodes(self);
    QS_TRY(add_nodes(self));
    QS_TRY(qs_array_push(&angles->first_factor, self->err, 0));
    QS_TRY(add_gates(self, true));
    angles->n_trained = angles->n_gates;
    QS_TRY(add_gates(self, false));
    if (per_row)
        QS_TRY(add_amplitudes(self));
    return number_edges(angles, program->n_inputs + program->n_weights + angles->nodes.count,
                        self->err);
}

qs_status qs_draft_record(qs_draft *draft, qs_error *err) {
    recorder self = {.draft = draft, .err = err};
    const size_t n_nodes = draft->circuit->nodes.count;
    self.sources = calloc(n_nodes + 1, sizeof *self.sources + sizeof *self.trained);
    if (!self.sources)
        return qs_fail_memory(err, "a program's angles");
    self.trained = (bool *)(self.sources + n_nodes);
    qs_status status = record_tape(&self, false);
    if (status == QS_OK)
        status = record_tape(&self, true);
    free(self.sources);
    QS_TRY(status);

    qs_program *program = draft->program;
    for (size_t i = 0; i < draft->runs.count; i++)
        QS_TRY(qs_array_push(&program->ops, err, draft->runs.items[i].op));
    size_t first_trained = 0;
    while (first_trained < program->ops.count && !program->ops.items[first_trained].trained)
        first_trained++;
    program->backward =
        qs_backward_range_of(first_trained, program->n_product_ops, program->trains_embeddings);
    for (size_t i = program->backward.first_undone; i < program->ops.count; i++)
        program->ops.items[i].undone = true;
    return QS_OK;
}
