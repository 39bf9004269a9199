/* A CSV file's decimal mark. A file has only one, which decides what 1.234 and 1,234 mean. */
#ifndef QS_CLI_TABLE_DECIMAL_MARK_H
#define QS_CLI_TABLE_DECIMAL_MARK_H

#include "number.h"

#include <stddef.h>

typedef struct cli_decimal_mark {
    char mark;  /* '.' or ','; 0 while no value has had one */
    size_t row; /* the row in which a value first had the mark */
    char usual; /* the mark that usually goes with the file's delimiter */

    /* The marks seen in columns that are not bound. Those cells may be dates or lists, so they can
     * make a number ambiguous but never decide the mark. */
    bool usual_elsewhere, other_elsewhere;
} cli_decimal_mark;

static inline cli_decimal_mark cli_decimal_mark_for(char delimiter) {
    return (cli_decimal_mark){.usual = delimiter == ';' ? ',' : '.'};
}

/* Takes note of a number in the first rows, before reading begins. `is_value` says whether its
 * column is bound to a parameter. */
void cli_decimal_mark_observe(cli_decimal_mark *file, cli_number number, bool is_value, size_t row);

typedef struct cli_problem {
    char text[160];
} cli_problem;

/* Returns whether the mark of `number` agrees with the file's, and adopts it if the file has none
 * yet. If it does not agree, `problem` says why. */
bool cli_decimal_mark_accept(cli_decimal_mark *file, cli_number number, size_t row,
                             cli_problem *problem);

/* If `text` is a number with a decimal comma, rewrites it in place with a decimal point. Any other
 * text is left as it is. */
void cli_decimal_mark_rewrite(const cli_decimal_mark *file, char *text);

#endif
