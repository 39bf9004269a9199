/* The command's numbers: how it reads them from cells, and how it writes them. */
#include "stream/digits.h"
#include "support/expect.h"
#include "support/rng.h"
#include "table/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void check_spelling(double value) {
    char text[CLI_REAL_BYTES], expected[CLI_REAL_BYTES];
    cli_number number;
    const int length = snprintf(expected, sizeof expected, "%.17g", value);
    assert_int_equal(cli_spell_real(value, QS_FLOAT64, text), length);
    assert_string_equal(text, expected);
    assert_true(cli_number_parse(text, &number));
    assert_memory_equal(&number.value, &value, sizeof value);
    if (fabs(value) > FLT_MAX)
        return;

    const float single = (float)value;
    snprintf(expected, sizeof expected, "%.9g", single);
    cli_spell_real(single, QS_FLOAT32, text);
    assert_string_equal(text, expected);
    assert_true((float)strtod(text, NULL) == single);
}

TEST(random_numbers_are_spelled_as_by_printf_and_read_back) {
    rng r = {7};
    for (int i = 0; i < 100000; i++)
        check_spelling(ldexp(rng_between(&r, -1, 1), (int)rng_below(&r, 90) - 60));
}

TEST(ties_round_to_even) {
    for (int odd = 1; odd < 2000; odd += 2)
        for (int twos = -40; twos <= 0; twos++)
            check_spelling(ldexp(odd, twos));
}

TEST(powers_of_ten_their_neighbours_and_the_extremes) {
    for (int tens = -20; tens <= 20; tens++) {
        const double power = pow(10, tens);
        const double near[] = {power, nextafter(power, 0), nextafter(power, INFINITY), 2 * power,
                               nextafterf((float)power, 0)};
        for (size_t i = 0; i < COUNT(near); i++)
            check_spelling(near[i]);
    }
    const double extremes[] = {0.0, -0.0, DBL_TRUE_MIN, DBL_MIN, -DBL_MAX, FLT_MAX};
    for (size_t i = 0; i < COUNT(extremes); i++)
        check_spelling(extremes[i]);
}

TEST(numbers_as_people_write_them) {
    static const struct {
        const char *text;
        cli_number number;
    } known[] = {
        {"12", {12, 0, false}},
        {" +.5\t", {0.5, '.', false}},
        {"5.", {5, '.', false}},
        {"-0,25", {-0.25, ',', false}},
        {"1,5E+03", {1500, ',', false}},
        {"\u22122e\u22121\u00A0", {-0.2, 0, false}},
        {"1,234", {1.234, ',', true}},
        {"-123.456", {-123.456, '.', true}},
        {"0.234", {0.234, '.', false}},
        {"1234.567", {1234.567, '.', false}},
        {"1.2345", {1.2345, '.', false}},
        {"1.234e0", {1.234, '.', false}},
        {"1,234.5", {1234.5, '.', false}},
        {"1.234,567", {1234.567, ',', false}},
        {"1.234.567", {1234567, ',', false}},
        {"1'234.5", {1234.5, '.', false}},
        {"1\u202F234,5", {1234.5, ',', false}},
    };
    for (size_t i = 0; i < COUNT(known); i++) {
        cli_number number;
        if (!cli_number_parse(known[i].text, &number) || number.value != known[i].number.value ||
            number.mark != known[i].number.mark || number.ambiguous != known[i].number.ambiguous)
            fail_msg("'%s' is misread", known[i].text);
    }
}

TEST(other_text_is_no_number) {
    static const char *const texts[] = {
        "",     "-",   ".",     "e5",       "1e",      "1e+",         "nan",     "inf",
        "0x10", "1 2", "1 234", "--1",      "1.2.3",   "1,23.4",      "0,123.4", "1234,567.8",
        "5%",   "1/2", "$5",    "1.2.2024", "1,234,5", "1,234,567,8", "1'23",    "pi"};
    for (size_t i = 0; i < COUNT(texts); i++)
        if (cli_is_number(texts[i]))
            fail_msg("'%s' passes for a number", texts[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_numbers_are_spelled_as_by_printf_and_read_back),
        cmocka_unit_test(ties_round_to_even),
        cmocka_unit_test(powers_of_ten_their_neighbours_and_the_extremes),
        cmocka_unit_test(numbers_as_people_write_them),
        cmocka_unit_test(other_text_is_no_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
