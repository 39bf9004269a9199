#include "base/fork.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned generation;

static void note_fork(void) {
    generation++;
}

/* Linux sets PF_FORKNOEXEC for such a process. The flags are the seventh field after the process's
 * name in /proc/self/stat. */
static bool was_forked_before_loading(void) {
    enum { FLAGS_FIELD = 7, FORKED_WITHOUT_EXEC = 0x40 };
    char line[256] = "";
    FILE *file = fopen("/proc/self/stat", "re");
    if (!file)
        return false;
    const char *field = fread(line, 1, sizeof line - 1, file) ? strrchr(line, ')') : NULL;
    (void)fclose(file);
    for (int i = 0; field && i < FLAGS_FIELD; i++)
        field = strchr(field + 1, ' ');
    return field && strtoul(field, NULL, 10) & FORKED_WITHOUT_EXEC;
}

/* This runs as the library loads. A fork before that matters too, since the OpenMP threads that the
 * child has lost may be another library's. */
__attribute__((constructor)) static void watch_for_forks(void) {
    generation = was_forked_before_loading();
    (void)pthread_atfork(NULL, NULL, note_fork);
}

unsigned qs_fork_generation(void) {
    return generation;
}

bool qs_is_forked(void) {
    return generation > 0;
}
