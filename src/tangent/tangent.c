/* Checks a caller's choice of columns, and runs the builder. */
#include "base/integers.h"
#include "compile/mixed/choice.h"
#include "tangent/builder.h"

#include <stdio.h>
#include <stdlib.h>

/* A tangent wire is hidden. It is a new wire if there is room, and otherwise an idle one. */
static qs_status choose_wire(qs_builder *self) {
    qs_circuit *to = self->to;
    const uint32_t idle = ~(to->used_wires | qs_output_wires(to));
    if (to->n_wires == QS_MAX_WIRES && !idle)
        return qs_fail(self->err, QS_ERR_LIMIT,
                       "each order takes one more wire, and all %d wires are in use", QS_MAX_WIRES);
    self->wire = to->n_wires < QS_MAX_WIRES ? to->n_wires++ : qs_lowest_bit(idle);
    to->labels[self->wire] = to->n_labels + self->wire;
    return QS_OK;
}

/* The chosen columns of the inputs or of the weights. */
typedef struct chosen_columns {
    const char *name;
    const size_t *columns;
    size_t count;
    unsigned n_columns; /* of the level below */
    bool in_weights;    /* whether their tangents are weights */
} chosen_columns;

/* Appends a column for the tangent of each chosen column c, and puts its node into seeds[c]. */
static qs_status add_seeds(qs_builder *self, chosen_columns chosen, uint32_t *seeds) {
    qs_tangent_shape *shape = &self->made->shape;
    if (chosen.count && !chosen.columns)
        return qs_fail(self->err, QS_ERR_ARGUMENT,
                       "%s is NULL, but n_%s is %zu; it must be a valid pointer", chosen.name,
                       chosen.name, chosen.count);
    for (size_t c = 0; c < chosen.n_columns; c++)
        seeds[c] = QS_NO_NODE;
    for (size_t i = 0; i < chosen.count; i++) {
        const size_t column = chosen.columns[i];
        if (column >= chosen.n_columns)
            return qs_fail(self->err, QS_ERR_ARGUMENT,
                           "%s lists column %zu, but the simulator has %u %s", chosen.name, column,
                           chosen.n_columns, chosen.name);
        if (seeds[column] != QS_NO_NODE)
            return qs_fail(self->err, QS_ERR_ARGUMENT,
                           "%s lists column %zu twice; the columns must all differ", chosen.name,
                           column);
        const qs_node seed = {.kind = chosen.in_weights ? QS_NODE_WEIGHT : QS_NODE_INPUT,
                              .depends = chosen.in_weights ? QS_ON_WEIGHTS : QS_ON_INPUTS,
                              .column = chosen.in_weights ? shape->n_weights++ : shape->n_inputs++};
        seeds[column] = (uint32_t)self->to->nodes.count;
        QS_TRY(qs_circuit_reserve_nodes(self->to, 1, self->err));
        self->to->nodes.items[self->to->nodes.count++] = seed;
    }
    return QS_OK;
}

/* `seeds` has room for all the columns of the level below. */
static void choose_columns(qs_builder *self, const qs_tangent *choice, uint32_t *seeds) {
    const qs_tangent_shape below = self->made->shape;
    const chosen_columns inputs = {"inputs", choice->inputs, choice->n_inputs, below.n_inputs,
                                   false};
    const chosen_columns weights = {"weights", choice->weights, choice->n_weights, below.n_weights,
                                    !choice->weights_by_row};
    QS_BUILD(self, add_seeds(self, inputs, seeds));
    QS_BUILD(self, add_seeds(self, weights, seeds + below.n_inputs));
    for (size_t i = 0; self->status == QS_OK && i < self->to->nodes.count; i++) {
        const qs_node *node = &self->to->nodes.items[i];
        const bool is_column = i < self->from->nodes.count && !node->is_scale &&
                               (node->kind == QS_NODE_INPUT || node->kind == QS_NODE_WEIGHT);
        const size_t first = node->kind == QS_NODE_WEIGHT ? below.n_inputs : 0;
        qs_builder_learn(self, is_column ? seeds[first + node->column] : QS_NO_NODE);
    }
}

static qs_tangent_shape shape_of(const qs_circuit *circuit) {
    return (qs_tangent_shape){.is_state = circuit->outputs_state,
                              .block_columns = (unsigned)circuit->n_outputs,
                              .n_inputs = (unsigned)circuit->n_inputs,
                              .n_weights = (unsigned)circuit->n_weights,
                              .n_outputs = (unsigned)circuit->n_outputs,
                              .primal_inputs = (unsigned)circuit->n_inputs,
                              .primal_weights = (unsigned)circuit->n_weights};
}

static qs_status begin(qs_builder *self, const qs_tangent_circuit *lower, bool keeps_outputs) {
    qs_tangent_circuit *made = self->made;
    made->shape = lower ? lower->shape : shape_of(self->from);
    if (!made->shape.n_outputs)
        return qs_fail(self->err, QS_ERR_ARGUMENT, "the circuit has no outputs to differentiate");
    if (made->shape.order == QS_MAX_ORDER)
        return qs_fail(self->err, QS_ERR_LIMIT,
                       "each order doubles the state, and multiplies its smallest part by a tiny "
                       "step size; within the range of float64 the most is %d",
                       QS_MAX_ORDER);
    made->shape.doubling |= (unsigned)keeps_outputs << made->shape.order++;
    made->shape.n_outputs <<= keeps_outputs;
    QS_TRY(qs_circuit_copy(self->from, &made->circuit, self->err));
    self->to = made->circuit;
    if (lower) {
        QS_TRY(qs_array_append(&made->scales, lower->scales.items, lower->scales.count, self->err));
        QS_TRY(qs_array_append(&made->terms, lower->terms.items, lower->terms.count, self->err));
    }
    return choose_wire(self);
}

static qs_status build(qs_builder *self, const qs_tangent_circuit *lower,
                       const qs_tangent *choice) {
    QS_TRY(begin(self, lower, choice->with_outputs));
    uint32_t *seeds = calloc(self->from->n_inputs + self->from->n_weights + 1, sizeof *seeds);
    if (!seeds)
        return qs_fail_memory(self->err, "a tangent circuit");
    choose_columns(self, choice, seeds);
    free(seeds);
    qs_builder_read_starts(self);
    qs_builder_read_gates(self);
    qs_builder_differentiate(self, QS_NO_NODE);
    qs_builder_differentiate(self, qs_builder_add_step(self));
    qs_builder_write_starts(self);
    qs_builder_write_gates(self);
    qs_builder_write_outputs(self, choice->with_outputs);
    qs_builder_finish_scales(self);
    return self->status;
}

static qs_status build_mixed(qs_builder *self, const qs_tangent *choice) {
    qs_circuit *expanded = NULL;
    qs_status status = qs_circuit_copy(self->from, &expanded, self->err);
    if (status == QS_OK) {
        expanded->mixed = !qs_density_stays_pure(expanded, (qs_mode){0});
        status = qs_expand_mixed_outputs(expanded, self->err);
    }
    self->from = expanded;
    if (status == QS_OK)
        status = build(self, NULL, choice);
    qs_circuit_destroy(expanded);
    return status;
}

qs_status qs_tangent_circuit_create(const qs_circuit *circuit, const qs_tangent_circuit *lower,
                                    const qs_tangent *choice, qs_tangent_circuit **out,
                                    qs_error *err) {
    qs_builder self = {
        .from = lower ? lower->circuit : circuit, .made = calloc(1, sizeof *self.made), .err = err};
    if (!self.made)
        return qs_fail_memory(err, "a tangent circuit");
    const qs_status status =
        !lower && circuit->mixed ? build_mixed(&self, choice) : build(&self, lower, choice);
    free(self.facts.items);
    free(self.has_twin);
    *out = status == QS_OK ? self.made : NULL;
    if (status == QS_OK)
        return QS_OK;
    qs_tangent_circuit_destroy(self.made);
    char subject[32];
    (void)snprintf(subject, sizeof subject, "a tangent of order %u",
                   lower ? lower->shape.order + 1 : 1);
    return qs_about(subject, status, err);
}

void qs_tangent_circuit_destroy(qs_tangent_circuit *tangent) {
    if (!tangent)
        return;
    qs_circuit_destroy(tangent->circuit);
    free(tangent->scales.items);
    free(tangent->terms.items);
    free(tangent->scale_program);
    free(tangent);
}
