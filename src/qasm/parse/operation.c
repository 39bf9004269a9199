/* Parses the statements that act on qubits, and their operands. */
#include "qasm/parse/parse.h"
#include "qasm/parse/prelude.h"

#include <inttypes.h>

qs_status qs_parse_selector(qs_reader *r, qs_selector *selector) {
    if (qs_accept(r, "{")) {
        selector->kind = QS_SELECT_SET;
        return qs_parse_list(r, QS_QUOTIENT, "}", &selector->expressions);
    }
    qs_expression parts[3] = {0};
    size_t count = 0;
    do {
        parts[count].place = qs_here(r);
        if (!qs_comes(r, ":") && !(count && qs_comes(r, "]")))
            QS_TRY(qs_parse_expression(r, QS_QUOTIENT, &parts[count]));
    } while (++count < QS_COUNT(parts) && qs_accept(r, ":"));
    if (count == 2) {
        parts[count++] = parts[1];
        parts[1].steps.count = 0;
    }
    *selector = (qs_selector){count == 1 ? QS_SELECT_ONE : QS_SELECT_RANGE,
                              {r->syntax.expressions.count, count}};
    return qs_array_append(&r->syntax.expressions, parts, count, r->err);
}

static qs_status parse_physical(qs_reader *r, qs_qasm_operand *operand) {
    const int64_t number = r->lexer.token.integer;
    if (r->in_gate || (r->n_qubits && !r->physical))
        return qs_refuse(r, operand->place,
                         "a physical qubit such as $%" PRId64 " cannot be used %s", number,
                         r->in_gate ? "within a gate" : "beside declared qubits");
    if (number >= QS_MAX_DECLARED_WIRES)
        return qs_exceed(r, operand->place,
                         "$%" PRId64 " would be the wire of that number, and a circuit may have %d",
                         number, QS_MAX_DECLARED_WIRES);
    operand->kind = QS_OF_HARDWARE;
    operand->number = (size_t)number;
    r->physical = true;
    if (number >= r->n_qubits)
        r->n_qubits = (unsigned)number + 1;
    qs_lexer_advance(&r->lexer);
    return QS_OK;
}

qs_status qs_parse_operand(qs_reader *r, qs_qasm_operand *operand) {
    *operand =
        (qs_qasm_operand){.place = qs_here(r), .source = {.kind = QS_QUBITS, .single = true}};
    operand->source.name = r->lexer.token.word;
    if (r->lexer.token.kind == QS_TOKEN_PHYSICAL)
        return parse_physical(r, operand);
    qs_symbol symbol;
    QS_TRY(qs_parse_symbol(r, "a qubit or a register", &symbol));
    if (symbol.kind == QS_SYMBOL_LOCAL_QUBIT) {
        operand->kind = QS_OF_GATE;
        operand->number = symbol.slot;
    } else if (symbol.kind == QS_SYMBOL_REGISTER && symbol.source.kind != QS_PARAMETERS) {
        operand->source = symbol.source;
    } else {
        return qs_refuse(r, operand->place, "\"%.*s\" is a number, and not a qubit or a bit",
                         QS_QUOTE(symbol.name));
    }
    if (!qs_accept(r, "["))
        return QS_OK;
    if (operand->source.single)
        return qs_refuse(r, operand->place, "\"%.*s\" is no register, so it takes no index",
                         QS_QUOTE(symbol.name));
    QS_TRY(qs_parse_selector(r, &operand->selector));
    return qs_expect(r, "]");
}

static qs_status add_operand(qs_reader *r, qs_qasm_operand operand, qs_register_kind kind,
                             qs_statement *s) {
    if (operand.source.kind != kind)
        return qs_refuse(r, operand.place, "\"%.*s\" names %s", QS_QUOTE(operand.source.name),
                         kind == QS_QUBITS ? "bits, and qubits are needed here"
                                           : "qubits, and bits are needed here");
    if (!s->operands.count++)
        s->operands.first = r->syntax.operands.count;
    return qs_array_push(&r->syntax.operands, r->err, operand);
}

qs_status qs_take_operand(qs_reader *r, qs_register_kind kind, qs_statement *s) {
    qs_qasm_operand operand;
    QS_TRY(qs_parse_operand(r, &operand));
    return add_operand(r, operand, kind, s);
}

static qs_status parse_qubits(qs_reader *r, qs_statement *s) {
    for (bool more = true; more && !qs_comes(r, ";"); more = qs_accept(r, ","))
        QS_TRY(qs_take_operand(r, QS_QUBITS, s));
    return qs_expect(r, ";");
}

qs_status qs_parse_measure(qs_reader *r, const qs_qasm_operand *bits, qs_statement *s) {
    s->kind = QS_DO_MEASURE;
    QS_TRY(qs_take_operand(r, QS_QUBITS, s));
    if (bits)
        QS_TRY(add_operand(r, *bits, QS_BITS, s));
    else if (qs_accept(r, "->"))
        QS_TRY(qs_take_operand(r, QS_BITS, s));
    else if (qs_comes(r, ";"))
        return qs_refuse(r, s->place,
                         "a measure that keeps its outcome in no bit is not supported");
    return qs_expect(r, ";");
}

static qs_status parse_bit_value(qs_reader *r, qs_qasm_operand bits, qs_statement *s) {
    s->kind = QS_DO_ASSIGN;
    QS_TRY(add_operand(r, bits, QS_BITS, s));
    QS_TRY(qs_parse_condition(r, true, &s->expression));
    return qs_expect(r, ";");
}

qs_status qs_parse_assignment(qs_reader *r, qs_statement *s) {
    const qs_symbol *target = qs_symbols_find(&r->symbols, r->lexer.token.word, false);
    if (!target || (target->kind == QS_SYMBOL_REGISTER && target->source.kind == QS_BITS)) {
        qs_qasm_operand bits;
        QS_TRY(qs_parse_operand(r, &bits));
        if (qs_accept(r, "="))
            return qs_accept(r, "measure") ? qs_parse_measure(r, &bits, s)
                                           : parse_bit_value(r, bits, s);
    }
    return qs_refuse(r, s->place, "assignment is not supported, except with = to bits");
}

qs_status qs_parse_reset(qs_reader *r, qs_statement *s) {
    s->kind = QS_DO_RESET;
    r->gate_resets = true;
    QS_TRY(qs_take_operand(r, QS_QUBITS, s));
    return qs_expect(r, ";");
}

qs_status qs_parse_barrier(qs_reader *r, qs_statement *s) {
    QS_TRY(qs_skip_duration(r));
    return parse_qubits(r, s);
}

qs_status qs_parse_delay(qs_reader *r, qs_statement *s) {
    qs_stretch duration;
    if (qs_accept(r, "("))
        QS_TRY(qs_parse_list(r, QS_DIVIDE, ")", &duration));
    return qs_parse_barrier(r, s);
}

/* A gate that the text defines comes before a built-in one, and before a modifier of its name. */
static bool find_gate(const qs_reader *r, qs_definition *gate) {
    const qs_word word = r->lexer.token.word;
    const qs_symbol *defined = qs_symbols_find(&r->symbols, word, true);
    if (defined) {
        *gate = defined->gate;
        return true;
    }
    char name[16] = "";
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

static qs_status parse_prefix(qs_reader *r, qs_prefix *prefix) {
    static const char *const names[] = {"ctrl", "negctrl", "inv", "pow"};
    const qs_token name = r->lexer.token;
    size_t kind = 0;
    while (kind < QS_COUNT(names) && !qs_accept(r, names[kind]))
        kind++;
    if (kind == QS_COUNT(names))
        return name.kind == QS_TOKEN_NAME ? refuse_gate(r, name) : qs_unexpected(r, "a statement");
    *prefix = (qs_prefix){.kind = (qs_prefix_kind)kind};
    int64_t count = kind <= QS_NEGCTRL;
    if (kind == QS_POW) {
        QS_TRY(qs_expect(r, "("));
        QS_TRY(qs_parse_expression(r, QS_DIVIDE, &prefix->exponent));
        QS_TRY(qs_expect(r, ")"));
    } else if (count && qs_accept(r, "(")) {
        QS_TRY(qs_parse_count(r, 1, &count));
        QS_TRY(qs_expect(r, ")"));
    }
    if (count > QS_MAX_WIRES)
        return qs_exceed(r, name.place, "%" PRId64 " controls are more than a circuit's %d wires",
                         count, QS_MAX_WIRES);
    prefix->n_controls = (unsigned)count;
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
    s->kind = QS_DO_GATE;
    for (s->prefixes.first = r->syntax.prefixes.count; !find_gate(r, &s->gate);
         s->prefixes.count++) {
        qs_prefix prefix;
        QS_TRY(parse_prefix(r, &prefix));
        QS_TRY(qs_array_push(&r->syntax.prefixes, r->err, prefix));
        n_controls += prefix.n_controls;
    }
    const qs_token name = r->lexer.token;
    if (s->gate.opaque)
        return qs_refuse(r, name.place, "the gate \"%.*s\" is opaque, so what it does is not known",
                         QS_QUOTE(name.word));
    if (s->gate.resets && s->prefixes.count)
        return qs_refuse(r, name.place, "the gate \"%.*s\" has a reset, so it takes no modifier",
                         QS_QUOTE(name.word));
    r->gate_resets |= s->gate.resets;
    qs_lexer_advance(&r->lexer);
    r->in_unread_arguments = s->gate.ignores_angles;
    if (qs_accept(r, "("))
        QS_TRY(qs_parse_list(r, QS_EXACT_DIVIDE, ")", &s->arguments));
    r->in_unread_arguments = false;
    QS_TRY(parse_qubits(r, s));
    QS_TRY(check_count(r, name, "angle", s->gate.n_angles, s->arguments.count));
    /* gphase may list qubits beyond its controls, which change nothing. */
    if (s->gate.n_qubits || s->operands.count < n_controls)
        QS_TRY(check_count(r, name, "qubit", n_controls + s->gate.n_qubits, s->operands.count));
    if (s->operands.count > QS_MAX_WIRES)
        return qs_exceed(r, name.place, "%zu qubits are more than a circuit's %d wires",
                         s->operands.count, QS_MAX_WIRES);
    if (s->gate.is_delay)
        s->kind = QS_DO_NOTHING;
    return QS_OK;
}
