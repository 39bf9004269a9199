/* Formats numbers as text that reads back exactly. */
#ifndef QS_CLI_STREAM_DIGITS_H
#define QS_CLI_STREAM_DIGITS_H

#include <qshard.h>

enum { CLI_REAL_BYTES = 32 };

/* Writes what printf's "%.17g" would, or "%.9g" in float32. Returns the length. */
size_t cli_spell_real(double value, qs_precision precision, char out[CLI_REAL_BYTES]);

#endif
