#include "compile/angle_writer.h"

#include "base/operators.h"
#include "compile/edges.h"

#include <stdlib.h>

enum { NEEDED = 0 }; /* in `sources`: the node is needed, but has no number yet */

qs_status qs_angle_writer_begin(qs_angle_writer *self, const qs_circuit *circuit, qs_mode mode,
                                qs_angle_program *angles, qs_error *err) {
    const size_t n_nodes = circuit->nodes.count;
    *self = (qs_angle_writer){.circuit = circuit, .mode = mode, .angles = angles, .err = err};
    self->sources = calloc(n_nodes + 1, sizeof *self->sources + sizeof *self->trained);
    if (!self->sources)
        return qs_fail_memory(err, "a program's angles");
    self->trained = (bool *)(self->sources + n_nodes);
    for (size_t i = 0; i < n_nodes; i++)
        self->sources[i] = QS_NONE;
    return QS_OK;
}

void qs_angle_writer_mark(qs_angle_writer *self, uint32_t node, bool trained) {
    self->sources[node] = NEEDED;
    self->trained[node] |= trained;
}

qs_status qs_angle_writer_operand(qs_angle_writer *self, uint32_t node, bool trained, double first,
                                  double second, qs_operand *out) {
    *out = (qs_operand){QS_NONE, (unsigned)self->angles->numbers.count, QS_NONE};
    if (node != QS_NONE) {
        out->source = self->sources[node];
        const qs_node *source = &self->circuit->nodes.items[node];
        self->angles->reads_weights |= source->kind == QS_NODE_WEIGHT;
        if (trained && !source->is_scale && qs_mode_trains(self->mode, source->depends))
            out->edge = QS_UNNUMBERED_EDGE;
    }
    const double numbers[] = {first, second};
    return qs_array_append(&self->angles->numbers, numbers, 2, self->err);
}

qs_status qs_angle_writer_argument(qs_angle_writer *self, uint32_t node, bool trained,
                                   qs_operand *out) {
    const qs_node *own = &self->circuit->nodes.items[node];
    return own->depends ? qs_angle_writer_operand(self, node, trained, 1, 0, out)
                        : qs_angle_writer_operand(self, QS_NONE, false, 0, own->value, out);
}

/* A node's arguments are earlier nodes, so one loop from the last node to the first reaches them
 * all. */
static void mark_arguments(qs_angle_writer *self) {
    const qs_node *nodes = self->circuit->nodes.items;
    for (size_t i = self->circuit->nodes.count; i--;) {
        if (self->sources[i] == NEEDED && nodes[i].kind == QS_NODE_OPERATOR) {
            self->trained[i] &= nodes[i].op < QS_BIT;
            qs_angle_writer_mark(self, nodes[i].a, self->trained[i]);
            qs_angle_writer_mark(self, nodes[i].b, self->trained[i]);
        }
    }
}

qs_status qs_angle_writer_add_nodes(qs_angle_writer *self) {
    const qs_circuit *circuit = self->circuit;
    const size_t n_parameters = circuit->n_inputs + circuit->n_weights;
    mark_arguments(self);
    for (size_t i = 0; i < circuit->nodes.count; i++) {
        const qs_node *node = &circuit->nodes.items[i];
        if (node->kind == QS_NODE_INPUT) {
            self->sources[i] = node->column;
        } else if (node->kind == QS_NODE_WEIGHT) {
            self->sources[i] = (uint32_t)circuit->n_inputs + node->column;
        } else if (node->kind == QS_NODE_OPERATOR && self->sources[i] == NEEDED) {
            qs_angle_node entry = {.op = node->op};
            QS_TRY(qs_angle_writer_argument(self, node->a, self->trained[i], &entry.a));
            QS_TRY(node->op <= QS_POWER
                       ? qs_angle_writer_argument(self, node->b, self->trained[i], &entry.b)
                       : qs_angle_writer_operand(self, QS_NONE, false, 0, 0, &entry.b));
            self->sources[i] = (uint32_t)(n_parameters + self->angles->nodes.count);
            QS_TRY(qs_array_push(&self->angles->nodes, self->err, entry));
        }
    }
    return QS_OK;
}

qs_status qs_angle_writer_end(qs_angle_writer *self, qs_status status) {
    const size_t n_parameters = self->circuit->n_inputs + self->circuit->n_weights;
    free(self->sources);
    QS_TRY(status);
    return qs_number_edges(self->angles, n_parameters + self->angles->nodes.count, self->err);
}
