/* Copies the nodes of a circuit's angle expressions into one angle program, and makes its operands.
 * The caller marks the nodes that it will use, has them added, makes its operands, and then numbers
 * the edges. */
#ifndef QS_COMPILE_ANGLE_WRITER_H
#define QS_COMPILE_ANGLE_WRITER_H

#include "circuit/circuit.h"
#include "compile/program.h"

typedef struct qs_angle_writer {
    const qs_circuit *circuit;
    qs_mode mode;
    qs_angle_program *angles;
    uint32_t *sources; /* for each node of the circuit: its source here, or QS_NONE */
    bool *trained;     /* for each node: whether a wanted gradient flows through it */
    qs_error *err;
} qs_angle_writer;

/* Whether an angle with these dependencies differs from row to row in a mode. */
static inline bool qs_mode_per_row(qs_mode mode, unsigned depends) {
    return depends & (QS_ON_INPUTS | (mode.row_weights ? QS_ON_WEIGHTS : 0));
}

/* Whether an angle with these dependencies has a gradient that a mode wants. */
static inline bool qs_mode_trains(qs_mode mode, unsigned depends) {
    return depends &
           ((mode.input_grads ? QS_ON_INPUTS : 0) | (mode.weight_grads ? QS_ON_WEIGHTS : 0));
}

/* After a success, the caller must call qs_angle_writer_end. */
qs_status qs_angle_writer_begin(qs_angle_writer *self, const qs_circuit *circuit, qs_mode mode,
                                qs_angle_program *angles, qs_error *err);

/* `trained` says whether a gradient comes back from this use of the node. */
void qs_angle_writer_mark(qs_angle_writer *self, uint32_t node, bool trained);

/* Numbers the sources, and copies the operator nodes that the marked ones need. */
qs_status qs_angle_writer_add_nodes(qs_angle_writer *self);

/* Makes the operand `first * node + second`; `node` may be QS_NONE. The operand gets an edge if
 * what uses it is `trained`, and the node depends on parameters whose gradient is wanted. */
qs_status qs_angle_writer_operand(qs_angle_writer *self, uint32_t node, bool trained, double first,
                                  double second, qs_operand *out);

/* Makes the operand for a node's value. The node may be a constant. */
qs_status qs_angle_writer_argument(qs_angle_writer *self, uint32_t node, bool trained,
                                   qs_operand *out);

/* Frees the writer and, if `status` is a success, numbers the edges. */
qs_status qs_angle_writer_end(qs_angle_writer *self, qs_status status);

#endif
