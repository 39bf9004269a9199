/* Executes statements: unrolls loops, and appends both branches of a condition on measured bits. */
#include "qasm/eval/eval.h"

static qs_status check_operands(qs_reader *r, const qs_statement *s) {
    for (size_t i = 0, element = 0; i < s->operands.count; i++)
        QS_TRY(
            qs_broadcast_element(r, &r->syntax.operands.items[s->operands.first + i], 0, &element));
    return QS_OK;
}

static qs_status execute_measure_or_reset(qs_reader *r, const qs_statement *s) {
    const qs_qasm_operand *operands = &r->syntax.operands.items[s->operands.first];
    size_t size = 0, qubit = 0, bit = 0;
    QS_TRY(qs_broadcast_size(r, s, &size));
    if (s->kind == QS_STATEMENT_MEASURE && size > 1 &&
        (qs_is_single(&operands[0]) || qs_is_single(&operands[1])))
        return qs_refuse(r, s->place, "measure needs as many bits as qubits, and has 1 and %zu",
                         size);
    for (size_t index = 0; index < size; index++) {
        QS_TRY(qs_broadcast_element(r, &operands[0], index, &qubit));
        if (s->kind == QS_STATEMENT_MEASURE)
            QS_TRY(qs_broadcast_element(r, &operands[1], index, &bit));
        QS_TRY(s->kind == QS_STATEMENT_MEASURE ? qs_defer_measure(r, (unsigned)qubit, bit)
                                               : qs_defer_reset(r, (unsigned)qubit));
    }
    return QS_OK;
}

qs_status qs_add_locals(qs_reader *r, size_t count) {
    QS_TRY(qs_reader_count_operations(r, count));
    QS_TRY(qs_array_reserve(&r->locals, count, r->err));
    r->locals.count += count;
    return QS_OK;
}

/* NOLINTBEGIN(misc-no-recursion): qs_reader_descend bounds the depth. */

static qs_status execute_block(qs_reader *r, qs_block block);

qs_status qs_execute_nested(qs_reader *r, qs_block block) {
    QS_TRY(qs_reader_descend(r, r->current));
    QS_TRY(execute_block(r, block));
    r->depth--;
    return QS_OK;
}

static qs_status execute_if(qs_reader *r, const qs_statement *s) {
    qs_value value;
    QS_TRY(qs_evaluate_in_case(r, s, (qs_controls){0}, &value));
    if (qs_is_number(value))
        return qs_execute_nested(r, qs_number_of(value) != 0 ? s->body : s->otherwise);

    /* The cases of both branches are found first, since either branch may overwrite the bits. */
    const qs_block branches[] = {s->body, s->otherwise};
    const qs_subarray outer = r->active;
    qs_subarray cases[2];
    for (size_t branch = 0; branch < 2; branch++) {
        cases[branch] = (qs_subarray){.first = r->cases.count};
        if (branches[branch].first != QS_NO_STATEMENT)
            QS_TRY(qs_collect_cases(r, s, (qs_criterion){.wanted = branch == 0}, &cases[branch]));
    }
    for (size_t branch = 0; branch < 2; branch++) {
        r->active = cases[branch];
        if (r->active.count)
            QS_TRY(qs_execute_nested(r, branches[branch]));
    }
    r->active = outer;
    r->cases.count = cases[0].first;
    return QS_OK;
}

static qs_status execute_assignment(qs_reader *r, const qs_statement *s) {
    /* pytket leaves registers whose names start so out of its results. */
    static const char scratch[] = "tk_SCRATCH_BIT";
    const qs_qasm_operand *target = &r->syntax.operands.items[s->operands.first];
    const qs_word name = target->source.name;
    const bool is_scratch =
        name.length >= strlen(scratch) && memcmp(name.at, scratch, strlen(scratch)) == 0;
    size_t n_bits = 0, bit = 0;
    QS_TRY(qs_broadcast_size(r, s, &n_bits));
    if (n_bits > QS_MAX_ASSIGNED_BITS)
        return qs_exceed(r, s->place, "this assigns to %zu bits at once; the most is %d", n_bits,
                         QS_MAX_ASSIGNED_BITS);
    /* Every bit's cases are found before any bit changes, as the value may read these bits. */
    const size_t n_cases_before = r->cases.count;
    qs_subarray ones[QS_MAX_ASSIGNED_BITS];
    for (size_t i = 0; i < n_bits; i++)
        QS_TRY(qs_collect_cases(r, s, (qs_criterion){.index = i, .n_bits = n_bits}, &ones[i]));
    for (size_t i = 0; i < n_bits; i++) {
        QS_TRY(qs_broadcast_element(r, target, i, &bit));
        QS_TRY(qs_defer_assign(r, bit, ones[i], is_scratch));
    }
    r->cases.count = n_cases_before;
    return QS_OK;
}

static qs_status execute_for(qs_reader *r, const qs_statement *s) {
    qs_series series;
    QS_TRY(qs_series_of(r, &s->values, NULL, &series));
    QS_TRY(qs_reader_count_statements(r, (double)series.count));
    QS_TRY(qs_check_repeated_cost(r, s->body.cost, series.count));
    for (size_t i = 0; i < series.count; i++) {
        qs_value *variable = &r->locals.items[r->first_local + s->local];
        QS_TRY(qs_series_value(r, &series, i, variable));
        QS_TRY(qs_at(r, s->place, qs_value_convert(r->circuit, s->type, variable, r->err)));
        QS_TRY(qs_execute_nested(r, s->body));
    }
    return QS_OK;
}

static qs_status execute_statement(qs_reader *r, const qs_statement *s) {
    switch (s->kind) {
    case QS_STATEMENT_NOTHING:
        return check_operands(r, s);
    case QS_STATEMENT_GATE:
        return qs_execute_gate(r, s);
    case QS_STATEMENT_BLOCK:
        return qs_execute_nested(r, s->body);
    case QS_STATEMENT_IF:
        return execute_if(r, s);
    case QS_STATEMENT_ASSIGN:
        return execute_assignment(r, s);
    case QS_STATEMENT_FOR:
        return execute_for(r, s);
    case QS_STATEMENT_BIND:
        return qs_evaluate_as(r, s->expression, s->type,
                              &r->locals.items[r->first_local + s->local]);
    default:
        return execute_measure_or_reset(r, s);
    }
}

static qs_status execute_block(qs_reader *r, qs_block block) {
    for (size_t at = block.first; at != QS_NO_STATEMENT; at = r->syntax.statements.items[at].next) {
        const qs_statement *s = &r->syntax.statements.items[at];
        qs_cost outer;
        QS_TRY(qs_reader_begin(r, s->cost, &outer));
        QS_TRY(execute_statement(r, s));
        qs_reader_end(r, outer);
    }
    return QS_OK;
}

/* NOLINTEND(misc-no-recursion) */

qs_status qs_execute(qs_reader *r, qs_block statement) {
    r->locals.count = 0;
    QS_TRY(qs_add_locals(r, r->n_locals));
    return execute_block(r, statement);
}
