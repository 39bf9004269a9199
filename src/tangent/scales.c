/* Adds the scales to a tangent circuit, and writes the program that computes them
 * (compile/tangent_records.h). */
#include "tangent/builder.h"

#include <stdlib.h>

/* Moves the constant factors of a node into the term's weight. The tangents of the angles k * x
 * then all become one term. */
static qs_scale_term folded(const qs_circuit *circuit, qs_scale_term term) {
    enum { MOST = 8 }; /* without a limit, a long expression would cost its length squared */
    const qs_node *nodes = circuit->nodes.items;
    for (unsigned i = 0; i < MOST && nodes[term.node].kind == QS_NODE_OPERATOR; i++) {
        const qs_node *node = &nodes[term.node];
        const bool by_constant = !nodes[node->b].depends;
        if (node->op == QS_MULTIPLY && by_constant)
            term.weight *= fabs(nodes[node->b].value);
        else if (node->op == QS_DIVIDE && by_constant)
            term.weight /= fabs(nodes[node->b].value);
        else if (node->op != QS_NEGATE)
            break;
        term.node = node->a;
    }
    return term;
}

static void add_term(qs_builder *self, uint32_t node, unsigned levels, double weight) {
    if (node != QS_NO_NODE)
        QS_BUILD(self, qs_array_push(&self->made->terms, self->err,
                                     folded(self->to, (qs_scale_term){node, levels, weight})));
}

static bool reads_inputs(const qs_tangent_circuit *made, size_t first_term, size_t end_term) {
    for (size_t t = first_term; t < end_term; t++)
        if (made->circuit->nodes.items[made->terms.items[t].node].depends & QS_ON_INPUTS)
            return true;
    return false;
}

/* A scale is an input if it depends on any, so that a scale of weights alone leaves the gates
 * shared. qs_builder_finish_scales gives it its column. */
static uint32_t add_scale(qs_builder *self, bool is_step, size_t first_term) {
    qs_tangent_circuit *made = self->made;
    const bool by_row = reads_inputs(made, first_term, made->terms.count);
    const qs_scale scale = {(uint32_t)self->to->nodes.count, made->shape.order - 1, is_step,
                            first_term, made->terms.count};
    QS_BUILD(self, qs_array_push(&made->scales, self->err, scale));
    return qs_builder_node(self, (qs_node){.kind = by_row ? QS_NODE_INPUT : QS_NODE_WEIGHT,
                                           .depends = by_row ? QS_ON_INPUTS : QS_ON_WEIGHTS,
                                           .is_scale = true});
}

uint32_t qs_builder_add_unit(qs_builder *self, const qs_complex_nodes *amplitudes, size_t count) {
    const size_t first_term = self->made->terms.count;
    for (size_t i = 0; i < count; i++) {
        add_term(self, amplitudes[i].re, 0, 1);
        add_term(self, amplitudes[i].im, 0, 1);
    }
    return add_scale(self, false, first_term);
}

static int compare_terms(const void *first, const void *second) {
    const qs_scale_term *a = first, *b = second;
    if (a->node != b->node)
        return a->node < b->node ? -1 : 1;
    if (a->levels != b->levels)
        return a->levels < b->levels ? -1 : 1;
    return (a->weight > b->weight) - (a->weight < b->weight);
}

static void merge_terms(qs_tangent_circuit *made, size_t first) {
    qs_scale_term *terms = made->terms.items;
    if (made->terms.count == first)
        return;
    qsort(terms + first, made->terms.count - first, sizeof *terms, compare_terms);
    size_t last = first;
    for (size_t t = first + 1; t < made->terms.count; t++) {
        if (terms[t].node == terms[last].node && terms[t].levels == terms[last].levels)
            terms[last].weight += terms[t].weight;
        else
            terms[++last] = terms[t];
    }
    made->terms.count = last + 1;
}

/* The set of levels that share a twin with another level. */
static unsigned coupled_levels(const qs_tangent_circuit *made) {
    unsigned coupled = 0;
    for (const qs_scale *s = made->scales.items; s < made->scales.items + made->scales.count; s++)
        for (size_t t = s->first_term; t < s->end_term; t++)
            coupled |=
                made->terms.items[t].levels ? made->terms.items[t].levels | 1U << s->level : 0;
    return coupled;
}

/* The step sizes of such levels depend on each other's tangents. So if one is an input, all must
 * be, and every node that is made of them depends on inputs. */
static void spread_inputs(qs_tangent_circuit *made) {
    qs_circuit *circuit = made->circuit;
    qs_node *nodes = circuit->nodes.items;
    const unsigned coupled = coupled_levels(made);
    const qs_scale *scales = made->scales.items, *end = scales + made->scales.count;
    bool by_row = false;
    for (const qs_scale *s = scales; s < end; s++)
        by_row |= s->is_step && coupled >> s->level & 1 && nodes[s->node].kind == QS_NODE_INPUT;
    for (const qs_scale *s = scales; by_row && s < end; s++)
        if (s->is_step && coupled >> s->level & 1)
            nodes[s->node] =
                (qs_node){.kind = QS_NODE_INPUT, .depends = QS_ON_INPUTS, .is_scale = true};
    for (size_t i = 0; by_row && i < circuit->nodes.count; i++)
        if (nodes[i].kind == QS_NODE_OPERATOR)
            nodes[i].depends = nodes[nodes[i].a].depends | nodes[nodes[i].b].depends;
}

static bool is_primal(qs_tangent_shape shape, const qs_node *column) {
    return column->column <
           (column->kind == QS_NODE_INPUT ? shape.primal_inputs : shape.primal_weights);
}

/* Where all slopes vanish, the seeds themselves give the level a size. */
static const double LEAST_SLOPE = 0x1p-40;

/* A use that several twins share counts once for each, since their angles may add up. */
uint32_t qs_builder_add_step(qs_builder *self) {
    qs_tangent_circuit *made = self->made;
    const size_t first_term = made->terms.count;
    for (size_t i = 0; i < self->facts.count; i++) {
        const qs_node_facts facts = self->facts.items[i];
        if (facts.tangent == QS_NO_NODE)
            continue;
        if (facts.seed != QS_NO_NODE && is_primal(made->shape, &self->to->nodes.items[i]))
            add_term(self, facts.seed, 0, LEAST_SLOPE);
        if (facts.uses)
            add_term(self, facts.tangent, facts.levels, facts.uses);
    }
    merge_terms(made, first_term);
    const uint32_t step = add_scale(self, true, first_term);
    if (self->status == QS_OK)
        spread_inputs(made);
    return step;
}

static qs_scale_column place_of(const qs_node *node) {
    return (qs_scale_column){node->kind == QS_NODE_WEIGHT, node->column};
}

static void number_columns(qs_tangent_circuit *made) {
    qs_circuit *circuit = made->circuit;
    circuit->n_inputs = made->shape.n_inputs;
    circuit->n_weights = made->shape.n_weights;
    for (size_t s = 0; s < made->scales.count; s++) {
        const qs_scale *scale = &made->scales.items[s];
        qs_node *node = &circuit->nodes.items[scale->node];
        node->column =
            (uint32_t)(node->kind == QS_NODE_INPUT ? circuit->n_inputs++ : circuit->n_weights++);
        if (scale->is_step)
            made->shape.steps[scale->level] = place_of(node);
    }
    made->shape.all_inputs = (unsigned)circuit->n_inputs;
    made->shape.all_weights = (unsigned)circuit->n_weights;
}

/* Gives each node that the scales need its number in the scale program, and the others QS_NO_NODE.
 * Returns how many are needed. `numbers` must begin as zeros. */
static unsigned number_nodes(const qs_tangent_circuit *made, uint32_t *numbers) {
    const qs_circuit *circuit = made->circuit;
    for (size_t s = 0; s < made->scales.count; s++)
        numbers[made->scales.items[s].node] = true;
    for (size_t t = 0; t < made->terms.count; t++)
        numbers[made->terms.items[t].node] = true;
    for (size_t i = circuit->nodes.count; i--;) {
        const qs_node *node = &circuit->nodes.items[i];
        if (numbers[i] && node->kind == QS_NODE_OPERATOR)
            numbers[node->a] = numbers[node->b] = true;
    }
    unsigned count = 0;
    for (size_t i = 0; i < circuit->nodes.count; i++)
        numbers[i] = numbers[i] ? count++ : QS_NO_NODE;
    return count;
}

static qs_scale_node record_of(const qs_node *node, const uint32_t *numbers) {
    if (node->kind == QS_NODE_CONSTANT)
        return (qs_scale_node){.kind = QS_SCALE_CONSTANT, .value = node->value};
    if (node->kind != QS_NODE_OPERATOR)
        return (qs_scale_node){.kind = QS_SCALE_PARAMETER, .place = place_of(node)};
    return (qs_scale_node){
        .kind = QS_SCALE_OPERATOR, .op = node->op, .a = numbers[node->a], .b = numbers[node->b]};
}

static qs_status write_program(qs_tangent_circuit *made, uint32_t *numbers, qs_error *err) {
    made->shape.n_nodes = number_nodes(made, numbers);
    made->shape.n_terms = (unsigned)made->terms.count;
    qs_scale_node *nodes = made->scale_program = malloc(QS_SCALE_PROGRAM_BYTES(made->shape) + 1);
    if (!nodes)
        return qs_fail_memory(err, "a tangent circuit");
    for (size_t i = 0; i < made->circuit->nodes.count; i++)
        if (numbers[i] != QS_NO_NODE)
            nodes[numbers[i]] = record_of(&made->circuit->nodes.items[i], numbers);
    for (size_t s = 0; s < made->scales.count; s++) {
        const qs_scale *scale = &made->scales.items[s];
        qs_scale_node *node = &nodes[numbers[scale->node]];
        node->kind = scale->is_step ? QS_SCALE_STEP : QS_SCALE_UNIT;
        node->a = (unsigned)scale->first_term;
        node->b = (unsigned)scale->end_term;
    }
    qs_scale_term *terms = (qs_scale_term *)(nodes + made->shape.n_nodes);
    for (size_t t = 0; t < made->terms.count; t++) {
        terms[t] = made->terms.items[t];
        terms[t].node = numbers[terms[t].node];
    }
    return QS_OK;
}

void qs_builder_finish_scales(qs_builder *self) {
    if (self->status != QS_OK)
        return;
    number_columns(self->made);
    uint32_t *numbers = calloc(self->to->nodes.count, sizeof *numbers);
    self->status = numbers ? write_program(self->made, numbers, self->err)
                           : qs_fail_memory(self->err, "a tangent circuit");
    free(numbers);
}
