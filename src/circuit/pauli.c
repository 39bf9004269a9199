#include "circuit/pauli.h"

#include "base/error.h"
#include "base/integers.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"
#define LETTERS "IXYZ"
#define ABOUT "Pauli string \"%.200s\": "

enum { SHOWN = 40 }; /* the most characters of one factor that a message quotes */

qs_status qs_pauli_parse(const char *text, unsigned n_wires, qs_pauli *out, qs_error *err) {
    const char *factor = text + strspn(text, SPACES);
    if (!*factor)
        return qs_fail(err, QS_ERR_ARGUMENT, ABOUT "it is empty; write the identity as \"I\"",
                       text);

    qs_pauli pauli = {0};
    uint32_t seen = 0;
    for (size_t length = 0; *factor; factor += length + strspn(factor + length, SPACES)) {
        length = strcspn(factor, SPACES);
        const int shown = (int)qs_min(length, SHOWN);
        if (length == 1 && *factor == 'I')
            continue;
        if (strspn(factor, LETTERS) == length)
            return qs_fail(err, QS_ERR_ARGUMENT,
                           ABOUT
                           "\"%.*s\" names no wire; give each letter its wire, as in \"Z0 Z1\"",
                           text, shown, factor);
        if (!strchr(LETTERS, *factor) || strspn(factor + 1, "0123456789") != length - 1)
            return qs_fail(err, QS_ERR_ARGUMENT,
                           ABOUT "\"%.*s\" is not one of I, X, Y and Z followed by a wire; "
                                 "put spaces between factors, as in \"X0 Y1\"",
                           text, shown, factor);

        const unsigned long wire = strtoul(factor + 1, NULL, 10);
        if (wire >= n_wires)
            return qs_fail(err, QS_ERR_ARGUMENT,
                           ABOUT "wire %.*s is out of range; the circuit has wires 0 to %u", text,
                           shown - 1, factor + 1, n_wires - 1);
        const uint32_t bit = 1U << wire;
        if (seen & bit)
            return qs_fail(err, QS_ERR_ARGUMENT,
                           ABOUT "wire %lu is used twice; each may stand once", text, wire);
        seen |= bit;
        pauli.x |= *factor == 'X' || *factor == 'Y' ? bit : 0;
        pauli.z |= *factor == 'Z' || *factor == 'Y' ? bit : 0;
    }
    *out = pauli;
    return QS_OK;
}
