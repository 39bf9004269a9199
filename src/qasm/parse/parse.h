/* The recursive-descent parser. It takes OpenQASM 2 and 3 as one language, except where the two
 * disagree. */
#ifndef QS_QASM_PARSE_PARSE_H
#define QS_QASM_PARSE_PARSE_H

#include "qasm/reader.h"

static inline bool qs_next_is(const qs_reader *r, const char *text) {
    return qs_word_is(r->lexer.token.word, text);
}

/* Consumes the next token if it is `text`, and returns whether it was. */
static inline bool qs_accept(qs_reader *r, const char *text) {
    if (!qs_next_is(r, text))
        return false;
    qs_lexer_advance(&r->lexer);
    return true;
}

static inline qs_place qs_here(const qs_reader *r) {
    return r->lexer.token.place;
}

/* tokens.c */

/* Sets the error to say that the next token is not `wanted`, which is a phrase such as "a name". */
void qs_explain_unexpected(qs_reader *r, const char *wanted);
#define qs_unexpected(r, wanted) (qs_explain_unexpected(r, wanted), QS_ERR_ARGUMENT)

qs_status qs_expect(qs_reader *r, const char *text);
qs_status qs_parse_name(qs_reader *r, qs_token *name);

/* Parses a declared name other than a gate's, and gives a copy of its symbol. */
qs_status qs_parse_symbol(qs_reader *r, const char *wanted, qs_symbol *symbol);

/* Skips a duration in square brackets, as in delay[20ns], if one comes next. */
qs_status qs_skip_duration(qs_reader *r);

qs_status qs_declare(qs_reader *r, qs_token name, qs_symbol symbol);

/* Declares a name for a new local variable. */
qs_status qs_declare_local(qs_reader *r, qs_token name, qs_symbol_kind kind);

/* expression.c */

/* `division` is what / means here in OpenQASM 3: QS_DIVIDE, QS_QUOTIENT or QS_EXACT_DIVIDE. */
qs_status qs_parse_expression(qs_reader *r, unsigned division, qs_expression *out);

/* Parses an expression that may read bits. With `as_version_3`, its operators have the meanings of
 * OpenQASM 3 whatever the text's version. */
qs_status qs_parse_condition(qs_reader *r, bool as_version_3, qs_expression *out);

/* Parses expressions separated by commas, and then the closing bracket `close`. */
qs_status qs_parse_list(qs_reader *r, unsigned division, const char *close, qs_subarray *out);

/* Whether an expression reads no local variable, so that it can be evaluated while parsing. */
bool qs_is_fixed(const qs_reader *r, qs_expression expression);

/* Parses a constant integer of at least `least`. */
qs_status qs_parse_count(qs_reader *r, int least, int64_t *count);

bool qs_type_comes(const qs_reader *r);
qs_status qs_parse_type(qs_reader *r, qs_type *type);
unsigned qs_division_for(qs_type type);

/* operation.c: operands, and statements on qubits and bits */

/* Parses what stands within square brackets: an index, a range or a set. */
qs_status qs_parse_selector(qs_reader *r, qs_selector *selector);
qs_status qs_parse_operand(qs_reader *r, qs_qasm_operand *operand);

/* Parses the next operand of a statement. */
qs_status qs_parse_next_operand(qs_reader *r, qs_register_kind kind, qs_statement *s);

/* Parses the qubits of a statement, and its semicolon. */
qs_status qs_parse_qubits(qs_reader *r, qs_statement *s);

/* These four start after their keyword. A measurement's `bits` are those to the left of an =, or
 * NULL if there is none. */
qs_status qs_parse_measure(qs_reader *r, const qs_qasm_operand *bits, qs_statement *s);
qs_status qs_parse_reset(qs_reader *r, qs_statement *s);
qs_status qs_parse_barrier(qs_reader *r, qs_statement *s);
/* The duration of a delay may be in square or round brackets. */
qs_status qs_parse_delay(qs_reader *r, qs_statement *s);

qs_status qs_parse_assignment(qs_reader *r, qs_statement *s);

/* call.c */

qs_status qs_parse_call(qs_reader *r, qs_statement *s);

/* cost.c */

/* Estimates the cost of a statement that has been parsed, and stores it there. */
qs_status qs_estimate_cost(qs_reader *r, qs_statement *s);

/* statement.c */

/* Appends a statement to the syntax, and gives it as a block of one. */
qs_status qs_parse_statement(qs_reader *r, qs_block *out);

/* Parses statements, and then the closing brace. */
qs_status qs_parse_statements(qs_reader *r, qs_block *out);

/* Starts after the keyword. */
qs_status qs_parse_box(qs_reader *r, qs_statement *s);

/* pragma.c */

/* Starts after the keyword. */
qs_status qs_parse_pragma(qs_reader *r, qs_statement *s);

/* declaration.c. Each function starts after its keyword, and its declaration takes effect at
 * once. */

qs_status qs_parse_include(qs_reader *r, qs_statement *s);
qs_status qs_parse_qreg(qs_reader *r, qs_statement *s);
qs_status qs_parse_creg(qs_reader *r, qs_statement *s);
qs_status qs_parse_qubit(qs_reader *r, qs_statement *s);
qs_status qs_parse_bit(qs_reader *r, qs_statement *s);
qs_status qs_parse_output(qs_reader *r, qs_statement *s);
qs_status qs_parse_input(qs_reader *r, qs_statement *s);
qs_status qs_parse_alias(qs_reader *r, qs_statement *s);

/* definition.c. Both functions start after their keyword. */

qs_status qs_parse_gate(qs_reader *r, qs_statement *s);
qs_status qs_parse_opaque(qs_reader *r, qs_statement *s);

#endif
