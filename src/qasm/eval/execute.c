/* Runs statements: writes out gates, loops and both sides of a condition. */
#include "qasm/eval/eval.h"

#include <math.h>

/* A statement on whole registers acts on their first members, then their second, and so on. */
static qs_status count_rounds(qs_reader *r, const qs_statement *s, size_t *rounds) {
    *rounds = 0;
    for (size_t i = 0; i < s->operands.count; i++) {
        const qs_qasm_operand *operand = &r->syntax.operands.items[s->operands.first + i];
        qs_series series;
        if (qs_is_single(operand))
            continue;
        QS_TRY(qs_series_of_operand(r, operand, &series));
        if (*rounds && series.count != *rounds)
            return qs_refuse(r, operand->place,
                             "\"%.*s\" has size %zu here, and an operand before it has size %zu; "
                             "they must be equal",
                             QS_QUOTE(operand->source.name), series.count, *rounds);
        *rounds = series.count;
    }
    *rounds += !*rounds;
    return qs_reader_spend(r, (double)*rounds - 1);
}

static qs_status member_in_round(qs_reader *r, const qs_qasm_operand *operand, size_t round,
                                 size_t *member) {
    qs_series series;
    QS_TRY(qs_series_of_operand(r, operand, &series));
    return qs_operand_member(r, operand, &series, qs_is_single(operand) ? 0 : round, member);
}

static qs_status check_operands(qs_reader *r, const qs_statement *s) {
    for (size_t i = 0, member = 0; i < s->operands.count; i++)
        QS_TRY(member_in_round(r, &r->syntax.operands.items[s->operands.first + i], 0, &member));
    return QS_OK;
}

static qs_status run_measure_or_reset(qs_reader *r, const qs_statement *s) {
    const qs_qasm_operand *operands = &r->syntax.operands.items[s->operands.first];
    size_t rounds = 0, qubit = 0, bit = 0;
    QS_TRY(count_rounds(r, s, &rounds));
    if (s->kind == QS_DO_MEASURE && rounds > 1 &&
        (qs_is_single(&operands[0]) || qs_is_single(&operands[1])))
        return qs_refuse(r, s->place, "measure needs as many bits as qubits, and has 1 and %zu",
                         rounds);
    for (size_t round = 0; round < rounds; round++) {
        QS_TRY(member_in_round(r, &operands[0], round, &qubit));
        if (s->kind == QS_DO_MEASURE)
            QS_TRY(member_in_round(r, &operands[1], round, &bit));
        QS_TRY(s->kind == QS_DO_MEASURE ? qs_defer_measure(r, (unsigned)qubit, bit)
                                        : qs_defer_reset(r, (unsigned)qubit));
    }
    return QS_OK;
}

static qs_status list_qubits(qs_reader *r, const qs_statement *s, size_t round, uint16_t *qubits) {
    for (size_t i = 0; i < s->operands.count; i++) {
        const qs_qasm_operand *operand = &r->syntax.operands.items[s->operands.first + i];
        size_t qubit = 0;
        QS_TRY(member_in_round(r, operand, round, &qubit));
        for (size_t k = 0; k < i; k++)
            if (qubits[k] == qubit)
                return qs_refuse(
                    r, operand->place,
                    "\"%.*s\" gives the gate a qubit that it has already; they must differ",
                    QS_QUOTE(operand->source.name));
        qubits[i] = (uint16_t)qubit;
    }
    return QS_OK;
}

/* An identity gate on idle qubits is left out, so that they stay idle. On other qubits it counts as
 * a use like any gate, so that a measurement before it is not final. */
static bool can_be_left_out(const qs_reader *r, const qs_statement *s, const uint16_t *qubits) {
    if (!s->gate.is_identity)
        return false;
    for (size_t i = 0; i < s->operands.count; i++)
        if (!qs_qubit_is_idle(r, qubits[i]))
            return false;
    return true;
}

static qs_status use_qubits(qs_reader *r, const uint16_t *qubits, size_t count) {
    uint32_t wires = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned wire = 0;
        QS_TRY(qs_use_qubit(r, qubits[i], &wire));
        wires |= 1U << wire;
    }
    return qs_defer_touch(r, wires);
}

static qs_status evaluate_argument(qs_reader *r, const qs_statement *s, size_t index,
                                   qs_value *out) {
    return qs_evaluate_as(r, r->syntax.expressions.items[s->arguments.first + index],
                          (qs_type){.kind = QS_TYPE_FLOAT}, out);
}

static qs_status emit_native(qs_reader *r, const qs_statement *s, const uint16_t *qubits) {
    const qs_gate *gate = s->gate.native;
    qs_gate_call call = {.gate = gate, .matrix = s->gate.matrix};
    for (unsigned i = 0; i < gate->n_angles; i++) {
        qs_value angle;
        QS_TRY(evaluate_argument(r, s, i, &angle));
        QS_TRY(qs_value_node(r->circuit, angle, &call.angles[i], r->err));
    }
    for (unsigned i = 0; i < gate->n_controls; i++)
        call.controls.wires |= 1U << qs_wire_of(r, qubits[i]);
    call.controls.values = call.controls.wires;
    for (unsigned i = 0; i < gate->n_targets; i++)
        call.targets[i] = qs_wire_of(r, qubits[gate->n_controls + i]);
    return qs_emit(r, call);
}

/* The last modifier acts first. `qubits` points past the controls of them all. */
static qs_status apply_prefixes(qs_reader *r, const qs_statement *s, const uint16_t *qubits,
                                size_t first) {
    for (size_t i = s->prefixes.count; i--;) {
        const qs_prefix *prefix = &r->syntax.prefixes.items[s->prefixes.first + i];
        uint32_t wires = 0;
        for (unsigned k = 0; k < prefix->n_controls; k++)
            wires |= 1U << qs_wire_of(r, *--qubits);
        const qs_controls controls = {wires, prefix->kind == QS_CTRL ? wires : 0};
        if (prefix->kind == QS_POW)
            QS_TRY(qs_rewrite_power(r, first, prefix->exponent));
        else
            QS_TRY(wires ? qs_rewrite_controlled(r, first, controls)
                         : qs_rewrite_inverse(r, first));
    }
    return QS_OK;
}

static qs_status foresee_times(qs_reader *r, qs_cost each, size_t times) {
    qs_cost all = {0};
    if (each.statements == 0)
        return QS_OK;
    qs_cost_add(&all, each, (double)times);
    return qs_reader_foresee(r, all);
}

static qs_status add_slots(qs_reader *r, size_t count) {
    QS_TRY(qs_reader_work(r, count));
    QS_TRY(qs_array_reserve(&r->slots, count, r->err));
    r->slots.count += count;
    return QS_OK;
}

/* NOLINTBEGIN(misc-no-recursion): qs_reader_descend bounds the depth, and the wires that of split.
 */

static qs_status run_block(qs_reader *r, qs_block block);

static qs_status run_nested(qs_reader *r, qs_block block) {
    QS_TRY(qs_reader_descend(r, r->current));
    QS_TRY(run_block(r, block));
    r->depth--;
    return QS_OK;
}

static qs_status expand(qs_reader *r, const qs_statement *s, const uint16_t *qubits) {
    const qs_definition *gate = &s->gate;
    const size_t outer = r->frame, frame = r->slots.count;
    QS_TRY(add_slots(r, gate->n_slots));
    for (size_t i = 0; i < gate->n_angles; i++)
        QS_TRY(evaluate_argument(r, s, i, &r->slots.items[frame + i]));
    for (size_t i = 0; i < gate->n_qubits; i++)
        r->slots.items[frame + gate->n_angles + i] = qs_integer(qubits[i]);
    r->frame = frame;
    r->call_depth++;
    r->unitary_depth += !gate->resets;
    QS_TRY(run_nested(r, gate->body));
    r->unitary_depth -= !gate->resets;
    r->call_depth--;
    r->frame = outer;
    r->slots.count = frame;
    return QS_OK;
}

static qs_status run_gate(qs_reader *r, const qs_statement *s) {
    size_t rounds = 0, n_controls = 0;
    QS_TRY(qs_reader_work(r, s->prefixes.count));
    for (size_t i = 0; i < s->prefixes.count; i++)
        n_controls += r->syntax.prefixes.items[s->prefixes.first + i].n_controls;
    QS_TRY(count_rounds(r, s, &rounds));
    if (rounds > 1 && s->operands.count > n_controls + s->gate.n_qubits)
        return qs_refuse(r, s->place,
                         "gphase acts on no qubit, so it cannot take a whole register");
    QS_TRY(foresee_times(r, s->gate.body.cost, rounds));
    /* The body of a gate that resets runs as if it stood in the gate's place. */
    const bool outermost = !r->unitary_depth && !s->gate.resets;
    for (size_t round = 0; round < rounds; round++) {
        uint16_t qubits[QS_MAX_WIRES] = {0};
        QS_TRY(list_qubits(r, s, round, qubits));
        if (outermost && can_be_left_out(r, s, qubits))
            continue;
        if (outermost)
            QS_TRY(use_qubits(r, qubits, s->operands.count));
        const size_t first = r->circuit->calls.count;
        const uint16_t *own = qubits + n_controls;
        QS_TRY(s->gate.native ? emit_native(r, s, own) : expand(r, s, own));
        QS_TRY(apply_prefixes(r, s, own, first));
        if (outermost)
            QS_TRY(qs_rewrite_conditional(r, first));
    }
    return QS_OK;
}

static qs_status evaluate_condition(qs_reader *r, const qs_statement *s, qs_controls assumed,
                                    qs_value *out) {
    r->assumed = assumed;
    QS_TRY(qs_evaluate(r, s->expression, out));
    if (out->kind == QS_VALUE_SYMBOLIC)
        return qs_refuse(r, s->expression.place, "a condition cannot depend on an input parameter");
    return QS_OK;
}

/* What the value of a statement's expression must be for a case to be collected. A condition must
 * have the truth value `wanted`. In an assignment to `n_bits` bits, bit `index` must be 1. */
typedef struct criterion {
    bool wanted;
    size_t index, n_bits; /* n_bits is 0 for a condition */
} criterion;

static qs_status meets(qs_reader *r, const qs_statement *s, qs_value value, criterion test,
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
static qs_status split(qs_reader *r, const qs_statement *s, qs_controls assumed, criterion test,
                       qs_stretch *cases) {
    qs_value value;
    QS_TRY(evaluate_condition(r, s, assumed, &value));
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

/* Appends to the reader's cases those parts of the active cases that meet the criterion. */
static qs_status collect_cases(qs_reader *r, const qs_statement *s, criterion test,
                               qs_stretch *cases) {
    *cases = (qs_stretch){.first = r->cases.count};
    for (size_t i = 0; i < r->active.count; i++)
        QS_TRY(split(r, s, r->cases.items[r->active.first + i], test, cases));
    return QS_OK;
}

static qs_status run_if(qs_reader *r, const qs_statement *s) {
    qs_value value;
    QS_TRY(evaluate_condition(r, s, (qs_controls){0}, &value));
    if (qs_is_number(value))
        return run_nested(r, qs_number_of(value) != 0 ? s->body : s->otherwise);

    /* The cases of both sides come first, since either side may measure into the bits again. */
    const qs_block sides[] = {s->body, s->otherwise};
    const qs_stretch outer = r->active;
    qs_stretch cases[2];
    for (size_t side = 0; side < 2; side++) {
        cases[side] = (qs_stretch){.first = r->cases.count};
        if (sides[side].first != QS_NO_STATEMENT)
            QS_TRY(collect_cases(r, s, (criterion){.wanted = side == 0}, &cases[side]));
    }
    for (size_t side = 0; side < 2; side++) {
        r->active = cases[side];
        if (r->active.count)
            QS_TRY(run_nested(r, sides[side]));
    }
    r->active = outer;
    r->cases.count = cases[0].first;
    return QS_OK;
}

static qs_status run_assignment(qs_reader *r, const qs_statement *s) {
    static const char scratch[] = "tk_SCRATCH_BIT"; /* pytket leaves these out of its results */
    const qs_qasm_operand *target = &r->syntax.operands.items[s->operands.first];
    const qs_word name = target->source.name;
    const bool is_scratch =
        name.length >= strlen(scratch) && memcmp(name.at, scratch, strlen(scratch)) == 0;
    size_t n_bits = 0, bit = 0;
    QS_TRY(count_rounds(r, s, &n_bits));
    if (n_bits > QS_MAX_ASSIGNED_BITS)
        return qs_exceed(r, s->place, "this assigns to %zu bits at once; the most is %d", n_bits,
                         QS_MAX_ASSIGNED_BITS);
    /* Every bit's cases are found before any bit changes, as the value may read these bits. */
    const size_t n_cases_before = r->cases.count;
    qs_stretch ones[QS_MAX_ASSIGNED_BITS];
    for (size_t i = 0; i < n_bits; i++)
        QS_TRY(collect_cases(r, s, (criterion){.index = i, .n_bits = n_bits}, &ones[i]));
    for (size_t i = 0; i < n_bits; i++) {
        QS_TRY(member_in_round(r, target, i, &bit));
        QS_TRY(qs_defer_assign(r, bit, ones[i], is_scratch));
    }
    r->cases.count = n_cases_before;
    return QS_OK;
}

static qs_status run_for(qs_reader *r, const qs_statement *s) {
    qs_series series;
    QS_TRY(qs_series_of(r, &s->values, NULL, &series));
    QS_TRY(qs_reader_spend(r, (double)series.count));
    QS_TRY(foresee_times(r, s->body.cost, series.count));
    for (size_t i = 0; i < series.count; i++) {
        qs_value *variable = &r->slots.items[r->frame + s->slot];
        QS_TRY(qs_series_value(r, &series, i, variable));
        QS_TRY(qs_at(r, s->place, qs_value_convert(r->circuit, s->type, variable, r->err)));
        QS_TRY(run_nested(r, s->body));
    }
    return QS_OK;
}

static qs_status run_statement(qs_reader *r, const qs_statement *s) {
    switch (s->kind) {
    case QS_DO_NOTHING:
        return check_operands(r, s);
    case QS_DO_GATE:
        return run_gate(r, s);
    case QS_DO_BLOCK:
        return run_nested(r, s->body);
    case QS_DO_IF:
        return run_if(r, s);
    case QS_DO_ASSIGN:
        return run_assignment(r, s);
    case QS_DO_FOR:
        return run_for(r, s);
    case QS_DO_BIND:
        return qs_evaluate_as(r, s->expression, s->type, &r->slots.items[r->frame + s->slot]);
    default:
        return run_measure_or_reset(r, s);
    }
}

static qs_status run_block(qs_reader *r, qs_block block) {
    for (size_t at = block.first; at != QS_NO_STATEMENT; at = r->syntax.statements.items[at].next) {
        const qs_statement *s = &r->syntax.statements.items[at];
        qs_cost outer;
        QS_TRY(qs_reader_begin(r, s->cost, &outer));
        QS_TRY(run_statement(r, s));
        qs_reader_end(r, outer);
    }
    return QS_OK;
}

/* NOLINTEND(misc-no-recursion) */

qs_status qs_execute(qs_reader *r, qs_block statement) {
    r->slots.count = 0;
    QS_TRY(add_slots(r, r->n_slots));
    return run_block(r, statement);
}
