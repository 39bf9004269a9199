/* Splits OpenQASM text into tokens. */
#ifndef QS_QASM_LEXER_H
#define QS_QASM_LEXER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A position in the text. Lines and columns count from 1, and a column is a character, not a
 * byte. */
typedef struct qs_place {
    size_t line, column;
} qs_place;

/* Some consecutive bytes of the text, with no terminating zero. */
typedef struct qs_word {
    const char *at;
    size_t length;
} qs_word;

typedef enum qs_token_kind {
    QS_TOKEN_END,
    QS_TOKEN_BAD, /* malformed text; the lexer never advances past it */
    QS_TOKEN_NAME,
    QS_TOKEN_INTEGER,
    QS_TOKEN_REAL,
    QS_TOKEN_QUANTITY, /* a number with a unit, such as 20ns or 2im */
    QS_TOKEN_PHYSICAL, /* a qubit such as $3 */
    QS_TOKEN_STRING,   /* with its quotes */
    QS_TOKEN_SIGN
} qs_token_kind;

typedef struct qs_token {
    qs_token_kind kind;
    qs_word word;
    qs_place place;
    int64_t integer;
    double real;
    const char *problem; /* the message for QS_TOKEN_BAD */
} qs_token;

typedef struct qs_lexer {
    qs_token token;       /* the next token to be parsed */
    const char *at, *end; /* the text after that token */
    qs_place place;
} qs_lexer;

qs_lexer qs_lexer_start(const char *text, size_t length);
void qs_lexer_advance(qs_lexer *lexer);

static inline bool qs_word_is(qs_word word, const char *text) {
    return word.length && *word.at == *text && word.length == strlen(text) &&
           memcmp(word.at, text, word.length) == 0;
}

static inline bool qs_words_match(qs_word a, qs_word b) {
    return a.length == b.length && memcmp(a.at, b.at, a.length) == 0;
}

/* Whether the word is `stem` and then one or more digits. */
bool qs_word_is_numbered(qs_word word, const char *stem);

/* The arguments for "%.*s" that quote a word in a message, or the start of a long one. */
#define QS_QUOTE(word) qs_word_shown(word), (word).at
int qs_word_shown(qs_word word);

#endif
