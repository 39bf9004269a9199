/* Finds the measurement outcomes under which a condition holds, or an assigned bit is 1.
 *
 * A case gives a value to each of some hidden wires, so it can serve as the controls of a gate. The
 * search is a decision tree: evaluate the expression in a case and, if the value still depends on a
 * hidden wire, try both values of that wire. The cases that result never overlap. */
#include "qasm/eval/eval.h"

#include <math.h>

qs_status qs_evaluate_in_case(qs_reader *r, const qs_statement *s, qs_controls assumed,
                              qs_value *out) {
    r->assumed = assumed;
    QS_TRY(qs_evaluate(r, s->expression, out));
    if (out->kind == QS_VALUE_SYMBOLIC)
        return qs_refuse(r, s->expression.place, "a condition cannot depend on an input parameter");
    return QS_OK;
}

static qs_status meets(qs_reader *r, const qs_statement *s, qs_value value, qs_criterion test,
                       bool *met) {
    const double number = qs_number_of(value);
    *met = (number != 0) == test.wanted;
    if (!test.n_bits)
        return QS_OK;
    if (number < 0 || number != floor(number) || number >= ldexp(1, (int)test.n_bits))
        return test.n_bits == 1
                   ? qs_refuse(r, s->expression.place, "this can be %g, and a bit must be 0 or 1",
                               number)
                   : qs_refuse(r, s->expression.place,
                               "this can be %g, and %zu bits hold only the integers from 0 to "
                               "2**%zu - 1",
                               number, test.n_bits, test.n_bits);
    const uint64_t bits = value.kind == QS_VALUE_REAL ? (uint64_t)number : (uint64_t)value.integer;
    *met = bits >> test.index & 1;
    return QS_OK;
}

/* Splits the case `assumed` on one measurement after another until the expression has a value, and
 * appends the resulting cases that meet the criterion to `cases`. */
/* NOLINTNEXTLINE(misc-no-recursion): the number of hidden wires bounds the depth. */
static qs_status split(qs_reader *r, const qs_statement *s, qs_controls assumed, qs_criterion test,
                       qs_subarray *cases) {
    qs_value value;
    QS_TRY(qs_evaluate_in_case(r, s, assumed, &value));
    if (value.kind == QS_VALUE_UNDECIDED) {
        assumed.wires |= 1U << value.wire;
        QS_TRY(split(r, s, assumed, test, cases));
        assumed.values |= 1U << value.wire;
        return split(r, s, assumed, test, cases);
    }
    bool met = false;
    QS_TRY(meets(r, s, value, test, &met));
    if (!met)
        return QS_OK;
    if (cases->count++ == QS_MAX_CASES)
        return qs_exceed(r, s->place, "this condition splits into more than %d cases, the most",
                         QS_MAX_CASES);
    return qs_array_push(&r->cases, r->err, assumed);
}

qs_status qs_collect_cases(qs_reader *r, const qs_statement *s, qs_criterion test,
                           qs_subarray *cases) {
    *cases = (qs_subarray){.first = r->cases.count};
    for (size_t i = 0; i < r->active.count; i++)
        QS_TRY(split(r, s, r->cases.items[r->active.first + i], test, cases));
    return QS_OK;
}
