#include "failure.h"

#include <stdarg.h>
#include <stdio.h>

void cli_say(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("qshard: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
}
