#include "npy_header.h"

#include "text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A file starts with the magic string, two bytes of version, and the length of the header's text.
 * That length has 2 bytes in version 1, and 4 bytes in later versions. */
enum { VERSION_AT = 6, LENGTH_AT = 8, SHORT_PREFIX = 10, LONG_PREFIX = 12 };

/* The text is a Python dictionary: {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), } */
typedef struct parser {
    const char *name, *at;
    cli_npy_header *header;
} parser;

static bool take(parser *p, const char *word) {
    p->at += strspn(p->at, " \t\r\n");
    return cli_skip(&p->at, word);
}

static cli_status refuse(const parser *p, const char *expected) {
    return CLI_FAIL("%s has a damaged NPY header: expected %s at \"%s\"", p->name, expected,
                    cli_show(p->at).text);
}

static cli_status take_string(parser *p, cli_excerpt *out) {
    const char *end = take(p, "'") || take(p, "\"") ? strchr(p->at, p->at[-1]) : NULL;
    if (!end || (size_t)(end - p->at) >= sizeof out->text)
        return refuse(p, "a short string");
    *out = (cli_excerpt){0};
    memcpy(out->text, p->at, (size_t)(end - p->at));
    p->at = end + 1;
    return CLI_OK;
}

static cli_status take_type(parser *p) {
    static const char *const types[] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2",
                                        "u4", "u8", "f2", "f4", "f8", "f16"};
    if (take(p, "["))
        return CLI_FAIL("%s holds records with named fields; save a plain array of real numbers",
                        p->name);
    cli_excerpt type;
    CLI_TRY(take_string(p, &type));
    const char order = type.text[0], *code = type.text + (order && strchr("<>|=", order));
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        const size_t size = strtoul(types[i] + 1, NULL, 10);
        if (strcmp(code, types[i]) != 0 || size > sizeof(long double))
            continue;
        p->header->kind = code[0];
        p->header->size = size;
        p->header->swapped = (order == '<' || order == '>') && order != cli_npy_byte_order();
        return CLI_OK;
    }
    const char *meaning = code[0] == 'c' ? "complex numbers" : "no real numbers";
    return CLI_FAIL("%s holds %s, of type '%s'; it must hold floats, integers or Booleans", p->name,
                    code[0] == 'O' ? "Python objects" : meaning, cli_show(type.text).text);
}

static cli_status take_order(parser *p) {
    p->header->fortran = take(p, "True");
    return p->header->fortran || take(p, "False") ? CLI_OK : refuse(p, "True or False");
}

static cli_status take_shape(parser *p) {
    cli_npy_header *header = p->header;
    if (!take(p, "("))
        return refuse(p, "a shape");
    header->rows = header->columns = 1;
    for (bool more = true; !take(p, ")"); more = take(p, ",")) {
        if (!more || !isdigit((unsigned char)*p->at))
            return refuse(p, "the length of an axis");
        if (header->axes == CLI_NPY_MAX_AXES)
            return CLI_FAIL("%s has more than %d axes", p->name, CLI_NPY_MAX_AXES);
        char *end = NULL;
        if (__builtin_mul_overflow(header->rows, header->columns, &header->rows))
            header->rows = UINT64_MAX;
        header->columns = strtoumax(p->at, &end, 10); /* saturates on overflow */
        header->shape[header->axes++] = header->columns;
        p->at = end + (*end == 'L'); /* Python 2 wrote long integers as 3L */
    }
    return CLI_OK;
}

static cli_status parse(parser *p) {
    static const struct {
        const char *key;
        cli_status (*take)(parser *p);
    } fields[] = {{"descr", take_type}, {"fortran_order", take_order}, {"shape", take_shape}};
    enum { FIELDS = sizeof fields / sizeof *fields };

    bool seen[FIELDS] = {false};
    for (size_t n = 0; n < FIELDS; n++) {
        if (!take(p, n ? "," : "{"))
            return refuse(p, "descr, fortran_order and shape");
        const parser before = *p;
        cli_excerpt key;
        CLI_TRY(take_string(p, &key));
        size_t i = 0;
        while (i < FIELDS && strcmp(key.text, fields[i].key) != 0)
            i++;
        if (i == FIELDS || seen[i] || !take(p, ":"))
            return refuse(&before, "descr, fortran_order and shape, once each");
        seen[i] = true;
        CLI_TRY(fields[i].take(p));
    }
    take(p, ",");
    return take(p, "}") && cli_is_blank(p->at) ? CLI_OK : refuse(p, "its end");
}

static cli_status look(cli_source *source, size_t count) {
    CLI_TRY(cli_source_look(source, count));
    if (cli_source_ahead(source) < count)
        return CLI_FAIL("%s ends inside its NPY header", source->name);
    return CLI_OK;
}

cli_status cli_npy_header_read(cli_source *source, cli_npy_header *out) {
    *out = (cli_npy_header){0};
    CLI_TRY(look(source, LONG_PREFIX));
    const unsigned char *bytes = (const unsigned char *)cli_source_next(source);
    const unsigned major = bytes[VERSION_AT], minor = bytes[VERSION_AT + 1];
    if (major < 1 || major > 3 || minor != 0)
        return CLI_FAIL("%s is in version %u.%u of NPY; qshard reads 1.0, 2.0 and 3.0",
                        source->name, major, minor);
    const size_t prefix = major == 1 ? SHORT_PREFIX : LONG_PREFIX;
    size_t length = 0;
    for (size_t i = prefix; i > LENGTH_AT; i--)
        length = length << 8 | bytes[i - 1];
    if (length > CLI_NPY_MAX_HEADER_BYTES)
        return CLI_FAIL("%s claims an NPY header of %zu bytes; it may have at most %d",
                        source->name, length, CLI_NPY_MAX_HEADER_BYTES);
    CLI_TRY(look(source, prefix + length));

    char *text = strndup(cli_source_next(source) + prefix, length);
    if (!text)
        return CLI_FAIL("no memory to read %s", source->name);
    source->taken += prefix + length;
    const cli_status status = parse(&(parser){source->name, text, out});
    free(text);
    CLI_TRY(status);
    if (__builtin_mul_overflow(out->rows, out->columns, &out->bytes) ||
        __builtin_mul_overflow(out->bytes, out->size, &out->bytes) || out->bytes > INT64_MAX)
        return CLI_FAIL("%s claims an array of 2^63 bytes or more, which no file holds",
                        source->name);
    return CLI_OK;
}

void cli_npy_header_write(const char *descr, uint64_t rows, uint64_t columns,
                          char out[CLI_NPY_WRITTEN_BYTES]) {
    enum { LENGTH = CLI_NPY_WRITTEN_BYTES - SHORT_PREFIX };
    static const unsigned char rest[] = {1, 0, LENGTH, 0};
    memcpy(out, CLI_NPY_MAGIC, VERSION_AT);
    memcpy(out + VERSION_AT, rest, sizeof rest);
    /* With a precision of 0, printf writes no digits for the number 0, which leaves a shape of one
     * axis. */
    const int used =
        snprintf(out + SHORT_PREFIX, LENGTH,
                 "{'descr': %s, 'fortran_order': False, 'shape': (%" PRIu64 ", %.0" PRIu64 ")}",
                 descr, rows, columns);
    memset(out + SHORT_PREFIX + used, ' ', (size_t)(LENGTH - used));
    out[CLI_NPY_WRITTEN_BYTES - 1] = '\n';
}
