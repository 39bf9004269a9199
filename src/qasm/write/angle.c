/* Writes angles, with brackets that keep the order of every operation. */
#include "qasm/reader.h"
#include "qasm/write/writer.h"

#include <math.h>
#include <stdlib.h>

enum { NEGATIVE, SUM, PRODUCT, POWER, ATOM };

/* Indexed by qs_operator, up to QS_SQRT. */
static const char *const spellings[] = {" + ",     " - ",     "*",    "/",    "**",
                                        "-",       "sin(",    "cos(", "tan(", "arcsin(",
                                        "arccos(", "arctan(", "exp(", "log(", "sqrt("};

/* OpenQASM has no tanh, so tanh(a) is written as a formula, with `a` between these two texts. The
 * formula has TANH_TERMS terms beside those of `a`, and nests `a` TANH_DEPTH deep. */
static const char TANH_HEAD[] = "(1.0 - 2.0/(1.0 + exp(2.0*", TANH_TAIL[] = ")))";
enum { TANH_TERMS = 9, TANH_DEPTH = 7 };

/* Qiskit's importer takes no powers of parameters, so a square becomes a product. */
static qs_node as_written(const qs_circuit *circuit, uint32_t index) {
    qs_node node = circuit->nodes.items[index];
    if (node.kind == QS_NODE_OPERATOR && node.op == QS_POWER &&
        !circuit->nodes.items[node.b].depends && circuit->nodes.items[node.b].value == 2) {
        node.op = QS_MULTIPLY;
        node.b = node.a;
    }
    return node;
}

qs_status qs_writer_check_terms(qs_writer *w, size_t max_terms) {
    const qs_circuit *circuit = w->circuit;
    double *terms = calloc(circuit->nodes.count + 1, sizeof *terms), total = 0;
    if (!terms)
        return qs_fail_memory(w->err, "the lengths of the angles");
    for (uint32_t i = 0; i < circuit->nodes.count; i++) {
        const qs_node node = as_written(circuit, i);
        terms[i] = node.op == QS_TANH ? TANH_TERMS : 1;
        if (node.kind == QS_NODE_OPERATOR)
            terms[i] += terms[node.a] + (node.op <= QS_POWER ? terms[node.b] : 0);
    }
    for (size_t i = 0; i < circuit->calls.count; i++)
        for (unsigned a = 0; a < circuit->calls.items[i].gate->n_angles; a++)
            total += terms[circuit->calls.items[i].angles[a]];
    free(terms);
    if (total > (double)max_terms)
        return qs_fail(w->err, QS_ERR_LIMIT,
                       "with their shared parts written out, the angles come to at least %.0f "
                       "terms; the most for OpenQASM is %zu",
                       fmin(total, 1e18), max_terms);
    return QS_OK;
}

static unsigned precedence_of(const qs_node *node) {
    static const unsigned precedences[] = {SUM, SUM, PRODUCT, PRODUCT, POWER, NEGATIVE};
    if (node->kind == QS_NODE_OPERATOR)
        return node->op <= QS_NEGATE ? precedences[node->op] : ATOM;
    return node->kind == QS_NODE_CONSTANT && signbit(node->value) ? NEGATIVE : ATOM;
}

static qs_status push(qs_writer *w, const char *text, uint32_t node, unsigned precedence,
                      unsigned depth) {
    return qs_array_push(&w->pieces, w->err, (qs_piece){text, node, precedence, depth});
}

/* Writes a constant or a parameter. For an operator, pushes its parts on the stack in reverse
 * order. */
static qs_status put_node(qs_writer *w, qs_piece piece) {
    const qs_node node = as_written(w->circuit, piece.node);
    const unsigned precedence = precedence_of(&node), deeper = piece.depth + 1;
    if (deeper >= QS_MAX_NESTING)
        return qs_fail(w->err, QS_ERR_LIMIT,
                       "an angle would nest more than %d deep in OpenQASM, which is the most",
                       QS_MAX_NESTING);
    if (precedence < piece.least_precedence) {
        QS_TRY(push(w, ")", QS_NO_NODE, 0, 0));
        return push(w, "(", piece.node, NEGATIVE, deeper);
    }
    if (node.kind == QS_NODE_CONSTANT) {
        qs_put_number(w, node.value);
        return QS_OK;
    }
    if (node.kind != QS_NODE_OPERATOR) {
        qs_put(w, w->names[node.column + (node.kind == QS_NODE_WEIGHT) * w->circuit->n_inputs]);
        return QS_OK;
    }
    if (node.op == QS_NEGATE)
        return push(w, spellings[node.op], node.a, ATOM, deeper);
    if (node.op == QS_TANH) {
        QS_TRY(push(w, TANH_TAIL, QS_NO_NODE, 0, 0));
        return push(w, TANH_HEAD, node.a, ATOM, piece.depth + TANH_DEPTH);
    }
    if (node.op > QS_NEGATE) {
        QS_TRY(push(w, ")", QS_NO_NODE, 0, 0));
        return push(w, spellings[node.op], node.a, NEGATIVE, deeper);
    }
    QS_TRY(push(w, spellings[node.op], node.b, precedence + 1, deeper));
    return push(w, "", node.a, precedence == POWER ? ATOM : precedence, piece.depth);
}

qs_status qs_put_angle(qs_writer *w, uint32_t node, bool as_operand) {
    QS_TRY(push(w, "", node, as_operand ? ATOM : NEGATIVE, w->open.count + as_operand));
    while (w->pieces.count) {
        const qs_piece piece = w->pieces.items[--w->pieces.count];
        qs_put(w, piece.text);
        if (piece.node != QS_NO_NODE)
            QS_TRY(put_node(w, piece));
    }
    return QS_OK;
}
