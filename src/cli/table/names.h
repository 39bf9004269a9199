/* Lists of names, and the matching of column headings to parameters.
 *
 * Two names are alike if they differ only in the case of ASCII letters, and in spaces, underscores,
 * brackets and '#'. So x[0], x_0, X0 and _x_0_ are alike. Such characters still separate two
 * digits, so x_1_2 is not like x12. A leading '%', as in a header that is a MATLAB comment, is
 * ignored too. */
#ifndef QS_CLI_TABLE_NAMES_H
#define QS_CLI_TABLE_NAMES_H

#include "failure.h"

/* Initialise a list to zero. The list owns its strings. */
typedef struct cli_names {
    char **items;
    size_t count, capacity;
} cli_names;

cli_status cli_names_add(cli_names *names, const char *name);

/* Adds each name between the commas of `list`, without the spaces around it. */
cli_status cli_names_split(cli_names *names, const char *list);

void cli_names_release(cli_names *names);

/* A sorted index of a list of names, with which a table of n columns binds in O(n log n) steps. */
typedef struct cli_index {
    struct cli_entry {
        const char *name;
        size_t place; /* the name's position in the list */
    } * entries;
    size_t count;
} cli_index;

/* The index points into `names`. The caller frees out->entries. */
cli_status cli_index_make(const cli_names *names, cli_index *out);

/* Returns how many entries are like `name`. They are consecutive, and start at `*first`. */
size_t cli_index_find(const cli_index *index, const char *name, size_t *first);

typedef struct cli_match {
    enum { CLI_MISSING, CLI_FOUND, CLI_TWO_COLUMNS, CLI_TWO_NAMES } kind;
    size_t column;
    size_t other; /* the second column, or the position of the other candidate */
} cli_match;

/* Finds the column for `name`, which is one of the `candidates` that a column may belong to. A
 * column that is spelled exactly as a candidate belongs to that candidate. Any other column must be
 * the only one like `name`, and must be like no other candidate. */
cli_match cli_index_match(const cli_index *columns, const cli_index *candidates, const char *name);

#endif
