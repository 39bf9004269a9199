#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void qs_error_set(qs_error *err, const char *format, ...) {
    if (!err)
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
}

void qs_error_prefix(qs_error *err, const char *subject) {
    if (!err)
        return;
    const qs_error cause = *err;
    qs_error_set(err, "%s: %s", subject, cause.message);
}
