/* A file's decimal mark. It has only one, which decides what 1.234 and 1,234 are. */
#ifndef QS_CLI_TABLE_DECIMAL_MARK_H
#define QS_CLI_TABLE_DECIMAL_MARK_H

#include "number.h"

#include <stddef.h>

typedef struct cli_decimal_mark {
    char mark;  /* '.' or ','; 0 while no value has had one */
    size_t row; /* the row that showed it */
    char usual; /* the one that goes with the delimiter */

    /* The marks of other cells. Those may be dates or lists, so they only ever raise a doubt. */
    bool usual_elsewhere, other_elsewhere;
} cli_decimal_mark;

static inline cli_decimal_mark cli_decimal_mark_for(char delimiter) {
    return (cli_decimal_mark){.usual = delimiter == ';' ? ',' : '.'};
}

/* Learns from a number ahead of the reader. `is_value` says whether it feeds a parameter. */
void cli_decimal_mark_foresee(cli_decimal_mark *file, cli_number number, bool is_value, size_t row);

typedef struct cli_problem {
    char text[160];
} cli_problem;

/* Whether the file may have this value, which has a mark. If not, `problem` says why. */
bool cli_decimal_mark_admit(cli_decimal_mark *file, cli_number number, size_t row,
                            cli_problem *problem);

/* Rewrites a number with a decimal comma as one with a point, and leaves any other text. */
void cli_decimal_mark_rewrite(const cli_decimal_mark *file, char *text);

#endif
