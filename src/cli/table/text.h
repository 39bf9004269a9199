/* The text of a cell. */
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

/* The first character that shows. */
const char *cli_after_padding(const char *text);

static inline bool cli_is_blank(const char *text) {
    return *cli_after_padding(text) == '\0';
}

/* Text from a file, made fit for a message: cut short, and with nothing that steers a terminal. */
typedef struct cli_excerpt {
    char text[72];
} cli_excerpt;

cli_excerpt cli_show(const char *text);

/* The end of a message about text that was not understood: empty, unless `text` is beyond ASCII. */
const char *cli_advice_on_encoding(const char *text);

/* Returns the length of the well-formed UTF-8 sequence at `bytes`, or 0 if there is none. */
size_t cli_utf8_length(const unsigned char *bytes);

bool cli_is_utf8(const char *text);

static inline const char *cli_plural(size_t count) {
    return count == 1 ? "" : "s";
}

#endif
