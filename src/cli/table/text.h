/* Helpers for the text of a cell: padding, UTF-8, and quotation in messages. */
#ifndef QS_CLI_TABLE_TEXT_H
#define QS_CLI_TABLE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#define CLI_BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define CLI_NO_BREAK_SPACE "\xC2\xA0"
#define CLI_NARROW_SPACE "\xE2\x80\xAF"

/* Moves `*text` past `prefix`, if it starts with that. */
static inline bool cli_skip(const char **text, const char *prefix) {
    size_t length = 0;
    for (; prefix[length]; length++)
        if ((*text)[length] != prefix[length])
            return false;
    *text += length;
    return true;
}

/* Returns a pointer to the first character that is not white space or a byte-order mark. */
const char *cli_after_padding(const char *text);

static inline bool cli_is_blank(const char *text) {
    return *cli_after_padding(text) == '\0';
}

/* Text from a file, made safe for a message: it is cut short, and has no control characters. */
typedef struct cli_excerpt {
    char text[72];
} cli_excerpt;

cli_excerpt cli_show(const char *text);

/* Returns advice on --encoding, to end a message about `text`. The advice is empty if `text` is
 * ASCII. */
const char *cli_advice_on_encoding(const char *text);

/* Returns the length of the well-formed UTF-8 sequence at `bytes`, or 0 if there is none. */
size_t cli_utf8_length(const unsigned char *bytes);

bool cli_is_utf8(const char *text);

static inline const char *cli_plural(size_t count) {
    return count == 1 ? "" : "s";
}

#endif
