#include "qasm/lexer.h"

#include "base/array.h"
#include "qasm/numbers.h"

#include <math.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NO_BREAK_SPACE "\xC2\xA0"

/* Returns the byte that lies `ahead` bytes on, or 0 past the end of the text. */
static unsigned char peek(const qs_lexer *self, size_t ahead) {
    return ahead < (size_t)(self->end - self->at) ? (unsigned char)self->at[ahead] : 0;
}

static bool comes(const qs_lexer *self, const char *text) {
    const size_t length = strlen(text);
    return length <= (size_t)(self->end - self->at) && memcmp(self->at, text, length) == 0;
}

static bool is_among(unsigned char c, const char *set) {
    return c && strchr(set, c);
}

static bool continues_character(unsigned char c) {
    return (c & 0xC0) == 0x80;
}

static void step(qs_lexer *self, size_t bytes) {
    for (; bytes; bytes--, self->at++) {
        if (*self->at == '\n' || (*self->at == '\r' && peek(self, 1) != '\n'))
            self->place = (qs_place){self->place.line + 1, 1};
        else
            self->place.column += !continues_character(peek(self, 0));
    }
}

static qs_token_kind bad(qs_lexer *self, const char *problem) {
    self->token.problem = problem;
    return QS_TOKEN_BAD;
}

/* Returns false, and stays at the comment's start, if the comment never ends. */
static bool skip_block_comment(qs_lexer *self) {
    const char *close = memmem(self->at + 2, (size_t)(self->end - self->at) - 2, "*/", 2);
    if (close)
        step(self, (size_t)(close - self->at) + 2);
    return close;
}

static bool skip_space(qs_lexer *self) {
    for (;;) {
        if (peek(self, 0) == ' ' || (peek(self, 0) >= '\t' && peek(self, 0) <= '\r')) {
            step(self, 1);
        } else if (comes(self, NO_BREAK_SPACE)) {
            step(self, 2);
        } else if (comes(self, "//")) {
            while (self->at < self->end && *self->at != '\n' && *self->at != '\r')
                step(self, 1);
        } else if (!comes(self, "/*")) {
            return true;
        } else if (!skip_block_comment(self)) {
            return false;
        }
    }
}

/* Returns the length in bytes of the letter that comes next, or 0 if none does. Any valid UTF-8
 * character beyond ASCII counts as a letter, except the no-break space. */
static size_t letter_size(const qs_lexer *self) {
    const unsigned char c = peek(self, 0), second = peek(self, 1);
    if (c < 0x80)
        return c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
    const size_t size = 2U + (c >= 0xE0) + (c >= 0xF0);
    for (size_t i = 1; i < size; i++)
        if (!continues_character(peek(self, i)))
            return 0;
    const unsigned pair = (unsigned)c << 8 | second;
    const bool overlong = c < 0xC2 || (c == 0xE0 && second < 0xA0) || (c == 0xF0 && second < 0x90);
    const bool surrogate = c == 0xED && second >= 0xA0;
    return overlong || surrogate || pair >= 0xF490 || comes(self, NO_BREAK_SPACE) ? 0 : size;
}

/* Returns 16 for a character that is not a digit in any base. */
static int digit_value(unsigned char c) {
    if (c >= '0' && c <= '9')
        return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : 16;
}

static bool digit_comes(const qs_lexer *self, size_t ahead) {
    return digit_value(peek(self, ahead)) < 10;
}

static void scan_name(qs_lexer *self) {
    for (size_t size = 0; (size = digit_comes(self, 0) ? 1 : letter_size(self));)
        step(self, size);
}

/* Reads digits, and returns whether they fit in `value`. An underscore may stand between two
 * digits. */
static bool scan_digits(qs_lexer *self, int base, int64_t *value) {
    bool overflow = false;
    for (*value = 0; digit_value(peek(self, 0)) < base;) {
        overflow |= __builtin_mul_overflow(*value, base, value);
        overflow |= __builtin_add_overflow(*value, digit_value(peek(self, 0)), value);
        step(self, peek(self, 1) == '_' && digit_value(peek(self, 2)) < base ? 2 : 1);
    }
    return !overflow;
}

static int base_of_number(const qs_lexer *self) {
    const int letter = peek(self, 0) == '0' ? peek(self, 1) | 0x20 : 0;
    const int base = 2 * (letter == 'b') + 8 * (letter == 'o') + 16 * (letter == 'x');
    return digit_value(peek(self, 2)) < base ? base : 10;
}

static qs_token_kind scan_number(qs_lexer *self) {
    qs_token *token = &self->token;
    const int base = base_of_number(self);
    if (base != 10) {
        step(self, 2);
        return scan_digits(self, base, &token->integer)
                   ? QS_TOKEN_INTEGER
                   : bad(self, "this integer does not fit in 63 bits");
    }
    bool whole = scan_digits(self, 10, &token->integer);
    int64_t ignored = 0;
    if (peek(self, 0) == '.') {
        whole = false;
        step(self, 1);
        scan_digits(self, 10, &ignored);
    }
    const size_t exponent_start = is_among(peek(self, 1), "+-") ? 2 : 1;
    if (is_among(peek(self, 0), "eE") && digit_comes(self, exponent_start)) {
        whole = false;
        step(self, exponent_start);
        scan_digits(self, 10, &ignored);
    }
    if (letter_size(self)) {
        scan_name(self);
        return QS_TOKEN_QUANTITY;
    }
    if (whole)
        return QS_TOKEN_INTEGER;
    const size_t length = (size_t)(self->at - token->word.at);
    if (length > QS_LONGEST_NUMBER)
        return bad(self, "this number has more than 1000 characters");
    token->real = qs_decimal_read(token->word.at, length);
    return isfinite(token->real) ? QS_TOKEN_REAL
                                 : bad(self, "this number is too large for float64");
}

static qs_token_kind scan_string(qs_lexer *self) {
    const unsigned char quote = peek(self, 0);
    do {
        step(self, 1);
        if (peek(self, 0) < ' ')
            return bad(self, "this string has no closing quote");
    } while (peek(self, 0) != quote);
    step(self, 1);
    return QS_TOKEN_STRING;
}

static qs_token_kind scan_sign(qs_lexer *self) {
    static const char *const pairs[] = {
        "->", "**", "==", "!=", "<=", ">=", "&&", "||", "<<", ">>", "++"};
    if (peek(self, 0) >= 0x80)
        return bad(self, "the text is not UTF-8; save it in that encoding");
    if (peek(self, 0) < ' ' || peek(self, 0) == 0x7F)
        return bad(self, "there is a control character here; OpenQASM is plain text, in UTF-8");
    size_t size = 1;
    for (size_t i = 0; i < QS_COUNT(pairs); i++)
        size += self->at[0] == pairs[i][0] && comes(self, pairs[i]);
    step(self, size);
    return QS_TOKEN_SIGN;
}

static qs_token_kind scan(qs_lexer *self) {
    if (self->at == self->end)
        return QS_TOKEN_END;
    if (letter_size(self)) {
        scan_name(self);
        return QS_TOKEN_NAME;
    }
    if (digit_comes(self, peek(self, 0) == '.'))
        return scan_number(self);
    if (peek(self, 0) == '$' && digit_comes(self, 1)) {
        step(self, 1);
        return scan_digits(self, 10, &self->token.integer)
                   ? QS_TOKEN_PHYSICAL
                   : bad(self, "this qubit's number does not fit in 63 bits");
    }
    return is_among(peek(self, 0), "\"'") ? scan_string(self) : scan_sign(self);
}

void qs_lexer_advance(qs_lexer *lexer) {
    qs_token *token = &lexer->token;
    if (token->kind == QS_TOKEN_BAD)
        return;
    const bool closed = skip_space(lexer);
    *token = (qs_token){.word.at = lexer->at, .place = lexer->place};
    token->kind = closed ? scan(lexer) : bad(lexer, "this comment has no closing */");
    if (token->kind != QS_TOKEN_BAD)
        token->word.length = (size_t)(lexer->at - token->word.at);
}

qs_lexer qs_lexer_start(const char *text, size_t length) {
    qs_lexer lexer = {.at = text, .end = text + length, .place = {1, 1}};
    if (comes(&lexer, BYTE_ORDER_MARK))
        lexer.at += strlen(BYTE_ORDER_MARK);
    qs_lexer_advance(&lexer);
    return lexer;
}

bool qs_word_is_numbered(qs_word word, const char *stem) {
    const size_t length = strlen(stem);
    if (word.length <= length || memcmp(word.at, stem, length) != 0)
        return false;
    for (size_t i = length; i < word.length; i++)
        if (digit_value((unsigned char)word.at[i]) >= 10)
            return false;
    return true;
}

int qs_word_shown(qs_word word) {
    enum { MOST = 80 };
    if (word.length <= MOST)
        return (int)word.length;
    int shown = MOST;
    while (shown && continues_character((unsigned char)word.at[shown]))
        shown--;
    return shown;
}
