/* Bounds the work and the nesting depth that a short text can ask for.
 *
 * A statement's cost is estimated from its constants (parse/cost.c), and checked against the limits
 * before the statement is executed. Work beyond that estimate is unforeseen: it shows only during
 * execution. It therefore has a lower limit of its own, which takes little time to reach. */
#include "qasm/reader.h"

#include <math.h>

/* Unforeseen work may reach 1/16 of the limit, and an estimate is large from 1/256 of the limit on.
 * Both amounts grow by one for each byte of the text. */
enum { UNFORESEEN_DIVISOR = 16, LARGE_DIVISOR = 256 };

/* Says which limit a cost exceeds, for a message. */
typedef struct excess {
    const char *noun; /* NULL if the cost exceeds no limit */
    double found, most;
} excess;

static excess find_excess(qs_cost sum, double most) {
    if (sum.statements > most)
        return (excess){"statements", sum.statements, most};
    if (sum.terms > most)
        return (excess){"terms of angles", sum.terms, most};
    most *= QS_OPERATIONS_PER_STATEMENT;
    return (excess){sum.operations > most ? "operations" : NULL, sum.operations, most};
}

static qs_status check_whole(qs_reader *r, qs_cost sum) {
    const excess over = find_excess(sum, r->budget.most);
    if (over.noun)
        return qs_exceed(r, r->current,
                         "with its gates, loops and powers written out, the text comes to at least "
                         "%.0f %s here; the most is %.0f",
                         fmin(over.found, 1e18), over.noun, over.most);
    return QS_OK;
}

qs_status qs_reader_add_estimate(qs_reader *r, qs_cost cost) {
    qs_cost_add(&r->budget.estimated, cost, 1);
    r->budget.expected = r->budget.estimated;
    return check_whole(r, r->budget.estimated);
}

bool qs_reader_estimate_is_large(const qs_reader *r) {
    return find_excess(r->budget.estimated, r->budget.most / LARGE_DIVISOR + r->budget.bytes).noun;
}

static qs_cost spent(const qs_reader *r) {
    qs_cost sum = r->budget.spent;
    sum.terms = (double)(r->circuit->nodes.count - r->parameters.count);
    return sum;
}

static qs_cost minus(qs_cost a, qs_cost b) {
    return (qs_cost){.statements = a.statements - b.statements,
                     .operations = a.operations - b.operations,
                     .terms = a.terms - b.terms};
}

static qs_cost least(qs_cost a, qs_cost b) {
    return (qs_cost){.statements = a.statements < b.statements ? a.statements : b.statements,
                     .operations = a.operations < b.operations ? a.operations : b.operations,
                     .terms = a.terms < b.terms ? a.terms : b.terms};
}

/* A statement may spend its own estimate, but nothing that was estimated for later statements. */
qs_status qs_reader_begin(qs_reader *r, qs_cost cost, qs_cost *outer) {
    qs_budget *self = &r->budget;
    qs_cost end = minus(spent(r), self->unforeseen);
    qs_cost_add(&end, cost, 1);
    *outer = self->expected;
    self->expected = least(end, *outer);
    QS_TRY(qs_reader_check_cost(r, cost));
    self->spent.statements++;
    return QS_OK;
}

void qs_reader_end(qs_reader *r, qs_cost outer) {
    qs_budget *self = &r->budget;
    const qs_cost now = spent(r);
    self->unforeseen = minus(now, least(self->expected, minus(now, self->unforeseen)));
    self->expected = outer;
}

qs_status qs_reader_check_cost(qs_reader *r, qs_cost cost) {
    const qs_budget *self = &r->budget;
    qs_cost_add(&cost, spent(r), 1);
    QS_TRY(check_whole(r, cost));
    const excess over =
        find_excess(minus(cost, self->expected), self->most / UNFORESEEN_DIVISOR + self->bytes);
    if (over.noun)
        return qs_exceed(r, r->current,
                         "counts that are not constants, such as those from a gate's arguments or "
                         "from measurements, add at least %.0f %s here; the most is %.0f",
                         over.found, over.noun, over.most);
    return QS_OK;
}

qs_status qs_check_repeated_cost(qs_reader *r, qs_cost each, size_t times) {
    qs_cost all = {0};
    if (each.statements == 0)
        return QS_OK;
    qs_cost_add(&all, each, (double)times);
    return qs_reader_check_cost(r, all);
}

qs_status qs_reader_count_statements(qs_reader *r, double statements) {
    qs_budget *self = &r->budget;
    self->spent.statements += statements;
    return self->spent.statements <= self->expected.statements
               ? QS_OK
               : qs_reader_check_cost(r, (qs_cost){0});
}

qs_status qs_reader_count_operations(qs_reader *r, size_t operations) {
    qs_budget *self = &r->budget;
    self->spent.operations += (double)operations;
    return self->spent.operations <= self->expected.operations
               ? QS_OK
               : qs_reader_check_cost(r, (qs_cost){0});
}

qs_status qs_reader_descend(qs_reader *r, qs_place place) {
    if (r->depth++ == QS_MAX_NESTING)
        return qs_exceed(r, place,
                         "brackets, blocks and gates may nest %d deep, and this is deeper",
                         QS_MAX_NESTING);
    return QS_OK;
}
