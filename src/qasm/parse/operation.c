/* Parses operands, and the measurements, assignments, resets, barriers and delays that take
 * them. */
#include "qasm/parse/parse.h"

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
        if (!qs_next_is(r, ":") && !(count && qs_next_is(r, "]")))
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
        operand->number = symbol.local;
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

qs_status qs_parse_next_operand(qs_reader *r, qs_register_kind kind, qs_statement *s) {
    qs_qasm_operand operand;
    QS_TRY(qs_parse_operand(r, &operand));
    return add_operand(r, operand, kind, s);
}

qs_status qs_parse_qubits(qs_reader *r, qs_statement *s) {
    for (bool more = true; more && !qs_next_is(r, ";"); more = qs_accept(r, ","))
        QS_TRY(qs_parse_next_operand(r, QS_QUBITS, s));
    return qs_expect(r, ";");
}

qs_status qs_parse_measure(qs_reader *r, const qs_qasm_operand *bits, qs_statement *s) {
    s->kind = QS_STATEMENT_MEASURE;
    QS_TRY(qs_parse_next_operand(r, QS_QUBITS, s));
    if (bits)
        QS_TRY(add_operand(r, *bits, QS_BITS, s));
    else if (qs_accept(r, "->"))
        QS_TRY(qs_parse_next_operand(r, QS_BITS, s));
    else if (qs_next_is(r, ";"))
        return qs_refuse(r, s->place,
                         "a measure that keeps its outcome in no bit is not supported");
    return qs_expect(r, ";");
}

static qs_status parse_bit_value(qs_reader *r, qs_qasm_operand bits, qs_statement *s) {
    s->kind = QS_STATEMENT_ASSIGN;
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
    s->kind = QS_STATEMENT_RESET;
    r->gate_resets = true;
    QS_TRY(qs_parse_next_operand(r, QS_QUBITS, s));
    return qs_expect(r, ";");
}

qs_status qs_parse_barrier(qs_reader *r, qs_statement *s) {
    QS_TRY(qs_skip_duration(r));
    return qs_parse_qubits(r, s);
}

qs_status qs_parse_delay(qs_reader *r, qs_statement *s) {
    qs_subarray duration;
    if (qs_accept(r, "("))
        QS_TRY(qs_parse_list(r, QS_DIVIDE, ")", &duration));
    return qs_parse_barrier(r, s);
}
