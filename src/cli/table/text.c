#include "text.h"

#include <string.h>

const char *cli_after_padding(const char *text) {
    for (;;) {
        while (*text == ' ' || (*text >= '\t' && *text <= '\r'))
            text++;
        /* A byte-order mark stands in mid-file where files were joined. */
        if (!cli_skip(&text, CLI_NO_BREAK_SPACE) && !cli_skip(&text, CLI_NARROW_SPACE) &&
            !cli_skip(&text, CLI_BYTE_ORDER_MARK))
            return text;
    }
}

cli_excerpt cli_show(const char *text) {
    cli_excerpt excerpt = {0};
    size_t length = strnlen(text, sizeof excerpt.text - sizeof "...");
    while (length > 0 && ((unsigned char)text[length] & 0xC0) == 0x80)
        length--; /* back to the start of a character */
    for (size_t i = 0; i < length; i++) {
        excerpt.text[i] = text[i];
        if ((unsigned char)text[i] < ' ' || text[i] == '\x7F')
            excerpt.text[i] = '?';
    }
    if (text[length])
        memcpy(excerpt.text + length, "...", sizeof "...");
    return excerpt;
}

const char *cli_advice_on_encoding(const char *text) {
    for (; *text; text++)
        if ((unsigned char)*text > 0x7F)
            return "; DATA that is not UTF-8 needs --encoding, as in --encoding WINDOWS-1252";
    return "";
}
