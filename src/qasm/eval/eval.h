/* Executes parsed statements, which appends gates to the circuit. */
#ifndef QS_QASM_EVAL_EVAL_H
#define QS_QASM_EVAL_EVAL_H

#include "qasm/reader.h"

/* evaluate.c */

qs_status qs_evaluate(qs_reader *r, qs_expression expression, qs_value *out);
qs_status qs_evaluate_as(qs_reader *r, qs_expression expression, qs_type type, qs_value *out);
qs_status qs_evaluate_integer(qs_reader *r, qs_expression expression, int64_t *out);

/* The `count` values that a selector stands for. Value i is set[i] or, if `set` is NULL, start + i
 * * step. */
typedef struct qs_series {
    const qs_expression *set;
    int64_t start, step;
    size_t count;
} qs_series;

/* Evaluates a selector of indices into the register `source`. For a loop's values, `source` is
 * NULL. */
qs_status qs_series_of(qs_reader *r, const qs_selector *selector, const qs_register *source,
                       qs_series *out);
qs_status qs_series_value(qs_reader *r, const qs_series *series, size_t index, qs_value *out);

/* Evaluates an operand's selector, and refuses one that selects nothing. */
qs_status qs_series_of_operand(qs_reader *r, const qs_qasm_operand *operand, qs_series *out);

/* Gives the number of the qubit or bit that value `index` of an operand's series selects. */
qs_status qs_operand_element(qs_reader *r, const qs_qasm_operand *operand, const qs_series *series,
                             size_t index, size_t *element);

/* A statement on whole registers is broadcast: it acts on their first elements, then on their
 * second, and so on. This gives the size that those registers must share, or 1 if there are
 * none. */
qs_status qs_broadcast_size(qs_reader *r, const qs_statement *s, size_t *size);

/* Gives the number of an operand's qubit or bit at one index of a broadcast. */
qs_status qs_broadcast_element(qs_reader *r, const qs_qasm_operand *operand, size_t index,
                               size_t *element);

/* execute.c */

/* Executes a top-level statement. */
qs_status qs_execute(qs_reader *r, qs_block statement);

/* Executes a block that is nested one level deeper than the current statement. */
qs_status qs_execute_nested(qs_reader *r, qs_block block);

/* Appends `count` local variables, which the caller must set. */
qs_status qs_add_locals(qs_reader *r, size_t count);

/* gate_call.c */

qs_status qs_execute_gate(qs_reader *r, const qs_statement *s);

/* cases.c */

/* What the value of a statement's expression must be for a case to be collected. A condition must
 * have the truth value `wanted`. In an assignment to `n_bits` bits, bit `index` must be 1. */
typedef struct qs_criterion {
    bool wanted;
    size_t index, n_bits; /* n_bits is 0 for a condition */
} qs_criterion;

/* Evaluates a statement's expression in one case. The value is undecided if it depends on a hidden
 * wire that the case leaves open. */
qs_status qs_evaluate_in_case(qs_reader *r, const qs_statement *s, qs_controls assumed,
                              qs_value *out);

/* Appends to the reader's cases those parts of the active cases that meet the criterion. */
qs_status qs_collect_cases(qs_reader *r, const qs_statement *s, qs_criterion test,
                           qs_subarray *cases);

/* rewrite.c. A function that takes `first` changes the circuit's calls from that index on. */

qs_status qs_emit(qs_reader *r, qs_gate_call call);
/* Removes the calls. */
void qs_remove_calls(qs_reader *r, size_t first);
qs_status qs_rewrite_controlled(qs_reader *r, size_t first, qs_controls controls);
qs_status qs_rewrite_inverse(qs_reader *r, size_t first);
qs_status qs_rewrite_repeated(qs_reader *r, size_t first, double times);

/* Makes the calls act only in the active cases. */
qs_status qs_rewrite_conditional(qs_reader *r, size_t first);

/* power.c */

qs_status qs_rewrite_power(qs_reader *r, size_t first, qs_expression exponent);

/* Estimates the operations needed to raise the product of `n_calls` gates on `n_wires` wires to a
 * power that is not an integer. */
double qs_matrix_power_work(double n_calls, size_t n_wires);

/* wires.c */

/* The qubit must have a wire. */
static inline unsigned qs_wire_of(const qs_reader *r, unsigned qubit) {
    return r->wires.wire_plus_one[qubit] - 1U;
}

/* Whether nothing has used or measured the qubit so far. */
bool qs_qubit_is_idle(const qs_reader *r, unsigned qubit);

/* Gives the qubit's wire, and first allots one if the qubit has none. */
qs_status qs_use_qubit(qs_reader *r, unsigned qubit, unsigned *wire);

/* Allots a hidden wire. Past the limit on wires the result is arbitrary, because reading then goes
 * on only to count the wires for the message. */
qs_status qs_new_hidden_wire(qs_reader *r, unsigned *wire);

/* Refuses a text whose used qubits and hidden wires are more than `most`. */
qs_status qs_check_wires(qs_reader *r, size_t most);

/* Ends the reading: puts the circuit's wires in their final order, and chooses its bits. */
qs_status qs_finish_wires(qs_reader *r);

/* reuse.c */

/* Clears a hidden wire for a new use. That appends a call, which no condition may rewrite. */
qs_status qs_reuse_hidden_wire(qs_reader *r, unsigned *out);

/* Refuses a statement that needs a bit whose wire has been used again. */
qs_status qs_refuse_lost_bit(qs_reader *r, qs_place place);

/* deferral.c */

/* Must be called before a gate acts on this set of wires. Their pending measurements then stop
 * being final. */
qs_status qs_defer_touch(qs_reader *r, uint32_t wires);

/* Records a measurement of a qubit's wire into the bit, which is final so far. */
void qs_defer_set_pending(qs_reader *r, unsigned wire, size_t bit);

/* These two take the qubit's number in the text. */
qs_status qs_defer_measure(qs_reader *r, unsigned number, size_t bit);
qs_status qs_defer_reset(qs_reader *r, unsigned number);

/* Within the active cases, makes a bit 1 in the cases `ones` and 0 in the rest. A scratch bit is
 * no part of an outcome. */
qs_status qs_defer_assign(qs_reader *r, size_t bit, qs_subarray ones, bool scratch);

/* Gives the hidden wire from which a condition can read a bit, QS_NO_LOCATION if the bit is
 * still 0, or QS_LOST_LOCATION. */
qs_status qs_defer_read(qs_reader *r, size_t bit, unsigned *wire);

#endif
