/* Appends gates, and rewrites the latest ones as a modifier or a condition asks. */
#include "qasm/eval/eval.h"

/* What a call counts toward the limit on gates. A matrix counts as the rotations that it may
 * become. */
static size_t gates_in(const qs_gate_call *call) {
    return call->gate->steps[0].kind == QS_STEP_MATRIX
               ? (size_t)1 << (2 * call->gate->n_targets - 1)
               : 1;
}

qs_status qs_emit(qs_reader *r, qs_gate_call call) {
    return qs_circuit_append(r->circuit, &call, 0, gates_in(&call), NULL, r->err);
}

void qs_remove_calls(qs_reader *r, size_t first) {
    qs_circuit *circuit = r->circuit;
    while (circuit->calls.count > first)
        circuit->n_gates -= gates_in(&circuit->calls.items[--circuit->calls.count]);
}

qs_status qs_rewrite_controlled(qs_reader *r, size_t first, qs_controls controls) {
    QS_TRY(qs_reader_count_operations(r, r->circuit->calls.count - first));
    for (size_t i = first; i < r->circuit->calls.count; i++) {
        r->circuit->calls.items[i].controls.wires |= controls.wires;
        r->circuit->calls.items[i].controls.values |= controls.values;
    }
    return QS_OK;
}

qs_status qs_rewrite_inverse(qs_reader *r, size_t first) {
    qs_gate_call *calls = r->circuit->calls.items;
    QS_TRY(qs_reader_count_operations(r, r->circuit->calls.count - first));
    for (size_t low = first, high = r->circuit->calls.count; low < high--; low++) {
        qs_gate_call early = calls[low], late = calls[high];
        early.inverse = !early.inverse;
        late.inverse = !late.inverse;
        calls[low] = late;
        calls[high] = early;
    }
    return QS_OK;
}

qs_status qs_rewrite_repeated(qs_reader *r, size_t first, double times) {
    const double copies = (times - 1) * (double)(r->circuit->calls.count - first);
    if (times == 0) {
        qs_remove_calls(r, first);
        return QS_OK;
    }
    QS_TRY(qs_reader_count_statements(r, copies));
    for (size_t i = 0; i < (size_t)copies; i++)
        QS_TRY(qs_emit(r, r->circuit->calls.items[first + i]));
    return QS_OK;
}

/* Each active case gets a copy of the calls, with the case as further controls. A call whose own
 * control contradicts its case is left out. */
qs_status qs_rewrite_conditional(qs_reader *r, size_t first) {
    const qs_controls *cases = r->cases.items + r->active.first;
    if (!cases[0].wires)
        return QS_OK;
    const size_t length = r->circuit->calls.count - first;
    QS_TRY(qs_rewrite_repeated(r, first, (double)r->active.count));
    qs_gate_call *calls = r->circuit->calls.items;
    size_t kept = first;
    for (size_t i = first; i < r->circuit->calls.count; i++) {
        const qs_controls own = calls[i].controls, added = cases[(i - first) / length];
        if ((own.values ^ added.values) & own.wires & added.wires) {
            r->circuit->n_gates -= gates_in(&calls[i]);
            continue;
        }
        calls[kept] = calls[i];
        calls[kept++].controls = (qs_controls){own.wires | added.wires, own.values | added.values};
    }
    r->circuit->calls.count = kept;
    return QS_OK;
}
