#include "json.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>

/* The length of the well-formed UTF-8 sequence that starts at `bytes`, or 0 if none does. */
static size_t utf8_length(const unsigned char *bytes) {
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

void cli_json_string(const char *text) {
    putchar('"');
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = utf8_length(at);
        if (length == 0)
            fputs("\\ufffd", stdout);
        else if (*at == '"' || *at == '\\')
            printf("\\%c", *at);
        else if (*at < ' ')
            printf("\\u%04x", *at);
        else
            fwrite(at, 1, length, stdout);
        at += length ? length : 1;
    }
    putchar('"');
}

void cli_json_measurement(double value) {
    if (isfinite(value))
        printf("%.6g", value);
    else
        fputs("null", stdout);
}

void cli_json_bool(bool value) {
    fputs(value ? "true" : "false", stdout);
}
