#include "support/expect.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fail_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
    _fail(file, line);
    abort(); /* _fail jumps back into cmocka, but is not declared to */
}

void expect_near_at(const char *file, int line, const char *what, double actual, double expected,
                    double tolerance) {
    if (!(fabs(actual - expected) <= tolerance))
        fail_at(file, line, "%s is %.17g, not %.17g within %g", what, actual, expected, tolerance);
}

static bool both_digits(char a, char b) {
    return isdigit((unsigned char)a) && isdigit((unsigned char)b);
}

bool mentions(const char *message, const char *word) {
    const size_t length = strlen(word);
    if (length == 0)
        return true;
    for (const char *at = strcasestr(message, word); at; at = strcasestr(at + 1, word))
        if (!(at > message && both_digits(at[-1], at[0])) &&
            !both_digits(at[length - 1], at[length]))
            return true;
    return false;
}

void expect_status_at(const char *file, int line, qs_status expected, qs_status actual,
                      const qs_error *err, ...) {
    const char *message = err ? err->message : "";
    if (actual != expected)
        fail_at(file, line, "the status is %d, not %d: \"%s\"", actual, expected, message);

    va_list words;
    va_start(words, err);
    const char *word = va_arg(words, const char *);
    while (word && mentions(message, word))
        word = va_arg(words, const char *);
    va_end(words);
    if (word)
        fail_at(file, line, "the message lacks \"%s\": \"%s\"", word, message);
}

const char *precision_name(qs_precision precision) {
    return precision == QS_FLOAT32 ? "float32" : "float64";
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    expect(memory, "no memory for %zu items of %zu bytes", count, size);
    return memory;
}
