/* Shared libraries that are loaded at run time, so that one binary works with or without them. */
#ifndef QS_BASE_LIBRARY_H
#define QS_BASE_LIBRARY_H

#include "qshard.h"

/* The name of a function, and the offset of its pointer in a struct of function pointers. */
typedef struct qs_library_symbol {
    const char *name;
    size_t offset;
} qs_library_symbol;

/* These give that struct's member for `function`, and its qs_library_symbol. Both take the type and
 * the exported name from the library's own header, which may map a name to a versioned one. */
#define QS_LIBRARY_MEMBER(function) __typeof__(function) *(function);
#define QS_LIBRARY_SYMBOL(table, function) {QS_LIBRARY_QUOTE(function), offsetof(table, function)},
#define QS_LIBRARY_QUOTE(function) #function

typedef struct qs_library {
    const char *file;
    const char *title;  /* what messages call it */
    const char *source; /* what provides it, to follow "it comes with" */
    const qs_library_symbol *symbols;
    size_t n_symbols;
} qs_library;

/* Loads the library and fills in the struct at `table`, or fails with QS_ERR_DEVICE. Call it once.
 * The library is never unloaded, because GPU drivers leave threads and exit handlers behind. */
qs_status qs_library_load(const qs_library *library, void *table, qs_error *err);

#endif
