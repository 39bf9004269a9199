#include "progress.h"

#include "clock.h"
#include "table/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char full[] = "########################";
enum { WIDTH = sizeof full - 1 };
static const double redraw_seconds = 0.1, short_run_seconds = 1;

void cli_progress_start(cli_progress *progress, bool piped) {
    const char *terminal = getenv("TERM");
    const bool dumb = terminal && strcmp(terminal, "dumb") == 0;
    progress->shown = isatty(STDERR_FILENO) && !dumb;
    progress->start = cli_now();
    progress->next_drawing = progress->start + (piped ? short_run_seconds : 0);
}

static void draw(uint64_t rows, double fraction, double seconds) {
    char line[160];
    size_t used = 0;
    if (!isnan(fraction))
        used = (size_t)snprintf(line, sizeof line, "[%-*.*s] %3d%%  ", WIDTH,
                                (int)(WIDTH * fraction), full, (int)(100 * fraction));
    used += (size_t)snprintf(line + used, sizeof line - used, "%" PRIu64 " row%s", rows,
                             cli_plural(rows));
    if (fraction > 0 && seconds > short_run_seconds)
        snprintf(line + used, sizeof line - used, ", %.0f s left",
                 seconds * (1 - fraction) / fraction);

    /* The line is cut to the terminal's width, because a wrapped line cannot be erased. */
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 &&
        size.ws_col < sizeof line)
        line[size.ws_col - 1] = '\0';
    cli_show_status(line);
}

void cli_progress_update(cli_progress *progress, uint64_t rows, double fraction) {
    const double now = cli_now();
    flockfile(stderr);
    if (progress->shown && now >= progress->next_drawing) {
        progress->next_drawing = now + redraw_seconds;
        draw(rows, fraction > 1 ? 1 : fraction, now - progress->start); /* a file may have grown */
    }
    funlockfile(stderr);
}

void cli_progress_end(cli_progress *progress) {
    flockfile(stderr);
    progress->shown = false;
    cli_show_status("");
    funlockfile(stderr);
}
