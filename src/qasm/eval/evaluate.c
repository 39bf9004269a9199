/* Evaluates expressions, ranges and operands. */
#include "qasm/eval/eval.h"

#include <inttypes.h>
#include <math.h>

static qs_status as_integer(qs_reader *r, qs_value value, qs_place place, int64_t *out) {
    if (!qs_is_number(value))
        return qs_refuse(r, place, "an integer is needed here, and cannot depend on %s",
                         value.kind == QS_VALUE_SYMBOLIC ? "an input parameter" : "a measurement");
    if (value.kind == QS_VALUE_REAL &&
        (value.real != floor(value.real) || fabs(value.real) >= 0x1p63))
        return qs_refuse(r, place, "an integer is needed here, but this is %g", value.real);
    *out = value.kind == QS_VALUE_REAL ? (int64_t)value.real : value.integer;
    return QS_OK;
}

/* A negative index counts from the end of the register. */
static qs_status as_index(qs_reader *r, qs_value value, const qs_register *source, qs_place place,
                          int64_t *index) {
    const int64_t size = (int64_t)source->elements.count;
    QS_TRY(as_integer(r, value, place, index));
    if (*index < -size || *index >= size)
        return qs_refuse(r, place, "index %" PRId64 " is out of range; \"%.*s\" has size %" PRId64,
                         *index, QS_QUOTE(source->name), size);
    *index += *index < 0 ? size : 0;
    return QS_OK;
}

/* Reads bits as an integer, with the first bit as the lowest. A measured bit that the assumed case
 * does not fix makes the value undecided. */
static qs_status read_bits(qs_reader *r, qs_subarray elements, qs_place place, qs_value *out) {
    enum { WIDEST = 63 };
    QS_TRY(qs_reader_count_operations(r, elements.count));
    *out = qs_integer(0);
    out->width = elements.count <= WIDEST ? (unsigned)elements.count : WIDEST;
    for (size_t i = 0; i < elements.count; i++) {
        unsigned wire = 0;
        QS_TRY(qs_defer_read(r, r->elements.items[elements.first + i], &wire));
        if (wire == QS_NO_LOCATION)
            continue;
        if (wire == QS_LOST_LOCATION)
            return qs_refuse_lost_bit(r, place);
        if (i >= WIDEST)
            return qs_exceed(
                r, place, "bit %zu is measured, and a register read as a number has %d", i, WIDEST);
        if (r->assumed.wires >> wire & 1) {
            out->integer |= (int64_t)(r->assumed.values >> wire & 1) << i;
        } else {
            out->kind = QS_VALUE_UNDECIDED;
            out->wire = wire;
            out->undecided |= (uint64_t)1 << i;
        }
    }
    return QS_OK;
}

/* For QS_INDEX_REGISTER, `value` holds the index on entry. */
static qs_status read_register(qs_reader *r, const qs_postfix *step, qs_value *value) {
    qs_subarray elements = step->source.elements;
    if (step->kind == QS_INDEX_REGISTER) {
        int64_t index = 0;
        QS_TRY(as_index(r, *value, &step->source, step->place, &index));
        elements = (qs_subarray){elements.first + (size_t)index, 1};
    }
    if (step->source.kind == QS_BITS)
        return read_bits(r, elements, step->place, value);
    const qs_parameter *parameter = &r->parameters.items[r->elements.items[elements.first]];
    *value = qs_node_value(r->circuit, parameter->node);
    value->angle = step->source.of_angles ? QS_ANGLE_AS_GIVEN : QS_NOT_AN_ANGLE;
    return QS_OK;
}

static qs_status take_step(qs_reader *r, const qs_postfix *step) {
    if (step->kind <= QS_PUSH_REGISTER)
        QS_TRY(qs_array_push(&r->stack, r->err, qs_integer(0)));
    r->stack.count -= step->kind == QS_APPLY_BINARY;
    qs_value *top = &r->stack.items[r->stack.count - 1];
    switch (step->kind) {
    case QS_PUSH_VALUE:
        *top = step->value;
        return QS_OK;
    case QS_PUSH_LOCAL:
        *top = r->locals.items[r->first_local + step->local];
        return QS_OK;
    case QS_PUSH_REGISTER:
    case QS_INDEX_REGISTER:
        return read_register(r, step, top);
    case QS_APPLY_TYPE:
        return qs_at(r, step->place, qs_value_convert(r->circuit, step->type, top, r->err));
    default:
        return qs_at(r, step->place,
                     qs_value_operate(r->circuit, step->op, *top,
                                      top[step->kind == QS_APPLY_BINARY], top, r->err));
    }
}

qs_status qs_evaluate(qs_reader *r, qs_expression expression, qs_value *out) {
    QS_TRY(qs_reader_count_operations(r, expression.steps.count));
    for (size_t i = 0; i < expression.steps.count; i++)
        QS_TRY(take_step(r, &r->syntax.steps.items[expression.steps.first + i]));
    *out = r->stack.items[--r->stack.count];
    return QS_OK;
}

qs_status qs_evaluate_as(qs_reader *r, qs_expression expression, qs_type type, qs_value *out) {
    QS_TRY(qs_evaluate(r, expression, out));
    return qs_at(r, expression.place, qs_value_convert(r->circuit, type, out, r->err));
}

qs_status qs_evaluate_integer(qs_reader *r, qs_expression expression, int64_t *out) {
    qs_value value;
    QS_TRY(qs_evaluate(r, expression, &value));
    return as_integer(r, value, expression.place, out);
}

/* Evaluates one end of a range. On entry `end` holds the default, which stays if a range of indices
 * leaves that end out. */
static qs_status evaluate_end(qs_reader *r, qs_expression expression, const qs_register *source,
                              int64_t *end) {
    if (!expression.steps.count)
        return source ? QS_OK
                      : qs_refuse(r, expression.place, "a loop's range needs both its ends");
    qs_value value;
    QS_TRY(qs_evaluate(r, expression, &value));
    return source ? as_index(r, value, source, expression.place, end)
                  : as_integer(r, value, expression.place, end);
}

static qs_status evaluate_range(qs_reader *r, const qs_expression *parts, const qs_register *source,
                                qs_series *out) {
    if (parts[1].steps.count)
        QS_TRY(qs_evaluate_integer(r, parts[1], &out->step));
    if (out->step == 0)
        return qs_refuse(r, parts[1].place, "a range's step cannot be 0");
    const bool rising = out->step > 0;
    int64_t low = 0, high = source ? (int64_t)source->elements.count - 1 : 0;
    QS_TRY(evaluate_end(r, parts[0], source, rising ? &low : &high));
    QS_TRY(evaluate_end(r, parts[2], source, rising ? &high : &low));
    const uint64_t stride = rising ? (uint64_t)out->step : -(uint64_t)out->step;
    const uint64_t strides = ((uint64_t)high - (uint64_t)low) / stride;
    out->start = rising ? low : high;
    out->count = high < low ? 0 : strides + (strides < SIZE_MAX);
    return QS_OK;
}

qs_status qs_series_of(qs_reader *r, const qs_selector *selector, const qs_register *source,
                       qs_series *out) {
    *out = (qs_series){.step = 1, .count = selector->expressions.count};
    if (selector->kind == QS_SELECT_ALL && source)
        out->count = source->single ? 1 : source->elements.count;
    if (!selector->expressions.count)
        return QS_OK;
    const qs_expression *parts = &r->syntax.expressions.items[selector->expressions.first];
    if (selector->kind == QS_SELECT_RANGE)
        return evaluate_range(r, parts, source, out);
    out->set = parts;
    return QS_OK;
}

qs_status qs_series_value(qs_reader *r, const qs_series *series, size_t index, qs_value *out) {
    if (series->set)
        return qs_evaluate(r, series->set[index], out);
    *out = qs_integer((int64_t)((uint64_t)series->start + index * (uint64_t)series->step));
    return QS_OK;
}

qs_status qs_series_of_operand(qs_reader *r, const qs_qasm_operand *operand, qs_series *out) {
    QS_TRY(qs_series_of(r, &operand->selector, &operand->source, out));
    if (!out->count)
        return qs_refuse(r, operand->place, "this selects nothing of \"%.*s\"",
                         QS_QUOTE(operand->source.name));
    return QS_OK;
}

qs_status qs_operand_element(qs_reader *r, const qs_qasm_operand *operand, const qs_series *series,
                             size_t index, size_t *element) {
    QS_TRY(qs_reader_count_operations(r, 1));
    *element = operand->number;
    if (operand->kind == QS_OF_GATE)
        *element = (size_t)r->locals.items[r->first_local + operand->number].integer;
    if (operand->kind != QS_OF_REGISTER)
        return QS_OK;
    qs_value value;
    int64_t at = 0;
    QS_TRY(qs_series_value(r, series, index, &value));
    QS_TRY(as_index(r, value, &operand->source, operand->place, &at));
    *element = r->elements.items[operand->source.elements.first + (size_t)at];
    return QS_OK;
}

qs_status qs_broadcast_size(qs_reader *r, const qs_statement *s, size_t *size) {
    *size = 0;
    for (size_t i = 0; i < s->operands.count; i++) {
        const qs_qasm_operand *operand = &r->syntax.operands.items[s->operands.first + i];
        qs_series series;
        if (qs_is_single(operand))
            continue;
        QS_TRY(qs_series_of_operand(r, operand, &series));
        if (*size && series.count != *size)
            return qs_refuse(r, operand->place,
                             "\"%.*s\" has size %zu here, and an operand before it has size %zu; "
                             "they must be equal",
                             QS_QUOTE(operand->source.name), series.count, *size);
        *size = series.count;
    }
    *size += !*size;
    return qs_reader_count_statements(r, (double)*size - 1);
}

qs_status qs_broadcast_element(qs_reader *r, const qs_qasm_operand *operand, size_t index,
                               size_t *element) {
    qs_series series;
    QS_TRY(qs_series_of_operand(r, operand, &series));
    return qs_operand_element(r, operand, &series, qs_is_single(operand) ? 0 : index, element);
}
