#include "source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_BYTES = 1 << 16, POLL_MILLISECONDS = 100 };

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
    if (source->encoding)
        iconv_close(source->decoder);
    free(source->raw.data);
    free(source->window.data);
    *source = (cli_source){0};
}

/* Reads once. `*got` is 0 only at the end of the file. */
static cli_status fetch(cli_source *source, char *to, size_t count, size_t *got) {
    struct pollfd wanted = {.fd = source->fd, .events = POLLIN};
    while (!source->regular && poll(&wanted, 1, POLL_MILLISECONDS) == 0)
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

/* Converts every complete character in `raw`, and appends it to the window. */
static cli_status convert(cli_source *source) {
    cli_buffer *raw = &source->raw, *window = &source->window;
    char *from = raw->data;
    int error = E2BIG;
    while (error == E2BIG) {
        CLI_TRY(cli_buffer_reserve(window, READ_BYTES + 1));
        char *to = window->data + window->size;
        size_t room = READ_BYTES;
        error = iconv(source->decoder, &from, &raw->size, &to, &room) == SIZE_MAX ? errno : 0;
        window->size += READ_BYTES - room;
    }
    memmove(raw->data, from, raw->size);
    if (error == EILSEQ || (source->ended && raw->size > 0))
        return CLI_FAIL("%s is not %s at byte %" PRIu64 "; give its encoding with --encoding",
                        source->name, source->encoding, source->fetched - raw->size + 1);
    return CLI_OK;
}

cli_status cli_source_decode(cli_source *source, const char *encoding) {
    source->decoder = iconv_open("UTF-8", encoding);
    if ((intptr_t)source->decoder == -1)
        return CLI_REFUSE("--encoding is '%s'; it takes a name that `iconv -l` lists, such as "
                          "UTF-16 or WINDOWS-1252",
                          encoding);
    source->encoding = encoding;
    CLI_TRY(cli_buffer_append(&source->raw, cli_source_next(source), cli_source_ahead(source)));
    source->taken = source->window.size = 0;
    CLI_TRY(convert(source));
    return cli_source_look(source, 1);
}

cli_status cli_source_look(cli_source *source, size_t count) {
    cli_buffer *window = &source->window, *to = source->encoding ? &source->raw : window;
    if (cli_source_ahead(source) == 0)
        source->taken = window->size = 0;
    while (cli_source_ahead(source) < count && !source->ended) {
        size_t got = 0;
        CLI_TRY(cli_buffer_reserve(to, READ_BYTES + 1));
        CLI_TRY(fetch(source, to->data + to->size, READ_BYTES, &got));
        to->size += got;
        if (source->encoding)
            CLI_TRY(convert(source));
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
