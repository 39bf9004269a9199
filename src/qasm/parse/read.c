/* The reader's entry points: they parse and execute the prelude, and then the caller's text. */
#include "qasm/eval/eval.h"
#include "qasm/parse/parse.h"
#include "qasm/parse/prelude.h"

#include <stdio.h>
#include <stdlib.h>

static qs_status read_version(qs_reader *r) {
    if (!qs_accept(r, "OPENQASM"))
        return QS_OK;
    const qs_token token = r->lexer.token;
    if (token.kind != QS_TOKEN_INTEGER && token.kind != QS_TOKEN_REAL)
        return qs_unexpected(r, "a version");
    const double version = token.kind == QS_TOKEN_REAL ? token.real : (double)token.integer;
    if (version < 2 || version >= 4)
        return qs_refuse(r, token.place, "OpenQASM %.*s is not supported; versions 2 and 3 are",
                         QS_QUOTE(token.word));
    r->version = (unsigned)version;
    qs_lexer_advance(&r->lexer);
    return qs_expect(r, ";");
}

/* The reader goes through the text up to three times. TRY executes each statement as soon as it is
 * parsed, which is enough for most texts. If the statements expand to far more work than the text
 * is long, TRY gives up. ESTIMATE then checks the cost of the whole text without executing any of
 * it, and EXECUTE builds the circuit. */
typedef enum read_mode { TRY, ESTIMATE, EXECUTE } read_mode;

static bool gives_up(const qs_reader *r, read_mode how) {
    return how == TRY && qs_reader_estimate_is_large(r);
}

static bool executes(const qs_reader *r, read_mode how) {
    return how != ESTIMATE && !gives_up(r, how);
}

/* Parses one top-level statement, executes it, and discards its syntax unless it defines a gate. */
static qs_status read_statement(qs_reader *r, read_mode how) {
    qs_syntax *syntax = &r->syntax;
    const qs_syntax before = *syntax;
    const bool defines = qs_next_is(r, "gate");
    qs_block statement;
    r->n_locals = 0;
    QS_TRY(qs_parse_statement(r, &statement));
    QS_TRY(qs_reader_add_estimate(r, statement.cost));
    if (executes(r, how))
        QS_TRY(qs_execute(r, statement));
    if (defines) {
        syntax->statements.count--; /* only the statements of the gate's body stay */
        return QS_OK;
    }
    syntax->steps.count = before.steps.count;
    syntax->expressions.count = before.expressions.count;
    syntax->operands.count = before.operands.count;
    syntax->modifiers.count = before.modifiers.count;
    syntax->statements.count = before.statements.count;
    return QS_OK;
}

static qs_status read_statements(qs_reader *r, read_mode how) {
    for (r->current = qs_here(r); r->lexer.token.kind != QS_TOKEN_END && !gives_up(r, how);
         r->current = qs_here(r))
        QS_TRY(read_statement(r, how));
    return QS_OK;
}

static qs_status read_prelude(qs_reader *r) {
    const qs_controls always = {0};
    QS_TRY(qs_circuit_create(QS_MAX_WIRES, &r->circuit, r->err));
    QS_TRY(qs_array_push(&r->cases, r->err, always));
    r->active.count = 1;
    r->budget = (qs_budget){.most = QS_MAX_STATEMENTS};
    for (const qs_prelude_part *part = qs_prelude; part < qs_prelude + QS_N_PRELUDE_PARTS; part++) {
        r->lexer = qs_lexer_start(part->text, strlen(part->text));
        /* Line 0 makes an error within a gate of the prelude point at the user's call of that
         * gate. */
        r->lexer.place.line = 0;
        QS_TRY(read_statements(r, EXECUTE));
        for (size_t i = r->symbols.scope; i < r->symbols.all.count; i++)
            r->symbols.all.items[i].dialect = part->dialect;
        qs_symbols_open(&r->symbols);
    }
    return QS_OK;
}

typedef struct request {
    const char *text;
    size_t length, max_statements;
    const qs_qasm_options *options;
} request;

static qs_status read_text(qs_reader *r, const request *asked, read_mode how) {
    r->lexer = qs_lexer_start(asked->text, asked->length);
    r->budget = (qs_budget){.most = (double)asked->max_statements, .bytes = (double)asked->length};
    QS_TRY(read_version(r));
    r->symbols.dialects = r->version == 2 ? 0 : QS_BRAKET; /* Braket writes no include */
    QS_TRY(read_statements(r, how));
    return executes(r, how) ? qs_finish_wires(r) : QS_OK;
}

/* Puts the place of a failure before its message. A failure within a gate's body also names the
 * line of the call. */
static void locate(const qs_reader *r, const char *file) {
    if (!r->err)
        return;
    const qs_error cause = *r->err;
    const qs_place at = r->failed_at.line ? r->failed_at : r->current;
    char call[64] = "";
    if (r->call_depth && at.line != r->current.line)
        snprintf(call, sizeof call, " (in a gate that line %zu calls)", r->current.line);
    if (file)
        qs_error_set(r->err, "%.500s:%zu:%zu: %s%s", file, at.line, at.column, cause.message, call);
    else
        qs_error_set(r->err, "line %zu, column %zu: %s%s", at.line, at.column, cause.message, call);
}

static void free_reader(qs_reader *r) {
    void *const allocations[] = {r->symbols.all.items,
                                 r->symbols.buckets.items,
                                 r->syntax.steps.items,
                                 r->syntax.expressions.items,
                                 r->syntax.operands.items,
                                 r->syntax.modifiers.items,
                                 r->syntax.statements.items,
                                 r->elements.items,
                                 r->parameters.items,
                                 r->stack.items,
                                 r->locals.items,
                                 r->cases.items,
                                 r->deferral.location.items};
    for (size_t i = 0; i < QS_COUNT(allocations); i++)
        free(allocations[i]);
}

static qs_status read_all(qs_reader *r, const request *asked, read_mode how) {
    const char *file = asked->options->file_name;
    QS_TRY(read_prelude(r));
    qs_status status = read_text(r, asked, how);
    if (status != QS_OK)
        locate(r, file);
    if (status != QS_OK || !executes(r, how))
        return status;
    status = qs_reader_assign_columns(r, asked->options);
    return file ? qs_about(file, status, r->err) : status;
}

/* Sets `overflowed` if the text has too many hidden wires, but few enough qubits to reuse them. */
static qs_status read_circuit(const request *asked, bool reuses, bool *overflowed, qs_circuit **out,
                              qs_error *err) {
    for (read_mode how = TRY;; how++) {
        qs_reader reader = {.err = err, .wires.reuses = reuses};
        const qs_status status = read_all(&reader, asked, how);
        *overflowed = reader.wires.overflow.line && reader.wires.n_used <= QS_MAX_MIXED_WIRES;
        free_reader(&reader);
        if (status == QS_OK && executes(&reader, how)) {
            *out = reader.circuit;
            return QS_OK;
        }
        qs_circuit_destroy(reader.circuit);
        QS_TRY(status);
    }
}

/* A text that fits is deferred without a channel, so that it keeps all that a pure state can do. */
qs_status qs_qasm_read(const char *text, size_t length, const qs_qasm_options *options,
                       size_t max_statements, qs_circuit **out, qs_error *err) {
    const request asked = {text, length, max_statements, options};
    bool overflowed = false;
    const qs_status status = read_circuit(&asked, false, &overflowed, out, err);
    return status != QS_OK && status != QS_ERR_MEMORY && overflowed
               ? read_circuit(&asked, true, &overflowed, out, err)
               : status;
}

qs_status qs_circuit_from_qasm(const char *text, size_t length, const qs_qasm_options *options,
                               qs_circuit **out, qs_error *err) {
    QS_REQUIRE(out);
    *out = NULL;
    if (length)
        QS_REQUIRE(text);
    QS_REQUIRE_KNOWN(options);
    const qs_qasm_options chosen = options ? *options : (qs_qasm_options){0};
    for (size_t i = 0; i < chosen.n_inputs; i++)
        if (!chosen.inputs || !chosen.inputs[i])
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "name %zu of the inputs is NULL; it must be a valid pointer", i);
    return qs_qasm_read(length ? text : "", length, &chosen, QS_MAX_STATEMENTS, out, err);
}
