/* Reading Pauli strings. */
#include "base/integers.h"
#include "circuit/circuit.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"
#define LETTERS "IXYZ"
#define ABOUT "Pauli string \"%.200s\": "

enum { SHOWN = 40 }; /* the most characters of one factor that a message quotes */

qs_status qs_circuit_parse_pauli(qs_circuit *circuit, const char *text, uint32_t *named,
                                 qs_pauli *out, qs_error *err) {
    const char *factor = text + strspn(text, SPACES);
    if (!*factor)
        return qs_fail(err, QS_ERR_ARGUMENT, ABOUT "it is empty; write the identity as \"I\"",
                       text);

    qs_pauli pauli = {0};
    bool seen[QS_MAX_DECLARED_WIRES];
    memset(seen, 0, circuit->n_labels * sizeof *seen);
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

        const unsigned long label = strtoul(factor + 1, NULL, 10);
        if (label >= circuit->n_labels)
            return qs_fail(err, QS_ERR_ARGUMENT,
                           ABOUT "wire %.*s is out of range; the circuit has wires 0 to %u", text,
                           shown - 1, factor + 1, circuit->n_labels - 1);
        if (seen[label])
            return qs_fail(err, QS_ERR_ARGUMENT,
                           ABOUT "wire %lu is used twice; each may stand once", text, label);
        seen[label] = true;
        if (*factor == 'I')
            continue;
        unsigned wire = 0;
        QS_TRY(qs_circuit_find_wire(circuit, (unsigned)label, named, &wire, err));
        const uint32_t bit = 1U << wire;
        pauli.x |= *factor == 'X' || *factor == 'Y' ? bit : 0;
        pauli.z |= *factor == 'Z' || *factor == 'Y' ? bit : 0;
    }
    *out = pauli;
    return QS_OK;
}
