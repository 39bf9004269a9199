/* Estimates the work of executing a statement, as far as its constants determine that. */
#include "qasm/eval/eval.h"
#include "qasm/parse/parse.h"

#include <math.h>

static double count_steps(const qs_reader *r, qs_subarray expressions) {
    double steps = 0;
    for (size_t i = 0; i < expressions.count; i++)
        steps += (double)r->syntax.expressions.items[expressions.first + i].steps.count;
    return steps;
}

/* Counts the operators and constants of an expression that has variables, since each of them may
 * become a node of an angle. An expression of constants alone counts as 0. */
static double count_terms(const qs_reader *r, qs_expression expression) {
    size_t variables = 0;
    for (size_t i = 0; i < expression.steps.count; i++) {
        const qs_postfix *step = &r->syntax.steps.items[expression.steps.first + i];
        variables += step->kind == QS_PUSH_VALUE ? !qs_is_number(step->value)
                                                 : step->kind <= QS_INDEX_REGISTER;
    }
    return variables ? (double)(expression.steps.count - variables) : 0;
}

/* Counts a selector's values. A range with a part that is not constant counts as 0. */
static qs_status count_values(qs_reader *r, const qs_selector *selector, const qs_register *source,
                              double *count) {
    *count = 0;
    for (size_t i = 0; selector->kind == QS_SELECT_RANGE && i < selector->expressions.count; i++)
        if (!qs_is_fixed(r, r->syntax.expressions.items[selector->expressions.first + i]))
            return QS_OK;
    qs_series series;
    QS_TRY(qs_series_of(r, selector, source, &series));
    *count = (double)series.count;
    return QS_OK;
}

/* Turns the cost of a gate into that of its power. This mirrors qs_rewrite_power. */
static qs_status add_power(qs_reader *r, const qs_definition *gate, qs_expression expression,
                           qs_cost *cost) {
    qs_value exponent = qs_integer(0);
    if (qs_is_fixed(r, expression))
        QS_TRY(qs_evaluate(r, expression, &exponent));
    const double times = fabs(qs_number_of(exponent));
    const bool whole = qs_is_number(exponent) && times == floor(times);
    cost->operations += (double)expression.steps.count;
    if (cost->gates == 1 && cost->rotations == 1 && whole) {
        cost->terms += 3; /* a sign, the exponent and their product */
    } else if (whole && times > 0) {
        qs_cost_add(cost, (qs_cost){.statements = cost->gates}, times - 1);
        cost->gates *= times;
    } else {
        const size_t n_wires = gate->n_qubits - (gate->native ? gate->native->n_controls : 0);
        cost->operations += whole ? 0 : qs_matrix_power_work(cost->gates, n_wires);
        cost->gates = cost->rotations = 0;
    }
    return QS_OK;
}

/* Gives the cost of a gate call for one index of its broadcast. */
static qs_status cost_of_gate(qs_reader *r, const qs_statement *s, qs_cost *cost) {
    const bool native = s->gate.native;
    *cost = native ? (qs_cost){.gates = 1, .rotations = s->gate.n_angles == 1} : s->gate.body.cost;
    cost->operations += count_steps(r, s->arguments) + (double)s->gate.n_locals;
    for (size_t i = 0; i < s->arguments.count; i++)
        cost->terms +=
            fmax(count_terms(r, r->syntax.expressions.items[s->arguments.first + i]), native);
    for (size_t i = s->modifiers.count; i--;) {
        const qs_gate_modifier *modifier = &r->syntax.modifiers.items[s->modifiers.first + i];
        cost->operations += 1 + cost->gates;
        if (modifier->kind == QS_POW)
            QS_TRY(add_power(r, &s->gate, modifier->exponent, cost));
    }
    return QS_OK;
}

/* A statement on whole registers is executed once for each of their elements. */
static qs_status add_broadcast(qs_reader *r, qs_statement *s) {
    qs_cost each = {0};
    double size = 1;
    if (s->kind == QS_STATEMENT_GATE)
        QS_TRY(cost_of_gate(r, s, &each));
    for (size_t i = 0; i < s->operands.count; i++) {
        const qs_qasm_operand *operand = &r->syntax.operands.items[s->operands.first + i];
        double count = 0;
        if (s->kind != QS_STATEMENT_NOTHING && !qs_is_single(operand))
            QS_TRY(count_values(r, &operand->selector, &operand->source, &count));
        size = fmax(size, count);
        const double steps = count_steps(r, operand->selector.expressions);
        each.operations += 1 + (operand->selector.kind == QS_SELECT_SET ? 0 : steps);
        s->cost.operations += operand->selector.kind == QS_SELECT_ONE ? 0 : steps;
    }
    s->cost.statements = size;
    qs_cost_add(&s->cost, each, size);
    return QS_OK;
}

qs_status qs_estimate_cost(qs_reader *r, qs_statement *s) {
    double iterations = 1;
    s->cost = (qs_cost){.statements = 1};
    switch (s->kind) {
    case QS_STATEMENT_BIND:
        s->cost.terms = count_terms(r, s->expression);
        /* fall through */
    case QS_STATEMENT_IF:
        s->cost.operations = (double)s->expression.steps.count;
        break;
    case QS_STATEMENT_FOR:
        QS_TRY(count_values(r, &s->values, NULL, &iterations));
        s->cost.statements += iterations;
        s->cost.operations = count_steps(r, s->values.expressions);
        break;
    case QS_STATEMENT_ASSIGN:
        s->cost.operations = (double)s->expression.steps.count;
        return add_broadcast(r, s);
    case QS_STATEMENT_BLOCK:
        break;
    default:
        return add_broadcast(r, s);
    }
    qs_cost_add(&s->cost, s->body.cost, iterations);
    qs_cost_add(&s->cost, s->otherwise.cost, 1);
    return QS_OK;
}
