/* Reads the bytes of a file or a pipe, through a window that lets a parser look ahead. */
#ifndef QS_CLI_TABLE_SOURCE_H
#define QS_CLI_TABLE_SOURCE_H

#include "buffer.h"

#include <iconv.h>
#include <stdatomic.h>

typedef struct cli_source {
    const char *name; /* for messages */
    int fd;
    bool regular;     /* whether it is a regular file, which has a size and can seek */
    uint64_t size;    /* of a regular file */
    uint64_t fetched; /* the offset in the file at which the window ends */
    bool ended;       /* whether nothing follows the window */

    cli_buffer window; /* a zero byte follows its data */
    size_t taken;      /* how many bytes of the window have been consumed */

    /* If `encoding` is not NULL, the file's bytes wait in `raw`, and the window has them as UTF-8.
     */
    const char *encoding;
    iconv_t decoder;
    cli_buffer raw;

    /* If this is not NULL, setting `*stop` ends any wait for a pipe. The read then returns
     * CLI_FAILED without a message. */
    const atomic_bool *stop;
} cli_source;

/* A `path` of "-" means standard input. The source keeps the pointer `path`. Close `out` whether or
 * not the call succeeds. */
cli_status cli_source_open(const char *path, const atomic_bool *stop, cli_source *out);
void cli_source_close(cli_source *source);

/* Converts the rest of the file to UTF-8, from an encoding that iconv knows. The source keeps the
 * pointer `encoding`. After this call, read only through the window. */
cli_status cli_source_decode(cli_source *source, const char *encoding);

static inline const char *cli_source_next(const cli_source *source) {
    return source->window.data + source->taken;
}

static inline size_t cli_source_ahead(const cli_source *source) {
    return source->window.size - source->taken;
}

/* Widens the window until `count` bytes lie ahead, or the file ends. */
cli_status cli_source_look(cli_source *source, size_t count);

/* Consumes `count` bytes, or as many as are left, and sets `*got` to their number. */
cli_status cli_source_read(cli_source *source, void *to, size_t count, size_t *got);

/* Makes a source seekable, by copying its remaining bytes to a temporary file. Copying stops after
 * more than `most` bytes. */
cli_status cli_source_spool(cli_source *source, uint64_t most);

/* Copies bytes from anywhere in a regular source. */
cli_status cli_source_read_at(const cli_source *source, void *to, size_t count, uint64_t offset);

/* Returns the file offset of the next byte. For a file that is being converted, it is the offset of
 * the window's end. */
static inline uint64_t cli_source_offset(const cli_source *source) {
    return source->fetched - (source->encoding ? 0 : cli_source_ahead(source));
}

#endif
