/* The prelude: the constants and gates that a text may use without defining them, beyond the
 * built-in gates of circuit/gates.h. */
#ifndef QS_QASM_PARSE_PRELUDE_H
#define QS_QASM_PARSE_PRELUDE_H

#include "qasm/lexer.h"

/* A dialect is one vendor's gate names. One name can mean different gates to different vendors, so
 * a text has only the dialects that its version and its includes select. Each constant is one bit
 * of a set. */
enum { QS_BRAKET = 1, QS_QUANTINUUM = 2, QS_QUANTINUUM_DEV = 4 };

/* Definitions written in OpenQASM. They hide those of earlier parts, and a text's own definitions
 * hide all of them. */
typedef struct qs_prelude_part {
    unsigned dialect; /* 0 for what every text has */
    const char *text;
    const char *when; /* for a message: which texts have these gates */
} qs_prelude_part;

enum { QS_N_PRELUDE_PARTS = 3 };
extern const qs_prelude_part qs_prelude[QS_N_PRELUDE_PARTS];

typedef struct qs_include {
    const char *name;
    unsigned version; /* the version that it implies in a text without a version line */
    unsigned dialects;
} qs_include;

/* Returns NULL for a file that is not built in. */
const qs_include *qs_include_find(qs_word name);

#endif
