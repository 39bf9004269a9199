#include "destination.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char stream_buffer[1 << 16];

/* The path of the temporary file, which the signal handler removes. */
static _Atomic(const char *) unfinished;

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU};

static void clean_up_and_die(int number) {
    const char *path = atomic_load(&unfinished);
    if (path)
        unlink(path);
    signal(number, SIG_DFL);
    raise(number);
}

/* Installs the handler for the fatal signals, and returns their set. A signal that is ignored, as
 * under nohup, stays ignored. */
static sigset_t catch_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) {
        sigaddset(&set, fatal_signals[i]);
        if (signal(fatal_signals[i], clean_up_and_die) == SIG_IGN)
            signal(fatal_signals[i], SIG_IGN);
    }
    signal(SIGXFSZ, SIG_IGN); /* a write past `ulimit -f` then fails, as on a full disk */
    return set;
}

static cli_status fail(const cli_destination *destination) {
    return CLI_FAIL("cannot write to %s: %s", destination->name, strerror(errno));
}

static bool is_same(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_standard(const char *path) {
    return !path || strcmp(path, "-") == 0;
}

static bool describe(const char *path, int standard, struct stat *out) {
    return (is_standard(path) ? fstat(standard, out) : stat(path, out)) == 0;
}

bool cli_destination_is_source(const char *path, const char *source) {
    struct stat written, read;
    return describe(path, STDOUT_FILENO, &written) && describe(source, STDIN_FILENO, &read) &&
           S_ISREG(written.st_mode) && is_same(&written, &read);
}

/* Only root may change a file's owner, and some file systems have no permissions. The results
 * matter more than either, so this function ignores errors. */
static void set_permissions(int fd, const struct stat *earlier) {
    const mode_t mask = umask(0);
    umask(mask);
    mode_t mode = earlier ? earlier->st_mode & 0777 : 0666 & ~mask;
    /* If the earlier file's group cannot be kept, its permissions must not pass to another
     * group. */
    if (earlier && fchown(fd, earlier->st_uid, earlier->st_gid) != 0 &&
        fchown(fd, (uid_t)-1, earlier->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    (void)fchmod(fd, mode);
}

/* Creates the temporary file in the target's folder, since a rename cannot cross file systems.
 * `earlier` describes the file to be replaced, or is NULL. */
static int open_temporary(const char *path, const struct stat *earlier, cli_destination *out) {
    if (earlier && access(path, W_OK) != 0)
        return -1;
    out->target = earlier ? realpath(path, NULL) : strdup(path);
    if (!out->target)
        return -1;
    const char *slash = strrchr(out->target, '/');
    char *name = NULL;
    if (asprintf(&name, "%.*s.qshard-XXXXXX", slash ? (int)(slash + 1 - out->target) : 0,
                 out->target) < 0)
        return -1;

    sigset_t caught = catch_signals(), before;
    pthread_sigmask(SIG_BLOCK, &caught, &before);
    const int fd = mkostemp(name, O_CLOEXEC);
    atomic_store(&unfinished, fd < 0 ? NULL : name);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (fd < 0) {
        free(name);
        return -1;
    }
    out->temporary = name;
    set_permissions(fd, earlier);
    return fd;
}

static int open_file(const char *path, cli_destination *out) {
    struct stat earlier, standard;
    if (stat(path, &earlier) != 0)
        return errno == ENOENT ? open_temporary(path, NULL, out) : -1;
    /* /dev/stdout may lead to a file that the shell is appending to. */
    if (strncmp(path, "/dev/", 5) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
        is_same(&earlier, &standard))
        return dup(STDOUT_FILENO);
    return S_ISREG(earlier.st_mode) ? open_temporary(path, &earlier, out)
                                    : open(path, O_WRONLY | O_CLOEXEC);
}

cli_status cli_destination_open(const char *path, cli_destination *out) {
    const bool standard = is_standard(path);
    *out = (cli_destination){.name = standard ? "standard output" : path};
    struct stat link;
    if (!standard && access(path, F_OK) != 0 && lstat(path, &link) == 0)
        return CLI_FAIL("cannot write to %s, which is a link to no file", path);
    const int fd = standard ? dup(STDOUT_FILENO) : open_file(path, out);
    out->file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!out->file)
        return fail(out);
    setvbuf(out->file, stream_buffer, _IOFBF, sizeof stream_buffer);
    return CLI_OK;
}

cli_status cli_destination_flush(cli_destination *destination) {
    return ferror(destination->file) || fflush(destination->file) != 0 ? fail(destination) : CLI_OK;
}

cli_status cli_destination_close(cli_destination *destination, cli_status status) {
    if (status == CLI_OK)
        status = cli_destination_flush(destination);
    if (destination->file && fclose(destination->file) != 0 && status == CLI_OK)
        status = fail(destination);
    if (destination->temporary && status == CLI_OK &&
        rename(destination->temporary, destination->target) != 0)
        status = fail(destination);
    if (destination->temporary && status != CLI_OK)
        unlink(destination->temporary);
    atomic_store(&unfinished, NULL);
    free(destination->temporary);
    free(destination->target);
    return status;
}
