/* The parser. It takes both versions of the language as one, except where they disagree. */
#ifndef QS_QASM_PARSE_PARSE_H
#define QS_QASM_PARSE_PARSE_H

#include "qasm/reader.h"

static inline bool qs_comes(const qs_reader *r, const char *text) {
    return qs_word_is(r->lexer.token.word, text);
}

static inline bool qs_accept(qs_reader *r, const char *text) {
    if (!qs_comes(r, text))
        return false;
    qs_lexer_advance(&r->lexer);
    return true;
}

static inline qs_place qs_here(const qs_reader *r) {
    return r->lexer.token.place;
}

/* parse_tokens.c */

/* Says that the next token is not `wanted`, such as "a name". */
void qs_explain_unexpected(qs_reader *r, const char *wanted);
#define qs_unexpected(r, wanted) (qs_explain_unexpected(r, wanted), QS_ERR_ARGUMENT)

qs_status qs_expect(qs_reader *r, const char *text);
qs_status qs_parse_name(qs_reader *r, qs_token *name);

/* Takes a name that is not a gate's, and gives a copy of its symbol. */
qs_status qs_parse_symbol(qs_reader *r, const char *wanted, qs_symbol *symbol);

/* Passes over brackets of time, as in delay[20ns], if they come. */
qs_status qs_skip_duration(qs_reader *r);

qs_status qs_declare(qs_reader *r, qs_token name, qs_symbol symbol);

/* Declares a name for the next slot. */
qs_status qs_declare_local(qs_reader *r, qs_token name, qs_symbol_kind kind);

/* parse_expression.c */

/* `division` is what / means there in OpenQASM 3: QS_DIVIDE, QS_QUOTIENT or QS_EXACT_DIVIDE. */
qs_status qs_parse_expression(qs_reader *r, unsigned division, qs_expression *out);

/* An expression that may read bits. With `as_version_3`, its operators mean what they do there. */
qs_status qs_parse_condition(qs_reader *r, bool as_version_3, qs_expression *out);

/* Appends expressions, apart by commas, up to and with the closing bracket. */
qs_status qs_parse_list(qs_reader *r, unsigned division, const char *close, qs_stretch *out);

/* Whether an expression has one value wherever it runs. */
bool qs_is_fixed(const qs_reader *r, qs_expression expression);

/* Takes a constant integer. */
qs_status qs_parse_count(qs_reader *r, int least, int64_t *count);

bool qs_type_comes(const qs_reader *r);
qs_status qs_parse_type(qs_reader *r, qs_type *type);
unsigned qs_division_for(qs_type type);

/* parse_operation.c: statements on qubits */

/* Takes what stands within square brackets: an index, a range or a set. */
qs_status qs_parse_selector(qs_reader *r, qs_selector *selector);
qs_status qs_parse_operand(qs_reader *r, qs_qasm_operand *operand);

/* Parses the next operand of a statement. */
qs_status qs_take_operand(qs_reader *r, qs_register_kind kind, qs_statement *s);

/* These start after their keyword. A measurement's `bits` are NULL unless they came before it. */
qs_status qs_parse_measure(qs_reader *r, const qs_qasm_operand *bits, qs_statement *s);
qs_status qs_parse_reset(qs_reader *r, qs_statement *s);
qs_status qs_parse_barrier(qs_reader *r, qs_statement *s);
qs_status qs_parse_delay(qs_reader *r, qs_statement *s); /* its time may be in round brackets */

qs_status qs_parse_assignment(qs_reader *r, qs_statement *s);
qs_status qs_parse_call(qs_reader *r, qs_statement *s);

/* cost.c */

/* Sets the cost of a statement that has been parsed. */
qs_status qs_find_cost(qs_reader *r, qs_statement *s);

/* parse_statement.c */

/* Appends a statement to the syntax, and gives it as a block of one. */
qs_status qs_parse_statement(qs_reader *r, qs_block *out);

/* Takes statements up to and with a closing brace. */
qs_status qs_parse_statements(qs_reader *r, qs_block *out);

/* Starts after the keyword. */
qs_status qs_parse_box(qs_reader *r, qs_statement *s);

/* parse_pragma.c */

/* Starts after the keyword. */
qs_status qs_parse_pragma(qs_reader *r, qs_statement *s);

/* parse_declaration.c: each starts after its keyword, and takes effect at once */

qs_status qs_parse_include(qs_reader *r, qs_statement *s);
qs_status qs_parse_qreg(qs_reader *r, qs_statement *s);
qs_status qs_parse_creg(qs_reader *r, qs_statement *s);
qs_status qs_parse_qubit(qs_reader *r, qs_statement *s);
qs_status qs_parse_bit(qs_reader *r, qs_statement *s);
qs_status qs_parse_output(qs_reader *r, qs_statement *s);
qs_status qs_parse_input(qs_reader *r, qs_statement *s);
qs_status qs_parse_alias(qs_reader *r, qs_statement *s);
qs_status qs_parse_gate(qs_reader *r, qs_statement *s);
qs_status qs_parse_opaque(qs_reader *r, qs_statement *s);

#endif
