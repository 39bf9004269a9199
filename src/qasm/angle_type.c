/* The specification defines an angle[n] as an n-bit unsigned count of steps of 2 pi / 2^n. It gives
 * angles these operators: angle + angle, angle - angle, -angle, angle * integer and angle /
 * integer, which give an angle; angle / angle, which gives an integer; and the comparisons. Any
 * other operator takes an angle as the float that it stands for.
 *
 * An angle that depends on a parameter is never rounded to its steps, as it would have no gradient.
 * It is wrapped only where its multiple of 2 pi matters, so that a long sum wraps once. */
#include "qasm/angle_type.h"

#include <math.h>

static const double TURN = 2 * M_PI;

/* Angles of no stated size are equal if they are this close, so that 3 * angle(pi / 3) is pi. */
static const double EQUAL_WITHIN = 1e-13;

/* A symbolic value that lies less than this below a whole period wraps to just below 0. The margin
 * covers float32's rounding, which would otherwise turn an angle of exactly 0 into 2 pi. */
static const double WRAP_MARGIN = 0x1p-18;

static double wrapped(double radians) {
    const double rest = fmod(radians, TURN);
    return rest < 0 ? rest + TURN : rest;
}

static double nearest_steps(double radians, unsigned bits) {
    return nearbyint(ldexp(radians / TURN, (int)bits));
}

static uint64_t steps_of(qs_value angle, unsigned bits) {
    return (uint64_t)nearest_steps(angle.real, bits);
}

static qs_value from_steps(uint64_t steps, unsigned bits) {
    const double turns = ldexp((double)(steps & (((uint64_t)1 << bits) - 1)), -(int)bits);
    return (qs_value){
        .kind = QS_VALUE_REAL, .real = turns * TURN, .angle = QS_ANGLE_WRAPPED, .width = bits};
}

static qs_value from_radians(double radians) {
    const double rest = wrapped(radians);
    return (qs_value){.kind = QS_VALUE_REAL,
                      .real = TURN - rest > EQUAL_WITHIN ? rest : 0,
                      .angle = QS_ANGLE_WRAPPED};
}

void qs_angle_type_convert(unsigned bits, qs_value *value) {
    if (value->kind == QS_VALUE_SYMBOLIC) {
        if (!value->angle)
            value->angle = QS_ANGLE_UNWRAPPED;
    } else if (!bits) {
        *value = from_radians(qs_number_of(*value));
    } else if (value->kind == QS_VALUE_INTEGER && value->width == bits) {
        /* a bit string keeps its pattern */
        *value = from_steps((uint64_t)value->integer, bits);
    } else {
        *value = from_steps((uint64_t)nearest_steps(wrapped(qs_number_of(*value)), bits), bits);
    }
}

/* Drops the angle type from a value, without wrapping it. */
static qs_value plain(qs_value value) {
    if (value.angle)
        value.width = 0;
    value.angle = QS_NOT_AN_ANGLE;
    return value;
}

static qs_status apply(qs_circuit *circuit, unsigned op, qs_value *a, qs_value b, qs_error *err) {
    return qs_value_operate(circuit, op, plain(*a), plain(b), a, err);
}

/* x mod period = m + (period / pi) atan(tan((pi / period) (x - m))), where m is half a period. */
static qs_status wrap_symbolic(qs_circuit *circuit, qs_value *x, double period, qs_error *err) {
    const qs_value middle = qs_real_value(period / 2 - WRAP_MARGIN);
    const qs_value scale = qs_real_value(period / M_PI);
    QS_TRY(apply(circuit, QS_SUBTRACT, x, middle, err));
    QS_TRY(apply(circuit, QS_DIVIDE, x, scale, err));
    QS_TRY(apply(circuit, QS_TAN, x, *x, err));
    QS_TRY(apply(circuit, QS_ATAN, x, *x, err));
    QS_TRY(apply(circuit, QS_MULTIPLY, x, scale, err));
    return apply(circuit, QS_ADD, x, middle, err);
}

qs_status qs_angle_type_to_float(qs_circuit *circuit, qs_value *value, qs_error *err) {
    if (value->angle == QS_ANGLE_UNWRAPPED)
        return wrap_symbolic(circuit, value, TURN, err);
    *value = plain(*value);
    return QS_OK;
}

static bool is_quotient(unsigned op) {
    return op == QS_DIVIDE || op == QS_QUOTIENT || op == QS_EXACT_DIVIDE;
}

/* Whether the specification defines this arithmetic on these operands. */
static bool is_defined(unsigned op, qs_value a, qs_value b) {
    if (op == QS_ADD || op == QS_SUBTRACT || op == QS_NEGATE)
        return a.angle && b.angle;
    if (op == QS_MULTIPLY)
        return b.kind == QS_VALUE_INTEGER;
    return is_quotient(op) && a.angle && (b.angle || (b.kind == QS_VALUE_INTEGER && b.integer > 0));
}

static qs_status on_symbols(qs_circuit *circuit, unsigned op, qs_value a, qs_value b, qs_value *out,
                            qs_error *err) {
    const bool gives_integer = is_quotient(op) && b.angle;
    if (is_quotient(op) && a.angle != QS_ANGLE_WRAPPED)
        QS_TRY(wrap_symbolic(circuit, &a, TURN, err));
    if (gives_integer && b.angle != QS_ANGLE_WRAPPED)
        QS_TRY(wrap_symbolic(circuit, &b, TURN, err));
    QS_TRY(apply(circuit, op, &a, b, err));
    *out = a;
    if (!gives_integer) {
        out->angle = is_quotient(op) ? QS_ANGLE_WRAPPED : QS_ANGLE_UNWRAPPED;
        return QS_OK;
    }
    QS_TRY(wrap_symbolic(circuit, &a, 1, err));
    return apply(circuit, QS_SUBTRACT, out, a, err);
}

static qs_value on_steps(unsigned op, qs_value a, qs_value b, unsigned bits) {
    const uint64_t x = steps_of(a, bits), y = b.angle ? steps_of(b, bits) : (uint64_t)b.integer;
    switch (op) {
    case QS_ADD:
        return from_steps(x + y, bits);
    case QS_SUBTRACT:
        return from_steps(x - y, bits);
    case QS_NEGATE:
        return from_steps(-x, bits);
    case QS_MULTIPLY:
        return from_steps(x * y, bits);
    default:
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): qs_value_operate has refused a zero. */
        return b.angle ? qs_integer((int64_t)(x / y)) : from_steps(x / y, bits);
    }
}

static qs_status on_numbers(qs_circuit *circuit, unsigned op, qs_value a, qs_value b, qs_value *out,
                            qs_error *err) {
    if (a.width && (b.width || !b.angle)) {
        *out = on_steps(op, a, b, b.angle && b.width > a.width ? b.width : a.width);
        return QS_OK;
    }
    if (is_quotient(op) && b.angle) {
        *out = qs_real_value((a.real + fmin(EQUAL_WITHIN, b.real / 2)) / b.real);
        return qs_value_convert(circuit, (qs_type){.kind = QS_TYPE_UINT}, out, err);
    }
    QS_TRY(apply(circuit, op, &a, b, err));
    *out = from_radians(a.real);
    return QS_OK;
}

/* Returns the value that stands for `number` in a comparison with `angle`. The number is rounded to
 * the angle's steps. Only == and != also wrap it, so that every angle is less than 2 * pi. */
static qs_value comparable(unsigned op, qs_value number, qs_value angle) {
    if (!number.angle && (op == QS_EQUAL || op == QS_UNEQUAL)) {
        number = qs_real_value(qs_number_of(number));
        qs_angle_type_convert(angle.width, &number);
    } else if (!number.angle && angle.width) {
        const double steps = nearest_steps(qs_number_of(number), angle.width);
        number = qs_real_value(ldexp(steps, -(int)angle.width) * TURN);
    }
    const bool close = !angle.width && fabs(qs_number_of(number) - angle.real) <= EQUAL_WITHIN;
    return close ? angle : number;
}

qs_status qs_angle_type_operate(qs_circuit *circuit, unsigned op, qs_value a, qs_value b,
                                qs_value *out, qs_error *err) {
    const bool numbers = qs_is_number(a) && qs_is_number(b);
    if (op == QS_MULTIPLY && a.kind == QS_VALUE_INTEGER) {
        const qs_value factor = a;
        a = b;
        b = factor;
    }
    if (is_defined(op, a, b))
        return (numbers ? on_numbers : on_symbols)(circuit, op, a, b, out, err);
    if (numbers && op >= QS_EQUAL && op <= QS_AT_LEAST) {
        if (a.angle)
            b = comparable(op, b, a);
        if (b.angle)
            a = comparable(op, a, b);
    }
    QS_TRY(qs_angle_type_to_float(circuit, &a, err));
    QS_TRY(qs_angle_type_to_float(circuit, &b, err));
    return qs_value_operate(circuit, op, a, b, out, err);
}
