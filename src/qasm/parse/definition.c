/* Parses the definitions of gates, and the declarations of opaque ones. */
#include "qasm/parse/parse.h"

static qs_status parse_formals(qs_reader *r, qs_symbol_kind kind, size_t *count) {
    do {
        qs_token name;
        QS_TRY(qs_parse_name(r, &name));
        QS_TRY(qs_declare_local(r, name, kind));
        ++*count;
    } while (qs_accept(r, ","));
    return QS_OK;
}

/* Whether the expression steps from `first` on read none of a gate's `n_angles` parameters. */
static bool ignores_angles(const qs_reader *r, size_t first, size_t n_angles) {
    for (size_t i = first; i < r->syntax.steps.count; i++)
        if (r->syntax.steps.items[i].kind == QS_PUSH_LOCAL &&
            r->syntax.steps.items[i].local < n_angles)
            return false;
    return true;
}

/* Whether a block has no statements other than barriers and delays. */
static bool does_nothing(const qs_reader *r, qs_block block) {
    for (size_t at = block.first; at != QS_NO_STATEMENT; at = r->syntax.statements.items[at].next)
        if (r->syntax.statements.items[at].kind != QS_STATEMENT_NOTHING)
            return false;
    return true;
}

/* The gate's name is declared last, so that no gate can call itself. */
static qs_status parse_definition(qs_reader *r, bool opaque) {
    qs_token name;
    qs_definition gate = {.opaque = opaque, .body.first = QS_NO_STATEMENT};
    QS_TRY(qs_parse_name(r, &name));
    const size_t outer = qs_symbols_open(&r->symbols), first_step = r->syntax.steps.count;
    if (qs_accept(r, "(") && !qs_accept(r, ")")) {
        QS_TRY(parse_formals(r, QS_SYMBOL_LOCAL, &gate.n_angles));
        QS_TRY(qs_expect(r, ")"));
    }
    QS_TRY(parse_formals(r, QS_SYMBOL_LOCAL_QUBIT, &gate.n_qubits));
    QS_TRY(qs_expect(r, opaque ? ";" : "{"));
    if (!opaque) {
        r->in_gate = true;
        r->gate_resets = false;
        r->depth++;
        QS_TRY(qs_parse_statements(r, &gate.body));
        r->depth--;
        r->in_gate = false;
        gate.resets = r->gate_resets;
    }
    qs_symbols_close(&r->symbols, outer);
    gate.n_locals = r->n_locals;
    gate.ignores_angles = ignores_angles(r, first_step, gate.n_angles);
    gate.is_identity = does_nothing(r, gate.body);
    /* In version 2, Qiskit declares its delays as the opaque gates delay, delay_1234 and so on. */
    gate.is_delay = gate.is_identity &&
                    (qs_word_is(name.word, "delay") || qs_word_is_numbered(name.word, "delay_"));
    gate.opaque &= !gate.is_delay;
    return qs_declare(r, name, (qs_symbol){.kind = QS_SYMBOL_GATE, .gate = gate});
}

qs_status qs_parse_gate(qs_reader *r, qs_statement *s __attribute__((unused))) {
    return parse_definition(r, false);
}

qs_status qs_parse_opaque(qs_reader *r, qs_statement *s __attribute__((unused))) {
    return parse_definition(r, true);
}
