/* The symbol table: what each name means, in nested scopes. Gates have a namespace of their own, so
 * an input may be called x. */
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
    unsigned dialect; /* the dialect that a text needs to see this symbol, or 0 */
    size_t earlier;   /* 1 + the index of the previous symbol in its bucket, or 0 */
    union {
        qs_definition gate;
        qs_value value;
        qs_register source;
        size_t local;
    };
} qs_symbol;

typedef struct qs_symbols {
    QS_ARRAY(qs_symbol) all;
    QS_ARRAY(size_t) buckets; /* 1 + the index of each bucket's latest symbol, or 0 */
    size_t scope;             /* the index of the innermost scope's first symbol */
    unsigned dialects;        /* the set of dialects whose symbols can be found */
} qs_symbols;

/* Returns the innermost symbol of that name, or NULL. The pointer lasts until a symbol is added. */
const qs_symbol *qs_symbols_find(const qs_symbols *symbols, qs_word name, bool gate);

/* Refuses a name that the innermost scope has already. */
qs_status qs_symbols_add(qs_symbols *symbols, qs_symbol symbol, qs_error *err);

/* Starts a scope, and returns the `outer` that qs_symbols_close needs to end it. */
size_t qs_symbols_open(qs_symbols *symbols);
void qs_symbols_close(qs_symbols *symbols, size_t outer);

#endif
