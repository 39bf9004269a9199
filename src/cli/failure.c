#include "failure.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

/* This flag changes only under the lock of stderr. It is atomic because ThreadSanitizer cannot see
 * that lock. */
static atomic_bool status_shows;

void cli_show_status(const char *line) {
    flockfile(stderr);
    if (status_shows || *line)
        fprintf(stderr, "\r%s\033[K", line);
    status_shows = *line != '\0';
    funlockfile(stderr);
}

void cli_say(const char *format, ...) {
    va_list values;
    va_start(values, format);
    flockfile(stderr);
    cli_show_status("");
    fputs("qshard: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    funlockfile(stderr);
    va_end(values);
}
