/* The working state in which a tangent circuit is made, and the functions that fill it.
 *
 * A *use* is a node whose tangent the new circuit needs: an angle of a gate, an entry of a matrix
 * or an amplitude of a start. The uses are differentiated twice. Their tangents for the caller's
 * columns of tangents, the *seeds*, say how large the step size may be. Their tangents for the step
 * size times the seeds go into the circuit. The step size thus comes first in every product, which
 * keeps the product in range. */
#ifndef QS_TANGENT_BUILDER_H
#define QS_TANGENT_BUILDER_H

#include "base/operators.h"
#include "tangent/tangent.h"

typedef struct qs_node_facts {
    uint32_t seed;    /* of a chosen column: the node of its tangent's column; else QS_NO_NODE */
    uint32_t tangent; /* as the last qs_builder_differentiate left it */
    uint32_t uses;    /* how often it is a use */
    uint8_t levels;   /* the set of levels whose step sizes are factors of the node */
    bool moves;       /* whether it depends on a chosen column */
} qs_node_facts;

/* After a failure the builder does nothing more, and keeps that failure's `status`. So the
 * functions below return none. Wherever they take or give a node, QS_NO_NODE stands for zero. */
typedef struct qs_builder {
    const qs_circuit *from;
    qs_tangent_circuit *made;
    qs_circuit *to;                /* made->circuit, which begins as a copy of `from` */
    QS_ARRAY(qs_node_facts) facts; /* for each node of `to` */
    bool *has_twin;                /* for each gate call of `from` */
    bool has_moving_start;         /* if so, it is the last start of `to` */
    unsigned wire;                 /* the tangent wire */
    uint32_t coupled_last;         /* the wires whose latest gate in `to` is on several wires */
    qs_status status;
    qs_error *err;
} qs_builder;

/* Evaluates `call`, which gives a status, unless the builder has failed. */
#define QS_BUILD(self, call) ((self)->status = (self)->status == QS_OK ? (call) : (self)->status)

/* ---- nodes.c ---- */

/* Records the facts of the first node that has none yet. */
void qs_builder_learn(qs_builder *self, uint32_t seed);

/* Whether a node is one of those whose slope is zero everywhere. */
static inline bool qs_node_is_flat(const qs_node *node) {
    return node->kind == QS_NODE_OPERATOR && node->op >= QS_BIT;
}

static inline bool qs_builder_moves(const qs_builder *self, uint32_t node) {
    return node != QS_NO_NODE && self->status == QS_OK && self->facts.items[node].moves;
}

/* Marks a node as a use if it moves, and says whether it does. */
static inline bool qs_builder_use(qs_builder *self, uint32_t node) {
    return qs_builder_moves(self, node) && ++self->facts.items[node].uses;
}

/* The tangent of a use, or zero for a node that does not move. */
static inline uint32_t qs_builder_tangent(const qs_builder *self, uint32_t node) {
    return qs_builder_moves(self, node) ? self->facts.items[node].tangent : QS_NO_NODE;
}

uint32_t qs_builder_node(qs_builder *self, qs_node node);
uint32_t qs_builder_constant(qs_builder *self, double value);

/* These leave out whatever a zero makes needless. A divisor, and the arguments of the operators
 * after QS_DIVIDE, must not be QS_NO_NODE. */
uint32_t qs_builder_binary(qs_builder *self, unsigned op, uint32_t a, uint32_t b);
uint32_t qs_builder_unary(qs_builder *self, unsigned op, uint32_t a);

/* Gives a real node for a zero. */
static inline uint32_t qs_builder_or_zero(qs_builder *self, uint32_t node) {
    return node == QS_NO_NODE ? qs_builder_constant(self, 0) : node;
}

/* ---- slopes.c ---- */

/* Gives each use its tangent, for the seeds times `step`, or for the seeds if that is QS_NO_NODE.
 */
void qs_builder_differentiate(qs_builder *self, uint32_t step);

/* ---- scales.c ---- */

/* Adds a unit for these amplitudes, and returns its node. */
uint32_t qs_builder_add_unit(qs_builder *self, const qs_complex_nodes *amplitudes, size_t count);

/* Adds this level's step size, from the uses' tangents for the seeds, and returns its node. */
uint32_t qs_builder_add_step(qs_builder *self);

/* Numbers the scales' columns after the caller's, and writes the scale program. */
void qs_builder_finish_scales(qs_builder *self);

/* ---- starts.c, gates.c and outputs.c ----
 *
 * The functions that read mark the uses, and those that write make the new circuit. */

/* The wires that the terms and the probabilities read. */
uint32_t qs_output_wires(const qs_circuit *circuit);

void qs_builder_read_starts(qs_builder *self);
void qs_builder_read_gates(qs_builder *self);
void qs_builder_write_starts(qs_builder *self);
void qs_builder_write_gates(qs_builder *self);
void qs_builder_write_outputs(qs_builder *self, bool keeps_outputs);

#endif
