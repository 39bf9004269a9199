/* Lists of names, and which name of one list stands for which of another.
 *
 * Names are alike if they differ only in the case of ASCII letters, and in spaces, underscores,
 * brackets and '#': so are x[0], x_0, X0 and _x_0_. Between two digits these still part them.
 * A '%' at the start, as in a header that is a MATLAB comment, does not count either. */
#ifndef QS_CLI_TABLE_NAMES_H
#define QS_CLI_TABLE_NAMES_H

#include "failure.h"

/* Starts as zeros, and owns its text. */
typedef struct cli_names {
    char **items;
    size_t count, capacity;
} cli_names;

cli_status cli_names_add(cli_names *names, const char *name);

/* Adds each name between the commas of `list`, without the spaces around it. */
cli_status cli_names_split(cli_names *names, const char *list);

void cli_names_release(cli_names *names);

/* A list in sorted order, so that a table of many columns binds in n log n steps. */
typedef struct cli_index {
    struct cli_entry {
        const char *name;
        size_t place; /* in the list */
    } * entries;
    size_t count;
} cli_index;

/* Points into `names`. The caller frees out->entries. */
cli_status cli_index_make(const cli_names *names, cli_index *out);

/* The entries that are like `name`, of which `*first` is the first. */
size_t cli_index_find(const cli_index *index, const char *name, size_t *first);

typedef struct cli_match {
    enum { CLI_MISSING, CLI_FOUND, CLI_TWO_COLUMNS, CLI_TWO_NAMES } kind;
    size_t column;
    size_t other; /* the second column, or the place of the rival name */
} cli_match;

/* The column for `name`, which is one of `rivals`. A column that is spelled exactly as a name
 * belongs to that name; any other must be the only one like it, and be like no rival. */
cli_match cli_index_match(const cli_index *columns, const cli_index *rivals, const char *name);

#endif
