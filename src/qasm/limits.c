/* Bounds the work and the depth that a short text can ask for. */
#include "qasm/reader.h"

#include <math.h>

qs_status qs_reader_foresee(qs_reader *r, double statements) {
    if (statements <= (double)r->statements_left)
        return QS_OK;
    const double total = statements + (double)(r->max_statements - r->statements_left);
    return qs_exceed(
        r, r->current,
        "with its gates, loops and powers written out, the text comes to at least %.0f "
        "statements here; the most is %zu",
        fmin(total, 1e18), r->max_statements);
}

qs_status qs_reader_spend(qs_reader *r, size_t statements) {
    QS_TRY(qs_reader_foresee(r, (double)statements));
    r->statements_left -= statements;
    return QS_OK;
}

qs_status qs_reader_work(qs_reader *r, size_t operations) {
    if (operations > r->operations_left)
        return qs_exceed(r, r->current,
                         "the text's expressions and modifiers come to more than %zu operations "
                         "here, which is the most",
                         r->max_statements * QS_OPERATIONS_PER_STATEMENT);
    r->operations_left -= operations;
    return QS_OK;
}

qs_status qs_reader_descend(qs_reader *r, qs_place place) {
    if (r->depth++ == QS_MAX_NESTING)
        return qs_exceed(r, place,
                         "brackets, blocks and gates may nest %d deep, and this is deeper",
                         QS_MAX_NESTING);
    return QS_OK;
}
