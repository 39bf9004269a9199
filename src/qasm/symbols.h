/* What each name means, in nested scopes. Gates have names of their own, so x may be an input. */
#ifndef QS_QASM_SYMBOLS_H
#define QS_QASM_SYMBOLS_H

#include "qasm/syntax.h"

typedef enum qs_symbol_kind {
    QS_SYMBOL_GATE,
    QS_SYMBOL_CONSTANT,
    QS_SYMBOL_REGISTER,
    QS_SYMBOL_LOCAL,
    QS_SYMBOL_LOCAL_QUBIT
} qs_symbol_kind;

typedef struct qs_symbol {
    qs_symbol_kind kind;
    qs_word name;
    unsigned dialect; /* that a text needs to see it; 0 for none */
    size_t earlier;   /* in the same bucket, counted from 1 */
    union {
        qs_definition gate;
        qs_value value;
        qs_register source;
        size_t slot;
    };
} qs_symbol;

typedef struct qs_symbols {
    QS_ARRAY(qs_symbol) all;
    QS_ARRAY(size_t) buckets; /* the latest symbol of each, counted from 1 */
    size_t scope;             /* the first symbol of the innermost one */
    unsigned dialects;        /* the set whose symbols can be found */
} qs_symbols;

/* The innermost of that name, or NULL. It is good until the next is added. */
const qs_symbol *qs_symbols_find(const qs_symbols *symbols, qs_word name, bool gate);

/* Refuses a name that the innermost scope has already. */
qs_status qs_symbols_add(qs_symbols *symbols, qs_symbol symbol, qs_error *err);

/* Starts a scope, and gives what qs_symbols_close needs to end it. */
size_t qs_symbols_open(qs_symbols *symbols);
void qs_symbols_close(qs_symbols *symbols, size_t outer);

#endif
