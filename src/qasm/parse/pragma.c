/* Parses Amazon Braket's pragmas. A pragma ends with its line. A pragma is skipped only if it is
 * known to leave the circuit unchanged, and unknown ones are refused. */
#include "circuit/givens.h"
#include "qasm/parse/parse.h"

enum { MOST_ROWS = 1 << QS_MAX_GIVENS_WIRES };

static bool is_in_line(const qs_reader *r, size_t line) {
    return r->lexer.token.kind != QS_TOKEN_END && qs_here(r).line == line;
}

static qs_status expect_line_end(qs_reader *r, size_t line) {
    if (is_in_line(r, line))
        qs_accept(r, ";");
    return is_in_line(r, line) ? qs_unexpected(r, "the end of the pragma's line") : QS_OK;
}

/* Skips a result pragma, since the caller chooses the outputs. The pragma may name a physical qubit
 * that no other statement does, and that qubit must still be among the circuit's wires. */
static qs_status skip_result(qs_reader *r, size_t line) {
    while (is_in_line(r, line) && r->lexer.token.kind != QS_TOKEN_BAD && !qs_next_is(r, ";")) {
        qs_qasm_operand qubit;
        if (r->lexer.token.kind == QS_TOKEN_PHYSICAL)
            QS_TRY(qs_parse_operand(r, &qubit));
        else
            qs_lexer_advance(&r->lexer);
    }
    return expect_line_end(r, line);
}

/* Adds a number such as 0.5 or 0.5im, times `sign`, to the real or the imaginary part. */
static qs_status add_term(qs_reader *r, double sign, double parts[2]) {
    qs_token number = r->lexer.token;
    const qs_word word = number.word;
    const bool imaginary = number.kind == QS_TOKEN_QUANTITY && word.length > 2 &&
                           memcmp(word.at + word.length - 2, "im", 2) == 0;
    if (imaginary)
        number = qs_lexer_start(word.at, word.length - 2).token;
    if (number.kind != QS_TOKEN_INTEGER && number.kind != QS_TOKEN_REAL)
        return qs_unexpected(r, "a number such as 0.6 - 0.8im");
    parts[imaginary] +=
        sign * (number.kind == QS_TOKEN_REAL ? number.real : (double)number.integer);
    qs_lexer_advance(&r->lexer);
    return QS_OK;
}

static qs_status parse_entry(qs_reader *r) {
    double parts[2] = {0};
    do {
        const bool negative = qs_accept(r, "-");
        if (!negative)
            qs_accept(r, "+");
        QS_TRY(add_term(r, negative ? -1 : 1, parts));
    } while (qs_next_is(r, "+") || qs_next_is(r, "-"));
    return qs_array_append(&r->circuit->entries, parts, 2, r->err);
}

static qs_status parse_row(qs_reader *r, size_t *length) {
    QS_TRY(qs_expect(r, "["));
    *length = 0;
    do {
        if (++*length > MOST_ROWS)
            return qs_exceed(r, qs_here(r), "#pragma braket unitary may act on %d qubits at most",
                             QS_MAX_GIVENS_WIRES);
        QS_TRY(parse_entry(r));
    } while (qs_accept(r, ","));
    return qs_expect(r, "]");
}

/* Appends a square matrix to the circuit's entries, and gives its number of rows. */
static qs_status parse_matrix(qs_reader *r, size_t *size) {
    const qs_place place = qs_here(r);
    size_t n_rows = 0, length = 0;
    QS_TRY(qs_expect(r, "["));
    do {
        QS_TRY(parse_row(r, n_rows ? &length : size));
        if (n_rows++ && length != *size)
            break;
    } while (n_rows <= *size && qs_accept(r, ","));
    if (n_rows != *size || (n_rows > 1 && length != *size))
        return qs_refuse(r, place, "this matrix is not square");
    return qs_expect(r, "]");
}

/* Applies the checks of qs_circuit_unitary to a matrix, by appending it to a temporary circuit. */
static qs_status check_matrix(const double *matrix, size_t n_qubits, qs_error *err) {
    static const unsigned wires[QS_MAX_GIVENS_WIRES] = {0, 1, 2, 3};
    qs_circuit *scratch = NULL;
    QS_TRY(qs_circuit_create(QS_MAX_GIVENS_WIRES, &scratch, err));
    const qs_status status = qs_circuit_unitary(scratch, matrix, wires, n_qubits, NULL, err);
    qs_circuit_destroy(scratch);
    return status;
}

static qs_status parse_unitary(qs_reader *r, qs_statement *s) {
    const size_t matrix = r->circuit->entries.count;
    size_t size = 0, line = 0;
    QS_TRY(qs_expect(r, "("));
    QS_TRY(parse_matrix(r, &size));
    QS_TRY(qs_expect(r, ")"));
    do {
        line = qs_here(r).line;
        QS_TRY(qs_parse_next_operand(r, QS_QUBITS, s));
    } while (qs_accept(r, ","));
    const size_t n_qubits = s->operands.count;
    if (n_qubits > QS_MAX_GIVENS_WIRES || size != (size_t)1 << n_qubits)
        return qs_refuse(r, s->place, "a matrix of %zu rows cannot act on %zu qubit%s", size,
                         n_qubits, n_qubits == 1 ? "" : "s");
    QS_TRY(qs_at(r, s->place, check_matrix(r->circuit->entries.items + matrix, n_qubits, r->err)));
    s->kind = QS_STATEMENT_GATE;
    s->gate = (qs_definition){
        .native = &qs_unitaries[n_qubits - 1], .n_qubits = n_qubits, .matrix = matrix};
    return expect_line_end(r, line);
}

qs_status qs_parse_pragma(qs_reader *r, qs_statement *s) {
    const bool braket = is_in_line(r, s->place.line) && qs_accept(r, "braket");
    const bool named = is_in_line(r, s->place.line);
    if (braket && named && qs_accept(r, "result"))
        return skip_result(r, s->place.line);
    if (braket && named && qs_accept(r, "unitary"))
        return parse_unitary(r, s);
    if (braket && named && qs_accept(r, "verbatim")) {
        QS_TRY(qs_expect(r, "box"));
        return qs_parse_box(r, s);
    }
    if (braket && named && qs_accept(r, "noise"))
        return qs_refuse(r, s->place,
                         "#pragma braket noise %.*s is not supported, as only circuits without "
                         "noise can be simulated",
                         QS_QUOTE(r->lexer.token.word));
    const qs_word name = named ? r->lexer.token.word : (qs_word){"", 0};
    return qs_refuse(r, s->place,
                     "#pragma %s%.*s is not supported, as it may change what the circuit does",
                     braket ? "braket " : "", QS_QUOTE(name));
}
