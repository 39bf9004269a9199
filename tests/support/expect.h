/* cmocka, and assertions that say what went wrong. For the thread that runs the test only. */
#ifndef TESTS_EXPECT_H
#define TESTS_EXPECT_H

#include "qshard.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Defines a test that takes no state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* Fails the test with a message in the manner of printf, unless the condition holds. */
#define expect(condition, ...) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))

/* False for NaN. */
#define expect_near(actual, expected, tolerance)                                                   \
    expect_near_at(__FILE__, __LINE__, #actual, actual, expected, tolerance)

/* The two macros below take a call of the library that passes on `err`, which they declare. */

#define expect_ok(call)                                                                            \
    do {                                                                                           \
        qs_error *const err = &(qs_error){""};                                                     \
        expect_status_at(__FILE__, __LINE__, QS_OK, call, err, NULL);                              \
    } while (0)

/* The call fails with `status` and a message that mentions each of the words. It is then repeated
 * with a null `err`, and must fail alike. */
#define expect_error(status, call, ...)                                                            \
    do {                                                                                           \
        qs_error *err = &(qs_error){""};                                                           \
        expect_status_at(__FILE__, __LINE__, status, call, err, __VA_ARGS__, NULL);                \
        err = NULL;                                                                                \
        expect_status_at(__FILE__, __LINE__, status, call, err, NULL);                             \
    } while (0)

/* Whether the message has the word, in any case and not as part of a longer number. */
bool mentions(const char *message, const char *word);

const char *precision_name(qs_precision precision);

/* Zeroed memory for the test's own use, never NULL. */
void *allocate(size_t count, size_t size);

/* For the macros. */
_Noreturn void fail_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void expect_near_at(const char *file, int line, const char *what, double actual, double expected,
                    double tolerance);
void expect_status_at(const char *file, int line, qs_status expected, qs_status actual,
                      const qs_error *err, ...) __attribute__((sentinel));

#endif
