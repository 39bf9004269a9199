#include "qasm/value.h"

#include "base/operators.h"
#include "qasm/angle_type.h"

#include <inttypes.h>

#define ON_PARAMETER                                                                               \
    "is not supported on an input parameter, which has no value until the circuit runs"

static qs_value truth(bool holds) {
    return (qs_value){.kind = QS_VALUE_INTEGER, .width = 1, .integer = holds};
}

static qs_value undecided(unsigned wire) {
    return (qs_value){.kind = QS_VALUE_UNDECIDED, .wire = wire, .undecided = UINT64_MAX};
}

static qs_value bit_string(uint64_t bits, unsigned width) {
    const uint64_t kept = width ? ((uint64_t)1 << width) - 1 : UINT64_MAX;
    return (qs_value){.kind = QS_VALUE_INTEGER, .width = width, .integer = (int64_t)(bits & kept)};
}

static bool is_division(unsigned op) {
    return op == QS_DIVIDE || op == QS_QUOTIENT || op == QS_EXACT_DIVIDE || op == QS_REMAINDER;
}

static unsigned as_real(unsigned op) {
    return op == QS_QUOTIENT || op == QS_EXACT_DIVIDE ? QS_DIVIDE : op;
}

qs_status qs_value_node(qs_circuit *circuit, qs_value value, uint32_t *node, qs_error *err) {
    qs_angle angle = {.node = value.node};
    if (qs_is_number(value))
        QS_TRY(qs_angle_constant(circuit, qs_number_of(value), &angle, err));
    *node = angle.node;
    return QS_OK;
}

qs_value qs_node_value(const qs_circuit *circuit, uint32_t node) {
    const qs_node *angle = &circuit->nodes.items[node];
    return angle->depends ? (qs_value){.kind = QS_VALUE_SYMBOLIC, .node = node}
                          : qs_real_value(angle->value);
}

static qs_status on_symbols(qs_circuit *circuit, unsigned op, qs_value a, qs_value b, qs_value *out,
                            qs_error *err) {
    if (op > QS_SQRT && op != QS_ABS)
        return qs_fail(err, QS_ERR_ARGUMENT, "this operation " ON_PARAMETER);
    qs_angle left = {.circuit = circuit->id}, right = left, result;
    QS_TRY(qs_value_node(circuit, a, &left.node, err));
    QS_TRY(qs_value_node(circuit, b, &right.node, err));
    if (op == QS_ABS) {
        QS_TRY(qs_angle_binary(circuit, QS_MULTIPLY, left, left, &left, err));
        op = QS_SQRT;
    }
    QS_TRY(op <= QS_POWER ? qs_angle_binary(circuit, op, left, right, &result, err)
                          : qs_angle_unary(circuit, op, left, &result, err));
    *out = qs_node_value(circuit, result.node);
    return QS_OK;
}

static bool is_whole(qs_value value) {
    return value.kind == QS_VALUE_INTEGER || value.kind == QS_VALUE_UNDECIDED;
}

/* Applies an operator to an undecided value. The result is decided wherever the known bits settle
 * it, so that c == 5 splits into few cases and not into one for each value of c. */
static qs_value on_undecided(unsigned op, qs_value a, qs_value b) {
    const bool whole = is_whole(a) && is_whole(b);
    const uint64_t differing = (uint64_t)(a.integer ^ b.integer) & ~(a.undecided | b.undecided);
    if ((op == QS_EQUAL || op == QS_UNEQUAL) && whole && differing)
        return truth(op == QS_UNEQUAL);
    const qs_value open = a.kind == QS_VALUE_UNDECIDED ? a : b;
    const qs_value other = a.kind == QS_VALUE_UNDECIDED ? b : a;
    if ((op == QS_AND || op == QS_OR) && qs_is_number(other) &&
        (qs_number_of(other) != 0) == (op == QS_OR))
        return truth(op == QS_OR);
    return undecided(open.wire);
}

static bool holds(unsigned op, qs_value a, qs_value b) {
    const double x = qs_number_of(a), y = qs_number_of(b);
    const bool whole = a.kind == QS_VALUE_INTEGER && b.kind == QS_VALUE_INTEGER;
    const bool less = whole ? a.integer < b.integer : x < y;
    const bool equal = whole ? a.integer == b.integer : x == y;
    switch (op) {
    case QS_EQUAL:
    case QS_UNEQUAL:
        return equal == (op == QS_EQUAL);
    case QS_LESS:
    case QS_AT_LEAST:
        return less == (op == QS_LESS);
    case QS_AT_MOST:
    case QS_GREATER:
        return (less || equal) == (op == QS_AT_MOST);
    case QS_AND:
        return x != 0 && y != 0;
    case QS_OR:
        return x != 0 || y != 0;
    default:
        return x == 0;
    }
}

static qs_status on_bits(unsigned op, qs_value a, qs_value b, qs_value *out, qs_error *err) {
    if (a.kind != QS_VALUE_INTEGER || b.kind != QS_VALUE_INTEGER)
        return qs_fail(err, QS_ERR_ARGUMENT, "this operator takes integers%s",
                       op == QS_BIT_XOR ? "; in OpenQASM 3 a power is written **" : "");
    const uint64_t x = (uint64_t)a.integer, y = (uint64_t)b.integer;
    if (op == QS_SHIFT_LEFT && a.width == 1 && y)
        return qs_fail(
            err, QS_ERR_ARGUMENT,
            "a single bit keeps its width, so this shift always gives 0; put int() around the bit");
    if (op == QS_SHIFT_LEFT || op == QS_SHIFT_RIGHT) {
        if (a.integer < 0 || y > 62 || (op == QS_SHIFT_LEFT && !a.width && x >> (63 - y)))
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "%" PRId64 " cannot be shifted by %" PRId64 " within 63 bits", a.integer,
                           b.integer);
        *out = bit_string(op == QS_SHIFT_LEFT ? x << y : x >> y, a.width);
        return QS_OK;
    }
    const uint64_t results[] = {x & y, x | y, x ^ y};
    const uint64_t bits = op == QS_BIT_NOT ? ~x : results[op - QS_BIT_AND];
    const unsigned width = a.width > b.width ? a.width : b.width;
    *out = bit_string(bits, width < 63 && bits >> width && op != QS_BIT_NOT ? 0 : width);
    return QS_OK;
}

/* Exponentiation by squaring. Returns false on overflow, or for a negative exponent. */
static bool whole_power(int64_t base, int64_t exponent, int64_t *out) {
    for (*out = 1; exponent > 0; exponent /= 2)
        if ((exponent % 2 && __builtin_mul_overflow(*out, base, out)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
            return false;
    return exponent == 0;
}

/* Returns false if the result is not an integer, or does not fit in 64 bits. */
static bool on_integers(unsigned op, int64_t a, int64_t b, int64_t *out) {
    if (is_division(op)) {
        if (a == INT64_MIN)
            return false;
        *out = op == QS_REMAINDER ? a % b : a / b;
        return op == QS_REMAINDER || op == QS_QUOTIENT || a % b == 0;
    }
    switch (op) {
    case QS_ADD:
        return !__builtin_add_overflow(a, b, out);
    case QS_SUBTRACT:
        return !__builtin_sub_overflow(a, b, out);
    case QS_MULTIPLY:
        return !__builtin_mul_overflow(a, b, out);
    case QS_POWER:
        return whole_power(a, b, out);
    case QS_NEGATE:
    case QS_ABS:
        return !__builtin_mul_overflow(a, op == QS_NEGATE || a < 0 ? -1 : 1, out);
    default:
        return false;
    }
}

static double on_reals(unsigned op, double a, double b) {
    switch (op) {
    case QS_REMAINDER:
        return fmod(a, b);
    case QS_ABS:
        return fabs(a);
    case QS_FLOOR:
        return floor(a);
    case QS_CEILING:
        return ceil(a);
    default:
        return qs_operator_value(as_real(op), a, b);
    }
}

static qs_status on_numbers(unsigned op, qs_value a, qs_value b, qs_value *out, qs_error *err) {
    if (a.kind == QS_VALUE_INTEGER && b.kind == QS_VALUE_INTEGER) {
        *out = qs_integer(0);
        if (on_integers(op, a.integer, b.integer, &out->integer))
            return QS_OK;
        if (op == QS_EXACT_DIVIDE)
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "OpenQASM 3 drops the remainder of %" PRId64 "/%" PRId64
                           ", as both are integers; to keep it, make one a float, as in 1.0/2, and "
                           "to drop it, put int() around them",
                           a.integer, b.integer);
    }
    *out = qs_real_value(on_reals(op, qs_number_of(a), qs_number_of(b)));
    if (!isfinite(out->real))
        return qs_fail(err, QS_ERR_ARGUMENT, "the result here is %s; it must be finite",
                       isnan(out->real) ? "not a real number" : "infinite");
    return QS_OK;
}

qs_status qs_value_operate(qs_circuit *circuit, unsigned op, qs_value a, qs_value b, qs_value *out,
                           qs_error *err) {
    if (is_division(op) && qs_is_number(b) && qs_number_of(b) == 0)
        return qs_fail(err, QS_ERR_ARGUMENT, "this divides by zero");
    if (a.kind == QS_VALUE_UNDECIDED || b.kind == QS_VALUE_UNDECIDED)
        *out = on_undecided(op, a, b);
    else if (a.angle || b.angle)
        return qs_angle_type_operate(circuit, op, a, b, out, err);
    else if (a.kind == QS_VALUE_SYMBOLIC || b.kind == QS_VALUE_SYMBOLIC)
        return on_symbols(circuit, as_real(op), a, b, out, err);
    else if (op >= QS_EQUAL && op <= QS_NOT)
        *out = truth(holds(op, a, b));
    else if ((op >= QS_SHIFT_LEFT && op <= QS_BIT_XOR) || op == QS_BIT_NOT)
        return on_bits(op, a, b, out, err);
    else
        return on_numbers(op, a, b, out, err);
    return QS_OK;
}

static qs_status to_integer(qs_type type, qs_value *value, qs_error *err) {
    if (value->kind == QS_VALUE_REAL && !(fabs(value->real) < 0x1p63))
        return qs_fail(err, QS_ERR_ARGUMENT, "%g does not fit in an integer", value->real);
    const int64_t whole = value->kind == QS_VALUE_REAL ? (int64_t)value->real : value->integer;
    if (type.kind == QS_TYPE_UINT && !type.width && whole < 0)
        return qs_fail(err, QS_ERR_ARGUMENT, "%" PRId64 " does not fit in a uint", whole);
    *value = bit_string((uint64_t)whole, type.width);
    if (type.kind == QS_TYPE_INT && type.width) {
        const int64_t sign = (int64_t)1 << (type.width - 1);
        *value = qs_integer((value->integer ^ sign) - sign);
    }
    return QS_OK;
}

qs_status qs_value_convert(qs_circuit *circuit, qs_type type, qs_value *value, qs_error *err) {
    if (value->kind == QS_VALUE_SYMBOLIC && type.kind > QS_TYPE_ANGLE)
        return qs_fail(err, QS_ERR_ARGUMENT, "conversion to int or bool " ON_PARAMETER);
    const double number = qs_number_of(*value);
    if (value->kind == QS_VALUE_UNDECIDED) {
        if (type.width || (type.kind != QS_TYPE_INT && type.kind != QS_TYPE_UINT))
            *value = undecided(value->wire);
    } else if (type.kind == QS_TYPE_ANGLE) {
        qs_angle_type_convert(type.width, value);
    } else if (value->kind == QS_VALUE_SYMBOLIC) {
        return qs_angle_type_to_float(circuit, value, err);
    } else if (type.kind == QS_TYPE_FLOAT) {
        *value = qs_real_value(number);
    } else if (type.kind == QS_TYPE_BOOL) {
        *value = truth(number != 0);
    } else {
        return to_integer(type, value, err);
    }
    return QS_OK;
}
