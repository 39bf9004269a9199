/* Parses a gate call: its modifiers, the gate's name, its angles and its qubits. */
#include "qasm/parse/parse.h"
#include "qasm/parse/prelude.h"

#include <inttypes.h>

/* Looks up the next token as a gate. A defined gate takes precedence over a built-in gate or a
 * modifier of the same name. */
static bool find_gate(const qs_reader *r, qs_definition *gate) {
    const qs_word word = r->lexer.token.word;
    const qs_symbol *defined = qs_symbols_find(&r->symbols, word, true);
    if (defined) {
        *gate = defined->gate;
        return true;
    }
    char name[QS_GATE_NAME_BYTES] = "";
    if (word.length < sizeof name)
        memcpy(name, word.at, word.length);
    const qs_gate *native = qs_gate_find(name);
    if (native)
        *gate = (qs_definition){.native = native,
                                .n_angles = native->n_angles,
                                .n_qubits = native->n_controls + native->n_targets,
                                .is_identity = native->steps[0].kind == QS_STEP_END};
    return native;
}

/* Refuses an undefined gate. If another dialect has the name, the message says how to select it. */
static qs_status refuse_gate(qs_reader *r, qs_token name) {
    qs_symbols of_all_dialects = r->symbols;
    of_all_dialects.dialects = ~0U;
    const qs_symbol *foreign = qs_symbols_find(&of_all_dialects, name.word, true);
    for (size_t i = 0; foreign && i < QS_N_PRELUDE_PARTS; i++)
        if (qs_prelude[i].dialect == foreign->dialect)
            return qs_refuse(r, name.place, "the gate \"%.*s\" is not defined; %s",
                             QS_QUOTE(name.word), qs_prelude[i].when);
    return qs_refuse(r, name.place, "the gate \"%.*s\" is not defined", QS_QUOTE(name.word));
}

static qs_status parse_modifier(qs_reader *r, qs_gate_modifier *modifier) {
    static const char *const names[] = {"ctrl", "negctrl", "inv", "pow"};
    const qs_token name = r->lexer.token;
    size_t kind = 0;
    while (kind < QS_COUNT(names) && !qs_accept(r, names[kind]))
        kind++;
    if (kind == QS_COUNT(names))
        return name.kind == QS_TOKEN_NAME ? refuse_gate(r, name) : qs_unexpected(r, "a statement");
    *modifier = (qs_gate_modifier){.kind = (qs_modifier_kind)kind};
    int64_t count = kind <= QS_NEGCTRL;
    if (kind == QS_POW) {
        QS_TRY(qs_expect(r, "("));
        QS_TRY(qs_parse_expression(r, QS_DIVIDE, &modifier->exponent));
        QS_TRY(qs_expect(r, ")"));
    } else if (count && qs_accept(r, "(")) {
        QS_TRY(qs_parse_count(r, 1, &count));
        QS_TRY(qs_expect(r, ")"));
    }
    if (count > QS_MAX_WIRES)
        return qs_exceed(r, name.place, "%" PRId64 " controls are more than a circuit's %d wires",
                         count, QS_MAX_WIRES);
    modifier->n_controls = (unsigned)count;
    return qs_expect(r, "@");
}

static qs_status check_count(qs_reader *r, qs_token name, const char *noun, size_t needed,
                             size_t given) {
    if (given != needed)
        return qs_refuse(r, name.place, "\"%.*s\" takes %zu %s%s here, but was given %zu",
                         QS_QUOTE(name.word), needed, noun, needed == 1 ? "" : "s", given);
    return QS_OK;
}

qs_status qs_parse_call(qs_reader *r, qs_statement *s) {
    size_t n_controls = 0;
    s->kind = QS_STATEMENT_GATE;
    for (s->modifiers.first = r->syntax.modifiers.count; !find_gate(r, &s->gate);
         s->modifiers.count++) {
        qs_gate_modifier modifier;
        QS_TRY(parse_modifier(r, &modifier));
        QS_TRY(qs_array_push(&r->syntax.modifiers, r->err, modifier));
        n_controls += modifier.n_controls;
    }
    const qs_token name = r->lexer.token;
    if (s->gate.opaque)
        return qs_refuse(r, name.place, "the gate \"%.*s\" is opaque, so what it does is not known",
                         QS_QUOTE(name.word));
    if (s->gate.resets && s->modifiers.count)
        return qs_refuse(r, name.place, "the gate \"%.*s\" has a reset, so it takes no modifier",
                         QS_QUOTE(name.word));
    r->gate_resets |= s->gate.resets;
    qs_lexer_advance(&r->lexer);
    r->in_unread_arguments = s->gate.ignores_angles;
    if (qs_accept(r, "("))
        QS_TRY(qs_parse_list(r, QS_EXACT_DIVIDE, ")", &s->arguments));
    r->in_unread_arguments = false;
    QS_TRY(qs_parse_qubits(r, s));
    QS_TRY(check_count(r, name, "angle", s->gate.n_angles, s->arguments.count));
    if (s->gate.native && qs_gate_takes_z_string(s->gate.native) &&
        s->operands.count > n_controls + s->gate.n_qubits)
        s->gate.n_qubits = s->operands.count - n_controls;
    /* gphase may list qubits beyond its controls, which change nothing. */
    if (s->gate.n_qubits || s->operands.count < n_controls)
        QS_TRY(check_count(r, name, "qubit", n_controls + s->gate.n_qubits, s->operands.count));
    if (s->operands.count > QS_MAX_WIRES)
        return qs_exceed(r, name.place, "%zu qubits are more than a circuit's %d wires",
                         s->operands.count, QS_MAX_WIRES);
    if (s->gate.is_delay)
        s->kind = QS_STATEMENT_NOTHING;
    return QS_OK;
}
