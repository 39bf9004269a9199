/* Parses expressions into postfix steps, by precedence climbing, and parses the names of types. */
#include "qasm/angle_type.h"
#include "qasm/eval/eval.h"
#include "qasm/parse/parse.h"

#include <inttypes.h>

typedef struct spelling {
    const char *text;
    unsigned op;
    int rank; /* an infix operator's precedence, or a function's number of arguments */
} spelling;

enum { UNARY_PRECEDENCE = 11, POWER_PRECEDENCE = 12 };

/* clang-format off */
static const spelling infixes[] = {
    {"||", QS_OR, 1}, {"&&", QS_AND, 2}, {"|", QS_BIT_OR, 3}, {"^", QS_BIT_XOR, 4},
    {"&", QS_BIT_AND, 5}, {"==", QS_EQUAL, 6}, {"!=", QS_UNEQUAL, 6},
    {"<", QS_LESS, 7}, {"<=", QS_AT_MOST, 7}, {">", QS_GREATER, 7}, {">=", QS_AT_LEAST, 7},
    {"<<", QS_SHIFT_LEFT, 8}, {">>", QS_SHIFT_RIGHT, 8}, {"+", QS_ADD, 9}, {"-", QS_SUBTRACT, 9},
    {"*", QS_MULTIPLY, 10}, {"/", QS_DIVIDE, 10}, {"%", QS_REMAINDER, 10},
    {"**", QS_POWER, POWER_PRECEDENCE}};

static const spelling signs[] = {{"-", QS_NEGATE, 1}, {"!", QS_NOT, 1}, {"~", QS_BIT_NOT, 1}};

static const spelling functions[] = {
    {"sin", QS_SIN, 1}, {"cos", QS_COS, 1}, {"tan", QS_TAN, 1},
    {"arcsin", QS_ASIN, 1}, {"arccos", QS_ACOS, 1}, {"arctan", QS_ATAN, 1},
    {"asin", QS_ASIN, 1}, {"acos", QS_ACOS, 1}, {"atan", QS_ATAN, 1},
    {"exp", QS_EXP, 1}, {"log", QS_LOG, 1}, {"ln", QS_LOG, 1}, {"sqrt", QS_SQRT, 1},
    {"abs", QS_ABS, 1}, {"floor", QS_FLOOR, 1}, {"ceiling", QS_CEILING, 1},
    {"pow", QS_POWER, 2}, {"mod", QS_REMAINDER, 2}};

static const spelling types[] = {
    {"float", QS_TYPE_FLOAT, 0}, {"angle", QS_TYPE_ANGLE, 0}, {"int", QS_TYPE_INT, 0},
    {"uint", QS_TYPE_UINT, 0}, {"bool", QS_TYPE_BOOL, 0}};
/* clang-format on */

static const spelling *find(const qs_reader *r, const spelling *table, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (qs_next_is(r, table[i].text))
            return &table[i];
    return NULL;
}

#define FIND(r, table) find(r, table, QS_COUNT(table))

static qs_status emit(qs_reader *r, qs_postfix step) {
    return qs_array_push(&r->syntax.steps, r->err, step);
}

bool qs_type_comes(const qs_reader *r) {
    return FIND(r, types);
}

unsigned qs_division_for(qs_type type) {
    return type.kind <= QS_TYPE_ANGLE ? QS_EXACT_DIVIDE : QS_QUOTIENT;
}

bool qs_is_fixed(const qs_reader *r, qs_expression expression) {
    for (size_t i = 0; i < expression.steps.count; i++)
        if (r->syntax.steps.items[expression.steps.first + i].kind == QS_PUSH_LOCAL)
            return false;
    return true;
}

/* Reads a bit string such as "0110", whose first bit is the highest. */
static qs_status read_bit_string(qs_reader *r, qs_value *value) {
    const qs_word word = r->lexer.token.word;
    *value = qs_integer(0);
    for (size_t i = 1; i + 1 < word.length; i++) {
        if (word.at[i] == '_')
            continue;
        if ((word.at[i] != '0' && word.at[i] != '1') || ++value->width > 63)
            return qs_refuse(r, qs_here(r), "a string here must be of 0 and 1, and 63 at most");
        value->integer = 2 * value->integer + (word.at[i] - '0');
    }
    return QS_OK;
}

/* Outside version 2, ^ is exclusive or. This refuses it where a power is far more likely meant. */
static qs_status refuse_xor(qs_reader *r, const char *remedy) {
    return qs_refuse(r, qs_here(r),
                     "in OpenQASM 3, ^ is exclusive or, and a power is written **; if exclusive or "
                     "is meant, %s",
                     remedy);
}

/* Refuses to compare int[n](...) with a constant that it cannot reach. The specification's own
 * examples test int[2](c) == 3, where they mean a uint. */
static qs_status check_compared(qs_reader *r, const qs_postfix *cast, const qs_postfix *other) {
    if (cast->kind != QS_APPLY_TYPE || cast->type.kind != QS_TYPE_INT || !cast->type.width ||
        other->kind != QS_PUSH_VALUE || other->value.kind != QS_VALUE_INTEGER)
        return QS_OK;
    const unsigned width = cast->type.width;
    if (other->value.integer >= (int64_t)1 << (width - 1))
        return qs_refuse(r, cast->place,
                         "int[%u] has a sign, so it never reaches %" PRId64 "; write uint[%u]",
                         width, other->value.integer, width);
    return QS_OK;
}

static qs_status parse_literal(qs_reader *r) {
    const qs_token token = r->lexer.token;
    qs_postfix step = {.kind = QS_PUSH_VALUE, .value = qs_integer(token.integer)};
    if (token.kind == QS_TOKEN_REAL)
        step.value = qs_real_value(token.real);
    else if (token.kind == QS_TOKEN_STRING)
        QS_TRY(read_bit_string(r, &step.value));
    else if (token.kind == QS_TOKEN_QUANTITY && r->in_unread_arguments &&
             token.word.at[token.word.length - 1] == 'j')
        /* Qiskit passes a state's amplitudes to a gate that never reads them. */
        step.value = qs_real_value(0);
    else if (token.kind == QS_TOKEN_QUANTITY)
        return qs_refuse(r, token.place,
                         "\"%.*s\" is no real number; durations and complex numbers are not "
                         "supported, and a product needs *",
                         QS_QUOTE(token.word));
    else if (token.kind != QS_TOKEN_INTEGER)
        return qs_unexpected(r, "a value");
    qs_lexer_advance(&r->lexer);
    if (r->version != 2 && !r->in_condition && qs_next_is(r, "^") &&
        (qs_word_is(token.word, "2") || qs_word_is(token.word, "10")))
        return refuse_xor(r, "write the number before it in binary, as in 0b10");
    return emit(r, step);
}

/* NOLINTBEGIN(misc-no-recursion): qs_reader_descend bounds the depth. */

static qs_status parse_at_precedence(qs_reader *r, int least_precedence);

static qs_status parse_with(qs_reader *r, unsigned division) {
    const unsigned outer = r->division;
    r->division = r->version == 2 ? QS_DIVIDE : division;
    const qs_status status = parse_at_precedence(r, 0);
    r->division = outer;
    return status;
}

static qs_status parse_cast(qs_reader *r) {
    qs_postfix step = {.kind = QS_APPLY_TYPE, .place = qs_here(r)};
    QS_TRY(qs_parse_type(r, &step.type));
    QS_TRY(qs_expect(r, "("));
    QS_TRY(parse_with(r, qs_division_for(step.type)));
    QS_TRY(qs_expect(r, ")"));
    return emit(r, step);
}

static qs_status parse_function(qs_reader *r) {
    const qs_token name = r->lexer.token;
    const spelling *function = FIND(r, functions);
    if (!function)
        return qs_refuse(r, name.place, "the function \"%.*s\" is not supported",
                         QS_QUOTE(name.word));
    qs_lexer_advance(&r->lexer);
    for (int i = 0; i < function->rank; i++) {
        QS_TRY(qs_expect(r, i ? "," : "("));
        QS_TRY(parse_at_precedence(r, 0));
    }
    QS_TRY(qs_expect(r, ")"));
    const qs_postfix_kind kind = function->rank == 1 ? QS_APPLY_UNARY : QS_APPLY_BINARY;
    return emit(r, (qs_postfix){.kind = kind, .place = name.place, .op = function->op});
}

static qs_status parse_register(qs_reader *r, qs_register source, qs_place place) {
    if (source.kind == QS_BITS && !r->in_condition)
        return qs_refuse(r, place,
                         "the bits of \"%.*s\" can be read only in the condition of an if",
                         QS_QUOTE(source.name));
    qs_postfix step = {.kind = QS_PUSH_REGISTER, .place = place, .source = source};
    if (!source.single && (source.kind == QS_PARAMETERS || qs_next_is(r, "["))) {
        step.kind = QS_INDEX_REGISTER;
        QS_TRY(qs_expect(r, "["));
        QS_TRY(parse_with(r, QS_QUOTIENT));
        if (qs_next_is(r, ":"))
            return qs_refuse(r, qs_here(r),
                             "a slice is not supported in an expression; name it first, with let");
        QS_TRY(qs_expect(r, "]"));
    }
    return emit(r, step);
}

static qs_status parse_named(qs_reader *r) {
    const qs_token name = r->lexer.token;
    qs_lexer ahead = r->lexer;
    qs_lexer_advance(&ahead);
    if (qs_type_comes(r) && !qs_symbols_find(&r->symbols, name.word, false))
        return parse_cast(r);
    if (qs_word_is(ahead.token.word, "("))
        return parse_function(r);
    if (qs_next_is(r, "measure") && !qs_symbols_find(&r->symbols, name.word, false))
        return qs_refuse(r, name.place,
                         "measure is not supported in an expression; measure into a bit first");
    qs_symbol symbol;
    QS_TRY(qs_parse_symbol(r, "a value", &symbol));
    if (symbol.kind == QS_SYMBOL_CONSTANT)
        return emit(r, (qs_postfix){.kind = QS_PUSH_VALUE, .value = symbol.value});
    if (symbol.kind == QS_SYMBOL_LOCAL)
        return emit(r, (qs_postfix){.kind = QS_PUSH_LOCAL, .local = symbol.local});
    if (symbol.kind == QS_SYMBOL_LOCAL_QUBIT || symbol.source.kind == QS_QUBITS)
        return qs_refuse(r, name.place, "\"%.*s\" names qubits, which have no value",
                         QS_QUOTE(name.word));
    return parse_register(r, symbol.source, name.place);
}

/* Qiskit lists the labels of a state such as |+r>, as arguments that the gate never reads. */
static bool state_label_comes(const qs_reader *r) {
    if (!r->in_unread_arguments ||
        !(qs_next_is(r, "+") || qs_next_is(r, "-") || qs_next_is(r, "r") || qs_next_is(r, "l")))
        return false;
    qs_lexer ahead = r->lexer;
    qs_lexer_advance(&ahead);
    const qs_symbol *named = qs_symbols_find(&r->symbols, r->lexer.token.word, false);
    const bool has_value =
        named && (named->kind != QS_SYMBOL_REGISTER || named->source.kind == QS_PARAMETERS);
    return !has_value && (qs_word_is(ahead.token.word, ",") || qs_word_is(ahead.token.word, ")"));
}

/* Parses the first operand of an expression, with any unary operators. */
static qs_status parse_first(qs_reader *r) {
    if (state_label_comes(r)) {
        qs_lexer_advance(&r->lexer);
        return emit(r, (qs_postfix){.kind = QS_PUSH_VALUE, .value = qs_integer(0)});
    }
    const qs_place place = qs_here(r);
    const spelling *sign = FIND(r, signs);
    if (sign || qs_next_is(r, "+")) {
        qs_lexer_advance(&r->lexer);
        QS_TRY(parse_at_precedence(r, UNARY_PRECEDENCE));
        return sign ? emit(r, (qs_postfix){.kind = QS_APPLY_UNARY, .place = place, .op = sign->op})
                    : QS_OK;
    }
    if (qs_accept(r, "(")) {
        QS_TRY(parse_at_precedence(r, 0));
        return qs_expect(r, ")");
    }
    return r->lexer.token.kind == QS_TOKEN_NAME ? parse_named(r) : parse_literal(r);
}

static qs_status parse_at_precedence(qs_reader *r, int least_precedence) {
    static const spelling old_power = {"^", QS_POWER, POWER_PRECEDENCE};
    QS_TRY(qs_reader_descend(r, qs_here(r)));
    QS_TRY(parse_first(r));
    for (;;) {
        const spelling *infix =
            r->version == 2 && qs_next_is(r, "^") ? &old_power : FIND(r, infixes);
        if (!infix || infix->rank < least_precedence)
            break;
        if (infix->op == QS_BIT_XOR && r->division != QS_QUOTIENT)
            return refuse_xor(r, "put int() around it");
        const size_t left = r->syntax.steps.count - 1;
        const qs_postfix step = {.kind = QS_APPLY_BINARY,
                                 .place = qs_here(r),
                                 .op = infix->op == QS_DIVIDE ? r->division : infix->op};
        qs_lexer_advance(&r->lexer);
        QS_TRY(parse_at_precedence(r, infix->rank + (infix->rank != POWER_PRECEDENCE)));
        if (step.op >= QS_EQUAL && step.op <= QS_AT_LEAST) {
            const qs_postfix *steps = r->syntax.steps.items;
            QS_TRY(check_compared(r, &steps[left], &steps[r->syntax.steps.count - 1]));
            QS_TRY(check_compared(r, &steps[r->syntax.steps.count - 1], &steps[left]));
        }
        QS_TRY(emit(r, step));
    }
    r->depth--;
    return QS_OK;
}

qs_status qs_parse_expression(qs_reader *r, unsigned division, qs_expression *out) {
    *out = (qs_expression){.steps.first = r->syntax.steps.count, .place = qs_here(r)};
    QS_TRY(parse_with(r, division));
    out->steps.count = r->syntax.steps.count - out->steps.first;
    return QS_OK;
}

qs_status qs_parse_condition(qs_reader *r, bool as_version_3, qs_expression *out) {
    const unsigned version = r->version;
    r->version = as_version_3 ? 3 : version;
    r->in_condition = true;
    QS_TRY(qs_parse_expression(r, QS_QUOTIENT, out));
    r->in_condition = false;
    r->version = version;
    return QS_OK;
}

qs_status qs_parse_count(qs_reader *r, int least, int64_t *count) {
    const bool in_condition = r->in_condition;
    qs_expression expression;
    r->in_condition = false;
    QS_TRY(qs_parse_expression(r, QS_QUOTIENT, &expression));
    r->in_condition = in_condition;
    if (!qs_is_fixed(r, expression))
        return qs_refuse(r, expression.place, "a size or a count must be a constant");
    QS_TRY(qs_evaluate_integer(r, expression, count));
    r->syntax.steps.count = expression.steps.first;
    if (*count < least)
        return qs_refuse(r, expression.place, "this is %" PRId64 "; it must be at least %d", *count,
                         least);
    return QS_OK;
}

qs_status qs_parse_type(qs_reader *r, qs_type *type) {
    const spelling *name = FIND(r, types);
    if (!name)
        return qs_unexpected(r, "one of the types float, angle, int, uint and bool");
    qs_lexer_advance(&r->lexer);
    int64_t width = 0;
    if (qs_accept(r, "[")) {
        QS_TRY(qs_parse_count(r, 1, &width));
        QS_TRY(qs_expect(r, "]"));
    }
    const int64_t widest = name->op == QS_TYPE_ANGLE ? QS_MAX_ANGLE_BITS : 63;
    *type = (qs_type){name->op, name->op != QS_TYPE_FLOAT && width <= widest ? (unsigned)width : 0};
    return QS_OK;
}

/* NOLINTEND(misc-no-recursion) */

qs_status qs_parse_list(qs_reader *r, unsigned division, const char *close, qs_subarray *out) {
    *out = (qs_subarray){.first = r->syntax.expressions.count};
    for (bool more = true; more && !qs_next_is(r, close); more = qs_accept(r, ",")) {
        qs_expression expression;
        QS_TRY(qs_parse_expression(r, division, &expression));
        QS_TRY(qs_array_push(&r->syntax.expressions, r->err, expression));
        out->count++;
    }
    return qs_expect(r, close);
}
