/* Parses single tokens and names, and declares names. */
#include "qasm/parse/parse.h"

#include <stdio.h>

void qs_explain_unexpected(qs_reader *r, const char *wanted) {
    const qs_token *token = &r->lexer.token;
    r->failed_at = token->place;
    if (token->kind == QS_TOKEN_BAD)
        qs_error_set(r->err, "%s", token->problem);
    else if (token->kind == QS_TOKEN_END)
        qs_error_set(r->err, "expected %s, but the text ends", wanted);
    else
        qs_error_set(r->err, "expected %s, but found \"%.*s\"", wanted, QS_QUOTE(token->word));
}

qs_status qs_expect(qs_reader *r, const char *text) {
    if (qs_accept(r, text))
        return QS_OK;
    char quoted[32];
    snprintf(quoted, sizeof quoted, "\"%s\"", text);
    return qs_unexpected(r, quoted);
}

qs_status qs_parse_name(qs_reader *r, qs_token *name) {
    *name = r->lexer.token;
    if (name->kind != QS_TOKEN_NAME)
        return qs_unexpected(r, "a name");
    qs_lexer_advance(&r->lexer);
    return QS_OK;
}

qs_status qs_parse_symbol(qs_reader *r, const char *wanted, qs_symbol *symbol) {
    const qs_token name = r->lexer.token;
    if (name.kind != QS_TOKEN_NAME)
        return qs_unexpected(r, wanted);
    const qs_symbol *found = qs_symbols_find(&r->symbols, name.word, false);
    if (!found)
        return qs_refuse(r, name.place, "\"%.*s\" is not declared", QS_QUOTE(name.word));
    if (r->in_gate && found->kind == QS_SYMBOL_REGISTER && found->source.kind != QS_PARAMETERS)
        return qs_refuse(r, name.place,
                         "a gate may use only its own qubits, and \"%.*s\" is not one of them",
                         QS_QUOTE(name.word));
    *symbol = *found;
    qs_lexer_advance(&r->lexer);
    return QS_OK;
}

qs_status qs_skip_duration(qs_reader *r) {
    if (!qs_accept(r, "["))
        return QS_OK;
    while (r->lexer.token.kind > QS_TOKEN_BAD && !qs_next_is(r, "]") && !qs_next_is(r, ";"))
        qs_lexer_advance(&r->lexer);
    return qs_expect(r, "]");
}

qs_status qs_declare(qs_reader *r, qs_token name, qs_symbol symbol) {
    symbol.name = name.word;
    return qs_at(r, name.place, qs_symbols_add(&r->symbols, symbol, r->err));
}

qs_status qs_declare_local(qs_reader *r, qs_token name, qs_symbol_kind kind) {
    return qs_declare(r, name, (qs_symbol){.kind = kind, .local = r->n_locals++});
}
