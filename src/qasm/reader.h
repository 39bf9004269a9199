/* The state of one reading of OpenQASM, and its limits.
 *
 * Each statement at the top of the text is parsed (parse.h), run (run.h) and forgotten, so that
 * only definitions take up memory. Running appends the table's gates to the circuit; modifiers and
 * conditions then rewrite those that their statement has appended. */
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
    QS_MAX_COUNTED_WIRES = 1000
};

/* What holds a bit, if no wire does: nothing, or the idle qubit `holder - QS_IDLE_HOLDER`. */
enum { QS_NO_HOLDER = QS_MAX_WIRES, QS_IDLE_HOLDER };

typedef struct qs_parameter {
    qs_word name;
    size_t element; /* its index in an array, or SIZE_MAX */
    uint32_t node;
    size_t chosen_by; /* the first name among the inputs that takes it, from 1; 0 for a weight */
} qs_parameter;

/* Which qubits have wires so far. In both arrays, which a qubit's number indexes, 0 means none. */
typedef struct qs_wires {
    unsigned n_used, n_idle_measured;
    size_t n_hidden;   /* counted on past the limit, for the message */
    qs_place overflow; /* where the wires passed the limit */
    uint8_t wire_plus_one[QS_MAX_DECLARED_WIRES];
    uint16_t idle_bit_plus_one[QS_MAX_DECLARED_WIRES]; /* what it was measured into while idle */
} qs_wires;

/* Where measurements are. Qubits are named by their wires here. */
typedef struct qs_deferral {
    QS_ARRAY(uint16_t) holder; /* of each bit: a hidden wire, a pending qubit, or as above */
    uint32_t pending;          /* qubits whose measurement is final so far */
    uint32_t twinned;          /* qubits that equal the hidden wire twin[qubit] */
    uint32_t stirred;          /* qubits that may not be |0> */
    uint32_t scratch;          /* hidden wires whose bits are no part of an outcome */
    uint8_t twin[QS_MAX_WIRES];
    size_t bit[QS_MAX_WIRES]; /* what a pending qubit or a hidden wire was measured into */
} qs_deferral;

typedef struct qs_budget {
    double most;  /* statements */
    double bytes; /* of the text */
    qs_cost planned, spent;
    qs_cost unplanned; /* of what finished statements have spent */
    qs_cost expected;  /* what is spent at the end of the running one, without any of that */
} qs_budget;

typedef struct qs_reader {
    qs_circuit *circuit;
    qs_error *err;
    qs_place current;   /* of the statement at the top */
    qs_place failed_at; /* line 0 stands for `current` */
    qs_budget budget;
    unsigned depth;

    /* Parsing. */
    qs_lexer lexer;
    unsigned version; /* 0 until the text shows it */
    unsigned included_dialects;
    bool in_gate, in_condition, in_unread_arguments;
    bool gate_resets;  /* whether the gate being defined has a reset so far */
    unsigned division; /* the operator that / stands for here */
    size_t n_slots;    /* of the gate or the statement at the top */
    qs_symbols symbols;
    qs_syntax syntax;

    /* What has been declared. */
    unsigned n_qubits;
    bool physical;
    QS_ARRAY(size_t) members;
    QS_ARRAY(qs_parameter) parameters;

    /* Running. */
    QS_ARRAY(qs_value) stack;
    QS_ARRAY(qs_value) slots;
    size_t frame;        /* the first slot of the gate that is running */
    unsigned call_depth; /* how many are */
    unsigned
        unitary_depth; /* how many of those have no reset, so that modifiers may rewrite them */
    /* A statement acts where the hidden wires fit one of the `active` cases, which never overlap.
     */
    QS_ARRAY(qs_controls) cases;
    qs_stretch active;
    qs_controls assumed; /* the outcomes for which a condition is being evaluated */
    qs_wires wires;
    qs_deferral deferral;
} qs_reader;

/* As qs_circuit_from_qasm, with a limit of the caller's on the statements run. */
qs_status qs_qasm_read(const char *text, size_t length, const qs_qasm_options *options,
                       size_t max_statements, qs_circuit **out, qs_error *err);

/* Gives `status`, and if that is a failure notes its place. */
static inline qs_status qs_at(qs_reader *r, qs_place place, qs_status status) {
    if (status != QS_OK)
        r->failed_at = place;
    return status;
}

#define qs_refuse(r, place, ...)                                                                   \
    ((r)->failed_at = (place), qs_fail((r)->err, QS_ERR_ARGUMENT, __VA_ARGS__))
#define qs_exceed(r, place, ...)                                                                   \
    ((r)->failed_at = (place), qs_fail((r)->err, QS_ERR_LIMIT, __VA_ARGS__))

/* limits.c */

/* Takes on a statement at the top of the text, unless it costs too much. */
qs_status qs_reader_plan(qs_reader *r, qs_cost cost);

/* Whether running the plan takes far longer than parsing the text. */
bool qs_reader_plans_much(const qs_reader *r);

/* These enclose the running of each statement. `outer` is the caller's to keep in between. */
qs_status qs_reader_begin(qs_reader *r, qs_cost cost, qs_cost *outer);
void qs_reader_end(qs_reader *r, qs_cost outer);

/* Refuses to start on what costs more than is left. */
qs_status qs_reader_foresee(qs_reader *r, qs_cost cost);
qs_status qs_reader_spend(qs_reader *r, double statements);
qs_status qs_reader_work(qs_reader *r, size_t operations);

/* Goes one level deeper. The caller takes it off `depth` again, unless the reading has failed. */
qs_status qs_reader_descend(qs_reader *r, qs_place place);

/* columns.c */

/* Makes the parameters that the options name inputs, and gives all their columns and names. */
qs_status qs_reader_assign_columns(qs_reader *r, const qs_qasm_options *options);

#endif
