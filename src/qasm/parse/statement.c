/* Decides which kind of statement comes next, and parses constants, blocks, conditions and
 * loops. */
#include "qasm/eval/eval.h"
#include "qasm/parse/parse.h"
#include "qasm/parse/prelude.h"

static const qs_block empty = {.first = QS_NO_STATEMENT};

/* A duration or a stretch can only time a delay or a box, and so has no effect. */
static qs_status skip_timing(qs_reader *r, qs_statement *s) {
    qs_token name;
    s->kind = QS_STATEMENT_NOTHING;
    QS_TRY(qs_parse_name(r, &name));
    /* Two values in a row end the expression, so that a missing ; cannot swallow a statement. */
    for (bool more = qs_accept(r, "="); more && r->lexer.token.kind > QS_TOKEN_BAD;) {
        const bool ends_value = r->lexer.token.kind != QS_TOKEN_SIGN || qs_next_is(r, ")");
        if (qs_next_is(r, ";") || qs_next_is(r, "{"))
            break;
        qs_lexer_advance(&r->lexer);
        more = !ends_value || r->lexer.token.kind == QS_TOKEN_SIGN;
    }
    return qs_expect(r, ";");
}

/* Parses a constant or a variable. The two are the same here, since only bits can be assigned
 * to. */
static qs_status parse_constant(qs_reader *r, qs_statement *s) {
    qs_token name;
    if (qs_accept(r, "duration"))
        return skip_timing(r, s);
    QS_TRY(qs_parse_type(r, &s->type));
    QS_TRY(qs_parse_name(r, &name));
    if (qs_next_is(r, ";"))
        return qs_refuse(r, name.place,
                         "a variable without a value is not supported; to make \"%.*s\" a "
                         "parameter, declare it with input",
                         QS_QUOTE(name.word));
    QS_TRY(qs_expect(r, "="));
    QS_TRY(qs_parse_expression(r, qs_division_for(s->type), &s->expression));
    QS_TRY(qs_expect(r, ";"));
    if (!qs_is_fixed(r, s->expression)) {
        s->kind = QS_STATEMENT_BIND;
        s->local = r->n_locals;
        return qs_declare_local(r, name, QS_SYMBOL_LOCAL);
    }
    qs_symbol symbol = {.kind = QS_SYMBOL_CONSTANT};
    QS_TRY(qs_evaluate_as(r, s->expression, s->type, &symbol.value));
    return qs_declare(r, name, symbol);
}

static qs_status parse_lone_measure(qs_reader *r, qs_statement *s) {
    return qs_parse_measure(r, NULL, s);
}

/* NOLINTBEGIN(misc-no-recursion): qs_reader_descend bounds the depth. */

/* Parses a block or a single statement, in a scope of its own. */
static qs_status parse_body(qs_reader *r, qs_block *out) {
    QS_TRY(qs_reader_descend(r, qs_here(r)));
    const size_t outer = qs_symbols_open(&r->symbols);
    QS_TRY(qs_accept(r, "{") ? qs_parse_statements(r, out) : qs_parse_statement(r, out));
    qs_symbols_close(&r->symbols, outer);
    r->depth--;
    return QS_OK;
}

qs_status qs_parse_box(qs_reader *r, qs_statement *s) {
    s->kind = QS_STATEMENT_BLOCK;
    QS_TRY(qs_skip_duration(r));
    return parse_body(r, &s->body);
}

static qs_status parse_if(qs_reader *r, qs_statement *s) {
    s->kind = QS_STATEMENT_IF;
    QS_TRY(qs_expect(r, "("));
    /* Quantinuum adds operators on bits to version 2, and ^ among them is exclusive or. */
    QS_TRY(qs_parse_condition(r, r->symbols.dialects & QS_QUANTINUUM, &s->expression));
    QS_TRY(qs_expect(r, ")"));
    QS_TRY(parse_body(r, &s->body));
    return qs_accept(r, "else") ? parse_body(r, &s->otherwise) : QS_OK;
}

static qs_status parse_values(qs_reader *r, qs_statement *s) {
    if (qs_accept(r, "{")) {
        s->values.kind = QS_SELECT_SET;
        return qs_parse_list(r, qs_division_for(s->type), "}", &s->values.expressions);
    }
    const qs_place place = qs_here(r);
    if (qs_accept(r, "["))
        QS_TRY(qs_parse_selector(r, &s->values));
    if (s->values.kind != QS_SELECT_RANGE)
        return qs_refuse(r, place,
                         "for runs only over a range such as [0:3] or a set such as {1, 4}");
    return qs_expect(r, "]");
}

/* Qiskit declares its loop variables as int, but expects a division of one to keep the fraction. */
static bool is_qiskit_counter(qs_word name) {
    static const char start[] = "_loop_i_";
    return name.length > strlen(start) && memcmp(name.at, start, strlen(start)) == 0;
}

static qs_status parse_for(qs_reader *r, qs_statement *s) {
    s->kind = QS_STATEMENT_FOR;
    s->type.kind = QS_TYPE_INT;
    if (qs_type_comes(r))
        QS_TRY(qs_parse_type(r, &s->type));
    qs_token name;
    QS_TRY(qs_parse_name(r, &name));
    if (is_qiskit_counter(name.word))
        s->type = (qs_type){.kind = QS_TYPE_FLOAT};
    QS_TRY(qs_expect(r, "in"));
    QS_TRY(parse_values(r, s));
    const size_t outer = qs_symbols_open(&r->symbols);
    s->local = r->n_locals;
    QS_TRY(qs_declare_local(r, name, QS_SYMBOL_LOCAL));
    QS_TRY(parse_body(r, &s->body));
    qs_symbols_close(&r->symbols, outer);
    return QS_OK;
}

typedef enum where { ANYWHERE, OUTSIDE_GATES, AT_TOP } where;

typedef struct keyword {
    const char *text;
    where allowed;
    qs_status (*parse)(qs_reader *r, qs_statement *s); /* NULL if it is not supported */
} keyword;

/* clang-format off */
static const keyword keywords[] = {
    {"measure", OUTSIDE_GATES, parse_lone_measure}, {"reset", ANYWHERE, qs_parse_reset},
    {"barrier", ANYWHERE, qs_parse_barrier}, {"nop", ANYWHERE, qs_parse_barrier},
    {"delay", ANYWHERE, qs_parse_delay}, {"box", ANYWHERE, qs_parse_box},
    {"if", ANYWHERE, parse_if}, {"for", ANYWHERE, parse_for}, {"const", ANYWHERE, parse_constant},
    {"include", AT_TOP, qs_parse_include}, {"let", AT_TOP, qs_parse_alias},
    {"qreg", AT_TOP, qs_parse_qreg}, {"creg", AT_TOP, qs_parse_creg},
    {"qubit", AT_TOP, qs_parse_qubit}, {"bit", AT_TOP, qs_parse_bit},
    {"input", AT_TOP, qs_parse_input}, {"output", AT_TOP, qs_parse_output},
    {"gate", AT_TOP, qs_parse_gate}, {"opaque", AT_TOP, qs_parse_opaque},
    {"duration", ANYWHERE, skip_timing}, {"stretch", ANYWHERE, skip_timing},
    {"pragma", OUTSIDE_GATES, qs_parse_pragma},
    {.text = "while"}, {.text = "switch"}, {.text = "break"}, {.text = "continue"}, {.text = "end"},
    {.text = "def"}, {.text = "return"}, {.text = "extern"}, {.text = "cal"}, {.text = "defcal"},
    {.text = "defcalgrammar"}, {.text = "complex"}, {.text = "array"}};
/* clang-format on */

static qs_status parse_keyword(qs_reader *r, const keyword *word, qs_statement *s) {
    if (!word->parse)
        return qs_refuse(r, s->place, "\"%s\" is not supported", word->text);
    if (word->allowed == AT_TOP && r->depth)
        return qs_refuse(r, s->place, "\"%s\" is supported only outside all blocks", word->text);
    if (word->allowed == OUTSIDE_GATES && r->in_gate)
        return qs_refuse(r, s->place, "\"%s\" cannot stand within a gate", word->text);
    qs_lexer_advance(&r->lexer);
    return word->parse(r, s);
}

/* Whether an assignment comes next. Its target may have the same name as a gate or a keyword. */
static bool assignment_comes(const qs_reader *r) {
    qs_lexer ahead = r->lexer;
    qs_lexer_advance(&ahead);
    const qs_word next = ahead.token.word;
    if (ahead.token.kind != QS_TOKEN_SIGN || strchr("({;@", *next.at))
        return false;
    return *next.at != '[' || qs_symbols_find(&r->symbols, r->lexer.token.word, false) ||
           !(qs_type_comes(r) || qs_next_is(r, "qubit") || qs_next_is(r, "bit") ||
             qs_next_is(r, "box") || qs_next_is(r, "delay") || qs_next_is(r, "array") ||
             qs_next_is(r, "complex"));
}

/* These hints to Quantinuum's scheduler change no state. */
static bool scheduling_hint_comes(const qs_reader *r) {
    const qs_word word = r->lexer.token.word;
    return r->symbols.dialects & QS_QUANTINUUM_DEV &&
           (qs_word_is(word, "sleep") || qs_word_is_numbered(word, "order") ||
            qs_word_is_numbered(word, "group"));
}

/* OpenQASM 2 reserves few of the keywords, so a gate that the text defines takes precedence over a
 * keyword of the same name. */
static qs_status parse_any(qs_reader *r, qs_statement *s) {
    static const keyword pragma = {"pragma", OUTSIDE_GATES, qs_parse_pragma};
    static const keyword hint = {"sleep", ANYWHERE, qs_parse_delay};
    if (qs_next_is(r, "{"))
        return qs_parse_box(r, s);
    if (qs_accept(r, "#"))
        return qs_next_is(r, "pragma") ? parse_keyword(r, &pragma, s) : qs_unexpected(r, "pragma");
    if (qs_next_is(r, "@"))
        return qs_refuse(r, s->place,
                         "an @annotation is not supported, as it may change what the circuit does");
    if (qs_next_is(r, "OPENQASM"))
        return qs_refuse(r, s->place, "OPENQASM must be the first statement, and stand once");
    if (r->lexer.token.kind != QS_TOKEN_NAME)
        return qs_accept(r, ";") ? QS_OK : qs_unexpected(r, "a statement");
    if (assignment_comes(r))
        return qs_parse_assignment(r, s);
    if (qs_symbols_find(&r->symbols, r->lexer.token.word, true))
        return qs_parse_call(r, s);
    if (qs_next_is(r, "else"))
        return qs_refuse(r, s->place, "this else follows no if; several statements need { and }");
    for (size_t i = 0; i < QS_COUNT(keywords); i++)
        if (qs_next_is(r, keywords[i].text))
            return parse_keyword(r, &keywords[i], s);
    if (scheduling_hint_comes(r))
        return parse_keyword(r, &hint, s);
    return qs_type_comes(r) ? parse_constant(r, s) : qs_parse_call(r, s);
}

qs_status qs_parse_statement(qs_reader *r, qs_block *out) {
    qs_statement s = {
        .place = qs_here(r), .next = QS_NO_STATEMENT, .body = empty, .otherwise = empty};
    QS_TRY(parse_any(r, &s));
    QS_TRY(qs_estimate_cost(r, &s));
    *out = (qs_block){r->syntax.statements.count, s.cost};
    return qs_array_push(&r->syntax.statements, r->err, s);
}

qs_status qs_parse_statements(qs_reader *r, qs_block *out) {
    *out = empty;
    for (size_t last = QS_NO_STATEMENT; !qs_accept(r, "}");) {
        if (r->lexer.token.kind == QS_TOKEN_END)
            return qs_unexpected(r, "\"}\"");
        qs_block one;
        QS_TRY(qs_parse_statement(r, &one));
        *(last == QS_NO_STATEMENT ? &out->first : &r->syntax.statements.items[last].next) =
            one.first;
        last = one.first;
        qs_cost_add(&out->cost, one.cost, 1);
    }
    return QS_OK;
}

/* NOLINTEND(misc-no-recursion) */
