/* The syntax tree that the parser builds. Every name in it is resolved, and everything that does
 * not depend on a value has been checked. Nodes refer to each other by their indices in the arrays
 * of a qs_syntax. */
#ifndef QS_QASM_SYNTAX_H
#define QS_QASM_SYNTAX_H

#include "qasm/lexer.h"
#include "qasm/value.h"

#define QS_NO_STATEMENT SIZE_MAX

/* Some consecutive items of an array. */
typedef struct qs_subarray {
    size_t first, count;
} qs_subarray;

typedef enum qs_register_kind { QS_QUBITS, QS_BITS, QS_PARAMETERS } qs_register_kind;

/* Qubits, bits or parameters under one name. Element i has the number
 * reader.elements[elements.first + i]. */
typedef struct qs_register {
    qs_register_kind kind;
    bool single; /* declared without a size, so that it takes no index */
    qs_word name;
    qs_subarray elements;
    bool of_angles; /* whether its parameters have the angle type */
} qs_register;

typedef enum qs_postfix_kind {
    QS_PUSH_VALUE,
    QS_PUSH_LOCAL,
    QS_PUSH_REGISTER,
    QS_INDEX_REGISTER, /* replaces the index on the stack by that element */
    QS_APPLY_UNARY,
    QS_APPLY_BINARY,
    QS_APPLY_TYPE
} qs_postfix_kind;

/* One step of an expression in postfix order, which works on a stack of values. With this form,
 * evaluating a long sum needs no deep recursion. */
typedef struct qs_postfix {
    qs_postfix_kind kind;
    qs_place place;
    union {
        qs_value value;
        size_t local;
        qs_register source;
        unsigned op;
        qs_type type;
    };
} qs_postfix;

typedef struct qs_expression {
    qs_subarray steps; /* empty for a part of a range that the text leaves out */
    qs_place place;
} qs_expression;

typedef enum qs_selector_kind {
    QS_SELECT_ALL,
    QS_SELECT_ONE,
    QS_SELECT_RANGE, /* start, step and end; the range includes its end */
    QS_SELECT_SET
} qs_selector_kind;

/* The indices of an operand, or the values of a loop. */
typedef struct qs_selector {
    qs_selector_kind kind;
    qs_subarray expressions;
} qs_selector;

typedef enum qs_operand_kind {
    QS_OF_REGISTER,
    QS_OF_GATE, /* one of the qubits that the enclosing gate was given */
    QS_OF_HARDWARE
} qs_operand_kind;

typedef struct qs_qasm_operand {
    qs_operand_kind kind;
    qs_place place;
    qs_register source;
    qs_selector selector;
    size_t number; /* the index of a local variable, or a physical qubit's number */
} qs_qasm_operand;

static inline bool qs_is_single(const qs_qasm_operand *operand) {
    return operand->source.single || operand->selector.kind == QS_SELECT_ONE;
}

typedef enum qs_modifier_kind { QS_CTRL, QS_NEGCTRL, QS_INV, QS_POW } qs_modifier_kind;

/* A gate modifier. */
typedef struct qs_gate_modifier {
    qs_modifier_kind kind;
    unsigned n_controls;
    qs_expression exponent;
} qs_gate_modifier;

/* The work of executing a statement or a block. It is estimated while parsing, so that too much
 * work is refused before it starts. */
typedef struct qs_cost {
    /* An operation is a small step, such as one operator of an expression. A term is a node of one
     * of the circuit's angles. */
    double statements, operations, terms;
    /* The gates that are appended, and how many of them have exactly one angle. An integer power
     * repeats its gates, unless they are a single such rotation. */
    double gates, rotations;
} qs_cost;

static inline void qs_cost_add(qs_cost *sum, qs_cost cost, double times) {
    if (times <= 0)
        return;
    sum->statements += times * cost.statements;
    sum->operations += times * cost.operations;
    sum->terms += times * cost.terms;
    sum->gates += times * cost.gates;
    sum->rotations += times * cost.rotations;
}

/* A list of statements, linked by their `next`. */
typedef struct qs_block {
    size_t first;
    qs_cost cost;
} qs_block;

/* A built-in gate (`native`), or else one that is defined in OpenQASM. The first local variables of
 * a defined gate are its arguments: the angles, and then the qubits. */
typedef struct qs_definition {
    const qs_gate *native;
    size_t n_angles, n_qubits, n_locals;
    bool opaque, ignores_angles;
    bool is_identity; /* it is `id`, or its body has nothing but barriers and delays */
    bool is_delay;    /* it stands for a delay, so a call is no use of its qubits */
    bool resets;      /* its body has a reset, or calls a gate that has */
    size_t matrix;    /* for qs_unitaries: the matrix's offset in the circuit's entries */
    qs_block body;
} qs_definition;

typedef enum qs_statement_kind {
    QS_STATEMENT_NOTHING, /* a barrier or a delay; only its operands are checked */
    QS_STATEMENT_GATE,
    QS_STATEMENT_MEASURE, /* operands: the qubits and then the bits, if there are any */
    QS_STATEMENT_RESET,
    QS_STATEMENT_ASSIGN, /* sets the bits of its operand to the expression */
    QS_STATEMENT_BLOCK,
    QS_STATEMENT_IF,
    QS_STATEMENT_FOR,
    QS_STATEMENT_BIND /* gives a local constant its value */
} qs_statement_kind;

typedef struct qs_statement {
    qs_statement_kind kind;
    qs_place place;
    size_t next;
    qs_cost cost;
    qs_definition gate;
    qs_subarray modifiers, arguments, operands;
    qs_expression expression; /* the condition, or the value to bind or assign */
    qs_selector values;       /* the values of a loop's variable */
    size_t local;             /* the local variable that a loop or a binding sets */
    qs_type type;
    qs_block body, otherwise;
} qs_statement;

typedef struct qs_syntax {
    QS_ARRAY(qs_postfix) steps;
    QS_ARRAY(qs_expression) expressions;
    QS_ARRAY(qs_qasm_operand) operands;
    QS_ARRAY(qs_gate_modifier) modifiers;
    QS_ARRAY(qs_statement) statements;
} qs_syntax;

#endif
