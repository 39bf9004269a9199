/* The symbols form a hash table with chaining. Each chain runs from the latest symbol to the
 * earliest, so an inner name hides an outer one, and closing a scope only unlinks the heads of
 * chains. */
#include "qasm/symbols.h"

static size_t *bucket_of(const qs_symbols *symbols, qs_word name) {
    uint64_t hash = 0;
    for (size_t i = 0; i < name.length; i++) {
        hash = (hash ^ (unsigned char)name.at[i]) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 29;
    }
    return &symbols->buckets.items[hash & (symbols->buckets.count - 1)];
}

static void link_symbol(qs_symbols *symbols, size_t index) {
    size_t *bucket = bucket_of(symbols, symbols->all.items[index].name);
    symbols->all.items[index].earlier = *bucket;
    *bucket = index + 1;
}

static qs_status double_buckets(qs_symbols *symbols, qs_error *err) {
    const size_t extra = symbols->buckets.count ? symbols->buckets.count : 64;
    QS_TRY(qs_array_reserve(&symbols->buckets, extra, err));
    symbols->buckets.count += extra;
    memset(symbols->buckets.items, 0, symbols->buckets.count * sizeof(size_t));
    for (size_t i = 0; i < symbols->all.count; i++)
        link_symbol(symbols, i);
    return QS_OK;
}

const qs_symbol *qs_symbols_find(const qs_symbols *symbols, qs_word name, bool gate) {
    for (size_t at = symbols->all.count ? *bucket_of(symbols, name) : 0; at;) {
        const qs_symbol *symbol = &symbols->all.items[at - 1];
        if ((symbol->kind == QS_SYMBOL_GATE) == gate && qs_words_match(symbol->name, name) &&
            !(symbol->dialect & ~symbols->dialects))
            return symbol;
        at = symbol->earlier;
    }
    return NULL;
}

qs_status qs_symbols_add(qs_symbols *symbols, qs_symbol symbol, qs_error *err) {
    const qs_symbol *same = qs_symbols_find(symbols, symbol.name, symbol.kind == QS_SYMBOL_GATE);
    if (same && (size_t)(same - symbols->all.items) >= symbols->scope)
        return qs_fail(err, QS_ERR_ARGUMENT, "\"%.*s\" is declared already", QS_QUOTE(symbol.name));
    if (symbols->all.count == symbols->buckets.count)
        QS_TRY(double_buckets(symbols, err));
    QS_TRY(qs_array_push(&symbols->all, err, symbol));
    link_symbol(symbols, symbols->all.count - 1);
    return QS_OK;
}

size_t qs_symbols_open(qs_symbols *symbols) {
    const size_t outer = symbols->scope;
    symbols->scope = symbols->all.count;
    return outer;
}

void qs_symbols_close(qs_symbols *symbols, size_t outer) {
    while (symbols->all.count > symbols->scope) {
        const qs_symbol *symbol = &symbols->all.items[--symbols->all.count];
        *bucket_of(symbols, symbol->name) = symbol->earlier;
    }
    symbols->scope = outer;
}
