/* The tangent circuit, whose outputs are the derivative of a circuit's outputs in one direction.
 *
 * It has one more wire, the *tangent wire* a. Each rotation exp(-i t P / 2) gets a *twin*
 * about P X_a, by a tiny *step size* h times the tangent of t. The state then is
 *
 *     psi |0>  +  h dpsi |1>  +  O(h^2).
 *
 * No op adds an amplitude of one half to one of the other without a factor of h. So the second half
 * keeps all its digits, as in the complex-step method, and <O X_a> / h is the derivative of <O>
 * without any cancellation. The result is an ordinary circuit. The adjoint method gives its
 * gradient, and its own tangent circuit gives the next order.
 *
 * The step size is a column of the circuit, which a call chooses for each row
 * (kernel/tangent_math.h).
 */
#ifndef QS_TANGENT_TANGENT_H
#define QS_TANGENT_TANGENT_H

#include "circuit/circuit.h"
#include "compile/tangent_records.h"

/* A scale, as in tangent_records.h. Its terms are those from `first_term` up to `end_term`. */
typedef struct qs_scale {
    uint32_t node;  /* the node of its column */
    unsigned level; /* that made it */
    bool is_step;
    size_t first_term, end_term;
} qs_scale;

typedef struct qs_tangent_circuit {
    qs_circuit *circuit;
    qs_tangent_shape shape;
    QS_ARRAY(qs_scale) scales;     /* in the order of their nodes */
    QS_ARRAY(qs_scale_term) terms; /* whose nodes are the circuit's */
    qs_scale_node *scale_program;
} qs_tangent_circuit;

/* Makes the tangent circuit of `lower`, or of `circuit` if `lower` is NULL. */
qs_status qs_tangent_circuit_create(const qs_circuit *circuit, const qs_tangent_circuit *lower,
                                    const qs_tangent *choice, qs_tangent_circuit **out,
                                    qs_error *err);

/* Frees a tangent circuit, which may be NULL. */
void qs_tangent_circuit_destroy(qs_tangent_circuit *tangent);

#endif
