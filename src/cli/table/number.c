#include "number.h"

#include "text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MINUS_SIGN "\xE2\x88\x92"
#define CURLY_APOSTROPHE "\xE2\x80\x99"

/* The scanner validates a number, and copies it in the plain form that strtod reads. On its own,
 * strtod would also accept "nan" and "0x10". */
typedef struct scanner {
    const char *at;
    size_t length;
    char plain[1200]; /* room for every digit of any double */
} scanner;

static void put(scanner *s, char letter) {
    if (s->length < sizeof s->plain)
        s->plain[s->length++] = letter;
}

static size_t take_digits(scanner *s) {
    const char *start = s->at;
    while (*s->at >= '0' && *s->at <= '9')
        put(s, *s->at++);
    return (size_t)(s->at - start);
}

static void take_sign(scanner *s) {
    if (cli_skip(&s->at, "-") || cli_skip(&s->at, MINUS_SIGN))
        put(s, '-');
    else
        cli_skip(&s->at, "+");
}

/* Consumes groups of three digits that each follow `separator`, and returns how many there were. */
static size_t take_groups(scanner *s, const char *separator) {
    for (size_t groups = 0;; groups++) {
        const char *at = s->at;
        const size_t length = s->length;
        if (!cli_skip(&s->at, separator) || take_digits(s) != 3) {
            s->at = at;
            s->length = length;
            return groups;
        }
    }
}

/* Consumes the rest of a whole part that has thousands separators. A single group after a point or
 * a comma, with no decimal mark after it, is left to be read as a fraction. */
static void take_thousands(scanner *s, cli_number *number) {
    if (*s->at != '.' && *s->at != ',') {
        /* A plain space is not among these separators, since it may be the delimiter between two
         * columns. */
        static const char *const others[] = {"'", CURLY_APOSTROPHE, CLI_NO_BREAK_SPACE,
                                             CLI_NARROW_SPACE};
        for (size_t i = 0; i < sizeof others / sizeof *others; i++)
            if (take_groups(s, others[i]))
                break;
        return;
    }
    const char *at = s->at, other = *at == '.' ? ',' : '.';
    const size_t length = s->length, groups = take_groups(s, (char[]){*at, '\0'});
    if (groups > 1 || (groups == 1 && *s->at == other)) {
        number->mark = other;
        return;
    }
    number->ambiguous = groups == 1 && cli_is_blank(s->at);
    s->at = at;
    s->length = length;
}

static bool scan(scanner *s, cli_number *number) {
    take_sign(s);
    const bool leading_zero = *s->at == '0';
    size_t digits = take_digits(s);
    if (digits >= 1 && digits <= 3 && !leading_zero)
        take_thousands(s, number);
    if ((*s->at == '.' || *s->at == ',') && (!number->mark || number->mark == *s->at)) {
        number->mark = *s->at++;
        put(s, '.');
        digits += take_digits(s);
    }
    if (*s->at == 'e' || *s->at == 'E') {
        put(s, *s->at++);
        take_sign(s);
        if (take_digits(s) == 0)
            return false;
    }
    return digits > 0 && cli_is_blank(s->at) && s->length < sizeof s->plain;
}

bool cli_number_parse(const char *text, cli_number *out) {
    scanner s;
    s.at = cli_after_padding(text);
    s.length = 0;
    *out = (cli_number){0};
    if (!scan(&s, out))
        return false;
    put(&s, '\0');
    out->value = strtod(s.plain, NULL);
    return true;
}

bool cli_is_number(const char *text) {
    cli_number number;
    return cli_number_parse(text, &number);
}

bool cli_spells(const char *text, size_t number) {
    char digits[24];
    snprintf(digits, sizeof digits, "%zu", number);
    return strcmp(text, digits) == 0;
}

bool cli_is_float(const char *text) {
    return strpbrk(text, ".,eE") && cli_is_number(text);
}
