#include "digits.h"

#include <stdio.h>

size_t cli_spell_real(double value, qs_precision precision, char out[CLI_REAL_BYTES]) {
    return (size_t)snprintf(out, CLI_REAL_BYTES, "%.*g", precision == QS_FLOAT32 ? 9 : 17, value);
}
