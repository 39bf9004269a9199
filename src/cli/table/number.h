/* Numbers as people and spreadsheets write them. */
#ifndef QS_CLI_TABLE_NUMBER_H
#define QS_CLI_TABLE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct cli_number {
    double value;  /* infinite if it is too large */
    char mark;     /* the decimal mark that it needs, '.' or ','; 0 for a bare whole number */
    bool doubtful; /* as 1,234 is: the mark may part thousands instead */
} cli_number;

/* Whether `text` is a decimal number, and if so which. NaN and infinity are not. */
bool cli_number_parse(const char *text, cli_number *out);

bool cli_is_number(const char *text);

/* Whether `text` is the decimal digits of `number`, and nothing else. */
bool cli_spells(const char *text, size_t number);

/* Whether `text` is a number with a decimal mark or an exponent, as pandas writes every float. */
bool cli_is_float(const char *text);

#endif
