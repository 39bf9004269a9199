/* Parses numbers as people and spreadsheets write them. */
#ifndef QS_CLI_TABLE_NUMBER_H
#define QS_CLI_TABLE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct cli_number {
    double value;   /* infinite if it is too large */
    char mark;      /* the decimal mark that it implies, '.' or ','; 0 if it implies none */
    bool ambiguous; /* whether the mark may separate thousands instead, as in 1,234 */
} cli_number;

/* Returns whether `text` is a decimal number, and if so fills in `out`. NaN and infinity do not
 * count as numbers. */
bool cli_number_parse(const char *text, cli_number *out);

bool cli_is_number(const char *text);

/* Whether `text` is the decimal digits of `number`, and nothing else. */
bool cli_spells(const char *text, size_t number);

/* Whether `text` is a number with a decimal mark or an exponent, as pandas writes every float. */
bool cli_is_float(const char *text);

#endif
