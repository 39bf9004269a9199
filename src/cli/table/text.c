#include "text.h"

#include <stdint.h>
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

size_t cli_utf8_length(const unsigned char *bytes) {
    static const uint32_t least_of_length[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};

    size_t length = 0;
    while (bytes[0] & (0x80U >> length))
        length++;
    if (length == 0)
        return 1;
    if (length == 1 || length > 4)
        return 0;

    uint32_t code = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= least_of_length[length] && code <= 0x10FFFF && !surrogate ? length : 0;
}

bool cli_is_utf8(const char *text) {
    for (size_t length = 0; *text; text += length) {
        length = cli_utf8_length((const unsigned char *)text);
        if (length == 0)
            return false;
    }
    return true;
}
