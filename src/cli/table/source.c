#include "source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_BYTES = 1 << 16, PATIENCE_MILLISECONDS = 100 };

static cli_status fail(const cli_source *source) {
    return CLI_FAIL("cannot read %s: %s", source->name, strerror(errno));
}

cli_status cli_source_open(const char *path, const atomic_bool *stop, cli_source *out) {
    const bool standard = strcmp(path, "-") == 0;
    *out = (cli_source){.name = standard ? "standard input" : path, .stop = stop};
    out->fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat info;
    if (out->fd < 0 || fstat(out->fd, &info) != 0)
        return fail(out);
    out->regular = S_ISREG(info.st_mode);
    if (out->regular) {
        out->size = (uint64_t)info.st_size;
        out->fetched = (uint64_t)lseek(out->fd, 0, SEEK_CUR);
    }
    return cli_source_look(out, 1);
}

void cli_source_close(cli_source *source) {
    if (source->name && source->fd >= 0)
        close(source->fd);
    free(source->window.data);
    *source = (cli_source){0};
}

/* One read, which gives nothing only at the end. */
static cli_status fetch(cli_source *source, char *to, size_t count, size_t *got) {
    struct pollfd wanted = {.fd = source->fd, .events = POLLIN};
    while (!source->regular && poll(&wanted, 1, PATIENCE_MILLISECONDS) == 0)
        if (source->stop && atomic_load(source->stop))
            return CLI_FAILED;
    const ssize_t length = TEMP_FAILURE_RETRY(read(source->fd, to, count));
    if (length < 0)
        return fail(source);
    *got = (size_t)length;
    source->fetched += *got;
    source->ended = length == 0;
    return CLI_OK;
}

cli_status cli_source_look(cli_source *source, size_t count) {
    cli_buffer *window = &source->window;
    if (cli_source_ahead(source) == 0)
        source->taken = window->size = 0;
    while (cli_source_ahead(source) < count && !source->ended) {
        size_t got = 0;
        CLI_TRY(cli_buffer_reserve(window, READ_BYTES + 1));
        CLI_TRY(fetch(source, window->data + window->size, READ_BYTES, &got));
        window->size += got;
    }
    if (window->data)
        window->data[window->size] = '\0';
    return CLI_OK;
}

cli_status cli_source_read(cli_source *source, void *to, size_t count, size_t *got) {
    *got = count < cli_source_ahead(source) ? count : cli_source_ahead(source);
    memcpy(to, cli_source_next(source), *got);
    source->taken += *got;
    for (size_t more = 0; *got < count && !source->ended; *got += more)
        CLI_TRY(fetch(source, (char *)to + *got, count - *got, &more));
    return CLI_OK;
}

static cli_status copy_rest(cli_source *source, uint64_t most, FILE *copy, uint64_t *size) {
    for (*size = 0; *size <= most && !ferror(copy);) {
        CLI_TRY(cli_source_look(source, 1));
        if (cli_source_ahead(source) == 0)
            break;
        *size += fwrite(cli_source_next(source), 1, cli_source_ahead(source), copy);
        source->taken = source->window.size;
    }
    if (ferror(copy) || fflush(copy) != 0 || dup2(fileno(copy), source->fd) < 0)
        return CLI_FAIL("cannot copy %s to a temporary file: %s", source->name, strerror(errno));
    return CLI_OK;
}

cli_status cli_source_spool(cli_source *source, uint64_t most) {
    FILE *copy = tmpfile();
    if (!copy)
        return CLI_FAIL("cannot make a temporary file for %s: %s", source->name, strerror(errno));
    const cli_status status = copy_rest(source, most, copy, &source->size);
    fclose(copy);
    source->regular = true;
    source->fetched = 0;
    return status;
}

cli_status cli_source_read_at(const cli_source *source, void *to, size_t count, uint64_t offset) {
    for (size_t done = 0; done < count;) {
        const ssize_t length = TEMP_FAILURE_RETRY(
            pread(source->fd, (char *)to + done, count - done, (off_t)(offset + done)));
        if (length < 0)
            return fail(source);
        if (length == 0)
            return CLI_FAIL("%s shrank while it was being read", source->name);
        done += (size_t)length;
    }
    return CLI_OK;
}
