/* The bytes of a file or a pipe, with a window for looking ahead. */
#ifndef QS_CLI_TABLE_SOURCE_H
#define QS_CLI_TABLE_SOURCE_H

#include "buffer.h"

#include <iconv.h>
#include <stdatomic.h>

typedef struct cli_source {
    const char *name; /* for messages */
    int fd;
    bool regular;     /* whether it has a size, and can be read in any order */
    uint64_t size;    /* of a regular file */
    uint64_t fetched; /* the offset in the file at which the window ends */
    bool ended;       /* whether nothing follows the window */

    cli_buffer window; /* a zero byte follows its data */
    size_t taken;      /* how much of it has been used */

    /* If `encoding` is not NULL, the file's bytes wait in `raw`, and the window has them as UTF-8.
     */
    const char *encoding;
    iconv_t decoder;
    cli_buffer raw;

    /* If not NULL, setting this ends a wait for a pipe with CLI_FAILED, and with no message. */
    const atomic_bool *stop;
} cli_source;

/* "-" is standard input. Keeps `path`. Close `out` whether or not this succeeds. */
cli_status cli_source_open(const char *path, const atomic_bool *stop, cli_source *out);
void cli_source_close(cli_source *source);

/* Converts the rest of the file, from an encoding that iconv knows. Keeps `encoding`. After this,
 * take bytes only through the window. */
cli_status cli_source_decode(cli_source *source, const char *encoding);

static inline const char *cli_source_next(const cli_source *source) {
    return source->window.data + source->taken;
}

static inline size_t cli_source_ahead(const cli_source *source) {
    return source->window.size - source->taken;
}

/* Widens the window until `count` bytes lie ahead, or the file ends. */
cli_status cli_source_look(cli_source *source, size_t count);

/* Takes `count` bytes, or as many as are left; `*got` says. */
cli_status cli_source_read(cli_source *source, void *to, size_t count, size_t *got);

/* Makes a source regular, by copying what is left of it to a temporary file. It stops once it has
 * more than `most` bytes. */
cli_status cli_source_spool(cli_source *source, uint64_t most);

/* Copies bytes from anywhere in a regular source. */
cli_status cli_source_read_at(const cli_source *source, void *to, size_t count, uint64_t offset);

/* The offset in the file of the next byte or, in a decoded file, of the end of the window. */
static inline uint64_t cli_source_offset(const cli_source *source) {
    return source->fetched - (source->encoding ? 0 : cli_source_ahead(source));
}

#endif
