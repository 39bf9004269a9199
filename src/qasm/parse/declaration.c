/* Parses includes and the declarations of registers, parameters and aliases, and carries them out.
 * All of these stand only at the top level. */
#include "qasm/eval/eval.h"
#include "qasm/parse/parse.h"
#include "qasm/parse/prelude.h"

#include <inttypes.h>

#define UNUSED __attribute__((unused))

enum { NO_SIZE = -1 }; /* the size of a qubit, bit or parameter that is no array */

qs_status qs_parse_include(qs_reader *r, qs_statement *s UNUSED) {
    const qs_token file = r->lexer.token;
    if (file.kind != QS_TOKEN_STRING)
        return qs_unexpected(r, "a file's name in quotes");
    const qs_word name = {file.word.at + 1, file.word.length - 2};
    const qs_include *include = qs_include_find(name);
    if (!include)
        return qs_refuse(r, file.place,
                         "include of \"%.*s\" is not supported; only stdgates.inc, qelib1.inc and "
                         "Quantinuum's and Braket's are built in, so paste its gates here",
                         QS_QUOTE(name));
    if (!r->version)
        r->version = include->version;
    r->included_dialects |= include->dialects;
    r->symbols.dialects = r->included_dialects;
    qs_lexer_advance(&r->lexer);
    return qs_expect(r, ";");
}

static qs_status add_element(qs_reader *r, qs_register_kind kind, qs_word name, size_t element) {
    if (kind == QS_QUBITS)
        return qs_array_push(&r->elements, r->err, r->n_qubits++);
    if (kind == QS_BITS) {
        QS_TRY(qs_array_push(&r->elements, r->err, r->deferral.location.count));
        return qs_array_push(&r->deferral.location, r->err, QS_NO_LOCATION);
    }
    qs_angle angle;
    QS_TRY(qs_circuit_weights(r->circuit, 1, &angle, r->err));
    QS_TRY(qs_array_push(&r->elements, r->err, r->parameters.count));
    const qs_parameter parameter = {.name = name, .element = element, .node = angle.node};
    return qs_array_push(&r->parameters, r->err, parameter);
}

/* On entry `out` has its `kind` and `of_angles`. This function fills in the rest. */
static qs_status declare_register(qs_reader *r, qs_token name, int64_t size, qs_register *out) {
    const qs_register_kind kind = out->kind;
    static const char *const nouns[] = {"qubits", "bits", "input parameters"};
    static const size_t limits[] = {QS_MAX_DECLARED_WIRES, QS_MAX_BITS, QS_MAX_PARAMETERS};
    const size_t counts[] = {r->n_qubits, r->deferral.location.count, r->parameters.count};
    const uint64_t count = size == NO_SIZE ? 1 : (uint64_t)size;
    if (count > limits[kind] - counts[kind])
        return qs_exceed(r, name.place, "with \"%.*s\" there are %" PRIu64 " %s; the most is %zu",
                         QS_QUOTE(name.word), counts[kind] + count, nouns[kind], limits[kind]);
    if (kind == QS_QUBITS && r->physical)
        return qs_refuse(r, name.place,
                         "qubits cannot be declared beside physical ones such as $0");
    QS_TRY(qs_reader_count_operations(r, count));
    *out =
        (qs_register){kind, size == NO_SIZE, name.word, {r->elements.count, count}, out->of_angles};
    QS_TRY(qs_declare(r, name, (qs_symbol){.kind = QS_SYMBOL_REGISTER, .source = *out}));
    for (size_t i = 0; i < count; i++)
        QS_TRY(add_element(r, kind, name.word, out->single ? SIZE_MAX : i));
    return QS_OK;
}

/* Parses a size in brackets, if one comes next. It may be 0, since Qiskit writes empty
 * registers. */
static qs_status parse_size(qs_reader *r, int64_t *size) {
    if (!qs_accept(r, "["))
        return QS_OK;
    QS_TRY(qs_parse_count(r, 0, size));
    return qs_expect(r, "]");
}

static qs_status parse_first_value(qs_reader *r) {
    qs_expression expression;
    int64_t value = 0;
    QS_TRY(qs_parse_expression(r, QS_QUOTIENT, &expression));
    QS_TRY(qs_evaluate_integer(r, expression, &value));
    if (value)
        return qs_refuse(r, expression.place,
                         "bits start as 0; to set them, measure into them or assign to them");
    return qs_expect(r, ";");
}

/* The size stands before the name in OpenQASM 3, and after it in 2. */
static qs_status parse_register(qs_reader *r, qs_register_kind kind, bool old, qs_statement *s) {
    qs_token name;
    int64_t size = NO_SIZE;
    if (!old)
        QS_TRY(parse_size(r, &size));
    QS_TRY(qs_parse_name(r, &name));
    if (size == NO_SIZE)
        QS_TRY(parse_size(r, &size));
    qs_qasm_operand declared = {.place = name.place, .source.kind = kind};
    QS_TRY(declare_register(r, name, size, &declared.source));
    if (kind != QS_BITS || !qs_accept(r, "="))
        return qs_expect(r, ";");
    return qs_accept(r, "measure") ? qs_parse_measure(r, &declared, s) : parse_first_value(r);
}

qs_status qs_parse_qreg(qs_reader *r, qs_statement *s) {
    return parse_register(r, QS_QUBITS, true, s);
}

qs_status qs_parse_creg(qs_reader *r, qs_statement *s) {
    return parse_register(r, QS_BITS, true, s);
}

qs_status qs_parse_qubit(qs_reader *r, qs_statement *s) {
    return parse_register(r, QS_QUBITS, false, s);
}

qs_status qs_parse_bit(qs_reader *r, qs_statement *s) {
    return parse_register(r, QS_BITS, false, s);
}

qs_status qs_parse_output(qs_reader *r, qs_statement *s) {
    if (!qs_accept(r, "bit"))
        return qs_refuse(r, s->place, "output is supported only for bits");
    return qs_parse_bit(r, s);
}

qs_status qs_parse_input(qs_reader *r, qs_statement *s) {
    const bool array = qs_accept(r, "array");
    if (array)
        QS_TRY(qs_expect(r, "["));
    if (!qs_next_is(r, "float") && !qs_next_is(r, "angle"))
        return qs_unexpected(r, "float or angle, the only types of input that are supported");
    qs_type type;
    int64_t size = NO_SIZE;
    QS_TRY(qs_parse_type(r, &type));
    if (array) {
        QS_TRY(qs_expect(r, ","));
        QS_TRY(qs_parse_count(r, 1, &size));
        if (qs_next_is(r, ","))
            return qs_refuse(r, s->place, "an array of more than one dimension is not supported");
        QS_TRY(qs_expect(r, "]"));
    }
    qs_token name;
    qs_register declared = {.kind = QS_PARAMETERS, .of_angles = type.kind == QS_TYPE_ANGLE};
    QS_TRY(qs_parse_name(r, &name));
    QS_TRY(declare_register(r, name, size, &declared));
    return qs_expect(r, ";");
}

static qs_status extend_alias(qs_reader *r, qs_register *alias, bool first) {
    qs_qasm_operand part;
    qs_series series;
    QS_TRY(qs_parse_operand(r, &part));
    QS_TRY(qs_series_of_operand(r, &part, &series));
    if (!first && part.source.kind != alias->kind)
        return qs_refuse(r, part.place, "an alias cannot hold both qubits and bits");
    if (series.count > QS_MAX_BITS - alias->elements.count)
        return qs_exceed(r, part.place, "an alias may have %d elements at most", QS_MAX_BITS);
    QS_TRY(qs_reader_count_statements(r, (double)series.count));
    alias->kind = part.source.kind;
    for (size_t i = 0; i < series.count; i++) {
        size_t element = 0;
        QS_TRY(qs_operand_element(r, &part, &series, i, &element));
        QS_TRY(qs_array_push(&r->elements, r->err, element));
    }
    alias->elements.count += series.count;
    alias->single = first && qs_is_single(&part);
    return QS_OK;
}

/* The parts of an alias are joined by ++ or, as Qiskit writes them, listed in braces. */
qs_status qs_parse_alias(qs_reader *r, qs_statement *s UNUSED) {
    qs_token name;
    QS_TRY(qs_parse_name(r, &name));
    QS_TRY(qs_expect(r, "="));
    qs_register alias = {.name = name.word, .elements.first = r->elements.count};
    const bool listed = qs_accept(r, "{");
    for (bool first = true; first || qs_accept(r, listed ? "," : "++"); first = false)
        QS_TRY(extend_alias(r, &alias, first));
    if (listed)
        QS_TRY(qs_expect(r, "}"));
    alias.single &= !listed;
    QS_TRY(qs_expect(r, ";"));
    return qs_declare(r, name, (qs_symbol){.kind = QS_SYMBOL_REGISTER, .source = alias});
}
