#include "qasm/numbers.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long read_exponent(const char *at, const char *end) {
    enum { BEYOND_DOUBLE = 100000 };
    long size = 0, sign = 1;
    for (; at < end; at++) {
        if (*at == '-')
            sign = -1;
        if (*at >= '0' && *at <= '9' && size < BEYOND_DOUBLE)
            size = 10 * size + (*at - '0');
    }
    return sign * size;
}

/* The locale affects only the decimal point, so strtod is given the number without one: 1.25
 * becomes 125e-2. */
double qs_decimal_read(const char *text, size_t length) {
    char plain[QS_LONGEST_NUMBER + QS_DECIMAL_SIZE];
    const char *end = text + length;
    size_t count = 0;
    long decimals = 0;
    for (bool past_point = false; text < end && *text != 'e' && *text != 'E'; text++) {
        past_point |= *text == '.';
        if (*text != '.' && *text != '_') {
            plain[count++] = *text;
            decimals += past_point;
        }
    }
    snprintf(plain + count, sizeof plain - count, "e%ld", read_exponent(text, end) - decimals);
    return strtod(plain, NULL);
}

void qs_decimal_write(double value, char text[QS_DECIMAL_SIZE]) {
    char local[QS_DECIMAL_SIZE];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(local, sizeof local, "%.*g", digits, value);
        if (strtod(local, NULL) == value)
            break;
    }
    const size_t whole = strspn(local, "-0123456789");
    const char *rest = local + whole + strcspn(local + whole, "0123456789e");
    const char *point = *rest && *rest != 'e' ? "." : ".0";
    snprintf(text, QS_DECIMAL_SIZE, "%.*s%s%.24s", (int)whole, local, point, rest);
}
