/* Chooses the names under which the parameters and the registers are written. */
#include "qasm/symbols.h"
#include "qasm/write/writer.h"

#include <stdio.h>
#include <stdlib.h>

/* The names that are reserved, other than those of the built-in gates. Each stands between
 * spaces. */
static const char RESERVED[] =
    " OPENQASM U angle array barrier bit bool box break cal case complex const continue creg ctrl"
    " def default defcal defcalgrammar delay duration durationof else end euler extern false float"
    " for gate if im in include input int inv let measure mutable negctrl nop output pi pow pragma"
    " qreg qshard_cu qshard_u2 qshard_u3 qubit readonly reset return stretch switch tau true uint"
    " void while π τ ℇ ";

enum { NAME_EXTRA = 48 }; /* the room for a default name, and for a suffix that sets one apart */

static bool is_free(const qs_symbols *taken, const char *name) {
    char spaced[24];
    const size_t length = (size_t)snprintf(spaced, sizeof spaced, " %s ", name);
    return (length >= sizeof spaced || !strstr(RESERVED, spaced)) && !qs_gate_find(name) &&
           !qs_symbols_find(taken, (qs_word){name, strlen(name)}, false);
}

static const char *given_name(const qs_circuit *circuit, size_t index) {
    return index < circuit->n_inputs ? qs_circuit_input_name(circuit, index)
                                     : qs_circuit_weight_name(circuit, index - circuit->n_inputs);
}

/* Makes up the name at `index` of the writer's names. It spells x[0] as _x_0_, as Qiskit does, and
 * the caller turns a reserved x into x_0. The input name "x" finds both forms when they are
 * read. */
static void spell(const qs_circuit *circuit, size_t index, char *name, size_t room) {
    const size_t weight = index - circuit->n_inputs;
    const bool is_input = index < circuit->n_inputs;
    const char *given = given_name(circuit, index);
    const char *bracket = given ? strchr(given, '[') : NULL;
    if (bracket)
        snprintf(name, room, "_%.*s_%.*s_", (int)(bracket - given), given, (int)strlen(bracket) - 2,
                 bracket + 1);
    else if (given)
        snprintf(name, room, "%s", given);
    else if (is_input || weight < circuit->n_weights)
        snprintf(name, room, is_input ? "_x_%zu_" : "_w_%zu_", is_input ? index : weight);
    else
        snprintf(name, room, weight == circuit->n_weights ? "q" : "c");
}

static qs_status take(qs_writer *w, size_t index, const char *name, qs_symbols *taken) {
    w->names[index] = name;
    const qs_symbol symbol = {.kind = QS_SYMBOL_CONSTANT, .name = {name, strlen(name)}};
    return qs_symbols_add(taken, symbol, w->err);
}

/* Names that need no change are assigned first, so that no made-up name takes one from its
 * column. */
static qs_status spell_all(qs_writer *w, size_t count, size_t room, qs_symbols *taken) {
    for (size_t i = 0; i < count; i++) {
        const char *given = given_name(w->circuit, i);
        if (given && !strchr(given, '[') && is_free(taken, given))
            QS_TRY(take(w, i, given, taken));
    }
    char *name = w->spellings;
    for (size_t i = 0; i < count; i++) {
        if (w->names[i])
            continue;
        spell(w->circuit, i, name, room);
        const size_t stem = strlen(name);
        for (size_t suffix = 0; !is_free(taken, name); suffix++)
            snprintf(name + stem, room - stem, "_%zu", suffix);
        QS_TRY(take(w, i, name, taken));
        room -= strlen(name) + 1;
        name += strlen(name) + 1;
    }
    w->qubits = w->names[count - 2];
    w->bits = w->names[count - 1];
    return QS_OK;
}

qs_status qs_writer_choose_names(qs_writer *w) {
    const size_t count = w->circuit->n_inputs + w->circuit->n_weights + 2;
    const size_t room = w->circuit->spellings.count + count * NAME_EXTRA;
    w->spellings = malloc(room);
    w->names = (const char **)calloc(count, sizeof *w->names);
    if (!w->spellings || !w->names)
        return qs_fail_memory(w->err, "the names of the parameters");
    qs_symbols taken = {0};
    const qs_status status = spell_all(w, count, room, &taken);
    free(taken.all.items);
    free(taken.buckets.items);
    return status;
}
