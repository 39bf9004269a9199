/* The state of the OpenQASM reader, and its limits.
 *
 * Each top-level statement is parsed (parse/parse.h), executed (eval/eval.h) and then discarded, so
 * that only definitions take up memory. Executing a statement appends built-in gates
 * (circuit/gates.h) to the circuit. Modifiers and conditions then rewrite the gates that their
 * statement has appended. */
#ifndef QS_QASM_READER_H
#define QS_QASM_READER_H

#include "qasm/symbols.h"

enum {
    QS_MAX_NESTING = 100,
    QS_MAX_STATEMENTS = QS_MAX_ITEMS,
    QS_OPERATIONS_PER_STATEMENT = 8,
    QS_MAX_BITS = 4096,
    QS_MAX_PARAMETERS = 1 << 20,
    QS_MAX_ASSIGNED_BITS = 64,
    QS_MAX_CASES = 1024,
    QS_MAX_COUNTED_WIRES = 1000,
    /* Where hidden wires are used again: their number, and that of their uses. */
    QS_REUSED_WIRES = 16,
    QS_MAX_DEFERRALS = 1 << 14
};

/* A bit's location says where its value is. A location below QS_MAX_WIRES is a wire. QS_NO_LOCATION
 * means that the bit is still 0, and QS_LOST_LOCATION that its wire has been used again.
 * QS_FIRST_IDLE_LOCATION + n means that the bit is a measurement of the idle qubit n, which has no
 * wire. */
enum { QS_NO_LOCATION = QS_MAX_WIRES, QS_LOST_LOCATION, QS_FIRST_IDLE_LOCATION };

/* One `input` parameter of the text, or one element of an array of them. */
typedef struct qs_parameter {
    qs_word name;
    size_t element; /* its index in an array, or SIZE_MAX */
    uint32_t node;
    /* The position, counted from 1, of the first name in the caller's list of inputs that selects
     * this parameter. It is 0 for a weight. */
    size_t chosen_by;
} qs_parameter;

/* Which qubits have wires so far. Both arrays are indexed by a qubit's number, and 0 means none. */
typedef struct qs_wires {
    unsigned n_used, n_idle_measured;
    /* The count goes on past the limit, so that the message can give the total. */
    size_t n_hidden;
    bool reuses; /* whether hidden wires are used again (eval/reuse.c) */
    size_t n_reused;
    qs_place overflow; /* the statement that first took too many wires */
    uint8_t wire_plus_one[QS_MAX_DECLARED_WIRES];
    /* The bit that each qubit was measured into while it was idle. */
    uint16_t idle_bit_plus_one[QS_MAX_DECLARED_WIRES];
} qs_wires;

/* The state of deferred measurement; see eval/deferral.c. Qubits are named by their wires here, and
 * each uint32_t is a set of wires. */
typedef struct qs_deferral {
    QS_ARRAY(uint16_t) location; /* indexed by a bit's number */
    uint32_t pending;            /* qubits whose measurement is final so far */
    uint32_t has_copy;           /* qubits that equal the hidden wire copy_wire[qubit] */
    uint32_t maybe_nonzero;      /* qubits that may not be |0> */
    uint32_t scratch;            /* hidden wires whose bits are no part of an outcome */
    uint8_t copy_wire[QS_MAX_WIRES];
    size_t bit[QS_MAX_WIRES]; /* what a pending qubit or a hidden wire was measured into */
    /* The clock counts the reads and writes of hidden wires, and each notes the time of its last.
     */
    size_t clock, last_used[QS_MAX_WIRES];
} qs_deferral;

/* The work that the text has asked for so far; see limits.c. */
typedef struct qs_budget {
    double most;  /* the limit on executed statements */
    double bytes; /* the length of the text */
    qs_cost estimated, spent;
    qs_cost unforeseen; /* what finished statements spent beyond their estimates */
    /* What `spent` will be at the end of the current statement, leaving out all unforeseen work. */
    qs_cost expected;
} qs_budget;

typedef struct qs_reader {
    qs_circuit *circuit;
    qs_error *err;
    qs_place current;   /* the start of the current top-level statement */
    qs_place failed_at; /* where the error is; line 0 stands for `current` */
    qs_budget budget;
    /* How deeply brackets, blocks and gate calls are nested here. */
    unsigned depth;

    /* Parsing. */
    qs_lexer lexer;
    unsigned version; /* 0 until the text shows it */
    unsigned included_dialects;
    /* Unread arguments are those of a gate whose body never uses its parameters. */
    bool in_gate, in_condition, in_unread_arguments;
    bool gate_resets;  /* whether the gate being defined has a reset so far */
    unsigned division; /* the operator that / stands for here */
    size_t n_locals;   /* of the gate definition or top-level statement so far */
    qs_symbols symbols;
    qs_syntax syntax;

    /* What has been declared. */
    unsigned n_qubits;
    /* Whether the text uses physical qubits, such as $3. */
    bool physical;
    /* The numbers of the qubits, bits or parameters of all registers and aliases. */
    QS_ARRAY(size_t) elements;
    QS_ARRAY(qs_parameter) parameters;

    /* Executing. */
    QS_ARRAY(qs_value) stack; /* the operands of the expression being evaluated */
    /* The local variables of all gate calls in progress. Local i of the innermost call is
     * locals[first_local + i]. */
    QS_ARRAY(qs_value) locals;
    size_t first_local;
    unsigned call_depth; /* the number of calls of defined gates in progress */
    /* The number of those calls whose gates have no reset, so that modifiers may rewrite them. */
    unsigned unitary_depth;
    /* A case is a value for each of some hidden wires; see eval/cases.c. A statement acts where the
     * hidden wires match one of the `active` cases, which never overlap. */
    QS_ARRAY(qs_controls) cases;
    qs_subarray active;
    qs_controls assumed; /* the case in which a condition is being evaluated */
    qs_wires wires;
    qs_deferral deferral;
} qs_reader;

/* As qs_circuit_from_qasm, but the caller sets the limit on executed statements. */
qs_status qs_qasm_read(const char *text, size_t length, const qs_qasm_options *options,
                       size_t max_statements, qs_circuit **out, qs_error *err);

/* Returns `status`. If that is a failure, `place` becomes the place of the error. */
static inline qs_status qs_at(qs_reader *r, qs_place place, qs_status status) {
    if (status != QS_OK)
        r->failed_at = place;
    return status;
}

/* These fail at a place in the text: the first for a mistake, and the second for a limit. */
#define qs_refuse(r, place, ...)                                                                   \
    ((r)->failed_at = (place), qs_fail((r)->err, QS_ERR_ARGUMENT, __VA_ARGS__))
#define qs_exceed(r, place, ...)                                                                   \
    ((r)->failed_at = (place), qs_fail((r)->err, QS_ERR_LIMIT, __VA_ARGS__))

/* limits.c */

/* Adds a top-level statement's cost to the estimate, and refuses the text if that passes a
 * limit. */
qs_status qs_reader_add_estimate(qs_reader *r, qs_cost cost);

/* Whether executing the statements so far is estimated to take far longer than parsing the text. */
bool qs_reader_estimate_is_large(const qs_reader *r);

/* These are called before and after each statement is executed. The caller keeps `outer` between
 * the two calls. */
qs_status qs_reader_begin(qs_reader *r, qs_cost cost, qs_cost *outer);
void qs_reader_end(qs_reader *r, qs_cost outer);

/* Refuses, before it starts, work that costs more than the limits have left. */
qs_status qs_reader_check_cost(qs_reader *r, qs_cost cost);
qs_status qs_check_repeated_cost(qs_reader *r, qs_cost each, size_t times);

/* These two count work that is being done, and fail once it passes a limit. */
qs_status qs_reader_count_statements(qs_reader *r, double statements);
qs_status qs_reader_count_operations(qs_reader *r, size_t operations);

/* Adds 1 to `depth`, within its limit. The caller subtracts 1 afterwards, unless reading has
 * failed. */
qs_status qs_reader_descend(qs_reader *r, qs_place place);

/* parse/columns.c */

/* Turns the parameters that the options name into inputs, and gives every parameter its column and
 * its name in the circuit. */
qs_status qs_reader_assign_columns(qs_reader *r, const qs_qasm_options *options);

#endif
