/* The values of expressions, and their arithmetic. Error messages here give no place in the text,
 * because the caller adds that. */
#ifndef QS_QASM_VALUE_H
#define QS_QASM_VALUE_H

#include "circuit/circuit.h"

typedef enum qs_value_kind {
    QS_VALUE_INTEGER,
    QS_VALUE_REAL,
    QS_VALUE_SYMBOLIC, /* it depends on a parameter */
    QS_VALUE_UNDECIDED /* it depends on a measurement whose outcome has not been assumed */
} qs_value_kind;

/* Whether a real or symbolic value has the angle type, and how far it is wrapped into [0, 2 pi). */
typedef enum qs_angle_state {
    QS_NOT_AN_ANGLE,
    QS_ANGLE_WRAPPED,
    QS_ANGLE_UNWRAPPED, /* it is symbolic, and is right only up to a multiple of 2 pi */
    QS_ANGLE_AS_GIVEN   /* it is an `input angle`, which only angle arithmetic wraps */
} qs_angle_state;

typedef struct qs_value {
    qs_value_kind kind;
    qs_angle_state angle;
    /* The number of bits of an angle or of a bit string, or 0 if the value has no fixed size. The
     * operators ~ and << set no bits beyond it. */
    unsigned width;
    int64_t integer; /* of an undecided value, the bits that are decided */
    double real;
    uint32_t node;      /* of a symbolic value */
    unsigned wire;      /* of an undecided value: a hidden wire that it depends on */
    uint64_t undecided; /* the bits of `integer` that are not known */
} qs_value;

/* Further operators. Wherever an `op` is taken, it is one of these or a qs_operator. */
enum {
    QS_QUOTIENT = 32, /* as QS_DIVIDE, but of two integers it drops the remainder */
    QS_EXACT_DIVIDE,  /* as QS_DIVIDE, but of two integers it refuses a remainder */
    QS_REMAINDER,
    QS_SHIFT_LEFT,
    QS_SHIFT_RIGHT,
    QS_BIT_AND,
    QS_BIT_OR,
    QS_BIT_XOR,
    QS_EQUAL,
    QS_UNEQUAL,
    QS_LESS,
    QS_AT_MOST,
    QS_GREATER,
    QS_AT_LEAST,
    QS_AND,
    QS_OR,
    /* The rest take one argument. */
    QS_NOT,
    QS_BIT_NOT,
    QS_ABS,
    QS_FLOOR,
    QS_CEILING
};

typedef enum qs_type_kind {
    QS_TYPE_FLOAT,
    QS_TYPE_ANGLE,
    QS_TYPE_INT,
    QS_TYPE_UINT,
    QS_TYPE_BOOL
} qs_type_kind;

typedef struct qs_type {
    qs_type_kind kind;
    /* The number of bits of an integer of under 64 bits, or of an angle of up to QS_MAX_ANGLE_BITS.
     * It is 0 for any other type. */
    unsigned width;
} qs_type;

static inline qs_value qs_integer(int64_t integer) {
    return (qs_value){.kind = QS_VALUE_INTEGER, .integer = integer};
}

static inline qs_value qs_real_value(double real) {
    return (qs_value){.kind = QS_VALUE_REAL, .real = real};
}

static inline bool qs_is_number(qs_value value) {
    return value.kind <= QS_VALUE_REAL;
}

static inline double qs_number_of(qs_value value) {
    return value.kind == QS_VALUE_REAL ? value.real : (double)value.integer;
}

/* An operator of one argument takes it as both `a` and `b`. */
qs_status qs_value_operate(qs_circuit *circuit, unsigned op, qs_value a, qs_value b, qs_value *out,
                           qs_error *err);

qs_status qs_value_convert(qs_circuit *circuit, qs_type type, qs_value *value, qs_error *err);

/* Gives the circuit's node for a value, which must not be undecided. A number gets a new node. */
qs_status qs_value_node(qs_circuit *circuit, qs_value value, uint32_t *node, qs_error *err);

qs_value qs_node_value(const qs_circuit *circuit, uint32_t node);

#endif
