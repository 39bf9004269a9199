/* Running parsed statements, which appends gates to the circuit. */
#ifndef QS_QASM_EVAL_EVAL_H
#define QS_QASM_EVAL_EVAL_H

#include "qasm/reader.h"

/* evaluate.c */

qs_status qs_evaluate(qs_reader *r, qs_expression expression, qs_value *out);
qs_status qs_evaluate_as(qs_reader *r, qs_expression expression, qs_type type, qs_value *out);
qs_status qs_evaluate_integer(qs_reader *r, qs_expression expression, int64_t *out);

/* The values that a selector stands for: those of a `set`, or else `count` evenly spaced ones. */
typedef struct qs_series {
    const qs_expression *set;
    int64_t start, step;
    size_t count;
} qs_series;

/* They are indices into `source`, or for a loop that is NULL. */
qs_status qs_series_of(qs_reader *r, const qs_selector *selector, const qs_register *source,
                       qs_series *out);
qs_status qs_series_value(qs_reader *r, const qs_series *series, size_t index, qs_value *out);

qs_status qs_series_of_operand(qs_reader *r, const qs_qasm_operand *operand, qs_series *out);

/* The number of a qubit or a bit. */
qs_status qs_operand_member(qs_reader *r, const qs_qasm_operand *operand, const qs_series *series,
                            size_t index, size_t *member);

/* execute.c */

/* Runs a statement at the top of the text. */
qs_status qs_execute(qs_reader *r, qs_block statement);

/* rewrite.c: those with `first` change the circuit's calls from that one on */

qs_status qs_emit(qs_reader *r, qs_gate_call call);
void qs_take_back(qs_reader *r, size_t first);
qs_status qs_rewrite_controlled(qs_reader *r, size_t first, qs_controls controls);
qs_status qs_rewrite_inverse(qs_reader *r, size_t first);
qs_status qs_rewrite_repeated(qs_reader *r, size_t first, double times);

/* Has them act only in the active cases. */
qs_status qs_rewrite_conditional(qs_reader *r, size_t first);

/* power.c */

qs_status qs_rewrite_power(qs_reader *r, size_t first, qs_expression exponent);

/* The operations that a power of so many calls takes, if its exponent is no integer. */
double qs_matrix_power_work(double n_calls, size_t n_wires);

/* wires.c */

/* The qubit must have a wire. */
static inline unsigned qs_wire_of(const qs_reader *r, unsigned qubit) {
    return r->wires.wire_plus_one[qubit] - 1U;
}

/* Whether nothing has used or measured the qubit so far. */
bool qs_qubit_is_idle(const qs_reader *r, unsigned qubit);

/* Gives the qubit's wire, which it gets now if it has none. */
qs_status qs_use_qubit(qs_reader *r, unsigned qubit, unsigned *wire);

/* Past the limit this gives any wire, as the reading goes on only to count them. */
unsigned qs_new_hidden_wire(qs_reader *r);

/* Refuses a text whose used qubits and hidden wires are more than `most`. */
qs_status qs_check_wires(qs_reader *r, size_t most);

/* Gives the circuit its wires and its bits. */
qs_status qs_finish_wires(qs_reader *r);

/* deferral.c */

/* To be called before a gate acts on these wires. */
qs_status qs_defer_touch(qs_reader *r, uint32_t wires);

/* Notes that a qubit's wire has a measurement into the bit, which is final so far. */
void qs_defer_hold(qs_reader *r, unsigned wire, size_t bit);

/* These two take the qubit's number in the text. */
qs_status qs_defer_measure(qs_reader *r, unsigned number, size_t bit);
qs_status qs_defer_reset(qs_reader *r, unsigned number);

/* Within the active cases, makes a bit 1 in the cases `ones` and 0 in the rest. A scratch bit is
 * no part of an outcome. */
qs_status qs_defer_assign(qs_reader *r, size_t bit, qs_stretch ones, bool scratch);

/* The hidden wire that a condition can read a bit from, or QS_NO_HOLDER if it is still 0. */
qs_status qs_defer_read(qs_reader *r, size_t bit, unsigned *wire);

#endif
