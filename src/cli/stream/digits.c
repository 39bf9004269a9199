/* printf would take most of the time of a run that writes CSV. Nearly all results lie between 2e-15
 * and 1e6, where their digits follow exactly from one 128-bit product: m * 2^e * 10^s is (m * 5^s)
 * shifted right by -(e + s) bits. Other values go to printf. */
#include "digits.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

__extension__ typedef unsigned __int128 wide;

enum { MOST_DIGITS = 17, SINGLE_DIGITS = 9, MANTISSA_BITS = 53 };

/* `exponent` is at most 31. */
static wide power_of_five(int exponent) {
    wide power = 1;
    for (uint64_t base = 5; exponent > 0; exponent >>= 1, base *= base)
        power *= exponent & 1 ? base : 1;
    return power;
}

/* Rounds `size` to `count` significant digits, with ties to even. Returns the power of ten of the
 * first digit. */
static int round_to_digits(double size, int count, uint64_t *digits) {
    int twos = 0;
    const uint64_t mantissa = (uint64_t)(frexp(size, &twos) * 0x1p53);
    const uint64_t limit = count == MOST_DIGITS ? 100000000000000000U : 1000000000U;
    /* The first estimate of `tens` may be one too low. */
    for (int tens = (int)floor((twos - 1) * (M_LN2 / M_LN10));; tens++) {
        const int scale = count - 1 - tens, shift = MANTISSA_BITS - twos - scale;
        const wide product = mantissa * power_of_five(scale);
        const wide below_half = ((wide)1 << (shift - 1)) - 1;
        *digits = (uint64_t)((product + below_half + (product >> shift & 1)) >> shift);
        if (*digits < limit)
            return tens;
    }
}

size_t cli_spell_real(double value, qs_precision precision, char out[CLI_REAL_BYTES]) {
    const int count = precision == QS_FLOAT32 ? SINGLE_DIGITS : MOST_DIGITS;
    if (!(fabs(value) > 2e-15 && fabs(value) < 1e6))
        return (size_t)snprintf(out, CLI_REAL_BYTES, "%.*g", count, value);

    uint64_t number = 0;
    const int tens = round_to_digits(fabs(value), count, &number);
    const bool scientific = tens < -4;
    const int first = scientific ? 0 : tens;     /* the power of ten of the first digit, as shown */
    const int zeros = first < 0 ? -first : 0;    /* the zeros before that digit, as in 0.001 */
    const int whole = first < 0 ? 1 : first + 1; /* the digits before the point */

    char *start = out + (value < 0), *end = start + zeros + count + 1;
    out[0] = '-';
    for (char *at = end - 1; at >= start; at--) {
        if (at == start + whole) {
            *at = '.';
        } else {
            *at = (char)('0' + number % 10);
            number /= 10;
        }
    }
    while (end[-1] == '0')
        end--;
    end -= end[-1] == '.';
    if (scientific) {
        const char exponent[] = {'e', '-', (char)('0' + -tens / 10), (char)('0' + -tens % 10)};
        end = mempcpy(end, exponent, sizeof exponent);
    }
    *end = '\0';
    return (size_t)(end - out);
}
